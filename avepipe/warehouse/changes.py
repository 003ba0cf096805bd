"""What a run changes, counted for its summary. A product's attribute counts once."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from avepipe.core.steps import step
from avepipe.spark.columns import stacked, with_keys
from avepipe.warehouse.draft import Draft
from avepipe.warehouse.runs import Findings
from avepipe.warehouse.tables import ENRICHED, PRODUCTS, Table

WORDS = {PRODUCTS: ("added", "changed", "cleared"), ENRICHED: ("gained", "changed", "lost")}
FIELDS = {PRODUCTS: "seller_values", ENRICHED: "published_values"}


@step("count changes")
def count_changes(draft: Draft) -> Findings:
    cells = [_cells(draft, table) for table in WORDS if table in draft.changes]
    rows = stacked(cells).groupBy("field", "word").count().collect() if cells else []
    return {name: {word: n for own, word, n in rows if own == name} for name in FIELDS.values()}


def _cells(draft: Draft, table: Table) -> DataFrame:
    change = draft.changes[table]
    replaced = change.where("deletes").select("product_id")
    old = _values(draft.read(table).join(replaced, "product_id", "left_semi"), table, "old")
    new = _values(change.where("NOT deletes"), table, "new")
    sums = (F.sum(F.col(side).cast("decimal(30)")).alias(side) for side in ("old", "new"))
    added, changed, cleared = WORDS[table]
    word = F.when(F.isnull("old"), added).when(F.isnull("new"), cleared).otherwise(changed)
    return (
        with_keys(stacked([old, new]))
        .groupBy("product_id", "attribute_key")
        .agg(*sums)
        .where(~F.col("old").eqNullSafe(F.col("new")))
        .select(F.lit(FIELDS[table]).alias("field"), word.alias("word"))
    )


def _values(rows: DataFrame, table: Table, side: str) -> DataFrame:
    if table == ENRICHED:
        return rows.select("product_id", "attribute", F.xxhash64("value", "normalized").alias(side))
    listed = rows.select("product_id", F.explode("attributes").alias("attribute", "values"))
    return listed.select("product_id", "attribute", F.xxhash64(F.array_sort("values")).alias(side))
