"""The built-in checks of a run against what is published."""

from itertools import takewhile

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from avepipe.config import Gate
from avepipe.quality.checks import ALL, Check, Staged, Suite
from avepipe.quality.fill_rates import fill_rate_falls, withdrawals
from avepipe.spark.columns import stacked
from avepipe.warehouse.plans.extractions import Extraction
from avepipe.warehouse.records import newest_runs, published
from avepipe.warehouse.tables import PRODUCTS, RUNS


def history_suite(staged: Staged, gate: Gate) -> Suite | None:
    if not staged.last:
        return None
    frames = []
    checks = []
    limits = gate.limits
    shown: tuple[str, ...]
    falls = [fill_rate_falls(staged, gate)] if PRODUCTS in staged.draft.changes else []
    if (withdrawn := withdrawals(staged, gate)) is not None:
        falls.append(withdrawn)
    if falls:
        wording = "the worst fall in an attribute's fill rate is {}"
        shown = ("table", "category", "attribute", "expected", "found")
        checks.append(Check("fill_rate", F.col("fall"), limits.fill_rate, wording, shown, True))
        frames += falls
    if losses := [
        rows
        for extraction in staged.extractions
        if (rows := _losses(staged, extraction)) is not None
    ]:
        wording = "{} published values are of attributes or categories that the model lacks"
        shown = ("table", "category", "attribute", "published", "example_id")
        checks.append(Check("lost_attributes", F.col("published"), 0, wording, shown))
        frames += losses
    if staged.run.removed:
        is_whole = F.col("category") == ALL
        share = F.col("removed_share")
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
    return Suite("history", stacked(frames), checks)


def _losses(staged: Staged, extraction: Extraction) -> DataFrame | None:
    values = staged.draft.read(extraction.table)
    if not extraction.model or extraction.attributes:
        return None
    if staged.run.command == "backfill":
        # By the product's category: it may have moved since its values were found.
        category = F.coalesce(extraction.read_as(), "category").alias("category")
        replaced = staged.draft.plan.where(extraction.replaces).select("product_id", category)
        values = values.drop("category", "category_key").join(replaced, "product_id", "inner")
    elif _has_had_a_night(staged, extraction):
        return None
    return (
        values.where(~extraction.knows())
        .groupBy(F.lit(extraction.table.name).alias("table"), "category", "attribute")
        .agg(F.count("*").alias("published"), F.min("product_id").alias("example_id"))
    )


def _has_had_a_night(staged: Staged, extraction: Extraction) -> bool:
    """Whether `enrich` has judged this model, with no other model publishing since."""
    last = staged.last
    version = getattr(staged.run, extraction.version)
    if last and last.command == "enrich" and getattr(last, extraction.version) == version:
        return True  # as on most nights, with no query
    runs = newest_runs(
        published(staged.draft.read(RUNS)).where(F.isnotnull(extraction.version)), 50
    )
    streak = takewhile(lambda run: getattr(run, extraction.version) == version, runs)
    return any(run.command == "enrich" for run in streak)


def _removals(staged: Staged, gate: Gate) -> DataFrame:
    gone = staged.draft.plan.where(F.col("outcome") == "removed").select(
        "product_id", F.lit(1).alias("removed")
    )
    products = staged.draft.read(PRODUCTS).join(gone, "product_id", "left")
    counts = products.rollup(F.col("category_key").alias("name")).agg(
        F.count("*").alias("products"),
        F.count("removed").alias("missing"),
        F.min(F.when(F.isnotnull("removed"), F.col("product_id"))).alias("example_id"),
    )
    is_sizeable = F.isnull("name") | (F.col("products") >= gate.sizeable_category)
    counts = counts.where(is_sizeable & (F.col("missing") > gate.grace_rows))
    share = F.col("missing") / F.col("products")
    return counts.withColumns({"category": F.coalesce("name", F.lit(ALL)), "removed_share": share})
