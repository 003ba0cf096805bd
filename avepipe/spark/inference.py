"""Any extractor as an iterator pandas UDF."""

import gc
import math
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import pandas as pd
from pyspark import SparkFiles, TaskContext
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.functions import pandas_udf

from avepipe.cleaning.normalize import check_rules
from avepipe.config import Cleaning, Inference, Rule
from avepipe.manifest import MANIFEST_FILE, Manifest, read_model_manifest
from avepipe.models import load_model
from avepipe.products import COLLECT_EVERY, Extractor, Product, Value
from avepipe.spark.columns import is_one_of
from avepipe.spark.locations import Location, session_folder

ROWS_PER_TASK = 5_000
TEXT = ("category", "title", "description")
# A list for each field of `Value`: Arrow converts lists far faster than a dict for each value.
FOUND = (
    "attribute array<string>, value array<string>, field array<string>, "
    "start array<int>, end array<int>, score array<double>, "
    "normalized array<string>, confidence array<double>"
)


@dataclass(frozen=True)
class Model:
    """A checked model folder on the driver. Only executors load it."""

    folder: Path
    manifest: Manifest
    inference: Inference = field(default_factory=Inference)

    @property
    def version(self) -> str:
        return self.manifest.model_version

    def covers(self, category: Column) -> Column:
        return is_one_of(category, self.manifest.attributes)


def open_model(spark: SparkSession, path: str | Path, inference: Inference | None = None) -> Model:
    folder = Location.of(spark, path).on_local_disk()
    return Model(folder, read_model_manifest(folder), inference or Inference())


def extract_values(
    products: DataFrame,
    model: Model | str | Path,
    rows: int | None = None,
    normalize: Mapping[str, Rule] | None = None,
) -> DataFrame:
    """A row for each value in the products. Give `rows`, if you know it, to save counting them.

    Each action on the result runs the model again: write it once and read it back.
    """
    spark = products.sparkSession
    if not isinstance(model, Model):
        model = open_model(spark, model)
    cleaning = Cleaning(normalize=dict(normalize or {}))
    check_rules(cleaning.normalize)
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
    find_values = _find_values(spark, model, cleaning.model_dump_json())
    found = texts.select(
        "ids", "category", find_values("category", "title", description).alias("found")
    )
    return (
        found.select("ids", "category", "found.*")
        .select("ids", "category", F.inline(F.arrays_zip(*Value._fields)))
        .select(
            F.explode("ids").alias("product_id"),
            "category",
            "attribute",
            "value",
            "normalized",
            "field",
            "start",
            "end",
            "score",
            "confidence",
            F.lit(model.version).alias("model_version"),
        )
    )


def task_count(spark: SparkSession, rows: int) -> int:
    """By rows, not files, and in whole rounds of the cores, so that none idles at the end."""
    cores = spark.sparkContext.defaultParallelism
    return min(cores * math.ceil(rows / ROWS_PER_TASK / cores), math.ceil(rows / 100)) or 1


def task_inference(inference: Inference, task: TaskContext) -> Inference:
    """Spark assigns a task its GPU but does not hide the others from it."""
    gpu = task.resources().get("gpu")
    if gpu and inference.device in ("auto", "cuda"):
        return inference.model_copy(update={"device": f"cuda:{gpu.addresses[0]}"})
    return inference


def _find_values(spark: SparkSession, model: Model, cleaning: str) -> Any:
    archive, inference = _ship(spark, model), model.inference

    def find_values(
        batches: Iterator[tuple[pd.Series, pd.Series, pd.Series]],
    ) -> Iterator[pd.DataFrame]:
        task = TaskContext.get()
        assert task
        for batch in batches:
            extractor = _load_once(archive, task_inference(inference, task), task.cpus(), cleaning)
            products = [Product(c, title or "", d) for c, title, d in zip(*batch, strict=True)]
            none = [()] * len(Value._fields)
            found = [
                list(zip(*values, strict=True)) or none for values in extractor.extract(products)
            ]
            yield pd.DataFrame(found, columns=list(Value._fields))

    # Marked so that the optimizer never copies the call into a filter, and runs the model twice.
    return pandas_udf(find_values, FOUND).asNondeterministic()  # type: ignore[call-overload]


def _ship(spark: SparkSession, model: Model) -> str:
    """Named by version, since Spark ignores a name that it has shipped before."""
    name = f"avepipe-model-{model.version}.zip"
    if not any(archive.endswith(name) for archive in spark.sparkContext.listArchives):
        path = session_folder(spark) / name
        with ZipFile(path, "w") as archive:
            for file in (MANIFEST_FILE, *model.manifest.checksums):
                archive.write(model.folder / file, file)
        spark.sparkContext.addArchive(path.as_uri())
    return name


@lru_cache(maxsize=2)  # a run's two extractors
def _load_once(archive: str, inference: Inference, threads: int, cleaning: str) -> Extractor:
    os.environ["RAYON_NUM_THREADS"] = str(threads)  # the tokenizer's pool
    gc.set_threshold(COLLECT_EVERY)
    rules = Cleaning.model_validate_json(cleaning).normalize
    return load_model(SparkFiles.get(archive), inference, threads=threads, normalize=rules)
