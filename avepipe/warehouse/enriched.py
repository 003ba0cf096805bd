"""Deriving `enriched_catalog` from the other tables, by the publishing settings."""

from collections import Counter
from collections.abc import Collection

from pyspark.sql import Column, DataFrame, Observation
from pyspark.sql import functions as F

from avepipe.core.products import INFERRED, MODEL
from avepipe.core.steps import step
from avepipe.publishing.precedence import REASONS
from avepipe.publishing.settings import PublishingSettings
from avepipe.spark.session import spark_setting
from avepipe.warehouse.changes import side_by_side, sorted_by
from avepipe.warehouse.decisions import decide, normalized_again, of_attributes, whole_families
from avepipe.warehouse.delta_tables import version
from avepipe.warehouse.draft import Draft
from avepipe.warehouse.records import Findings, Run
from avepipe.warehouse.settings import stored_settings
from avepipe.warehouse.tables import ATTRIBUTE_VALUES, CORRECTIONS, ENRICHED, NER_ENTITIES, PRODUCTS

# Spark would drop a stage that gave no rows from its plan, and with it the counts that it observed.
KEEPS_EMPTY_STAGES = (
    "spark.sql.adaptive.optimizer.excludedRules",
    "org.apache.spark.sql.execution.adaptive.AQEPropagateEmptyRelation",
)


@step("derive the enriched catalog")
def stage_enriched(
    draft: Draft, settings: PublishingSettings, last: Run | None, attributes: Collection[str] = ()
) -> Findings:
    """Derive the products that the run changes, or all if its settings are not the last run's.

    A run that can have changed only some `attributes` names them, and the others are not derived.
    """
    products = draft.preview(PRODUCTS)
    earlier = stored_settings(draft.root, last)
    change = draft.changes.get(PRODUCTS, draft.changes.get(CORRECTIONS))
    findings = {}
    if last and (changed_settings := settings.changes_from(earlier)):
        findings = {"derived_again": True, "settings_changed": changed_settings}
        derived_ids = draft.read(PRODUCTS).select("product_id")
        if earlier.schema.version != settings.schema.version:
            _stage_normalized_again(draft, settings)
    elif change is not None:
        derived_ids = whole_families(draft, change.where("deletes").select("product_id"))
        products = products.join(derived_ids, "product_id", "left_semi")
    else:
        return {}

    is_filled = F.col("source").isin(MODEL, INFERRED)
    observation = Observation()
    decisions = decide(draft, products, settings, attributes=attributes).observe(
        observation,
        F.count_if(F.size("published") > 0).alias("published"),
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
    with spark_setting(draft.root.spark, *KEEPS_EMPTY_STAGES):
        if version(draft.root, ENRICHED) is None:
            draft.stage_change(ENRICHED, rows, derived_ids)
            changes = {"gained": observation.get.get("published", 0)}
        else:
            stored = draft.read(ENRICHED).join(derived_ids, "product_id", "left_semi")
            stored = of_attributes(stored, attributes)
            changes = _stage_differences(draft, stored, rows, settings.target_precision)
    counts = Counter(observation.get)
    return {
        **findings,
        "filled": counts["filled"],
        "inferred": counts["inferred"],
        "to_review": {reason: counts[reason] for reason in REASONS},
        "published_values": changes,
    }


def _stage_differences(
    draft: Draft, stored: DataFrame, derived: DataFrame, target: float
) -> dict[str, int]:
    """Stage the cells that differ. The others keep the model and confidence that published them.

    Such rows are staged for the gate with a null `deletes`, which no merge takes.
    """
    old = F.col("old")
    new = F.col("new")

    def differ(*names: str) -> Column:
        return ~sorted_by(old, *names).eqNullSafe(sorted_by(new, *names))

    is_doubtful = F.exists(old, lambda row: F.coalesce(row["confidence"] < target, F.lit(False)))
    is_due = differ("category", "attribute", "value", "normalized", "source") | is_doubtful
    kinds = {"gained": F.size(old) == 0, "lost": F.size(new) == 0}
    kinds["changed"] = ~kinds["gained"] & ~kinds["lost"] & differ("value", "normalized")
    counts = Observation()
    cells = side_by_side(stored, derived.withColumn("run_id", F.lit(draft.run_id)))
    cells = cells.withColumn("is_due", is_due).observe(
        counts, *(F.count_if(is_so).alias(kind) for kind, is_so in kinds.items())
    )
    # A null row stands for the deletion of the old ones, or, if the merge is repeated, of the new.
    rows = F.when(F.col("is_due"), F.array_append(new, None)).otherwise(new)
    change = cells.select(
        "product_id", "attribute_key", "is_due", F.explode(rows).alias("row")
    ).select(
        "product_id",
        *(f"row.{name}" for name in ENRICHED.columns[1:]),
        F.when(F.col("is_due"), F.isnull("row")).alias("deletes"),
        F.array("attribute_key").alias("only"),
    )
    draft.changes[ENRICHED] = draft.stage(ENRICHED.name, change)
    return dict(counts.get)


def _stage_normalized_again(draft: Draft, settings: PublishingSettings) -> None:
    for table in (ATTRIBUTE_VALUES, NER_ENTITIES):
        rows = normalized_again(draft, draft.preview(table), settings.schema)
        # Put aside first, since they are read from the change that they are about to replace.
        rows = draft.stage(f"{table.name}-again", rows)
        draft.stage_change(table, rows, draft.read(PRODUCTS).select("product_id"))
