"""How many published values a new schema or a new model takes from products whose text stays."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from avepipe.config import Gate
from avepipe.core.products import INFERRED, MODEL, SELLER
from avepipe.publishing.samples import attributes_that_are
from avepipe.publishing.settings import Cleaning
from avepipe.quality.checks import ALL, Staged
from avepipe.quality.fill_rates import NOISE, SELLERS
from avepipe.spark.columns import stacked
from avepipe.warehouse.settings import stored_settings
from avepipe.warehouse.tables import ATTRIBUTE_VALUES, CORRECTIONS, ENRICHED, PRODUCTS


def withdrawals(staged: Staged, gate: Gate) -> DataFrame | None:
    """As `fill_rate_falls` has them."""
    draft, is_backfill = staged.draft, staged.run.command == "backfill"
    new = draft.written(ENRICHED, or_kept=True)
    if new is None or not (is_backfill or staged.run.derived_again):
        return None
    keys, settings = ["product_id", "attribute_key"], stored_settings(draft.root, staged.run)
    old = draft.read(ENRICHED).join(draft.changes[ENRICHED], "product_id", "left_semi")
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


def _newly_withdrawn(staged: Staged, settings: Cleaning) -> list[str]:
    """By this run's spot checks."""
    earlier = stored_settings(staged.draft.root, staged.last).verdicts
    changed = {name: own for name, own in settings.verdicts.items() if own != earlier.get(name)}
    return sorted(attributes_that_are("withdrawn", changed))
