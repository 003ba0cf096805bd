"""The nightly job."""

from collections.abc import Sequence
from functools import cache

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from avepipe.config import Config
from avepipe.errors import InputError
from avepipe.quality.checks import Staged
from avepipe.quality.gate import audit, check_settings
from avepipe.spark.catalog import read_catalog
from avepipe.spark.changes import count_changes
from avepipe.spark.columns import fingerprint
from avepipe.spark.enriched import cleaning_json, stage_enriched
from avepipe.spark.locations import Location
from avepipe.spark.nightly import feed_hash, feed_time, missing_products, plan_night
from avepipe.spark.readings import Slot, count_older, name_models, open_slots, stage_values
from avepipe.spark.runs import new_run, without_passwords
from avepipe.spark.sources import unreadable_as_input_error
from avepipe.spark.tables import PRODUCTS, REJECTS, REMOVED, RUNS, Run
from avepipe.spark.tally import tally
from avepipe.spark.triage import rejects, triage
from avepipe.spark.upgrade import with_stored_ids
from avepipe.spark.warehouse import MARKER, Warehouse, writing


def enrich(spark: SparkSession, config: Config) -> Run:
    """Merge `config.catalog` into `config.warehouse`, reading only the text that is new."""
    root, path = Location.of(spark, config.required("warehouse")), config.required("catalog")
    check_settings(spark, config.gate)
    inputs = cache(
        lambda: (
            open_slots(spark, config),
            read_catalog(spark, path, config, snapshot=config.snapshot),
        )
    )
    if not (root / MARKER).exists():  # a mistyped first command leaves no warehouse behind
        inputs()

    feed = {"catalog": without_passwords(path), "snapshot": config.snapshot}
    with writing(root) as warehouse, new_run(warehouse, "enrich", **feed) as (run, last):
        run.cleaning = cleaning_json(config, last)
        slots, catalog = inputs()
        name_models(run, slots)
        with unreadable_as_input_error(path):
            run.as_of = feed_time(catalog)
            products, removed = warehouse.read(PRODUCTS), warehouse.read(REMOVED)
            rows = triage(with_stored_ids(catalog, products))
            plan = plan_night(rows, products, removed, slots, run.as_of)
            plan = warehouse.stage(run, "plan", plan)
        run.count(tally(plan))
        run.feed_hash = feed_hash(plan)
        if run.uncovered:
            is_kept = (F.col("outcome") == "uncovered") & F.isnotnull(slots[0].version)
            run.values_kept = plan.where(is_kept).count()

        if run.rejected:
            row = F.coalesce("row", F.concat_ws(":", "file", "line"))
            rejected = rejects(plan).withColumn("row_hash", fingerprint("reason", row.alias("row")))
            warehouse.stage_change(run, REJECTS, rejected)
        if run.rows and run.rejected == run.rows:
            run.status = "failed"
        else:
            if config.snapshot:
                plan = _with_removals(warehouse, run, plan, slots)
            for slot in slots:
                stage_values(warehouse, run, slot, plan)
            _stage_products(warehouse, run, plan)
            stage_enriched(warehouse, run, last)
            count_changes(warehouse, run)
            run.from_older_model = count_older(warehouse, slots)
            audit(Staged(warehouse, run, last, slots, plan), config.gate)
        warehouse.publish(run)
    run.fail_if_all_rejected()
    return run


def _with_removals(
    warehouse: Warehouse, run: Run, plan: DataFrame, slots: Sequence[Slot]
) -> DataFrame:
    """The plan, with a row for each product that the snapshot removes."""
    if not run.rows:
        raise InputError("This snapshot has no rows, and would remove every product. Check it.")
    missing = missing_products(warehouse.read(PRODUCTS), plan, warehouse.read(RUNS), run.as_of)
    missing = warehouse.stage(run, "missing", missing)
    run.removed, run.spared = missing.agg(
        F.count_if(~F.col("spared")), F.count_if("spared")
    ).collect()[0]
    if not run.removed:
        return plan
    gone = missing.where(~F.col("spared"))
    warehouse.stage_change(run, REMOVED, gone)
    removals = gone.select(
        "product_id",
        "overwrites",
        F.lit("removed").alias("outcome"),
        F.lit(True).alias("changed"),
        *(F.lit(True).alias(slot.replaces) for slot in slots),
    )
    return plan.unionByName(removals, allowMissingColumns=True)


def _stage_products(warehouse: Warehouse, run: Run, plan: DataFrame) -> None:
    changed = plan.where("changed")
    if not changed.isEmpty():
        kept = changed.where(F.col("outcome") != "removed")
        warehouse.stage_change(run, PRODUCTS, kept, changed.select("product_id"))
