"""One accepted row for each product. Every other row is a duplicate, or rejected with a reason."""

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

CONTENT = ("category", "title", "description", "attributes", "parent_id", "keywords")
CONFLICT = "rows with this product_id disagree"


def triage(catalog: DataFrame) -> DataFrame:
    """Add `outcome` (accepted, duplicate or rejected) and `reason` to what `read_catalog` gave."""
    updated_at = F.col("updated_at") if "updated_at" in catalog.columns else F.lit(None)
    content = F.xxhash64(F.to_json(F.struct(*(n for n in CONTENT if n in catalog.columns))))
    # Rows with no id are spread by their content, or they would all meet in one task.
    group = F.coalesce("product_id", content.cast("string"))
    rows = catalog.withColumns({"group": group, "content": content})
    product = Window.partitionBy("group")

    is_titled = F.isnotnull("title") & F.isnotnull("product_id")
    newest = F.max(F.when(is_titled, updated_at.cast("timestamp"))).over(product)
    # An undated row may be the newest.
    rows = rows.withColumn("competes", is_titled & (updated_at.isNull() | (updated_at == newest)))

    competes = F.col("competes")
    rival = F.when(F.col("competes"), F.col("content"))
    order = [competes.desc(), F.isnotnull("reason"), updated_at.cast("timestamp").desc_nulls_last()]
    if "lacks" in catalog.columns:
        order.append(F.size("lacks"))
    rows = rows.withColumns(
        {
            "has_title": F.max(competes).over(product),
            "disagree": F.min(rival).over(product) != F.max(rival).over(product),
            "place": F.row_number().over(product.orderBy(*order)),
        }
    )
    is_variant = (F.col("reason") == "no title") & F.col("has_title")
    reason = (
        F.when(is_variant, None)
        .when(F.isnotnull("reason"), F.col("reason"))
        .when(F.col("disagree"), CONFLICT)
    )
    outcome = (
        F.when(reason.isNotNull(), "rejected")
        .when(competes & (F.col("place") == 1), "accepted")
        .otherwise("duplicate")
    )
    kept = [name for name in catalog.columns if name not in ("raw", "reason", "id_as_written")]
    return rows.select(
        *kept,
        outcome.alias("outcome"),
        reason.alias("reason"),
        F.when(reason.isNotNull(), F.col("raw")).alias("raw"),
    )


def accepted(triaged: DataFrame) -> DataFrame:
    return triaged.where(F.col("outcome") == "accepted").drop("outcome", "reason", "raw")


def reject_failed(rows: DataFrame, extracted: DataFrame) -> DataFrame:
    """Reject the extracted rows whose product has a `failure` in what `find_values` gave."""
    failures = extracted.groupBy("product_id").agg(F.min("failure").alias("failure"))
    failed = F.isnotnull("failure") & (F.col("outcome") == "extracted")
    cells = {
        "outcome": F.lit("rejected"),
        "reason": F.col("failure"),
        "raw": F.to_json(F.struct("product_id", "category", "title")),
    }
    return rows.join(failures, "product_id", "left").withColumns(
        {name: F.when(failed, cell).otherwise(F.col(name)) for name, cell in cells.items()}
    )


def rejects(triaged: DataFrame) -> DataFrame:
    """Each distinct rejected row, where it first stands, and how many copies of it there were."""
    place = F.struct("file", "line")
    return (
        triaged.where(F.col("outcome") == "rejected")
        # Rows that do not parse are known only by their place.
        .groupBy("product_id", "reason", "raw", F.when(F.isnull("raw"), place).alias("unparsed"))
        .agg(F.count("*").alias("copies"), F.min(place).alias("first"))
        .select("product_id", "reason", F.col("raw").alias("row"), "copies", "first.*")
    )
