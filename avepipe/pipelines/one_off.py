"""What the commands that write a catalog's rows out as Parquet share."""

from collections.abc import Callable

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from avepipe.config import Config
from avepipe.spark.catalog import read_catalog
from avepipe.spark.locations import Location, staged
from avepipe.spark.sources import unreadable_as_input_error
from avepipe.spark.tally import Tally, tally
from avepipe.spark.triage import rejects, triage

REJECTS_FOLDER = "_rejects"  # Parquet readers pass over names that start with _


def write_step(
    config: Config,
    step: Callable[[DataFrame, int], DataFrame],
    out: Location,
    scratch: Location,
    is_covered: Column,
) -> tuple[Tally, DataFrame]:
    """Put the accepted products, and their count, through `step`. Returns what was written."""
    path = config.required("catalog")
    catalog = read_catalog(out.spark, path, config)
    covered = F.when(is_covered, "extracted").otherwise("uncovered")
    outcome = F.when(F.col("outcome") == "accepted", covered).otherwise(F.col("outcome"))
    with unreadable_as_input_error(path):
        rows = staged(triage(catalog).withColumn("outcome", outcome), scratch / "rows")
    counts = tally(rows)
    counts.fail_if_all_rejected()
    written = staged(step(rows.where(F.col("outcome") == "extracted"), counts.extracted), out)
    if counts.rejected:
        rejects(rows).write.parquet(str(out / REJECTS_FOLDER))
    return counts, written
