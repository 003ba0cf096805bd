"""Which of the shop's exports an update is made from, and what the warehouse has to put into it."""

import json
from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from avepipe.config import Config, Layout
from avepipe.core.products import PERSON, SELLER
from avepipe.errors import InputError, without_passwords
from avepipe.io.files import checksum
from avepipe.io.sheets import is_sheet
from avepipe.io.shops.formats import SHOPS, XML_SUFFIXES, Export, format_of
from avepipe.io.shops.updates import Stored
from avepipe.schema.schema import CATEGORY
from avepipe.spark.catalog.sources import TABLE
from avepipe.spark.columns import stacked
from avepipe.spark.storage import Location
from avepipe.warehouse.commits import Published
from avepipe.warehouse.records import Findings, newest_runs
from avepipe.warehouse.tables import CORRECTIONS, ENRICHED, PRODUCTS, RUNS
from avepipe.warehouse.written_back import parse_written, with_written

MEND = "Give the shop's latest export as --catalog."


class NightsExport(BaseModel):
    path: str
    checksums: list[str]
    layout: Layout


def describe_export(spark: SparkSession, path: str, layout: Layout) -> Findings:
    """The path, checksums and layout of a shop's export, for the night's record."""
    location = Location.of(spark, path)
    place = str(location.local) if location.local else without_passwords(path)
    checksums = list(map(checksum, _files(spark, path)))
    export = NightsExport(path=place, checksums=checksums, layout=layout)
    return {"shop_export": export.model_dump_json()}


def open_export(tables: Published, config: Config, shop: str) -> Export:
    """Open `config.catalog`, or else the last night's file, with that night's layout."""
    nights = tables.read(RUNS).where("command = 'enrich' AND status NOT IN ('failed', 'killed')")
    night = next(iter(newest_runs(nights, 1)), None)
    known = night and night.shop_export and NightsExport.model_validate_json(night.shop_export)
    if config.catalog:
        files = _files(tables.root.spark, path := config.catalog)
    elif not (night and known):
        raise InputError(f"The last night's file is not on record as a shop's export. {MEND}")
    elif night.status == "stopped":
        raise InputError(f"The gate stopped the last night, of {known.path}. {MEND}")
    elif not Location.of(tables.root.spark, known.path).exists():
        raise InputError(f"The last night's file {known.path} is gone. {MEND}")
    elif list(map(checksum, files := _files(tables.root.spark, known.path))) != known.checksums:
        raise InputError(f"The last night's file {known.path} has changed since. {MEND}")
    else:
        path = known.path
    overrides = config.model_dump(include=config.model_fields_set & Layout.model_fields.keys())
    layout = (known.layout if known else Layout()).model_copy(update=overrides)
    if not files or format_of(files[0], layout) != shop:
        raise InputError(f"{path} is no {SHOPS[shop].name} export. {MEND}")
    return Export(files, shop, layout)


def stored_products(tables: Published) -> dict[str, Stored]:
    """The products that have values to write, or whose stored columns show what an export lacks."""
    keys = ["product_id", "attribute_key"]
    enriched = tables.read(ENRICHED)
    absent = tables.read(CORRECTIONS).where(F.size("corrected") == 0)
    absent = absent.join(enriched, keys, "left_anti").withColumn("source", F.lit(PERSON))
    rows = stacked(
        [enriched.where(F.col("source") != SELLER), absent.select(*keys, "attribute", "source")]
    )
    cells = (
        rows.where(F.col("attribute_key") != CATEGORY)
        .groupBy("product_id", "attribute", "source")
        .agg(F.array_sort(F.collect_set("value")).alias("values"))
        .groupBy("product_id")
        .agg(F.array_sort(F.collect_list(F.struct("attribute", "source", "values"))).alias("cells"))
    )
    products = with_written(tables.read(PRODUCTS).join(cells, "product_id", "left"), tables.root)
    product = F.struct(
        "product_id",
        "category",
        "cells",
        "written",
        *(F.crc32(F.encode(name, "utf-8")).alias(name) for name in ("title", "description")),
        F.map_keys("shop_columns").alias("columns"),
    )
    is_wanted = F.isnotnull("cells") | F.isnotnull("written") | (F.size("shop_columns") > 0)
    texts = products.where(is_wanted).select(F.to_json(product)).toLocalIterator(True)
    stored = {}
    for row in (json.loads(text) for (text,) in texts):
        published = row.get("cells", [])
        stored[row["product_id"]] = Stored(
            row["category"],
            row["title"],
            row.get("description"),
            {cell["attribute"]: cell["values"] for cell in published},
            [cell["attribute"] for cell in published if cell["source"] == PERSON],
            row.get("columns", []),
            parse_written(row.get("written")),
        )
    return stored


def _files(spark: SparkSession, path: str) -> Sequence[Path]:
    """The path's spreadsheets and XML files, which are the kinds that shops export."""
    if path.startswith(TABLE):
        return []
    if not (location := Location.of(spark, path)).exists():
        raise InputError(f"No catalog at {location}. Check the path.")
    local = location.on_local_disk()
    files = sorted(local.rglob("[!._]*")) if local.is_dir() else [local]
    return [file for file in files if is_sheet(file) or file.name.lower().endswith(XML_SUFFIXES)]
