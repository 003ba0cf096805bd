"""From older warehouse formats. New columns need nothing: a table gains them at its next merge.

Format 2 trims ids, and has a change feed. Format 3 keeps no cell of the shop's.
"""

import json

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from avepipe.io.shops.shop import squashed
from avepipe.spark.columns import in_python, stacked, stripped
from avepipe.warehouse.delta_tables import turn_on_change_feed, with_all_columns
from avepipe.warehouse.draft import Draft
from avepipe.warehouse.enriched import stage_enriched
from avepipe.warehouse.folder import FORMAT_VERSION
from avepipe.warehouse.publishing import WHOLE, Warehouse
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
    """Publish the upgrade as a run, if there is anything to do. Returns the last run after it."""
    if last.format_version == FORMAT_VERSION:
        return last
    known: Findings = last.model_dump(include={"cleaning", "has_variants"})
    run = Run(command=UPGRADE, status="done", format_version=FORMAT_VERSION, **known)
    run = run.plus({"versions_before": warehouse.versions()})
    step = _trim_ids if last.format_version == 1 else _drop_shop_cells
    return step(warehouse, run, last)


def _drop_shop_cells(warehouse: Warehouse, run: Run, last: Run) -> Run:
    """Only the names of the columns that held values stay."""
    products = warehouse.root.spark.read.load(str(warehouse.root / PRODUCTS.name), "delta")
    if "shop_cells" not in products.columns:
        return last
    columns = in_python(_shop_columns, "string")("shop_cells", F.to_json(F.map_keys("attributes")))
    products = products.withColumn(
        "shop_columns", F.from_json(columns, "map<string,array<string>>")
    )
    rows = with_all_columns(products, PRODUCTS).select(*PRODUCTS.columns)
    Draft(warehouse.root, run.run_id).stage(PRODUCTS.name + WHOLE, rows)
    warehouse.publish(run)
    return run


def _shop_columns(shop_cells: str, attributes: str) -> str | None:
    if not shop_cells:
        return None
    stored, names = json.loads(shop_cells), {squashed(n): n for n in json.loads(attributes or "[]")}
    columns = {
        "option1" if key == "options" else squashed(key): [
            names[squashed(name)] for name in column["has"] if squashed(name) in names
        ]
        for key, column in stored["columns"].items()
        if column["has"]
    }
    # Of a Magento row, it had every column. Other shops' private fields hold no attribute either.
    return json.dumps({key: held for key, held in columns.items() if held or stored["rows"]})


def _trim_ids(warehouse: Warehouse, run: Run, last: Run) -> Run:
    """Of products whose ids become equal the newest stays, with the newest correction of any."""
    turn_on_change_feed(warehouse.root, ENRICHED)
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
