"""From warehouse format 1 to 2, in which no id has outer spaces.

Its other changes are new columns, which a table gains when it is next merged into.
"""

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from avepipe.spark.columns import stacked, stripped
from avepipe.spark.enriched import stage_enriched
from avepipe.spark.tables import ATTRIBUTE_VALUES, NER_ENTITIES, OVERRIDES, PRODUCTS, REMOVED, Run
from avepipe.spark.warehouse import FORMAT_VERSION, Warehouse

UPGRADE = "upgrade"


def with_stored_ids(catalog: DataFrame, products: DataFrame) -> DataFrame:
    """Format 1 stored the JSON number 7.0 as `7.0`, and such a product keeps that id.

    No upgrade can rename it, since the id may as well have been text.
    """
    floats = products.where(F.col("product_id").rlike(r"^\d+(\.\d+[eE]\+?\d+|\.0+)$"))
    stored = floats.select(F.col("product_id").alias("stored_id"))
    joined = catalog.join(stored, F.col("id_as_written") == F.col("stored_id"), "left")
    return joined.withColumn("product_id", F.coalesce("stored_id", "product_id"))


def upgrade(warehouse: Warehouse, last: Run) -> Run:
    """Publish the upgrade as a run, if there is anything to do. Returns the last run after it.

    Of products whose ids become equal the newest stays, with the newest correction of any of them.
    """
    trimmed = stripped(F.col("product_id"))
    ids = stacked(warehouse.read(t).select("product_id") for t in (PRODUCTS, OVERRIDES, REMOVED))
    padded = ids.where(F.col("product_id") != trimmed).select(trimmed.alias("trimmed"))
    if padded.isEmpty():
        return last
    run = Run(
        command=UPGRADE,
        versions_before=warehouse.versions(),
        format_version=FORMAT_VERSION,
        cleaning=last.cleaning,
    )
    touched = ids.withColumn("trimmed", trimmed).join(padded, "trimmed", "left_semi").distinct()
    touched = warehouse.stage(run, "touched", touched)
    replaced = touched.select(F.explode(F.array("product_id", "trimmed")).alias("product_id"))

    def newest(rows: DataFrame, by: list[str], *same: str) -> DataFrame:
        group = Window.partitionBy("trimmed", *map(F.lower, same))
        place = F.row_number().over(
            group.orderBy(*map(F.desc, by), F.length("product_id"), "product_id")
        )
        return (
            rows.join(touched, "product_id", "inner").withColumn("place", place).where("place = 1")
        )

    products = newest(warehouse.read(PRODUCTS), ["updated_at", "run_id"])
    kept = products.select("product_id", "trimmed")
    for table, rows in {
        PRODUCTS: products,
        ATTRIBUTE_VALUES: warehouse.read(ATTRIBUTE_VALUES).join(kept, "product_id", "inner"),
        NER_ENTITIES: warehouse.read(NER_ENTITIES).join(kept, "product_id", "inner"),
        OVERRIDES: newest(warehouse.read(OVERRIDES), ["run_id"], "attribute"),
        REMOVED: newest(warehouse.read(REMOVED), ["as_of"]),
    }.items():
        renamed = rows.withColumn("product_id", F.col("trimmed"))
        warehouse.stage_change(run, table, renamed, replaced.distinct())
    stage_enriched(warehouse, run, last)
    warehouse.publish(run)
    return run
