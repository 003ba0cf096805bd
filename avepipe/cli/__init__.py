"""The `avepipe` command. Commands import what is heavy when they run, so that --help is quick."""

import logging
import os
import sys
from collections.abc import Sequence
from io import TextIOWrapper

import typer

from avepipe.cli import catalogs, crf, demo, fill, gpu, models, predict, results
from avepipe.core.steps import log
from avepipe.errors import DISK_FULL, GateError, InputError, exit_status, is_disk_full

app = typer.Typer(
    help="Turn the free text of product listings into attribute-value tables.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (
    demo.demo,
    fill.fill,
    catalogs.schema,
    catalogs.label,
    models.train,
    models.evaluate,
    predict.predict,
    gpu.check_gpu,
    catalogs.extract,
    catalogs.enrich,
    catalogs.backfill,
    catalogs.undo,
    results.report,
    results.export,
    results.review,
    crf.tokenize,
    crf.embed,
    crf.neighbours,
    crf.train_ner,
):
    app.command()(command)


def main(args: Sequence[str] | None = None) -> None:
    # torch's threads spin as they wait for each other, and crawl once anything else takes a core.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    if isinstance(sys.stdout, TextIOWrapper):  # a listing may hold what the terminal cannot show
        sys.stdout.reconfigure(errors="backslashreplace")
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%H:%M:%S"))
    log.addHandler(handler)
    log.propagate = False
    log.setLevel(logging.INFO)
    try:
        app(args, prog_name="avepipe")
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(exit_status(error))
    except GateError as error:
        print(error, file=sys.stderr)
        sys.exit(exit_status(error))
    except Exception as error:
        if not is_disk_full(error):
            raise
        sys.exit(f"Error: {DISK_FULL}")
    finally:
        log.removeHandler(handler)
        log.propagate = True


def job() -> None:
    """For spark-submit, and for a platform's wheel task, which takes any exit for a failure."""
    try:
        main()
    except SystemExit as stop:
        if stop.code:
            raise
