"""Training a model on labels, a catalog's own values, a warehouse's corrections, or a schema."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from avepipe.config import Config
from avepipe.core.labels import Labelled, as_partial
from avepipe.core.products import Product
from avepipe.errors import InputError
from avepipe.io.label_files import read_labels
from avepipe.io.schema_files import load_schema
from avepipe.training import train as training

if TYPE_CHECKING:  # labels alone need no Spark
    from pyspark.sql import SparkSession

    from avepipe.pipelines.catalog_labels import Gathered

OpenSpark = Callable[[], AbstractContextManager["SparkSession"]]


class Outcome(NamedTuple):
    trained: training.Trained
    labels: list[Labelled]
    gathered: "Gathered | None"  # if it read a catalog or a warehouse


def train(
    open_spark: OpenSpark, config: Config, out: str | Path, *, with_corrections: bool = True
) -> Outcome:
    """Write the model to the folder `out`. Spark is needed only while catalogs are read."""
    schema = load_schema(config.schema)
    is_from_catalog = bool(config.catalog or config.warehouse)
    if not (is_from_catalog or config.labels or schema.names):
        raise InputError("Missing --labels, --catalog or --schema. Give one or more to learn from.")
    if (
        config.teacher
        and Path(config.teacher).expanduser().resolve() == Path(out).expanduser().resolve()
    ):
        raise InputError("--out would replace the teacher. Give it another folder.")
    llm = config.llm if config.llm.name and config.unlabelled else None
    teacher = training.load_teacher(config.teacher, config.training) if config.teacher else llm
    labels = read_labels(config.labels, config.labels_layout) if config.labels else []
    gathered = None
    unlabelled = None
    if is_from_catalog or config.unlabelled:
        with open_spark() as spark:
            gathered = _gather(spark, config, labels, with_corrections) if is_from_catalog else None
            labels = gathered.labels if gathered else labels
            unlabelled = _unlabelled(spark, config, labels) if config.unlabelled else None
    trained = training.train(
        labels,
        out,
        config.training,
        schema=schema,
        partial=config.partial or is_from_catalog,
        unlabelled=unlabelled,
        teacher=teacher,
        catalog=gathered.catalog if gathered else None,
    )
    return Outcome(trained, labels, gathered)


def _gather(
    spark: "SparkSession", config: Config, labels: list[Labelled], with_corrections: bool
) -> "Gathered":
    from avepipe.pipelines.catalog_labels import LabelSources, catalog_labels

    sources = LabelSources(
        config.catalog,
        config.layout,
        config.warehouse,
        labels if config.partial else as_partial(labels),
        bool(load_schema(config.schema).infer_category),
        with_corrections,
    )
    return catalog_labels(spark, sources, config.training, config.placeholders)


def _unlabelled(spark: "SparkSession", config: Config, labels: list[Labelled]) -> list[Product]:
    from avepipe.pipelines.catalog_labels import unlabelled_products

    path = config.required("unlabelled")
    schema = load_schema(config.schema)
    return unlabelled_products(spark, path, config.layout, labels, schema, config.training)
