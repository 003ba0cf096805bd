"""Labels with no labelling: sellers' own values, and people's corrections."""

from itertools import chain
from typing import NamedTuple

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from avepipe.cleaning.placeholders import placeholder_test
from avepipe.cleaning.sellers import Carried, seller_labels
from avepipe.cleaning.spellings import Commonest, commonest_spellings
from avepipe.config import Config
from avepipe.errors import InputError, some_of
from avepipe.label_files import configured_labels
from avepipe.labels import Labelled, as_partial, combine, with_first_spellings
from avepipe.products import Product, name_key
from avepipe.spark.catalog import read_catalog
from avepipe.spark.locations import Location
from avepipe.spark.published import Published, open_published
from avepipe.spark.sampling import training_sample
from avepipe.spark.sources import unreadable_as_input_error
from avepipe.spark.tables import OVERRIDES, PRODUCTS
from avepipe.spark.tally import Tally, tally
from avepipe.spark.triage import accepted, triage

MOST_SPELLINGS, LONGEST_SPELLING = 200_000, 100


class Gathered(NamedTuple):
    labels: list[Labelled]  # partial
    counts: Tally | None  # of the catalog's rows
    carried: list[Carried]
    corrections: int | None  # None if there is no warehouse
    spellings: Commonest


def catalog_labels(spark: SparkSession, config: Config) -> Gathered:
    """Sellers' values, then `config.labels`, then corrections: each overrules those before it."""
    given = _given_labels(config)
    root = Location.of(spark, config.warehouse) if config.warehouse else None
    if root and config.catalog and not root.exists():  # one config may serve train and enrich
        root = None
    tables = open_published(root) if root else None
    counts, products = None, None
    if config.catalog:
        with unreadable_as_input_error(config.catalog):
            rows = triage(read_catalog(spark, config.catalog, config)).localCheckpoint()
        (counts := tally(rows)).fail_if_all_rejected()
        products = accepted(rows)
    elif tables and not given:
        products = tables.read(PRODUCTS)
    if products is not None and "attributes" not in products.columns:
        products = None
    listed = [] if products is None else _sample(products, config)

    training, is_placeholder = config.training, placeholder_test(config.placeholders)
    always = {*chain(*training.attributes.values()), *chain(*(row.attributes for row in given))}
    sellers, carried = seller_labels(listed, is_placeholder, training.min_found_share, always)
    corrections = _corrections(tables) if tables else []
    if not (labels := combine(sellers, given, corrections)):
        raise _nothing_to_learn(carried)
    seen = {name_key(each.attribute) for each in carried}
    carried += [
        Carried(n, 0, 0, False) for n in config.attribute_columns if name_key(n) not in seen
    ]
    kept = [name_key(each.attribute) for each in carried if each.kept]
    spellings = {} if products is None else _seller_spellings(products, kept)
    return Gathered(labels, counts, carried, len(corrections) if root else None, spellings)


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


def _given_labels(config: Config) -> list[Labelled]:
    if not config.labels:
        return []
    labels = configured_labels(config)
    return labels if config.partial else as_partial(labels)


def _sample(products: DataFrame, config: Config) -> list[Labelled]:
    sample = training_sample(products.where(F.isnotnull("attributes")), config.training)
    return with_first_spellings(
        Labelled(product, dict(sorted(row.attributes.items())), weight=row.weight)
        for product, row in sample
    )


def _corrections(tables: Published) -> list[Labelled]:
    return [
        Labelled(Product(row.category, row.title, row.description), {row.attribute: row.corrected})
        for row in tables.read(OVERRIDES).orderBy("run_id", "product_id", "attribute").collect()
    ]


def _nothing_to_learn(carried: list[Carried]) -> InputError:
    if not carried:
        return InputError(
            "No product has a seller's value to learn from. Name the columns that hold them, as "
            "in --attribute-column Brand=Vendor."
        )
    shares = some_of(f"{each.attribute} ({each.found} of {each.given})" for each in carried)
    return InputError(
        f"Too few of the sellers' values stand in their listing's text: {shares}. "
        "Map a description with --column description=NAME, or add --labels."
    )
