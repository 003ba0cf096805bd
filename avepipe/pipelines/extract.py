"""One-off extraction to plain Parquet."""

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from avepipe.config import Config
from avepipe.spark.catalog import read_catalog
from avepipe.spark.inference import extract_values, open_model
from avepipe.spark.locations import Location, replacing_location, staged
from avepipe.spark.sources import unreadable_as_input_error
from avepipe.spark.tally import Tally, tally
from avepipe.spark.triage import rejects, triage

REJECTS_FOLDER = "_rejects"  # readers of the values pass over names that start with _


def extract(spark: SparkSession, config: Config) -> tuple[Tally, int]:
    """Write the catalog's values to `config.out`. Returns the rows' tally and the values' count."""
    model = open_model(spark, config.required("model"), config.inference)
    catalog = read_catalog(
        spark, config.required("catalog"), config.columns, config.default_category
    )
    covered = F.when(model.covers(F.col("category")), "extracted").otherwise("uncovered")
    outcome = F.when(F.col("outcome") == "accepted", covered).otherwise(F.col("outcome"))

    with replacing_location(Location.of(spark, config.required("out"))) as (out, scratch):
        with unreadable_as_input_error(config.catalog):
            rows = staged(triage(catalog).withColumn("outcome", outcome), scratch / "rows")
        counts = tally(rows)
        counts.fail_if_all_rejected()
        products = rows.where(F.col("outcome") == "extracted")
        values = staged(extract_values(products, model, counts.extracted), out).count()
        if counts.rejected:
            rejects(rows).write.parquet(str(out / REJECTS_FOLDER))
    return counts, values
