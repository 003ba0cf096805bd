"""Redoing stored products with a new model."""

import math
from collections.abc import Sequence

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from avepipe.config import Config
from avepipe.errors import InputError, some_of
from avepipe.products import name_key
from avepipe.spark.backfills import plan_backfill
from avepipe.spark.delta_tables import read_table
from avepipe.spark.enriched import cleaning_json, stage_enriched, stored_cleaning
from avepipe.spark.locations import Location
from avepipe.spark.readings import Slot, count_older, new_run, open_slots, stage_values
from avepipe.spark.tables import PRODUCTS, RUNS, Run
from avepipe.spark.tally import tally
from avepipe.spark.warehouse import check_format, writing

# Each chunk's merge may rewrite the whole table, so more of them would cost more than they save.
MAX_CHUNKS = 20


def backfill(spark: SparkSession, config: Config) -> Run:
    """Bring `config.warehouse` up to the given models, from its stored text."""
    root, slots = _open(spark, config)
    with writing(root) as warehouse:
        plan = _plan(warehouse.read(PRODUCTS), slots, config)
        planned = _planned(new_run("backfill", slots, warehouse.versions()), plan)
        chunks = min(math.ceil(planned.extracted / config.backfill.chunk_size), MAX_CHUNKS) or 1
        run = planned.model_copy(update={"extracted": 0, "cleared": 0, "status": "unfinished"})
        stored = stored_cleaning(warehouse.read(RUNS))
        run.cleaning = cleaning_json(config, stored)
        for number in range(chunks):
            in_chunk = F.pmod(F.xxhash64("product_id"), F.lit(chunks)) == number
            chunk = _plan(warehouse.read(PRODUCTS), slots, config).where(
                F.col("changed") & in_chunk
            )
            chunk = warehouse.stage(run, "plan", chunk)
            done = _planned(run, chunk)
            if done.rows:
                for slot in slots:
                    stage_values(warehouse, run, slot, chunk)
                warehouse.stage_change(run, PRODUCTS, chunk)
            stage_enriched(warehouse, run, None if number else stored)
            run.extracted += done.extracted
            run.cleared += done.cleared
            if number == chunks - 1:
                run.status = "done"
                run.from_older_model = count_older(warehouse, slots)
            warehouse.publish(run)
    return run


def dry_run(spark: SparkSession, config: Config) -> Run:
    """What `backfill` would do. It writes nothing, and loads no model."""
    root, slots = _open(spark, config)
    return _planned(
        new_run("backfill", slots, {}), _plan(read_table(root, PRODUCTS), slots, config)
    )


def _open(spark: SparkSession, config: Config) -> tuple[Location, tuple[Slot, Slot]]:
    root = Location.of(spark, config.required("warehouse"))
    check_format(root)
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


def _planned(run: Run, plan: DataFrame) -> Run:
    counts = {**tally(plan).model_dump(), "cleared": plan.where("cleared").count()}
    return run.model_copy(update=counts)
