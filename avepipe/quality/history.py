"""The built-in checks of a run against what is published."""

from itertools import takewhile

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from avepipe.config import Gate
from avepipe.quality.checks import ALL, Check, Staged, Suite
from avepipe.quality.fill_rates import fill_rate_falls
from avepipe.spark.columns import stacked
from avepipe.spark.readings import Slot
from avepipe.spark.runs import newest_runs
from avepipe.spark.tables import PRODUCTS, RUNS
from avepipe.spark.warehouse import published


def history_suite(staged: Staged, gate: Gate) -> Suite | None:
    if not staged.last:
        return None
    frames, checks, limits = [], [], gate.limits
    shown: tuple[str, ...]
    if PRODUCTS in staged.warehouse.changes:
        wording = "the worst fall in an attribute's fill rate is {}"
        shown = ("table", "category", "attribute", "expected", "found")
        checks.append(Check("fill_rate", F.col("fall"), limits.fill_rate, wording, shown, True))
        frames.append(fill_rate_falls(staged, gate))
    if losses := [rows for slot in staged.slots if (rows := _losses(staged, slot)) is not None]:
        wording = "{} published values are of attributes or categories that the model lacks"
        shown = ("table", "category", "attribute", "published", "example_id")
        checks.append(Check("lost_attributes", F.col("published"), 0, wording, shown))
        frames += losses
    if staged.run.removed:
        is_whole, share = F.col("category") == ALL, F.col("removed_share")
        shown = ("category", "products", "missing", "example_id")
        for column, limit, wording in (
            (F.when(is_whole, share), limits.snapshot, "the catalog"),
            (F.when(~is_whole, share), limits.snapshot_category, "the hardest-hit category"),
        ):
            checks.append(
                Check("snapshot", column, limit, f"the feed lacks {{}} of {wording}", shown, True)
            )
        frames.append(_removals(staged, gate))
    if not frames:
        return None
    return Suite("history", staged.warehouse.stage(staged.run, "history", stacked(frames)), checks)


def _losses(staged: Staged, slot: Slot) -> DataFrame | None:
    values = staged.warehouse.read(slot.table)
    if not slot.model or slot.only in staged.plan.columns:
        return None
    if staged.run.command == "backfill":
        # By the product's category: it may have moved since its values were found.
        replaced = staged.plan.where(slot.replaces).select("product_id", "category")
        values = values.drop("category").join(replaced, "product_id", "inner")
    elif _has_had_a_night(staged, slot):
        return None
    return (
        values.where(~slot.knows())
        .groupBy(F.lit(slot.table.name).alias("table"), "category", "attribute")
        .agg(F.count("*").alias("published"), F.min("product_id").alias("example_id"))
    )


def _has_had_a_night(staged: Staged, slot: Slot) -> bool:
    """Whether `enrich` has judged this model, with no other model publishing since."""
    runs = newest_runs(published(staged.warehouse.read(RUNS)).where(F.isnotnull(slot.version)), 50)
    version = getattr(staged.run, slot.version)
    streak = takewhile(lambda run: getattr(run, slot.version) == version, runs)
    return any(run.command == "enrich" for run in streak)


def _removals(staged: Staged, gate: Gate) -> DataFrame:
    gone = staged.plan.where(F.col("outcome") == "removed").select(
        "product_id", F.lit(1).alias("removed")
    )
    products = staged.warehouse.read(PRODUCTS).join(gone, "product_id", "left")
    counts = products.rollup(F.lower("category").alias("name")).agg(
        F.count("*").alias("products"),
        F.count("removed").alias("missing"),
        F.min(F.when(F.isnotnull("removed"), F.col("product_id"))).alias("example_id"),
    )
    is_sizeable = F.isnull("name") | (F.col("products") >= gate.sizeable_category)
    counts = counts.where(is_sizeable & (F.col("missing") > gate.grace_rows))
    share = F.col("missing") / F.col("products")
    return counts.withColumns({"category": F.coalesce("name", F.lit(ALL)), "removed_share": share})
