"""A few products of a warehouse with their values."""

from pathlib import Path

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from avepipe.products import Value
from avepipe.spark.locations import Location
from avepipe.spark.published import open_published
from avepipe.spark.tables import ATTRIBUTE_VALUES, PRODUCTS


def preview(spark: SparkSession, warehouse: str | Path) -> list[tuple[str, list[Value]]]:
    """One title of each category."""
    tables = open_published(Location.of(spark, warehouse))
    values = tables.read(ATTRIBUTE_VALUES)
    chosen = values.groupBy("category").agg(F.min("product_id").alias("product_id"))
    rows = (
        values.join(chosen, "product_id", "left_semi")
        .join(tables.read(PRODUCTS).select("product_id", "title"), "product_id", "inner")
        .groupBy("product_id", "title")
        .agg(F.collect_list(F.struct(*Value._fields)).alias("found"))
        .orderBy("product_id")
    )
    return [(row.title, [Value(*value) for value in row.found]) for row in rows.collect()]
