"""A variant takes its parent's category and description, where it has none."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

INHERITED = ("category", "description")


def with_inherited(catalog: DataFrame, parents: DataFrame, default: str | None) -> DataFrame:
    """`parents` may hold any products. A parent's category beats the `default` one."""
    if "parent_id" not in catalog.columns:
        return catalog
    names = [name for name in INHERITED if name in catalog.columns]
    given = parents.groupBy(F.col("product_id").alias("parent_id")).agg(
        *(F.max(name).alias(f"parents_{name}") for name in names)
    )
    own = {name: F.col(name) for name in names}
    own["category"] = F.when(~F.col("category").eqNullSafe(F.lit(default)), F.col("category"))
    cells = {name: F.coalesce(own[name], f"parents_{name}", name) for name in names}
    is_mended = (F.col("reason") == "no category") & F.isnotnull("parents_category")
    cells["reason"] = F.when(is_mended, None).otherwise(F.col("reason"))
    return catalog.join(given, "parent_id", "left").withColumns(cells).select(*catalog.columns)
