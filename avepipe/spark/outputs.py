"""A DataFrame as the file that `--out` names."""

import json
from collections.abc import Mapping, Sequence

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from avepipe.io.exports import check_fits, writer_for
from avepipe.io.files import is_as_written, receipt_of
from avepipe.spark.storage import Location, replacing_location, saving_file, staged


def write_rows(
    rows: DataFrame,
    header: Sequence[str],
    out: str,
    choices: Mapping[str, Sequence[str]] | None = None,
) -> int:
    """Returns their number. The executors write Parquet, as a folder, and the driver the rest."""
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
