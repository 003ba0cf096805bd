"""One-off extraction to plain Parquet."""

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from avepipe.config import Config
from avepipe.core.steps import step
from avepipe.publishing.settings import given_settings
from avepipe.spark.catalog.tally import Tally, tally
from avepipe.spark.catalog.triage import reject_failed
from avepipe.spark.inference import TEXT, find_values, open_model, values_of
from avepipe.spark.outputs import stage_rows, write_rejects
from avepipe.spark.storage import Location, replacing_location, staged


def extract(spark: SparkSession, config: Config) -> tuple[Tally, int]:
    """Write the catalog's values to `config.out`. Returns the rows' tally and the values' count."""
    model = open_model(spark, config.required("model"), config.inference)

    model = model.overridden_by(given_settings(config))
    target = Location.of(spark, config.required("out"))
    layout = config.layout.without_categories() if model.infers_categories else config.layout
    is_covered = model.reading(spark)(*map(F.col, TEXT)).isNotNull()
    with replacing_location(target, "extract") as (out, scratch):
        rows, counts = stage_rows(config.required("catalog"), layout, scratch, is_covered)
        with step("extract"):
            is_described = not rows.where(F.isnotnull("description")).isEmpty()
            extracted = find_values(
                rows.where("outcome = 'extracted'"), model, counts.extracted, is_described
            )
            extracted = staged(extracted, scratch / "found")
            written = staged(values_of(extracted), out).count()
        if extracted.count() > written:
            counts = tally(rows := reject_failed(rows, extracted))
        write_rejects(rows, counts, out)
    return counts, written
