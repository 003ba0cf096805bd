"""From warehouse format 1 to 2, in which no id has outer spaces.

It also brings the change feed, and new columns, which a table gains at its next merge.
"""

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from avepipe.spark.columns import stacked, stripped
from avepipe.warehouse.delta_tables import turn_on_change_feed
from avepipe.warehouse.draft import Draft
from avepipe.warehouse.enriched import stage_enriched
from avepipe.warehouse.folder import FORMAT_VERSION
from avepipe.warehouse.publishing import Warehouse
from avepipe.warehouse.runs import Findings, Run
from avepipe.warehouse.settings import stored_settings
from avepipe.warehouse.tables import (
    ATTRIBUTE_VALUES,
    CORRECTIONS,
    ENRICHED,
    NER_ENTITIES,
    PRODUCTS,
    REMOVED,
)

UPGRADE = "upgrade"


def with_stored_ids(catalog: DataFrame, products: DataFrame) -> DataFrame:
    """Format 1 stored the JSON number 7.0 as `7.0`, and such a product keeps that id.

    No upgrade can rename it, since the id may as well have been text.
    """
    floats = products.where(F.col("product_id").rlike(r"^\d+(\.\d+[eE]\+?\d+|\.0+)$"))
    if floats.isEmpty():  # the join would shuffle the whole catalog
        return catalog
    stored = floats.select(F.col("product_id").alias("stored_id"))
    joined = catalog.join(stored, F.col("id_as_written") == F.col("stored_id"), "left")
    return joined.withColumn("product_id", F.coalesce("stored_id", "product_id"))


def upgrade(warehouse: Warehouse, last: Run) -> Run:
    """Publish the upgrade as a run, if there is anything to do. Returns the last run after it.

    Of products whose ids become equal the newest stays, with the newest correction of any of them.
    """
    turn_on_change_feed(warehouse.root, ENRICHED)
    known: Findings = {"cleaning": last.cleaning, "versions_before": warehouse.versions()}
    run = Run(command=UPGRADE, status="done", format_version=FORMAT_VERSION, **known)
    draft, trimmed = Draft(warehouse.root, run.run_id), stripped(F.col("product_id"))
    ids = stacked(draft.read(t).select("product_id") for t in (PRODUCTS, CORRECTIONS, REMOVED))
    padded = ids.where(F.col("product_id") != trimmed).select(trimmed.alias("trimmed"))
    if padded.isEmpty():
        return last
    touched = ids.withColumn("trimmed", trimmed).join(padded, "trimmed", "left_semi").distinct()
    touched = draft.stage("touched", touched)
    replaced = touched.select(F.explode(F.array("product_id", "trimmed")).alias("product_id"))

    def newest(rows: DataFrame, by: list[str], *same: str) -> DataFrame:
        group = Window.partitionBy("trimmed", *same)
        place = F.row_number().over(
            group.orderBy(*map(F.desc, by), F.length("product_id"), "product_id")
        )
        return (
            rows.join(touched, "product_id", "inner").withColumn("place", place).where("place = 1")
        )

    products = newest(draft.read(PRODUCTS), ["updated_at", "run_id"])
    kept = products.select("product_id", "trimmed")
    for table, rows in {
        PRODUCTS: products,
        ATTRIBUTE_VALUES: draft.read(ATTRIBUTE_VALUES).join(kept, "product_id", "inner"),
        NER_ENTITIES: draft.read(NER_ENTITIES).join(kept, "product_id", "inner"),
        CORRECTIONS: newest(draft.read(CORRECTIONS), ["run_id"], "attribute_key"),
        REMOVED: newest(draft.read(REMOVED), ["as_of"]),
    }.items():
        renamed = rows.withColumn("product_id", F.col("trimmed"))
        draft.stage_change(table, renamed, replaced.distinct())
    warehouse.publish(run.plus(stage_enriched(draft, stored_settings(draft.root, last), last)))
    return run
