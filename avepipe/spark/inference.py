"""Any extractor as an iterator pandas UDF."""

import gc
import math
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import pandas as pd
from pyspark import TaskContext
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.functions import pandas_udf

from avepipe.cleaning.schema_checks import SchemaSource, load_schema
from avepipe.config import Inference
from avepipe.core.products import COLLECT_EVERY, INFERRED, MODEL, Extractor, Failed, Product, Value
from avepipe.core.schema import Schema
from avepipe.extractors.kinds import read_model_manifest
from avepipe.extractors.manifest import MANIFEST_FILE, Manifest
from avepipe.extractors.model import load_model, stored_schema
from avepipe.spark.columns import in_python
from avepipe.spark.jvm import cores, ship, shipped
from avepipe.spark.storage import Location

ROWS_PER_TASK = 5_000
TEXT = ("category", "title", "description")
VALUE_COLUMNS = {
    "product_id": "string", "category": "string", "attribute": "string", "value": "string",
    "normalized": "string", "field": "string", "start": "int", "end": "int", "score": "double",
    "confidence": "double", "model_version": "string", "source": "string",
}  # fmt: skip
# A list for each field of `Value`: Arrow converts lists far faster than a dict for each value.
_FOUND = ", ".join([*(f"{n} array<{VALUE_COLUMNS[n]}>" for n in Value._fields), "failure string"])


@dataclass(frozen=True)
class ModelFolder:
    """A checked model folder on the driver. Only executors load it."""

    folder: Path
    manifest: Manifest
    inference: Inference
    schema: Schema  # its own

    @property
    def version(self) -> str:
        return self.manifest.model_version

    def coverage(self, schema: Schema) -> Callable[[Column], Column]:
        """Whether the model knows a category, by any of the names that `schema` gives it."""
        categories = schema.known_categories(self.manifest.attributes)
        return in_python(lambda category: bool(categories.find(category)), "boolean")


def open_model(
    spark: SparkSession, path: str | Path, inference: Inference | None = None
) -> ModelFolder:
    folder = Location.of(spark, path).on_local_disk()
    return ModelFolder(
        folder, read_model_manifest(folder), inference or Inference(), stored_schema(folder)
    )


def extract_values(
    products: DataFrame,
    model: ModelFolder | str | Path,
    rows: int | None = None,
    schema: SchemaSource = None,
) -> DataFrame:
    """A row for each value in the products. Give `rows`, if you know it, to save counting them.

    Each action on the result runs the model again: write it once and read it back.
    """
    if not isinstance(model, ModelFolder):
        model = open_model(products.sparkSession, model)
    return values_of(find_values(products, model, rows, load_schema(schema)))


def values_of(found: DataFrame) -> DataFrame:
    return found.where(F.isnull("failure")).drop("failure")


def find_values(
    products: DataFrame, model: ModelFolder, rows: int | None, schema: Schema
) -> DataFrame:
    """The values, and a row with the `failure` of each product that the model could not read."""
    spark = products.sparkSession
    tasks = task_count(spark, products.count() if rows is None else rows)
    # Grouping by a constant too would cost a second shuffle, which Spark joins into one task.
    given = [name for name in TEXT if name in products.columns]
    description = "description" if "description" in given else F.lit(None).cast("string")
    texts = (
        products.where(F.isnotnull("category"))
        .repartition(tasks, *given)
        .groupBy(*given)
        .agg(F.collect_list("product_id").alias("ids"))
    )
    udf = _as_udf(spark, model, schema.as_json)
    return (
        texts.select("ids", "category", udf("category", "title", description).alias("found"))
        .select("ids", "category", "found.*")
        .select("ids", "category", "failure", F.inline_outer(F.arrays_zip(*Value._fields)))
        .where(F.isnotnull("attribute") | F.isnotnull("failure"))
        .withColumns({"product_id": F.explode("ids"), "model_version": F.lit(model.version)})
        .withColumn("source", F.when(F.isnull("field"), INFERRED).otherwise(MODEL))
        .select(*VALUE_COLUMNS, "failure")
    )


def task_count(spark: SparkSession, rows: int) -> int:
    """By rows, not files, and in whole rounds of the cores, so that none idles at the end."""
    count = cores(spark)
    return min(count * math.ceil(rows / ROWS_PER_TASK / count), math.ceil(rows / 100)) or 1


def task_inference(inference: Inference, task: TaskContext) -> Inference:
    """Spark assigns a task its GPU but does not hide the others from it."""
    gpu = task.resources().get("gpu")
    if gpu and inference.device in ("auto", "cuda"):
        return inference.model_copy(update={"device": f"cuda:{gpu.addresses[0]}"})
    return inference


def _as_udf(spark: SparkSession, model: ModelFolder, schema: str) -> Any:
    archive, inference = f"avepipe-model-{model.version}.zip", model.inference
    ship(spark, archive, partial(_pack, model))

    def extract(
        batches: Iterator[tuple[pd.Series, pd.Series, pd.Series]],
    ) -> Iterator[pd.DataFrame]:
        task = TaskContext.get()
        assert task
        for batch in batches:
            extractor = _load_once(archive, task_inference(inference, task), task.cpus(), schema)
            products = [Product(c, title or "", d) for c, title, d in zip(*batch, strict=True)]
            yield pd.DataFrame(
                map(_as_lists, extractor.extract(products)), columns=[*Value._fields, "failure"]
            )

    # Marked so that the optimizer never copies the call into a filter, and runs the model twice.
    return pandas_udf(extract, _FOUND).asNondeterministic()  # type: ignore[call-overload]


def _as_lists(values: list[Value]) -> list[object]:
    lists: list[object] = list(zip(*values, strict=True)) or [()] * len(Value._fields)
    return [*lists, values.reason if isinstance(values, Failed) else None]


def _pack(model: ModelFolder, path: Path) -> None:
    with ZipFile(path, "w") as archive:
        for file in (MANIFEST_FILE, *model.manifest.checksums):
            archive.write(model.folder / file, file)


@lru_cache(maxsize=2)  # a run's two extractors
def _load_once(archive: str, inference: Inference, threads: int, schema: str) -> Extractor:
    os.environ["RAYON_NUM_THREADS"] = str(threads)  # the tokenizer's pool
    gc.set_threshold(COLLECT_EVERY)
    given = Schema.model_validate_json(schema)
    return load_model(shipped(archive), inference, threads=threads, schema=given)
