"""Writing rows to `--out`: as one file, or as a Parquet folder with the rejects beside them."""

import json
from collections.abc import Mapping, Sequence

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from avepipe.config import Layout
from avepipe.core.steps import step
from avepipe.io.exports import check_fits, writer_for
from avepipe.io.files import is_as_written, receipt_of
from avepipe.spark.catalog.reader import read_catalog
from avepipe.spark.catalog.tally import Tally, tally
from avepipe.spark.catalog.triage import rejects, triage
from avepipe.spark.jvm import unreadable_as_input_error
from avepipe.spark.storage import Location, replacing_location, saving_file, staged

REJECTS_FOLDER = "_rejects"  # Parquet readers pass over names that start with _


def write_rows(
    rows: DataFrame,
    header: Sequence[str],
    out: str,
    choices: Mapping[str, Sequence[str]] | None = None,
) -> int:
    """Write the rows, and return their number. Executors write Parquet, and the driver the rest."""
    spark = rows.sparkSession
    if out.lower().endswith(".parquet"):
        target = Location.of(spark, out)
        if target.local and is_as_written(target.local):  # an earlier export, as one file
            receipt_of(target.local).unlink()
            target.delete()
        with replacing_location(target, "export") as (folder, _):
            return staged(rows.toDF(*header), folder).count()
    with saving_file(spark, out) as path:
        # As JSON, which reaches Python several times quicker than rows do.
        texts = rows.toDF(*(f"c{n}" for n in range(len(header))))
        texts = texts.select(
            F.to_json(F.struct("*"), {"ignoreNullFields": "false"})
        ).localCheckpoint()
        check_fits(out, count := texts.count())
        parsed = ([*json.loads(text).values()] for (text,) in texts.toLocalIterator(True))
        writer_for(out, choices)(path, header, parsed)
    return count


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
