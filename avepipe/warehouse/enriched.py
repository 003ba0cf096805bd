"""Deriving `enriched_catalog` from the other tables, by the cleaning settings."""

from pyspark.sql import Observation
from pyspark.sql import functions as F

from avepipe.cleaning.precedence import REASONS
from avepipe.cleaning.settings import Cleaning
from avepipe.core.products import INFERRED, MODEL
from avepipe.core.steps import step
from avepipe.warehouse.decisions import decide
from avepipe.warehouse.draft import Draft
from avepipe.warehouse.normalizing import normalized_again
from avepipe.warehouse.runs import Findings, Run
from avepipe.warehouse.settings import stored_settings
from avepipe.warehouse.tables import ATTRIBUTE_VALUES, CORRECTIONS, ENRICHED, NER_ENTITIES, PRODUCTS


@step("derive the enriched catalog")
def stage_enriched(draft: Draft, cleaning: Cleaning, last: Run | None) -> Findings:
    """For the products that the run changes, or for all if its settings are not the last run's."""
    products, found = draft.preview(PRODUCTS), {}
    earlier = stored_settings(draft.root, last)
    if last and (changes := cleaning.changes_from(earlier)):
        found = {"derived_again": True, "settings_changed": changes}
        changed = draft.read(PRODUCTS).select("product_id")
        if earlier.schema.version != cleaning.schema.version:
            _stage_normalized_again(draft, cleaning)
    elif (change := draft.changes.get(PRODUCTS, draft.changes.get(CORRECTIONS))) is not None:
        changed = change.where("deletes").select("product_id")
        products = products.join(changed, "product_id", "left_semi")
    else:
        return {}

    values, corrections = draft.preview(ATTRIBUTE_VALUES), draft.preview(CORRECTIONS)
    is_filled, counts = F.col("source").isin(MODEL, INFERRED), Observation()
    decisions = decide(draft.root, products, values, corrections, cleaning).observe(
        counts,
        F.count_if(is_filled).alias("filled"),
        F.count_if(F.col("source") == INFERRED).alias("inferred"),
        *(F.count_if(F.col("review") == reason).alias(reason) for reason in REASONS),
    )
    rows = decisions.select(
        "product_id",
        "category",
        "attribute",
        F.inline(F.arrays_zip("published", "normalized", "confidences")).alias(
            "value", "normalized", "confidence"
        ),
        "source",
        F.when(is_filled, F.col("model_version")).alias("model_version"),
    )
    draft.stage_change(ENRICHED, rows, changed)
    counted = dict(counts.get)
    fills = {name: counted.pop(name, 0) for name in ("filled", "inferred")}
    return {**found, **fills, "to_review": counted}


def _stage_normalized_again(draft: Draft, cleaning: Cleaning) -> None:
    for table in (ATTRIBUTE_VALUES, NER_ENTITIES):
        rows = normalized_again(draft.root, draft.preview(table), cleaning.schema)
        # Put aside first, since they are read from the change that they are about to replace.
        rows = draft.stage(f"{table.name}-again", rows)
        draft.stage_change(table, rows, draft.read(PRODUCTS).select("product_id"))
