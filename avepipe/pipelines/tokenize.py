"""A catalog's tokens as Parquet."""

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from avepipe.config import Config, Layout
from avepipe.core.steps import step
from avepipe.spark.catalog.tally import Tally
from avepipe.spark.inference import task_count
from avepipe.spark.outputs import stage_rows, write_rejects
from avepipe.spark.storage import Location, replacing_location, staged
from avepipe.spark.words import tokenize_products


def tokenize(spark: SparkSession, config: Config) -> Tally:
    target = Location.of(spark, config.required("out"))
    with replacing_location(target, "tokenize") as (out, scratch):
        counts, _ = write_tokens(config.required("catalog"), config.layout, out, scratch)
    return counts


def write_tokens(
    path: str, layout: Layout, out: Location, scratch: Location
) -> tuple[Tally, DataFrame]:
    rows, counts = stage_rows(path, layout, scratch, is_covered=F.lit(True))
    # A row costs far less than it costs the span model, so tasks can be larger.
    products = rows.where("outcome = 'extracted'").repartition(
        task_count(out.spark, counts.extracted // 4)
    )
    with step("tokenize"):
        tokens = staged(tokenize_products(products), out)
    write_rejects(rows, counts, out)
    return counts, tokens
