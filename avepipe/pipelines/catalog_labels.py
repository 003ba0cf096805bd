"""What `train` takes from Spark: sellers' values, corrections, and products for a teacher."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from avepipe.config import Layout, Training
from avepipe.core.labels import CORRECTED, Labelled, with_first_spellings
from avepipe.core.products import FIELDS, Product
from avepipe.core.steps import step
from avepipe.extractors.span.recipe import recipe_for
from avepipe.schema.categories import main_category
from avepipe.schema.schema import Schema
from avepipe.schema.spellings import Commonest, commonest_spellings
from avepipe.spark.catalog.reader import read_catalog
from avepipe.spark.catalog.tally import Tally, tally
from avepipe.spark.catalog.triage import accepted, triage
from avepipe.spark.columns import in_python
from avepipe.spark.jvm import unreadable_as_input_error
from avepipe.spark.sampling import training_sample
from avepipe.spark.storage import Location
from avepipe.text.placeholders import placeholder_test
from avepipe.training.sellers import CatalogFacts, real_values
from avepipe.training.wanted import combine
from avepipe.warehouse.commits import Published, open_published
from avepipe.warehouse.tables import CORRECTIONS, PRODUCTS
from avepipe.warehouse.written_back import without_written_back

MOST_SPELLINGS = 200_000
LONGEST_SPELLING = 100


class Gathered(NamedTuple):
    labels: list[Labelled]  # partial
    counts: Tally | None  # of the catalog's rows
    corrections: int | None  # None if there is no warehouse
    catalog: CatalogFacts


class LabelSources(NamedTuple):
    catalog: str | None = None
    layout: Layout = Layout()
    warehouse: str | None = None
    labels: Sequence[Labelled] = ()  # partial
    with_categories: bool = False  # take products with no values too, which teach their category
    with_corrections: bool = True


@step("gather labels")
def catalog_labels(
    spark: SparkSession, sources: LabelSources, training: Training, placeholders: Sequence[str] = ()
) -> Gathered:
    """Sellers' values, then the given labels, then corrections: each overrules those before it."""
    catalog, layout, warehouse, from_file, with_categories, with_corrections = sources
    root = Location.of(spark, warehouse) if warehouse else None
    if root and catalog and not root.exists():  # one config may serve train and enrich
        root = None
    tables = open_published(root) if root else None
    products, counts = accepted_rows(spark, catalog, layout) if catalog else (None, None)
    if root and products is not None:
        products = without_written_back(products, root)
    if tables and not catalog and not from_file:
        products = tables.read(PRODUCTS)
    sellers = []
    bare = []
    facts = CatalogFacts()
    if products is not None:
        categories = products.select("category").distinct().collect()
        facts = CatalogFacts(sorted(category for (category,) in categories))
        if "attributes" in products.columns:
            sellers = seller_sample(products, training, placeholders)
            facts = facts._replace(spellings=_seller_spellings(products, placeholders))
        if with_categories:
            taken = {row.product_id for row in sellers}
            sample = training_sample(products, training.max_listed_products, training.seed)
            bare = [replace(row, attributes={}) for row in sample if row.product_id not in taken]
    corrections = _corrections(tables) if tables and with_corrections else []
    labels = with_first_spellings([*combine(sellers, from_file, corrections), *bare])
    return Gathered(labels, counts, len(corrections) if root else None, facts)


def seller_sample(
    products: DataFrame, training: Training, placeholders: Sequence[str]
) -> list[Labelled]:
    """Products with their sellers' values, evenly from the categories."""
    most = max(training.max_products, training.max_listed_products)
    is_placeholder = placeholder_test(placeholders)
    sample = training_sample(products.where(F.isnotnull("attributes")), most, training.seed)
    rows = (replace(row, attributes=real_values(row.attributes, is_placeholder)) for row in sample)
    return with_first_spellings(row for row in rows if row.attributes)


def unlabelled_products(
    spark: SparkSession,
    path: str,
    layout: Layout,
    labels: Sequence[Labelled],
    schema: Schema,
    training: Training,
) -> list[Product]:
    """Products that `labels` lack, evenly from the labels' categories."""
    products, _ = accepted_rows(spark, path, layout.model_copy(update={"attribute_columns": {}}))
    known = schema.known_categories({main_category(row.product.category) for row in labels})
    is_known = in_python(lambda name: bool(known.find(name)), "boolean")(F.col("category"))
    labelled = spark.createDataFrame([(row.product.title,) for row in labels], "title string")
    wanted = products.where(is_known).join(labelled, "title", "left_anti")
    is_given = "max_products" in training.model_fields_set
    most = training.max_products if is_given else recipe_for(training).taught_products
    return [row.product for row in training_sample(wanted, most, training.seed)]


def accepted_rows(spark: SparkSession, path: str, layout: Layout) -> tuple[DataFrame, Tally]:
    with unreadable_as_input_error(path):
        rows = triage(read_catalog(spark, path, layout)).localCheckpoint()
    (counts := tally(rows)).fail_if_all_rejected()
    return accepted(rows), counts


def _seller_spellings(products: DataFrame, placeholders: Sequence[str]) -> Commonest:
    """Sellers' commonest spellings. The whole catalog is counted, so that no sample sways them."""
    uses = (
        products.select(F.explode("attributes").alias("name", "values"))
        .select(F.lower("name").alias("name"), F.explode("values").alias("value"))
        .where(F.length("value") <= LONGEST_SPELLING)
        .groupBy("name", "value")
        .count()
    )
    commonest = uses.orderBy(F.desc("count"), "name", "value").limit(MOST_SPELLINGS).collect()
    is_placeholder = placeholder_test(placeholders)
    return commonest_spellings(
        {(name, value): count for name, value, count in commonest if not is_placeholder(value)}
    )


def _corrections(tables: Published) -> list[Labelled]:
    """The corrections as labels, each with the text that it was made on."""
    products = tables.read(PRODUCTS).select("product_id", "parent_id", "keywords")
    corrections = tables.read(CORRECTIONS).join(products, "product_id", "left")
    return [
        Labelled(
            Product(row.category, *(row[field] for field in FIELDS)),
            {row.attribute: row.corrected},
            chosen=CORRECTED,
            product_id=row.product_id,
            parent_id=row.parent_id,
        )
        for row in corrections.orderBy("run_id", "product_id", "attribute").collect()
    ]
