"""A catalog's tokens as Parquet."""

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from avepipe.config import Config
from avepipe.pipelines.one_off import write_step
from avepipe.spark.inference import task_count
from avepipe.spark.locations import Location, replacing_location
from avepipe.spark.tally import Tally
from avepipe.spark.words import tokenize_products


def tokenize(spark: SparkSession, config: Config) -> Tally:
    target = Location.of(spark, config.required("out"))
    with replacing_location(target, "tokenize") as (out, scratch):
        counts, _ = write_tokens(config, out, scratch)
    return counts


def write_tokens(config: Config, out: Location, scratch: Location) -> tuple[Tally, DataFrame]:
    def step(products: DataFrame, rows: int) -> DataFrame:
        # A row costs far less than it costs the span model, so tasks can be larger.
        return tokenize_products(products.repartition(task_count(out.spark, rows // 20)))

    return write_step(config, step, out, scratch, is_covered=F.lit(True))
