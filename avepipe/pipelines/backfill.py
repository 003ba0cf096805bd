"""Redoing stored products with a new model."""

import math
from collections.abc import Sequence

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from avepipe.config import Config
from avepipe.errors import InputError, some_of
from avepipe.products import name_key
from avepipe.quality.checks import Staged
from avepipe.quality.gate import audit, check_settings
from avepipe.spark.backfills import plan_backfill
from avepipe.spark.changes import count_changes
from avepipe.spark.enriched import cleaning_json, stage_enriched
from avepipe.spark.locations import Location
from avepipe.spark.published import open_published
from avepipe.spark.readings import Slot, count_older, name_models, open_slots, stage_values
from avepipe.spark.runs import new_run
from avepipe.spark.tables import PRODUCTS, Run
from avepipe.spark.tally import tally
from avepipe.spark.warehouse import check_format, writing

# Each chunk's merge may rewrite the whole table, so more of them would cost more than they save.
MAX_CHUNKS = 20


def backfill(spark: SparkSession, config: Config) -> Run:
    """Bring `config.warehouse` up to the given models, from its stored text."""
    root, slots = _open(spark, config)
    with writing(root) as warehouse, new_run(warehouse, "backfill") as (run, last):
        name_models(run, slots)
        run.cleaning = cleaning_json(config, last)
        run.count(tally(_plan(warehouse.read(PRODUCTS), slots, config)))
        chunks = min(math.ceil(run.extracted / config.backfill.chunk_size), MAX_CHUNKS) or 1
        run.extracted, run.status = 0, "unfinished"
        for number in range(chunks):
            is_due = F.col("changed") & (F.pmod(F.xxhash64("product_id"), F.lit(chunks)) == number)
            chunk = _plan(warehouse.read(PRODUCTS), slots, config).where(is_due)
            chunk = warehouse.stage(run, "plan", chunk)
            done = _planned(chunk)
            if done.rows:
                for slot in slots:
                    stage_values(warehouse, run, slot, chunk)
                warehouse.stage_change(run, PRODUCTS, chunk)
            stage_enriched(warehouse, run, None if number else last)
            count_changes(warehouse, run)
            audit(Staged(warehouse, run, last, slots, chunk), config.gate)
            run.extracted += done.extracted
            run.cleared += done.cleared
            if number == chunks - 1:
                run.status, run.from_older_model = "done", count_older(warehouse, slots)
            warehouse.publish(run)
    return run


def dry_run(spark: SparkSession, config: Config) -> Run:
    """What `backfill` would do. It writes nothing, and loads no model."""
    root, slots = _open(spark, config)
    return _planned(_plan(open_published(root).read(PRODUCTS), slots, config))


def _open(spark: SparkSession, config: Config) -> tuple[Location, tuple[Slot, Slot]]:
    root = Location.of(spark, config.required("warehouse"))
    check_format(root)
    check_settings(spark, config.gate)
    slots = open_slots(spark, config)
    known = [slot.model.manifest.attributes for slot in slots if slot.model]
    _check_names("category", config.backfill.categories, {c for model in known for c in model})
    attributes = {name for model in known for names in model.values() for name in names}
    _check_names("attribute", config.backfill.attributes, attributes)
    return root, slots


def _check_names(kind: str, given: Sequence[str], known: set[str]) -> None:
    keys = set(map(name_key, known))
    if unknown := [name for name in given if name_key(name) not in keys]:
        raise InputError(
            f"Unknown {kind} {unknown[0]!r}. The model knows {some_of(sorted(known))}."
        )


def _plan(products: DataFrame, slots: Sequence[Slot], config: Config) -> DataFrame:
    return plan_backfill(products, slots, config.backfill.attributes, config.backfill.categories)


def _planned(plan: DataFrame) -> Run:
    return Run(command="backfill", cleared=plan.where("cleared").count(), **dict(tally(plan)))
