"""One row of docs/benchmarks/accuracy.md: train on one file, and score on another.

python benchmarks/accuracy.py TRAIN.jsonl TEST.jsonl MODEL [--partial] [any flag of `train`]

The files are avepipe's labels, or ExtractGPT's as published.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import avepipe
from avepipe import Labelled, Value
from avepipe.training.metrics import evaluate_values, product_counts

RESAMPLES = 1_000


def as_labels(path: Path, folder: Path) -> Path:
    """The file in avepipe's format. ExtractGPT opens an absent attribute's values with `n/a`."""
    rows = [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]
    for row in rows:
        if {"input", "target_scores"} <= row.keys():
            row["title"] = row["input"]
            row["attributes"] = {
                name: [] if [*values][:1] == ["n/a"] else [v for v in values if v != "n/a"]
                for name, values in row["target_scores"].items()
            }
    folder.mkdir()
    (folder / path.name).write_text("\n".join(map(json.dumps, rows)))
    return folder / path.name


def with_interval(
    test: Sequence[Labelled], by_product: Sequence[list[Value]], *, strict: bool
) -> str:
    """Micro F1, and its 95% bootstrap interval over products."""
    counts = product_counts(test, by_product, strict=strict)

    def f1(sample: list[tuple[int, int]]) -> float:
        return 200 * sum(right for right, _ in sample) / sum(total for _, total in sample)

    rng = random.Random(0)
    spread = sorted(f1(rng.choices(counts, k=len(counts))) for _ in range(RESAMPLES))
    return f"{f1(counts):.1f} ({spread[RESAMPLES // 40]:.1f} to {spread[-RESAMPLES // 40 - 1]:.1f})"


def unseen_only(train: Sequence[Labelled], test: Sequence[Labelled]) -> list[Labelled]:
    """The test's labels, less the values that training has for the same attribute."""
    seen = {(n, v.lower()) for row in train for n, values in row.attributes.items() for v in values}
    return [
        Labelled(
            row.product,
            {
                name: values
                for name, values in row.attributes.items()
                if not any((name, value.lower()) in seen for value in values)
            },
        )
        for row in test
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    for name in ("train", "test", "model"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--partial", action="store_true")
    args, flags = parser.parse_known_args()

    with tempfile.TemporaryDirectory() as scratch:
        files = [as_labels(getattr(args, name), Path(scratch, name)) for name in ("train", "test")]
        train, test = map(avepipe.read_labels, files)
        flags += ["--labels", files[0], "--out", args.model, *["--partial"] * args.partial]
        subprocess.run([sys.executable, "-m", "avepipe", "train", *flags], check=True)
        minutes = (os.times().children_user + os.times().children_system) / 60

    by_product = avepipe.load_model(args.model).extract([row.product for row in test])
    unseen = evaluate_values(unseen_only(train, test), by_product).listed.micro
    cells = {
        "listed F1": with_interval(test, by_product, strict=False),
        "strict F1": "" if args.partial else with_interval(test, by_product, strict=True),
        "unseen recall": f"{unseen.recall:.1f}",
        "values a title": f"{evaluate_values(test, by_product).values_per_product:.1f}",
        "CPU minutes": f"{minutes:.0f}",
    }
    for line in (cells, ["---:"] * len(cells), cells.values()):
        print("|", " | ".join(line), "|")


if __name__ == "__main__":
    main()
