"""The record of what went to the shop, and of what has appeared there. No undo takes it back."""

import json
from collections.abc import Iterable, Sequence
from uuid import uuid4

import pandas as pd
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.pandas.functions import pandas_udf

from avepipe.io.exports import write_parquet
from avepipe.io.shops import written_back
from avepipe.io.shops.written_back import Written
from avepipe.spark.jvm import session_folder
from avepipe.spark.storage import Location
from avepipe.warehouse.older_formats import written_from_keys

FOLDER = "_written_back"
ATTRIBUTES = "map<string,array<string>>"


def record_written(root: Location, news: Sequence[tuple[str, Written]]) -> None:
    if not news:
        return
    rows = ((product_id, json.dumps(written)) for product_id, written in news)
    write_parquet(file := session_folder(root.spark) / "written", ["product_id", "written"], rows)
    (draft := root / FOLDER / f".{uuid4().hex}.parquet").write_bytes(file.read_bytes())
    draft.rename(root / FOLDER / draft.name.lstrip("."))


def record_appeared(root: Location, products: DataFrame) -> None:
    """Record the written values that `without_written_back` found in a feed for the first time."""
    rows = products.select("product_id", F.explode("appeared").alias("written"))
    rows.coalesce(1).write.parquet(str(root / FOLDER), mode="append")


def with_written(products: DataFrame, root: Location) -> DataFrame:
    """Add `written`, which `parse_written` reads. It is null for most."""
    if not (root / FOLDER).exists():
        return products.withColumn("written", F.lit(None).cast("string"))
    reader = root.spark.read.schema("product_id string, written string, echo string")
    entry = F.coalesce("written", F.to_json(F.array("echo")))
    entries = F.concat(F.lit("["), F.concat_ws(",", F.collect_set(entry)), F.lit("]"))
    rows = reader.parquet((root / FOLDER).literal)
    written = rows.groupBy("product_id").agg(entries.alias("written"))
    return products.join(written, "product_id", "left")


def parse_written(text: str | None) -> list[Written]:
    return [
        written_from_keys(*entry) if len(entry) == 1 else Written(*entry)
        for entry in json.loads(text or "[]")
    ]


def without_written_back(products: DataFrame, root: Location) -> DataFrame:
    """Take avepipe's own values out of `attributes`, and add those that have newly `appeared`."""
    if "attributes" not in products.columns or not (root / FOLDER).exists():
        return products.withColumn("appeared", F.lit(None).cast("array<string>"))
    is_due = F.isnotnull("written") & F.isnotnull("attributes")
    split = _split(F.when(is_due, F.to_json("attributes")), F.col("written"))
    rows = with_written(products, root).withColumn("split", split)
    remaining = F.from_json("split.sellers", ATTRIBUTES)
    sellers = F.when(is_due, remaining).otherwise(F.col("attributes"))
    return rows.withColumn("attributes", sellers).select(*products.columns, "split.appeared")


def _split(attributes: Column, written: Column) -> Column:
    def split_one(attributes: str | None, written: str) -> tuple[str | None, Iterable[str] | None]:
        if not attributes:
            return None, None
        sellers, new = written_back.without_written_back(
            json.loads(attributes), parse_written(written)
        )
        return json.dumps(sellers) if sellers else None, list(map(json.dumps, new)) or None

    def split(attributes: pd.Series, written: pd.Series) -> pd.DataFrame:
        return pd.DataFrame(map(split_one, attributes, written), columns=["sellers", "appeared"])

    udf = pandas_udf(split, "sellers string, appeared array<string>")  # type: ignore[call-overload]
    column: Column = udf(attributes, written)
    return column
