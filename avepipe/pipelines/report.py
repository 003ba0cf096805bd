"""The quality report, as a page and as JSON."""

import json
from contextlib import ExitStack
from pathlib import Path

from pyspark.sql import SparkSession

from avepipe.config import Config
from avepipe.errors import InputError
from avepipe.report.figures import Figures, gather_figures
from avepipe.report.page import render_page
from avepipe.spark.storage import Location, saving_file
from avepipe.warehouse.commits import open_published


def report(spark: SparkSession, config: Config, json_file: str | None = None) -> Figures:
    """Write `config.out` in the format that its name says, and return the figures."""
    root = Location.of(spark, config.required("warehouse"))
    out = config.required("out")
    formats = {".html": render_page, ".htm": render_page, ".json": _as_json}
    if not (render := formats.get(Path(out).suffix.lower())):
        raise InputError(f"Cannot tell the format of {out}. End it in .html or .json.")
    tables = open_published(root, may_be_empty=True)
    outs = {out: render} | ({json_file: _as_json} if json_file else {})
    with ExitStack() as stack:
        drafts = {stack.enter_context(saving_file(spark, path)): outs[path] for path in outs}
        figures = gather_figures(tables)
        for draft, render in drafts.items():
            draft.write_text(render(figures), encoding="utf-8")
    return figures


def _as_json(figures: Figures) -> str:
    return json.dumps(figures, indent=1)
