"""A spreadsheet as a DataFrame of text. The driver parses it: a cell may hold line breaks."""

import json
from collections.abc import Collection, Iterable, Iterator
from uuid import uuid4

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark import SparkFiles
from pyspark.sql import DataFrame

from avepipe.config import Layout
from avepipe.exports import batches
from avepipe.products import name_key
from avepipe.sheets import TOO_WIDE, read_sheet
from avepipe.spark.locations import Location, session_folder

ROWS_PER_GROUP = 10_000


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
    schema = pa.schema((f"c{place}", pa.string()) for place in range(width + 2))
    path, groups = session_folder(spark) / f"avepipe-sheet-{uuid4().hex}.parquet", 0
    with pq.ParquetWriter(path, schema) as writer:
        for batch in batches(cells, ROWS_PER_GROUP):
            writer.write_batch(pa.record_batch(list(zip(*batch, strict=True)), schema))
            groups += 1
    spark.sparkContext.addFile(path.as_uri())  # executors cannot see the driver's disk
    name = path.name

    def read_groups(numbers: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        shipped = pq.ParquetFile(SparkFiles.get(name))
        for batch in numbers:
            yield from shipped.iter_batches(ROWS_PER_GROUP, row_groups=batch["id"].to_pylist())

    frame = spark.range(groups, numPartitions=max(groups, 1)).mapInArrow(
        read_groups, ", ".join(f"{column} string" for column in schema.names)
    )
    return frame.toDF(*_distinct(header), raw, fault)


def _distinct(header: list[str]) -> list[str]:
    keys = list(map(name_key, header))
    return [
        name if name and keys.index(keys[place]) == place else f"(column {place + 1})"
        for place, name in enumerate(header)
    ]
