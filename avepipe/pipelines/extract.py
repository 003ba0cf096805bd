"""One-off extraction to plain Parquet."""

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from avepipe.config import Config
from avepipe.pipelines.one_off import write_step
from avepipe.spark.inference import extract_values, open_model
from avepipe.spark.locations import Location, replacing_location
from avepipe.spark.tally import Tally


def extract(spark: SparkSession, config: Config) -> tuple[Tally, int]:
    """Write the catalog's values to `config.out`. Returns the rows' tally and the values' count."""
    model = open_model(spark, config.required("model"), config.inference)

    def step(products: DataFrame, rows: int) -> DataFrame:
        return extract_values(products, model, rows, config.normalize)

    target = Location.of(spark, config.required("out"))
    with replacing_location(target, "extract") as (out, scratch):
        counts, values = write_step(config, step, out, scratch, model.covers(F.col("category")))
        written = values.count()
    return counts, written
