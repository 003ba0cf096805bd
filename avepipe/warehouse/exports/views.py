"""The published values as people and shops take them."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from avepipe.core.products import INFERRED, MODEL, PERSON
from avepipe.io.exports import NORMALIZED, SEPARATOR, SOURCE_COLUMNS, column_name
from avepipe.spark.columns import commonest
from avepipe.warehouse.changes import differences
from avepipe.warehouse.commits import Published
from avepipe.warehouse.tables import ENRICHED, PRODUCTS

LISTING = ("product_id", "category", "title")
CHANGES = (
    "product_id",
    "category",
    "attribute",
    "value",
    "normalized",
    "source",
    "confidence",
    "change",
)


def joined(values: Column) -> Column:
    return F.nullif(F.array_join(values, SEPARATOR), F.lit(""))


def wide_catalog(tables: Published, *, normalized: bool) -> tuple[DataFrame, list[str]]:
    """A row for each product, and its header. The best-filled attributes come first."""
    enriched = tables.read(ENRICHED)
    counts = commonest(enriched, ["attribute_key"], "attribute")
    names = counts.orderBy(F.desc("count"), "attribute_key").collect()
    row = F.struct("value", "normalized", "attribute", "source")
    cells = enriched.groupBy("product_id", "attribute_key").agg(
        F.array_sort(F.collect_list(row)).alias("rows")
    )
    fields = {"value": "", "normalized": NORMALIZED} if normalized else {"value": ""}
    cell = F.struct(*(joined(F.col(f"rows.{name}")).alias(name) for name in fields))
    first = F.col("rows")[0]

    def attributes_from(source: str) -> Column:
        attribute = F.when(first["source"] == source, first["attribute"])
        return joined(F.array_sort(F.collect_list(attribute)))

    sources = (
        attributes_from(source).alias(name)
        for name, source in zip(SOURCE_COLUMNS, (MODEL, PERSON, INFERRED), strict=True)
    )
    by_key = F.map_from_entries(F.collect_list(F.struct("attribute_key", cell))).alias("cells")
    products = tables.read(PRODUCTS).select(*LISTING)
    products = products.join(
        cells.groupBy("product_id").agg(by_key, *sources), "product_id", "left"
    )
    values = (F.try_element_at("cells", F.lit(key))[name] for key, *_ in names for name in fields)
    header = [column_name(name) + suffix for _, name, _ in names for suffix in fields.values()]
    rows = (
        products.localCheckpoint().orderBy("product_id").select(*LISTING, *values, *SOURCE_COLUMNS)
    )
    return rows, [*LISTING, *header, *SOURCE_COLUMNS]


def changed_cells(old: DataFrame, new: DataFrame) -> DataFrame:
    """A row for each product and attribute, with its cell as `wide_catalog` has it now."""
    rows = F.array_sort(
        F.transform(
            "new",
            lambda r: F.struct(r["value"].alias("value"), r["normalized"].alias("normalized")),
        )
    )
    any_row = F.coalesce(F.get("new", 0), F.get("old", 0))
    cells = {
        **{name: any_row[name] for name in ("category", "attribute")},
        **{name: joined(rows[name]) for name in ("value", "normalized")},
        "source": F.get("new", 0)["source"],
        "confidence": F.array_min("new.confidence"),
    }
    changes = differences(old, new).withColumns(cells).localCheckpoint()
    return changes.orderBy("product_id", "attribute_key").select(*CHANGES)
