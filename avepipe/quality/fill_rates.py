"""Falls in fill rates: the values that a run's products have, against those they should have.

A product should keep the attributes that it had, and a new one should have its category's.
"""

from collections.abc import Iterator
from typing import NamedTuple

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from avepipe.config import Gate
from avepipe.core.products import INFERRED, MODEL, SELLER
from avepipe.publishing.samples import attributes_that_are
from avepipe.publishing.settings import PublishingSettings
from avepipe.quality.checks import ALL, Staged
from avepipe.spark.columns import stacked
from avepipe.warehouse.plans.extractions import Extraction
from avepipe.warehouse.settings import stored_settings
from avepipe.warehouse.tables import ATTRIBUTE_VALUES, CORRECTIONS, ENRICHED, PRODUCTS, Table

SELLERS = "sellers' values"
NOISE = 3  # standard deviations by which a count may fall short by chance
NEW_SUPPLIER = 0.5  # suppliers differ, so new products need only this much of the usual rate


class View(NamedTuple):
    name: str
    table: Table
    rows: Column  # over the table
    counts: Column  # over its category and attribute, and the changed product


def fill_rate_falls(staged: Staged, gate: Gate) -> DataFrame:
    """The `expected` and `found` values. `fall` is null where chance explains the shortfall."""
    reading = [s for s in staged.extractions if s.model and s.table in staged.draft.changes]
    views = list(_views(staged, reading))
    changed = _changed_products(staged)
    counts = F.coalesce(*(F.when(F.col("table") == view.name, view.counts) for view in views))
    is_old = ~F.col("is_written")
    pairs = (
        stacked(_pairs(staged, view) for view in views)
        .distinct()
        .join(changed, "product_id", "left")
        .groupBy("table", "category", "attribute")
        .agg(
            F.count_if(is_old).alias("stored"),
            F.count_if(is_old & counts).alias("expected"),
            F.count_if(~is_old & counts).alias("found"),
        )
    )
    if reading:
        arrivals = stacked(_arrivals(staged, extraction, changed, gate) for extraction in reading)
        usual = F.coalesce(NEW_SUPPLIER * F.col("stored") * F.col("growth"), F.lit(0))
        pairs = pairs.join(arrivals, ["table", "category"], "left")
        pairs = pairs.withColumn("expected", F.col("expected") + usual)
    # With totals, so that a loss spread thinly over many categories or attributes adds up.
    totals = pairs.cube("table", "category", "attribute").agg(
        F.round(F.sum("expected")).cast("long").alias("expected"), F.sum("found").alias("found")
    )
    missing = F.col("expected") - F.col("found")
    is_beyond_chance = missing > gate.grace_rows + NOISE * F.sqrt("expected")
    return (
        totals.where(F.isnotnull("table"))
        .fillna(ALL, ["category", "attribute"])
        .withColumn("fall", F.when(is_beyond_chance, missing / F.col("expected")))
    )


def _views(staged: Staged, reading: list[Extraction]) -> Iterator[View]:
    """The sets of values to count. Attributes that the model lacks have a check of their own."""
    stays = F.col("category") == F.col("new_category")
    for extraction in reading:
        # A product that moves to an uncovered category loses its values, and that counts too.
        counts = F.col(extraction.replaces) & (stays | F.isnull(extraction.version))
        if extraction.attributes:
            counts &= F.array_contains(extraction.only, F.col("attribute"))
        yield View(extraction.table.name, extraction.table, extraction.knows(), counts)
    # An emptied column drains the published catalog with no text changing.
    was_there = F.col("old_category") == F.col("new_category")
    yield View(SELLERS, ENRICHED, F.col("source") == SELLER, was_there)
    if not staged.run.derived_again:  # or else `withdrawals` judges it
        is_judged = ~F.col("source").isin(MODEL, INFERRED) | staged.extractions[0].knows()
        yield View(ENRICHED.name, ENRICHED, is_judged, was_there)


def _changed_products(staged: Staged) -> DataFrame:
    plan = staged.draft.plan
    extractions = staged.extractions
    columns = [n for s in extractions for n in (s.version, s.replaces, s.only)]
    stored = staged.draft.read(PRODUCTS).select(
        "product_id",
        F.col("category_key").alias("old_category"),
        *(
            F.isnotnull(extraction.version).alias(f"{extraction.name}_had_read")
            for extraction in extractions
        ),
    )
    changed = plan.where(F.col("changed") & (F.col("outcome") != "removed")).select(
        "product_id", F.col("category_key").alias("new_category"), *columns
    )
    return staged.draft.stage("changed", changed.join(stored, "product_id", "left"))


def _pairs(staged: Staged, view: View) -> DataFrame:
    sides = {
        False: staged.draft.read(view.table),
        True: staged.draft.written(view.table, or_kept=True),
    }
    return stacked(
        rows.where(view.rows).select(
            F.lit(view.name).alias("table"),
            "product_id",
            *(F.col(f"{name}_key").alias(name) for name in ("category", "attribute")),
            F.lit(is_written).alias("is_written"),
        )
        for is_written, rows in sides.items()
        if rows is not None
    )


def _arrivals(staged: Staged, extraction: Extraction, changed: DataFrame, gate: Gate) -> DataFrame:
    """The products that are new to each sizeable category, as a share of those read before."""
    stays = F.col(f"{extraction.name}_had_read") & (F.col("old_category") == F.col("new_category"))
    new = changed.where(F.isnotnull(extraction.version) & ~F.coalesce(stays, F.lit(False)))
    stored = staged.draft.read(PRODUCTS).where(F.isnotnull(extraction.version))
    both = stacked(
        [
            new.select(F.col("new_category").alias("category"), F.lit(1).alias("new")),
            stored.select(F.col("category_key").alias("category"), F.lit(1).alias("stored")),
        ]
    )
    is_sizeable = F.count("stored") >= gate.sizeable_category
    growth = F.when(is_sizeable, F.try_divide(F.count("new"), F.count("stored"))).alias("growth")
    return both.groupBy(F.lit(extraction.table.name).alias("table"), "category").agg(growth)


def withdrawals(staged: Staged, gate: Gate) -> DataFrame | None:
    """The values that a new schema or model takes away, in the columns of `fill_rate_falls`."""
    draft = staged.draft
    is_backfill = staged.run.command == "backfill"
    new = draft.written(ENRICHED, or_kept=True)
    is_first = ENRICHED.name not in staged.run.versions_before
    if new is None or is_first or not (is_backfill or staged.run.derived_again):
        return None
    keys = ["product_id", "attribute_key"]
    settings = stored_settings(draft.root, staged.run)
    derived = draft.changes[ENRICHED].select("product_id", F.explode("only").alias("attribute_key"))
    old = draft.read(ENRICHED).join(derived, keys, "left_semi")
    old = old.join(draft.preview(PRODUCTS), "product_id", "left_semi")
    # A higher target is meant to fill less, and so is a person who rejects a value.
    old = old.where(F.coalesce("confidence", F.lit(1.0)) >= settings.target_precision)
    if (corrections := draft.written(CORRECTIONS)) is not None:
        old = old.join(corrections, keys, "left_anti")
    old = old.where(~F.col("attribute_key").isin(_newly_withdrawn(staged, settings)))
    released = sorted(attributes_that_are("released", settings.verdicts))
    if is_backfill and released:  # a new model's equal values only wait for its own sample
        values = draft.preview(ATTRIBUTE_VALUES).where(F.col("attribute_key").isin(released))
        same = (
            F.col(f"old.{name}").eqNullSafe(F.col(f"new.{name}")) for name in (*keys, "normalized")
        )
        waiting = old.alias("old").join(values.alias("new"), list(same), "left_semi")
        new = stacked([new, waiting])
    if is_backfill:  # what the model does not know is left to the check for lost attributes
        old = old.where(~F.col("source").isin(MODEL, INFERRED) | staged.extractions[0].knows())
    whose = F.when(F.col("source") == SELLER, SELLERS).otherwise(ENRICHED.name)
    cells = stacked(
        rows.select(*keys, "category_key", whose.alias(side))
        for rows, side in ((old, "was"), (new, "is"))
    )
    cells = cells.groupBy(*keys).agg(*(F.min(n).alias(n) for n in ("was", "is", "category_key")))
    # Apart, or many sellers' values would hide the loss of all filled ones.
    cells = cells.withColumns(
        {
            "table": F.coalesce("was", "is"),
            "attribute": F.col("attribute_key"),
            "category": F.explode(F.array("category_key", F.lit(ALL))),
        }
    )
    counts = cells.groupBy("table", "category", "attribute").agg(
        F.count("was").alias("expected"), F.count("is").alias("found")
    )
    missing = F.col("expected") - F.col("found")
    # Among thousands of categories, a new model is bound to do worse on some.
    by_chance = F.when(F.lit(is_backfill) & (F.col("category") != ALL), NOISE * F.sqrt("expected"))
    is_beyond = missing > gate.grace_rows + F.coalesce(by_chance, F.lit(0))
    return counts.withColumn("fall", F.when(is_beyond, missing / F.col("expected")))


def _newly_withdrawn(staged: Staged, settings: PublishingSettings) -> list[str]:
    """The attributes that this run's spot checks have sent back to review."""
    earlier = stored_settings(staged.draft.root, staged.last)
    return sorted(attributes_that_are("withdrawn", settings.newly_judged(earlier)))
