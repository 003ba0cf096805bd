"""Steps for your own Spark programs. Each takes a DataFrame first, to fit `transform`."""

from avepipe.spark.catalog.reader import read_catalog
from avepipe.spark.catalog.triage import accepted, triage
from avepipe.spark.inference import extract_values
from avepipe.spark.session import spark_session
from avepipe.spark.words import tokenize_products

__all__ = [
    "accepted",
    "extract_values",
    "read_catalog",
    "spark_session",
    "tokenize_products",
    "triage",
]
