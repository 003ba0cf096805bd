"""A labels file for a person to check, with suggestions filled in."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from avepipe.config import Config
from avepipe.core.labels import Labelled
from avepipe.core.steps import step
from avepipe.errors import InputError
from avepipe.extractors.llm.extractor import LlmExtractor
from avepipe.io.label_files import Lists, labels_writer, read_labels
from avepipe.io.schema_files import load_schema
from avepipe.model.folder import load_model
from avepipe.model.model import Model
from avepipe.pipelines.catalog_labels import accepted_rows
from avepipe.schema.categories import main_category
from avepipe.schema.schema import Schema
from avepipe.spark.columns import in_python
from avepipe.spark.sampling import training_sample
from avepipe.spark.storage import on_local_disk, saving_file
from avepipe.training.labelling import doubt, phrase_model, pick, with_suggestions
from avepipe.training.wanted import wanted_labels

CANDIDATES, MOST_CANDIDATES = 20, 50_000  # for each product that is asked for, and in all


def label(spark: SparkSession, config: Config) -> list[Labelled]:
    """Write `config.out`, and return its rows."""
    write = labels_writer(out := config.required("out"))
    schema = load_schema(config.schema)
    if not schema.names:
        raise InputError("Missing --schema, or it names no attribute. It says what to label.")
    if config.model and config.llm.name:
        raise InputError("Give --model or --llm, not both.")
    done = (
        wanted_labels(read_labels(config.labels, config.labels_layout), schema)
        if config.labels
        else []
    )
    model = (
        load_model(on_local_disk(spark, config.model), config.inference, schema=schema)
        if config.model
        else None
    )
    with saving_file(spark, out) as path:
        rows = _candidates(spark, config, schema, done)
        lists = phrase_model(schema, {row.product.category for row in rows})
        products = [row.product for row in rows]
        with step("suggest"):
            by_product = lists.extract(products)
            doubts = {}
            rows = with_suggestions(rows, lists, by_product, lists.rules, finds_any_value=False)
            if model:
                rows = with_suggestions(
                    rows, model, by_product := model.extract(products), lists.rules
                )
                doubts = dict(zip(products, map(doubt, by_product), strict=True))
        with step("pick"):
            rows = pick(rows, config.count, done, doubts, config.training.seed)
        if not rows:
            raise InputError("No product is left to label in the schema's categories.")
        if config.llm.name:
            wanted = {category: schema.wanted(category) for category in lists.attributes}
            llm = LlmExtractor(config.llm, schema, wanted, done)
            rows = with_suggestions(rows, llm, llm.extract([r.product for r in rows]), lists.rules)
        write(path, rows, _lists(lists))
    return rows


@step("sample the catalog")
def _candidates(
    spark: SparkSession, config: Config, schema: Schema, done: Sequence[Labelled]
) -> list[Labelled]:
    products, _ = accepted_rows(spark, config.required("catalog"), config.layout)
    is_wanted = in_python(lambda category: bool(schema.wanted(category)), "boolean")
    labelled = spark.createDataFrame([(row.product.title,) for row in done], "title string")
    products = products.where(is_wanted(F.col("category"))).join(labelled, "title", "left_anti")
    most = max(min(CANDIDATES * config.count, MOST_CANDIDATES), 2 * config.count)
    category_of = cache(lambda category: schema.category(category) or main_category(category))
    return [
        replace(
            row,
            product=replace(row.product, category=category_of(row.product.category)),
            attributes={},
            by_seller=False,
        )
        for row in training_sample(products, most, config.training.seed)
    ]


def _lists(model: Model) -> Lists:
    """Each wanted attribute, with the entries that it has in any category."""
    entries: dict[str, dict[str, None]] = {}
    for category, names in model.attributes.items():
        for name in names:
            listed = model.rules.entries(category, name).entries
            entries.setdefault(name, {}).update(dict.fromkeys(listed))
    return {
        name: list(entries[name]) for name in model.rules.schema.names.values() if name in entries
    }
