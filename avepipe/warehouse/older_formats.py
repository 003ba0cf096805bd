"""Warehouses of formats 1 and 2: reading what they stored, and upgrading them.

Format 2 trims ids, and has a change feed. Format 3 keeps no cell of the shop's.
New columns need no upgrade, since a table gains them at its next merge.
"""

import json
from typing import TYPE_CHECKING, Any

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from avepipe.core.products import MODEL
from avepipe.io.shops.written_back import Written
from avepipe.schema.schema import Schema
from avepipe.spark.catalog.cells import unless_future
from avepipe.spark.columns import in_python, stacked, stripped
from avepipe.text.keys import field_key
from avepipe.warehouse.delta_tables import turn_on_change_feed, with_all_columns
from avepipe.warehouse.folder import WHOLE
from avepipe.warehouse.tables import (
    ATTRIBUTE_VALUES,
    CORRECTIONS,
    ENRICHED,
    NER_ENTITIES,
    PRODUCTS,
    REMOVED,
)

if TYPE_CHECKING:  # it reads the runs' records, which need this module
    from avepipe.warehouse.draft import Draft

UPGRADE = "upgrade"  # the command in its run's record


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


def stored_time(table: str) -> Column:
    """A product's `updated_at`. Format 1 stored future times, which would freeze the product."""
    run_id = F.col(f"{table}.run_id")
    stored_at = F.try_to_timestamp(F.left(run_id, F.lit(16)), F.lit("yyyyMMdd'T'HHmmssX"))
    return unless_future(F.col(f"{table}.updated_at"), stored_at)


def with_source(values: DataFrame) -> DataFrame:
    """Format 1 has no `source`, since it had no guesses."""
    return values.fillna(MODEL, ["source"])


def without_whole_rows(examples: list[dict[str, str]]) -> list[dict[str, str]]:
    """Format 1 kept a rejected row's unmapped columns too, which may be confidential."""
    return [{name: cell for name, cell in row.items() if name != "raw"} for row in examples]


def pop_rules(settings: dict[str, Any]) -> Schema | None:
    """Format 1 kept rules among a run's settings. Its lists only mapped spellings, so are open."""
    rules = settings.pop("normalize", None)
    if not rules:
        return None
    for rule in rules.values():
        if "values" in rule:
            rule["open"] = True
    return Schema(attributes=rules)


def is_bare_version(bookmark: object) -> bool:
    """Format 2's bookmark is only the table's version at the end of the last export."""
    return not isinstance(bookmark, list)


def written_from_keys(echo: str) -> Written:
    """Format 2 recorded a written value as `attribute:value`, each as its `field_key`."""
    name, _, value = echo.partition(":")
    return Written(name, name, value, holds_keys=True)


def stage_upgrade(draft: "Draft", format_version: int) -> bool:
    """Returns whether there is anything to publish."""
    return _trim_ids(draft) if format_version == 1 else _drop_shop_cells(draft)


def _drop_shop_cells(draft: "Draft") -> bool:
    """Only the names of the columns that held values stay."""
    products = draft.root.spark.read.load(str(draft.root / PRODUCTS.name), "delta")
    if "shop_cells" not in products.columns:
        return False
    columns = in_python(_shop_columns, "string")("shop_cells", F.to_json(F.map_keys("attributes")))
    products = products.withColumn(
        "shop_columns", F.from_json(columns, "map<string,array<string>>")
    )
    rows = with_all_columns(products, PRODUCTS).select(*PRODUCTS.columns)
    draft.stage(PRODUCTS.name + WHOLE, rows)
    return True


def _shop_columns(shop_cells: str, attributes: str) -> str | None:
    if not shop_cells:
        return None
    stored = json.loads(shop_cells)
    names = {field_key(n): n for n in json.loads(attributes or "[]")}
    columns = {
        "option1" if key == "options" else field_key(key): [
            names[field_key(name)] for name in column["has"] if field_key(name) in names
        ]
        for key, column in stored["columns"].items()
        if column["has"]
    }
    # Of a Magento row, it had every column. Other shops' private fields hold no attribute either.
    return json.dumps({key: held for key, held in columns.items() if held or stored["rows"]})


def _trim_ids(draft: "Draft") -> bool:
    """Trim ids. Where two become equal, the newest product and the newest correction stay."""
    turn_on_change_feed(draft.root, ENRICHED)
    trimmed = stripped(F.col("product_id"))
    ids = stacked(draft.read(t).select("product_id") for t in (PRODUCTS, CORRECTIONS, REMOVED))
    padded = ids.where(F.col("product_id") != trimmed).select(trimmed.alias("trimmed"))
    if padded.isEmpty():
        return False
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
    return True
