"""What a run changes, counted for its summary. A product's attribute counts once."""

from collections import Counter

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from avepipe.spark.columns import stacked
from avepipe.spark.tables import ENRICHED, PRODUCTS, Run, Table
from avepipe.spark.warehouse import Warehouse

WORDS = {PRODUCTS: ("added", "changed", "cleared"), ENRICHED: ("gained", "changed", "lost")}


def count_changes(warehouse: Warehouse, run: Run) -> None:
    """Add what is staged to the run's counts of sellers' values and of published ones."""
    cells = [_cells(warehouse, table) for table in WORDS if table in warehouse.changes]
    counts = {
        PRODUCTS.name: Counter(run.seller_values),
        ENRICHED.name: Counter(run.published_values),
    }
    for table, word, count in (
        stacked(cells).groupBy("table", "word").count().collect() if cells else []
    ):
        counts[table][word] += count
    run.seller_values, run.published_values = map(dict, counts.values())


def _cells(warehouse: Warehouse, table: Table) -> DataFrame:
    change = warehouse.changes[table]
    replaced = change.where("deletes").select("product_id")
    old = _values(warehouse.read(table).join(replaced, "product_id", "left_semi"), table, "old")
    new = _values(change.where("NOT deletes"), table, "new")
    sums = (F.sum(F.col(side).cast("decimal(30)")).alias(side) for side in ("old", "new"))
    added, changed, cleared = WORDS[table]
    word = F.when(F.isnull("old"), added).when(F.isnull("new"), cleared).otherwise(changed)
    return (
        stacked([old, new])
        .groupBy("product_id", F.lower("attribute"))
        .agg(*sums)
        .where(~F.col("old").eqNullSafe(F.col("new")))
        .select(F.lit(table.name).alias("table"), word.alias("word"))
    )


def _values(rows: DataFrame, table: Table, side: str) -> DataFrame:
    if table == ENRICHED:
        return rows.select("product_id", "attribute", F.xxhash64("value", "normalized").alias(side))
    listed = rows.select("product_id", F.explode("attributes").alias("attribute", "values"))
    return listed.select("product_id", "attribute", F.xxhash64(F.array_sort("values")).alias(side))
