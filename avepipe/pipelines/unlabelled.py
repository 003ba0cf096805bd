"""The products that `train --unlabelled` gives its teacher."""

from collections.abc import Iterable

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from avepipe.config import Config
from avepipe.products import Product, name_key
from avepipe.spark.catalog import read_catalog
from avepipe.spark.sampling import sample_evenly
from avepipe.spark.sources import unreadable_as_input_error
from avepipe.spark.tally import tally
from avepipe.spark.triage import accepted, triage


def unlabelled_products(
    spark: SparkSession, config: Config, categories: Iterable[str]
) -> list[Product]:
    """Up to `training.max_products` of these categories, evenly."""
    path, layout = (
        config.required("unlabelled"),
        config.model_copy(update={"attribute_columns": {}}),
    )
    with unreadable_as_input_error(path):
        rows = triage(read_catalog(spark, path, layout)).localCheckpoint()
    tally(rows).fail_if_all_rejected()
    wanted = accepted(rows).where(F.lower("category").isin([*map(name_key, categories)]))
    sample = sample_evenly(wanted, config.training.max_products, config.training.seed)
    return [
        Product(row.category, row.title, row.asDict().get("description"))
        for row in sorted(sample.toLocalIterator(), key=lambda row: row.product_id)
    ]
