"""The whole product on the bundled sample, by the commands that a user would type."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Context, Option

from avepipe.cli import show
from avepipe.extractors.span.recipe import PRESETS
from avepipe.io.files import replacing_folder
from avepipe.io.yaml_files import load_config

TITLES = {
    "Shoes": "Florsheim Men's Milano Waterproof Slip-On Loafer (Navy/White, 10 D US)",
    "Coffee": "Mokaro Coffee Hazelnut Flavored Whole Bean, 12 oz (Pack of 2)",
}
MADE_LATER = ("model", "tokens", "vectors", "crf", "warehouse", "results")


def demo(
    context: Context,
    out: Annotated[str, Option(metavar="DIR", help="Where the demo's files go.")] = "avepipe-demo",
    config_file: Annotated[str | None, Option("--config", metavar="FILE", help="Settings.")] = None,
) -> None:
    """Train on a made-up sample, enrich its catalog, and show the results."""
    from avepipe.sample import write_sample
    from avepipe.spark.session import spark_session

    spark_session(load_config(config_file).spark, small=True)
    with replacing_folder(out, "demo") as draft:
        write_sample(draft)
        for name in MADE_LATER:  # on the receipt, so that the demo can run again
            (draft / name).mkdir()
    show.line(f"Wrote a made-up, model-labelled sample to {out}. Its scores claim nothing.")

    def run(command: str, **paths: str) -> None:
        args = shlex.split(command)
        for flag, name in paths.items():
            args += [f"--{flag}", str(Path(out, name))]
        if config_file:
            args += ["--config", config_file]
        show.heading(f"$ avepipe {shlex.join(args)}")
        context.find_root().command.main(args, standalone_mode=False)

    run("train --preset fast", labels="labels.jsonl", schema="schema.yaml", out="model")
    for category, title in TITLES.items():
        run(f"predict --category {category} {shlex.quote(title)}", model="model")
    run("tokenize", catalog="catalog.jsonl", out="tokens")
    run("embed --size 50", tokens="tokens", out="vectors")
    run("neighbours leather --category Shoes", vectors="vectors")
    general = f"--general {PRESETS['fast'].encoder}"
    labelled = {"labels": "labels.jsonl", "schema": "schema.yaml"}
    run(f"train-ner {general}", **labelled, vectors="vectors", out="crf")
    run("enrich", catalog="catalog.jsonl", model="model", ner="crf", warehouse="warehouse")
    run("export", warehouse="warehouse", out="results/enriched.xlsx")
    run("export --review", warehouse="warehouse", out="results/review.xlsx")

    run("report", warehouse="warehouse", out="results/report.html")
