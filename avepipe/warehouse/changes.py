"""What differs between two states of a table. A product's attribute counts once."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from avepipe.core.steps import step
from avepipe.spark.columns import stacked, with_keys
from avepipe.warehouse.draft import Draft
from avepipe.warehouse.records import Findings
from avepipe.warehouse.tables import ENRICHED, PRODUCTS


@step("count changes")
def count_seller_changes(draft: Draft) -> Findings:
    if PRODUCTS not in draft.changes:
        return {}
    change = draft.changes[PRODUCTS]
    replaced = change.where("deletes").select("product_id")
    old = _sellers(draft.read(PRODUCTS).join(replaced, "product_id", "left_semi"), "old")
    new = _sellers(change.where("NOT deletes"), "new")
    sums = (F.sum(F.col(side).cast("decimal(30)")).alias(side) for side in ("old", "new"))
    cells = with_keys(stacked([old, new])).groupBy("product_id", "attribute_key").agg(*sums)
    word = F.when(F.isnull("old"), "added").when(F.isnull("new"), "cleared").otherwise("changed")
    counts = cells.where(~F.col("old").eqNullSafe(F.col("new"))).groupBy(word).count()
    return {"seller_values": dict(map(tuple, counts.collect()))}


def side_by_side(old: DataFrame, new: DataFrame) -> DataFrame:
    """For each product and attribute, its `old` and its `new` rows of `enriched_catalog`."""
    row = F.struct(*ENRICHED.columns[1:])
    both = stacked(
        with_keys(rows).select("product_id", "attribute_key", row.alias(side))
        for side, rows in (("old", old), ("new", new))
    )
    lists = (F.collect_list(side).alias(side) for side in ("old", "new"))
    return both.groupBy("product_id", "attribute_key").agg(*lists)


def sorted_by(rows: Column, *names: str) -> Column:
    """Just these fields of a list of rows, so that equal lists compare equal."""
    return F.array_sort(F.transform(rows, lambda row: F.struct(*(row[n].alias(n) for n in names))))


def differences(old: DataFrame, new: DataFrame) -> DataFrame:
    """`side_by_side` where an export would differ, with the `change` that it is."""
    before, after = (
        sorted_by(F.col(side), "value", "normalized", "source") for side in ("old", "new")
    )
    change = F.when(F.size("old") == 0, "added").when(F.size("new") == 0, "removed")
    return (
        side_by_side(old, new)
        .where(before != after)
        .withColumn("change", change.otherwise("changed"))
    )


def _sellers(products: DataFrame, side: str) -> DataFrame:
    listed = products.select("product_id", F.explode("attributes").alias("attribute", "values"))
    return listed.select("product_id", "attribute", F.xxhash64(F.array_sort("values")).alias(side))
