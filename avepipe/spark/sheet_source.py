"""A spreadsheet as a DataFrame of text. The driver parses it: a cell may hold line breaks."""

import json
from collections.abc import Collection, Iterable, Iterator
from uuid import uuid4

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark import SparkFiles
from pyspark.sql import DataFrame

from avepipe.config import Layout
from avepipe.exports import ROWS_PER_GROUP, write_parquet
from avepipe.products import name_key
from avepipe.sheets import TOO_WIDE, read_sheet
from avepipe.spark.locations import Location, session_folder


def sheet_frame(
    file: Location, layout: Layout, wanted: Collection[str], raw: str, fault: str
) -> DataFrame:
    """The sheet's columns, then `raw` and `fault`, which are null unless the row is too wide."""
    spark = file.spark
    header, rows = read_sheet(file.on_local_disk(), layout, wanted)
    width = len(header)
    cells = (
        [cell or None for cell in row[:width]]
        + ([json.dumps(row, ensure_ascii=False), TOO_WIDE] if row[width:] else [None, None])
        for _, row in rows
    )
    columns = [f"c{place}" for place in range(width + 2)]
    path = session_folder(spark) / f"avepipe-sheet-{uuid4().hex}.parquet"
    write_parquet(path, columns, cells)
    groups = pq.read_metadata(path).num_row_groups
    spark.sparkContext.addFile(path.as_uri())  # executors cannot see the driver's disk
    name = path.name

    def read_groups(numbers: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        shipped = pq.ParquetFile(SparkFiles.get(name))
        for batch in numbers:
            yield from shipped.iter_batches(ROWS_PER_GROUP, row_groups=batch["id"].to_pylist())

    frame = spark.range(groups, numPartitions=max(groups, 1)).mapInArrow(
        read_groups, ", ".join(f"{column} string" for column in columns)
    )
    return frame.toDF(*_distinct(header), raw, fault)


def _distinct(header: list[str]) -> list[str]:
    keys = list(map(name_key, header))
    return [
        name if name and keys.index(keys[place]) == place else f"(column {place + 1})"
        for place, name in enumerate(header)
    ]
