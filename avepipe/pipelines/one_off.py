"""What the commands that write a catalog's rows out as Parquet share."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from avepipe.config import Layout
from avepipe.core.steps import step
from avepipe.spark.catalog.reader import read_catalog
from avepipe.spark.catalog.tally import Tally, tally
from avepipe.spark.catalog.triage import rejects, triage
from avepipe.spark.jvm import unreadable_as_input_error
from avepipe.spark.storage import Location, staged

REJECTS_FOLDER = "_rejects"  # Parquet readers pass over names that start with _


@step("read the catalog")
def stage_rows(
    path: str, layout: Layout, scratch: Location, is_covered: Column
) -> tuple[DataFrame, Tally]:
    """Each row with its outcome, which for those to be read is `extracted`."""
    covered = F.when(is_covered, "extracted").otherwise("uncovered")
    outcome = F.when(F.col("outcome") == "accepted", covered).otherwise(F.col("outcome"))
    with unreadable_as_input_error(path):
        rows = triage(read_catalog(scratch.spark, path, layout))
        if "description" not in rows.columns:
            rows = rows.withColumn("description", F.lit(None).cast("string"))
        rows = staged(rows.withColumn("outcome", outcome), scratch / "rows")
    (counts := tally(rows)).fail_if_all_rejected()
    return rows, counts


def write_rejects(rows: DataFrame, counts: Tally, out: Location) -> None:
    if counts.rejected:
        rejects(rows).write.parquet(str(out / REJECTS_FOLDER))
