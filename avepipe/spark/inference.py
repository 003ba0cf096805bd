"""Any extractor as an iterator pandas UDF."""

import gc
import math
import os
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, partial
from itertools import chain
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import pandas as pd
from pyspark import TaskContext
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.functions import pandas_udf

from avepipe.config import TARGET_PRECISION, Inference
from avepipe.core.names import by_key, name_key
from avepipe.core.products import (
    COLLECT_EVERY,
    INFERRED,
    MAX_LENGTHS,
    MODEL,
    Extractor,
    Failed,
    Product,
    Value,
    in_chunks,
)
from avepipe.extractors.devices import LoadOptions, usable_device
from avepipe.extractors.span.engines import ONNX_FILE, WEIGHTS_FILE
from avepipe.extractors.span.extractor import GPU_CHUNKS
from avepipe.io.model_files import MANIFEST_FILE, Manifest
from avepipe.io.schema_files import SchemaSource, load_schema
from avepipe.model.folder import (
    TRAINED_ON_FILE,
    check_infers_categories,
    load_spans,
    load_without_spans,
    read_model_manifest,
    stored_schema,
)
from avepipe.model.model import Model
from avepipe.publishing.settings import PublishingSettings
from avepipe.schema.categories import Categories
from avepipe.schema.schema import CATEGORY, Schema
from avepipe.spark.columns import in_python
from avepipe.spark.jvm import assigns_gpus, cores, is_local, own_workers, ship, shipped
from avepipe.spark.storage import on_local_disk

ROWS_PER_TASK = 25_000
GPU_WORKERS = 4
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
    overrides: Schema = field(default_factory=Schema)  # a run's schema
    target_precision: float = TARGET_PRECISION

    @property
    def version(self) -> str:
        return self.manifest.model_version

    @property
    def uses_keywords(self) -> bool:
        return bool(self.manifest.settings.get("uses_keywords"))

    @cached_property
    def categories(self) -> Categories:
        return self.schema.overridden_by(self.overrides).known_categories(self.manifest.attributes)

    @cached_property
    def infers_categories(self) -> bool:
        return bool(self.schema.overridden_by(self.overrides).infer_category)

    def untrained(self, schema: Schema) -> list[str]:
        """The attributes that `schema` adds to the model's, or newly lets it infer."""
        known = {*self.schema.names, *by_key(chain(*self.manifest.attributes.values()))}
        trained, wanted = (
            {name_key(name) for _, name, rule in either.every_rule() if rule.infer}
            for either in (self.schema, schema)
        )
        return [n for key, n in schema.names.items() if key not in known or key in wanted - trained]

    def has_gpu(self, spark: SparkSession) -> bool:
        return self.inference.device != "cpu" and (
            self.inference.device != "auto" or assigns_gpus(spark)
        )

    def overridden_by(self, settings: PublishingSettings) -> "ModelFolder":
        return replace(self, overrides=settings.schema, target_precision=settings.target_precision)

    def reading(self, spark: SparkSession) -> Callable[..., Column]:
        """A function from category, title and description columns to the model's known category."""
        if not self.infers_categories:
            by_name = in_python(self.categories.find, "string")
            return lambda category, *_: by_name(category)
        check_infers_categories(self.manifest)
        load = _loader(spark, self)

        def read_as(category: pd.Series, title: pd.Series, description: pd.Series) -> pd.Series:
            read = load(with_spans=False).read_as(_products(category, title, description))
            return pd.Series([product.category or None for product, _ in read], dtype=object)

        udf: Callable[..., Column] = pandas_udf(read_as, "string")  # type: ignore[call-overload]
        return udf


def open_model(
    spark: SparkSession, path: str | Path, inference: Inference | None = None
) -> ModelFolder:
    folder = on_local_disk(spark, path)
    inference = inference or Inference()
    if is_local(spark) and inference.device == "auto":
        inference = inference.model_copy(update={"device": usable_device("auto")})
    return ModelFolder(folder, read_model_manifest(folder), inference, stored_schema(folder))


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
    return values_of(find_values(products, replace(model, overrides=load_schema(schema)), rows))


def values_of(extracted: DataFrame) -> DataFrame:
    return extracted.where(F.isnull("failure")).drop("failure")


def find_values(
    products: DataFrame, model: ModelFolder, rows: int | None, by_description: bool = False
) -> DataFrame:
    """The values, and a row with the `failure` of each product that the model could not read."""
    spark = products.sparkSession
    rows = products.count() if rows is None else rows
    tasks = task_count(spark, rows // GPU_CHUNKS if model.has_gpu(spark) else rows)
    if model.has_gpu(spark) and is_local(spark):  # each task's worker opens a CUDA context
        tasks = min(tasks, GPU_WORKERS)
    # Grouping by a constant too would cost a second shuffle, which Spark joins into one task.
    read = [*TEXT, "keywords"] if model.uses_keywords else TEXT
    text_columns = [name for name in read if name in products.columns]
    if by_description:  # products that share a description meet in one task
        order = [name for name in reversed(TEXT) if name in text_columns]
        products = products.repartitionByRange(tasks, *order)
    else:
        products = products.repartition(tasks, *text_columns)
    inputs = (
        name if name in text_columns else F.lit(None).cast("string") for name in (*TEXT, "keywords")
    )
    # Spark takes its idle workers in turn, and each that has run the model keeps a CUDA context.
    with own_workers(spark, "gpu") if model.has_gpu(spark) else nullcontext():
        extracted = _as_udf(spark, model)(*inputs).alias("found")
    is_guessed = (F.get("attribute", 0) == CATEGORY) & F.get("field", 0).isNull()
    return (
        products.groupBy(*text_columns)
        .agg(F.collect_list("product_id").alias("ids"))
        .select("ids", "category", extracted)
        .select("ids", "category", "found.*")
        .withColumn("category", F.when(is_guessed, F.get("value", 0)).otherwise(F.col("category")))
        .select("ids", "category", "failure", F.inline_outer(F.arrays_zip(*Value._fields)))
        .where(F.isnotnull("attribute") | F.isnotnull("failure"))
        .withColumns({"product_id": F.explode("ids"), "model_version": F.lit(model.version)})
        .withColumn("source", F.when(F.isnull("field"), INFERRED).otherwise(MODEL))
        .select(*VALUE_COLUMNS, "failure")
    )


def task_count(spark: SparkSession, rows: int) -> int:
    """How many tasks to use: whole rounds of the cores, so that none idles at the end."""
    count = cores(spark)
    return min(count * math.ceil(rows / ROWS_PER_TASK / count), math.ceil(rows / 100)) or 1


def task_inference(inference: Inference, task: TaskContext) -> Inference:
    """Choose the GPU that Spark assigned to the task.

    Some platforms hide and renumber the others.
    """
    gpu = task.resources().get("gpu")
    if gpu and inference.device in ("auto", "cuda"):
        address = gpu.addresses[0]
        visible = os.environ.get("CUDA_VISIBLE_DEVICES", "").split(",")
        if address in visible:
            address = str(visible.index(address))
        elif len(visible) == 1 and visible[0]:
            address = "0"
        return inference.model_copy(update={"device": f"cuda:{address}"})
    if inference.device == "auto":  # the machine's GPUs are other jobs'
        return inference.model_copy(update={"device": "cpu"})
    return inference


def _as_udf(spark: SparkSession, model: ModelFolder) -> Any:
    load = _loader(spark, model)
    scale = GPU_CHUNKS if model.has_gpu(spark) else 1

    def extract(
        batches: Iterator[tuple[pd.Series, pd.Series, pd.Series, pd.Series]],
    ) -> Iterator[pd.DataFrame]:
        products = (product for batch in batches for product in _products(*batch))
        for chunk in in_chunks(products, scale):
            by_product = load(with_spans=True).extract(chunk)
            yield pd.DataFrame(map(_as_lists, by_product), columns=[*Value._fields, "failure"])
        _freeze_survivors()

    # Marked so that the optimizer never copies the call into a filter, and runs the model twice.
    return pandas_udf(extract, _FOUND).asNondeterministic()  # type: ignore[call-overload]


def _products(*columns: pd.Series) -> list[Product]:
    """A batch's products.

    Texts are cut to their limits, since a too long row may not be rejected yet.
    """
    longest = [MAX_LENGTHS[name] for name in (*TEXT, "keywords")]
    categories, titles, *more = (
        [text[:most] for text in texts.fillna("").tolist()]
        for texts, most in zip(columns, longest, strict=False)
    )
    optional = ([text or None for text in texts] for texts in more)
    return list(map(Product, categories, titles, *optional))


def _as_lists(values: list[Value]) -> list[object]:
    lists: list[object] = list(zip(*values, strict=True)) or [()] * len(Value._fields)
    return [*lists, values.reason if isinstance(values, Failed) else None]


def _loader(spark: SparkSession, model: ModelFolder) -> Callable[..., Model]:
    """What a task calls to get the model. Only the files that its device needs are sent."""
    inference = model.inference
    unused = ONNX_FILE if model.has_gpu(spark) or inference.precision == "float32" else WEIGHTS_FILE
    archive = f"avepipe-model-{model.version}-without-{Path(unused).stem}.zip"

    def pack(path: Path) -> None:
        with ZipFile(path, "w") as zipped:
            for file in {MANIFEST_FILE, *model.manifest.checksums} - {unused, TRAINED_ON_FILE}:
                zipped.write(model.folder / file, file)

    ship(spark, archive, pack)
    return partial(_load_once, archive, inference, model.overrides.as_json, model.target_precision)


def _load_once(
    archive: str, inference: Inference, schema: str, target: float, *, with_spans: bool
) -> Model:
    model = _without_spans(archive, schema, target)
    task = TaskContext.get()
    assert task
    if not with_spans:
        return model
    return replace(model, spans=_spans(archive, task_inference(inference, task), task.cpus()))


@lru_cache(maxsize=2)  # a run's two extractors
def _without_spans(archive: str, schema: str, target: float) -> Model:
    gc.set_threshold(COLLECT_EVERY)
    gc.unfreeze()  # so that a model which this one replaces can be freed
    overrides = Schema.model_validate_json(schema)
    return load_without_spans(shipped(archive), _manifest(archive), overrides, target)


@lru_cache(maxsize=2)
def _spans(archive: str, inference: Inference, threads: int) -> Extractor | None:
    os.environ["RAYON_NUM_THREADS"] = str(threads)  # the tokenizer's pool
    options = LoadOptions(inference, threads, None)
    spans = load_spans(shipped(archive), _manifest(archive), options)
    _freeze_survivors()
    return spans


def _freeze_survivors() -> None:
    """Spark collects garbage after each task, and would walk the model and its caches each time."""
    gc.collect()
    gc.freeze()


def _manifest(archive: str) -> Manifest:
    """Read the manifest without checking the files, which the driver has done."""
    return Manifest.model_validate_json((shipped(archive) / MANIFEST_FILE).read_bytes())
