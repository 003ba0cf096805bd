"""The built-in checks of a run against what is published."""

import json
from itertools import takewhile

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from avepipe.cleaning.filling import MODEL, SELLER
from avepipe.config import Gate
from avepipe.products import name_key
from avepipe.quality.checks import Check, Staged, Suite
from avepipe.spark.columns import stacked
from avepipe.spark.inference import Model
from avepipe.spark.readings import Slot
from avepipe.spark.runs import newest_runs, published
from avepipe.spark.tables import ENRICHED, PRODUCTS, RUNS

ALL = "(all)"
NOISE = 3  # standard deviations by which a count may fall short by chance
NEW_SUPPLIER = 0.5  # suppliers differ, so new products need only this much of the usual rate


def history_suite(staged: Staged, gate: Gate) -> Suite | None:
    if not staged.last:
        return None
    frames, checks, limits = [], [], gate.limits
    shown: tuple[str, ...]
    reading = [slot for slot in staged.slots if slot.table in staged.warehouse.changes]
    counts = {
        slot.table.name: _found(staged, slot, slot.model, gate) for slot in reading if slot.model
    }
    if falls := [_falls(name, rows, gate) for name, rows in (counts | _published(staged)).items()]:
        wording = "the worst fall in an attribute's fill rate is {}"
        shown = ("table", "category", "attribute", "expected", "found")
        checks.append(Check("fill_rate", F.col("fall"), limits.fill_rate, wording, shown, True))
        frames += falls
    if losses := [rows for slot in staged.slots if (rows := _losses(staged, slot)) is not None]:
        wording = "{} published values are of attributes or categories that the model lacks"
        shown = ("table", "category", "attribute", "published", "such_as")
        checks.append(Check("lost_attributes", F.col("published"), 0, wording, shown))
        frames += losses
    if staged.run.removed:
        is_whole, share = F.col("category") == ALL, F.col("removed_share")
        shown = ("category", "products", "removed", "such_as")
        for column, limit, wording in (
            (F.when(is_whole, share), limits.snapshot, "the catalog"),
            (F.when(~is_whole, share), limits.snapshot_category, "the hardest-hit category"),
        ):
            checks.append(
                Check("snapshot", column, limit, f"it removes {{}} of {wording}", shown, True)
            )
        frames.append(_removals(staged, gate))
    return Suite("history", stacked(frames), checks) if frames else None


def _found(staged: Staged, slot: Slot, model: Model, gate: Gate) -> DataFrame:
    """The values found in the products read now, against those to be expected.

    A product that is read again should have what it had, and a new one what its category has.
    """
    warehouse, category = staged.warehouse, F.lower("category").alias("category")
    stored = (
        warehouse.read(PRODUCTS).where(F.isnotnull(slot.version)).select("product_id", category)
    )
    replaced = staged.plan.where(F.col(slot.replaces) & (F.col("outcome") != "removed"))
    is_read = F.isnotnull(slot.version)
    now = replaced.select("product_id", F.when(is_read, category).alias("now"))
    now = now.join(stored, "product_id", "left")
    # A product that moves to an uncovered category loses its values, and that counts too.
    kept = now.where(F.coalesce(F.col("now") == F.col("category"), F.col("now").isNull()))
    fresh = now.where(F.isnotnull("now") & ~F.col("now").eqNullSafe(F.col("category")))

    def having(values: DataFrame) -> DataFrame:
        pairs = values.select("product_id", category, F.lower("attribute").alias("attribute"))
        return pairs.where(_knows(model)).distinct()

    before, after = having(warehouse.read(slot.table)), having(warehouse.after(slot.table))
    sizes = stored.groupBy("category").agg(F.count("*").alias("size"))
    arrivals = fresh.groupBy(F.col("now").alias("category")).agg(F.count("*").alias("new"))
    usual = (
        before.groupBy("category", "attribute")
        .count()
        .join(sizes.where(F.col("size") >= gate.sizeable_category), "category", "inner")
        .join(arrivals, "category", "inner")
        .withColumn("expected", NEW_SUPPLIER * F.col("new") * F.col("count") / F.col("size"))
    )
    had = before.join(kept, "product_id", "left_semi").withColumn("expected", F.lit(1.0))
    has = after.join(now, "product_id", "left_semi").withColumn("found", F.lit(1))
    return stacked([usual, had, has])


def _published(staged: Staged) -> dict[str, DataFrame]:
    """The same for `enriched_catalog`, which an emptied column can drain with no text changing."""
    warehouse, category = staged.warehouse, F.lower("category").alias("category")
    if (products := staged.written(PRODUCTS)) is None:
        return {}
    stored = warehouse.read(PRODUCTS).select("product_id", category)
    kept = products.select("product_id", category).join(
        stored, ["product_id", "category"], "left_semi"
    )
    views = {"sellers' values": F.col("source") == SELLER}
    if not staged.run.derived_again and (
        model := staged.slots[0].model
    ):  # a new target may fill less
        views[ENRICHED.name] = (F.col("source") != MODEL) | _knows(model)

    def having(rows: DataFrame, view: Column, count: str) -> DataFrame:
        pairs = rows.where(view).select(
            "product_id", category, F.lower("attribute").alias("attribute")
        )
        return pairs.join(kept, "product_id", "left_semi").distinct().withColumn(count, F.lit(1))

    before, after = warehouse.read(ENRICHED), warehouse.changes[ENRICHED].where("NOT deletes")
    return {
        name: stacked([having(before, view, "expected"), having(after, view, "found")])
        for name, view in views.items()
    }


def _falls(name: str, rows: DataFrame, gate: Gate) -> DataFrame:
    counts = _with_totals(rows, ["category", "attribute"], ["expected", "found"])
    missing = F.col("expected") - F.col("found")
    is_beyond_chance = missing > gate.grace_rows + NOISE * F.sqrt("expected")
    return counts.select(
        F.lit(name).alias("table"),
        "category",
        "attribute",
        F.round("expected").cast("long").alias("expected"),
        "found",
        F.when(is_beyond_chance, missing / F.col("expected")).alias("fall"),
    )


def _losses(staged: Staged, slot: Slot) -> DataFrame | None:
    values = staged.warehouse.read(slot.table)
    if not slot.model or slot.only in staged.plan.columns:
        return None
    if staged.run.command == "backfill":
        values = values.join(staged.plan.where(slot.replaces), "product_id", "left_semi")
    elif _has_had_a_night(staged, slot):
        return None
    return (
        values.where(~_knows(slot.model))
        .groupBy(F.lit(slot.table.name).alias("table"), "category", "attribute")
        .agg(F.count("*").alias("published"), F.min("product_id").alias("such_as"))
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
        F.count("removed").alias("removed"),
        F.min(F.when(F.isnotnull("removed"), F.col("product_id"))).alias("such_as"),
    )
    is_sizeable = F.isnull("name") | (F.col("products") >= gate.sizeable_category)
    counts = counts.where(is_sizeable & (F.col("removed") > gate.grace_rows))
    share = F.col("removed") / F.col("products")
    return counts.withColumns({"category": F.coalesce("name", F.lit(ALL)), "removed_share": share})


def _with_totals(rows: DataFrame, keys: list[str], counts: list[str]) -> DataFrame:
    """So that a loss spread thinly over many categories or attributes adds up."""
    sums = (F.coalesce(F.sum(name), F.lit(0)).alias(name) for name in counts)
    return rows.cube(*keys).agg(*sums).fillna(ALL, keys)


def _knows(model: Model) -> Column:
    known = {
        name_key(c): list(map(name_key, names)) for c, names in model.manifest.attributes.items()
    }
    lookup = F.from_json(F.lit(json.dumps(known)), "map<string,array<string>>")
    names = F.try_element_at(lookup, F.lower("category"))
    return F.coalesce(F.array_contains(names, F.lower("attribute")), F.lit(False))
