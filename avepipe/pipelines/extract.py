"""One-off extraction to plain Parquet."""

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from avepipe.cleaning.schema_checks import load_schema
from avepipe.config import Config
from avepipe.core.steps import step
from avepipe.pipelines.one_off import stage_rows, write_rejects
from avepipe.spark.catalog.tally import Tally, tally
from avepipe.spark.catalog.triage import reject_failed
from avepipe.spark.inference import find_values, open_model, values_of
from avepipe.spark.storage import Location, replacing_location, staged


def extract(spark: SparkSession, config: Config) -> tuple[Tally, int]:
    """Write the catalog's values to `config.out`. Returns the rows' tally and the values' count."""
    model = open_model(spark, config.required("model"), config.inference)

    schema, target = load_schema(config.schema), Location.of(spark, config.required("out"))
    is_covered = model.coverage(model.schema.under(schema))(F.col("category"))
    with replacing_location(target, "extract") as (out, scratch):
        rows, counts = stage_rows(config.required("catalog"), config.layout, scratch, is_covered)
        with step("extract"):
            found = find_values(
                rows.where("outcome = 'extracted'"), model, counts.extracted, schema
            )
            found = staged(found, scratch / "found")
            written = staged(values_of(found), out).count()
        if found.count() > written:
            counts = tally(rows := reject_failed(rows, found))
        write_rejects(rows, counts, out)
    return counts, written
