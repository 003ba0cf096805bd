"""The products that `train --unlabelled` gives its teacher."""

from collections.abc import Sequence

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from avepipe.config import Config
from avepipe.labels import Labelled
from avepipe.products import Product
from avepipe.spark.catalog import read_catalog
from avepipe.spark.columns import is_one_of
from avepipe.spark.sampling import training_sample
from avepipe.spark.sources import unreadable_as_input_error
from avepipe.spark.tally import tally
from avepipe.spark.triage import accepted, triage


def unlabelled_products(
    spark: SparkSession, config: Config, labels: Sequence[Labelled]
) -> list[Product]:
    """Up to `training.max_products` that `labels` lack, evenly from the labels' categories."""
    path = config.required("unlabelled")
    layout = config.model_copy(update={"attribute_columns": {}})
    with unreadable_as_input_error(path):
        rows = triage(read_catalog(spark, path, layout)).localCheckpoint()
    tally(rows).fail_if_all_rejected()
    is_known = is_one_of(F.col("category"), {row.product.category for row in labels})
    labelled = spark.createDataFrame([(row.product.title,) for row in labels], "title string")
    wanted = accepted(rows).where(is_known).join(labelled, "title", "left_anti")
    return [product for product, _ in training_sample(wanted, config.training)]
