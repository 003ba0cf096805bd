"""Writing rows to `--out`: as one file, or as a Parquet folder with the rejects beside them."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pydantic_core import from_json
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
BYTES_AT_ONCE = 2**25  # of rows that the driver fetches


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
        names = [str(number) for number in range(len(header))]
        count, records = stream_to_driver(rows.toDF(*names))
        check_fits(out, count)
        writer_for(out, choices)(path, header, ([*map(row.get, names)] for row in records))
    return count


def stream_to_driver(rows: DataFrame) -> tuple[int, Iterator[dict[str, Any]]]:
    """The number of rows, and each of them in order, without its null cells.

    They travel as JSON, which reaches Python several times quicker than rows do.
    """
    texts = rows.select(
        F.to_json(F.struct("*"), {"ignoreNullFields": "true"}).alias("text"),
        F.monotonically_increasing_id().alias("place"),
    ).localCheckpoint()
    count, size = texts.agg(F.count("*"), F.sum(F.octet_length("text"))).collect()[0]
    # The driver holds a whole partition at a time.
    if (parts := math.ceil((size or 0) / BYTES_AT_ONCE)) > 1:
        texts = texts.repartitionByRange(parts, "place").sortWithinPartitions("place")
    return count, (from_json(text) for (text,) in texts.select("text").toLocalIterator(True))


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
