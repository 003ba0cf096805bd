"""How many published values a new schema or a new model takes from products whose text stays."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from avepipe.config import Gate
from avepipe.core.products import INFERRED, MODEL, SELLER
from avepipe.quality.checks import ALL, Staged
from avepipe.quality.fill_rates import SELLERS
from avepipe.spark.columns import stacked
from avepipe.warehouse.settings import stored_settings
from avepipe.warehouse.tables import CORRECTIONS, ENRICHED, PRODUCTS


def withdrawals(staged: Staged, gate: Gate) -> DataFrame | None:
    """As `fill_rate_falls` has them. Chance explains none here, since the products are the same."""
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
    if is_backfill:  # what the model does not know is left to the check for lost attributes
        old = old.where(~F.col("source").isin(MODEL, INFERRED) | staged.extractions[0].knows())
    whose = F.when(F.col("source") == SELLER, SELLERS).otherwise(ENRICHED.name)
    cells = stacked([old.select(*keys, whose.alias("was")), new.select(*keys, whose.alias("is"))])
    cells = cells.groupBy(*keys).agg(F.min("was").alias("was"), F.min("is").alias("is"))
    # Apart, or many sellers' values would hide the loss of all filled ones.
    counts = cells.groupBy(
        F.coalesce("was", "is").alias("table"), F.col("attribute_key").alias("attribute")
    ).agg(F.count("was").alias("expected"), F.count("is").alias("found"))
    missing = F.col("expected") - F.col("found")
    fall = F.when(missing > gate.grace_rows, missing / F.col("expected"))
    return counts.withColumns({"category": F.lit(ALL), "fall": fall})
