"""From a catalog to filled filters: the other commands in order, on one folder."""

from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import NamedTuple

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from avepipe.config import Config
from avepipe.core.steps import log, step
from avepipe.errors import InputError, NothingApplies
from avepipe.io.files import is_as_written, replacing_file
from avepipe.io.model_files import MANIFEST_FILE, read_manifest
from avepipe.io.review_files import ReviewRow, new_answers
from avepipe.io.schema_files import load_schema, schema_writer
from avepipe.io.shops.formats import SHOPS
from avepipe.io.shops.updates import Outcome
from avepipe.model.folder import stored_schema
from avepipe.pipelines.backfill import backfill
from avepipe.pipelines.enrich import enrich
from avepipe.pipelines.export import export, export_queue, export_update
from avepipe.pipelines.report import report
from avepipe.pipelines.review import review
from avepipe.pipelines.schema import schema as draft_schema
from avepipe.pipelines.train import train
from avepipe.publishing.samples import Sample
from avepipe.report.figures import Figures
from avepipe.schema.schema import Schema
from avepipe.spark.storage import Location
from avepipe.warehouse.commits import open_published
from avepipe.warehouse.folder import MARKER
from avepipe.warehouse.records import Run, last_published
from avepipe.warehouse.tables import RUNS

SCHEMA, MODEL, WAREHOUSE = "schema.yaml", "model", "warehouse"
REVIEW, REPORT, ENRICHED = "review.html", "report.html", "enriched.xlsx"
APPLIED = "_applied_answers.json"


class Filled(NamedTuple):
    is_drafted: bool  # the schema, by this run
    runs: list[Run]
    answers: int
    skipped: list[str]  # why answers were skipped
    figures: Figures
    questions: int
    samples: list[Sample]
    result: Path  # the shop's update, or else the enriched catalog
    update: Outcome | None


def fill(spark: SparkSession, config: Config) -> Filled:
    """Bring the folder `config.out` up to date with the catalog, its schema and its answers."""
    folder = fill_folder(config)
    is_drafted = _provide_schema(spark, config, folder / SCHEMA)
    # The folder's schema says what is wanted, so an attribute that it drops is meant to go.
    gate = config.gate.model_copy(update={"force": [*config.gate.force, "lost_attributes"]})
    paths = {"model": str(folder / MODEL), "warehouse": str(folder / WAREHOUSE)}
    config = config.model_copy(
        update={**paths, "schema": load_schema(folder / SCHEMA), "gate": gate}
    )

    def writing(path: Path) -> Config:
        return config.model_copy(update={"out": str(path)})

    runs: list[Run] = []
    with new_answers(folder, folder / WAREHOUSE / APPLIED) as answers:
        # Answers to the queue are about the warehouse as it was. Others may be about new products.
        has_queue = bool(answers and _last_to_read(spark, folder))
        asked = [answer for answer in answers if has_queue and answer.seen.get("suggestion")]
        others = [answer for answer in answers if not (has_queue and answer.seen.get("suggestion"))]
        skipped = _apply(spark, config.model_copy(update={"schema": None}), asked, runs)
        if _needs_training(folder / MODEL, config.schema):
            # Answers stay out, so that they can judge the new model too.
            train(lambda: nullcontext(spark), config, folder / MODEL, with_corrections=False)
        if (last := _last_to_read(spark, folder)) and _is_behind(last, folder / MODEL):
            runs.append(backfill(spark, config))
        runs.append(night := enrich(spark, config))
        skipped += _apply(spark, config, others, runs)
    with step("write the results"):
        questions, samples = export_queue(spark, writing(folder / REVIEW))
        figures = report(spark, writing(folder / REPORT))
        if shop := night.shop_format:
            result = folder / f"update{SHOPS[shop].suffix}"
            update = export_update(spark, writing(result), shop)
        else:
            result = folder / ENRICHED
            update = None
            export(spark, writing(result))
    return Filled(
        is_drafted, runs, len(answers), skipped, figures, questions, samples, result, update
    )


def fill_folder(config: Config) -> Path:
    if "://" in (out := config.required("out")) or Path(out).expanduser().is_file():
        raise InputError(f"fill works in a folder on this machine, and {out} is none.")
    return Path(out).expanduser()


def _provide_schema(spark: SparkSession, config: Config, file: Path) -> bool:
    """See that the folder has a schema. Returns whether it had to be drafted."""
    if config.schema is None:
        if is_lacking := not file.exists():
            draft_schema(spark, config.model_copy(update={"out": str(file)}))
        return is_lacking
    wanted = load_schema(config.schema)
    if not file.exists() or is_as_written(file):
        with replacing_file(file) as path:
            schema_writer(file)(path, wanted, {})
    elif load_schema(file).version != wanted.version:
        log.warning("%s has been edited, so it is used in place of --schema.", file)
    return False


def _needs_training(model: Path, schema: Schema) -> bool:
    if not (model / MANIFEST_FILE).exists():
        return True
    return stored_schema(model).without_columns().version != schema.without_columns().version


def _apply(
    spark: SparkSession, config: Config, answers: Sequence[ReviewRow], runs: list[Run]
) -> list[str]:
    """Review these answers, and add that run to `runs`. Returns why any were skipped."""
    if not answers:
        return []
    try:
        run, skipped = review(spark, config, answers)
    except NothingApplies as error:
        return [str(error)]
    runs.append(run)
    return skipped


def _last_to_read(spark: SparkSession, folder: Path) -> Run | None:
    """The last run that had a model."""
    if not (folder / WAREHOUSE / MARKER).exists():
        return None
    runs = open_published(Location.of(spark, folder / WAREHOUSE), may_be_empty=True).read(RUNS)
    return last_published(runs.where(F.isnotnull("model_version")))


def _is_behind(last: Run, model: Path) -> bool:
    is_other = last.model_version != read_manifest(model).model_version
    return is_other or last.status == "unfinished" or last.from_older_model > 0
