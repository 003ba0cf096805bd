"""What `train` takes from Spark: sellers' values, corrections, and products for a teacher."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from avepipe.cleaning.placeholders import placeholder_test
from avepipe.cleaning.spellings import Commonest, commonest_spellings
from avepipe.config import Layout, Training
from avepipe.core.labels import Labelled, combine, with_first_spellings
from avepipe.core.names import by_key, name_key
from avepipe.core.products import Product
from avepipe.core.steps import step
from avepipe.errors import InputError, some_of
from avepipe.labelling.sellers import AttributeCounts, seller_labels
from avepipe.spark.catalog.reader import read_catalog
from avepipe.spark.catalog.tally import Tally, tally
from avepipe.spark.catalog.triage import accepted, triage
from avepipe.spark.columns import is_one_of
from avepipe.spark.jvm import unreadable_as_input_error
from avepipe.spark.sampling import training_sample
from avepipe.spark.storage import Location
from avepipe.warehouse.published import Published, open_published
from avepipe.warehouse.tables import CORRECTIONS, PRODUCTS

MOST_SPELLINGS, LONGEST_SPELLING = 200_000, 100


class Gathered(NamedTuple):
    labels: list[Labelled]  # partial
    counts: Tally | None  # of the catalog's rows
    attribute_counts: list[AttributeCounts]
    corrections: int | None  # None if there is no warehouse
    spellings: Commonest


class LabelSources(NamedTuple):
    catalog: str | None = None
    layout: Layout = Layout()
    warehouse: str | None = None
    given: Sequence[Labelled] = ()  # partial


@step("gather labels")
def catalog_labels(
    spark: SparkSession, sources: LabelSources, training: Training, placeholders: Sequence[str] = ()
) -> Gathered:
    """Sellers' values, then the given labels, then corrections: each overrules those before it."""
    catalog, layout, warehouse, given = sources
    root = Location.of(spark, warehouse) if warehouse else None
    if root and catalog and not root.exists():  # one config may serve train and enrich
        root = None
    tables = open_published(root) if root else None
    products, counts = accepted_rows(spark, catalog, layout) if catalog else (None, None)
    if tables and not catalog and not given:
        products = tables.read(PRODUCTS)
    if products is not None and "attributes" not in products.columns:
        products = None
    listed = [] if products is None else _sample(products, training)
    always = {*chain(*training.attributes.values()), *chain(*(row.attributes for row in given))}
    sellers, attribute_counts = seller_labels(
        listed, placeholder_test(placeholders), training.min_found_share, always
    )
    corrections = _corrections(tables) if tables else []
    if not (labels := combine(sellers, given, corrections)):
        raise _nothing_to_learn(attribute_counts)
    seen = by_key(each.attribute for each in attribute_counts)
    attribute_counts += [
        AttributeCounts(n, 0, 0, False) for n in layout.attribute_columns if name_key(n) not in seen
    ]
    kept = [name_key(each.attribute) for each in attribute_counts if each.kept]
    spellings = {} if products is None else _seller_spellings(products, kept)
    return Gathered(labels, counts, attribute_counts, len(corrections) if root else None, spellings)


def unlabelled_products(
    spark: SparkSession, path: str, layout: Layout, labels: Sequence[Labelled], training: Training
) -> list[Product]:
    """Up to `training.max_products` that `labels` lack, evenly from the labels' categories."""
    products, _ = accepted_rows(spark, path, layout.model_copy(update={"attribute_columns": {}}))
    is_known = is_one_of(F.col("category"), {row.product.category for row in labels})
    labelled = spark.createDataFrame([(row.product.title,) for row in labels], "title string")
    wanted = products.where(is_known).join(labelled, "title", "left_anti")
    return [product for product, _ in training_sample(wanted, training)]


def accepted_rows(spark: SparkSession, path: str, layout: Layout) -> tuple[DataFrame, Tally]:
    with unreadable_as_input_error(path):
        rows = triage(read_catalog(spark, path, layout)).localCheckpoint()
    (counts := tally(rows)).fail_if_all_rejected()
    return accepted(rows), counts


def _seller_spellings(products: DataFrame, attributes: list[str]) -> Commonest:
    """Counted in the whole catalog, so that another sample gives the same ones."""
    uses = (
        products.select(F.explode("attributes").alias("name", "values"))
        .select(F.lower("name").alias("name"), F.explode("values").alias("value"))
        .where(F.col("name").isin(attributes) & (F.length("value") <= LONGEST_SPELLING))
        .groupBy("name", "value")
        .count()
    )
    commonest = uses.orderBy(F.desc("count"), "name", "value").limit(MOST_SPELLINGS).collect()
    return commonest_spellings({(name, value): count for name, value, count in commonest})


def _sample(products: DataFrame, training: Training) -> list[Labelled]:
    sample = training_sample(products.where(F.isnotnull("attributes")), training)
    return with_first_spellings(
        Labelled(product, dict(sorted(row.attributes.items())), weight=row.weight)
        for product, row in sample
    )


def _corrections(tables: Published) -> list[Labelled]:
    return [
        Labelled(Product(row.category, row.title, row.description), {row.attribute: row.corrected})
        for row in tables.read(CORRECTIONS).orderBy("run_id", "product_id", "attribute").collect()
    ]


def _nothing_to_learn(attribute_counts: list[AttributeCounts]) -> InputError:
    if not attribute_counts:
        return InputError(
            "No product has a seller's value to learn from. Name the columns that hold them, as "
            "in --attribute-column Brand=Vendor."
        )
    shares = some_of(
        f"{each.attribute} ({each.found} of {each.given})" for each in attribute_counts
    )
    return InputError(
        f"Too few of the sellers' values stand in their listing's text: {shares}. "
        "Map a description with --column description=NAME, or add --labels."
    )
