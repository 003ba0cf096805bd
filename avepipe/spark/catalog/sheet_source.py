"""A spreadsheet as a DataFrame of text. The driver parses it: a cell may hold line breaks."""

import json
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote
from uuid import uuid4

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from avepipe.core.names import name_key
from avepipe.io.csv_rows import Row
from avepipe.io.exports import ROWS_PER_GROUP, join_cell, write_parquet
from avepipe.io.sheets import TOO_WIDE, Sheet, places_of
from avepipe.spark.catalog.source_rows import about, file_name
from avepipe.spark.jvm import ship, shipped
from avepipe.spark.storage import Location


def sheet_frame(file: Location, sheet: Sheet, wanted: Collection[str]) -> DataFrame:
    """The sheet's columns, of which only the `wanted` ones hold anything, and then `about`."""
    spark = file.spark
    header = _distinct(sheet.header)
    places = sorted({place for name in wanted for place in places_of(name, header)})
    cells = (
        [
            str(line),
            str(len(row)),
            ",".join(lacks),
            *(row[n] or None if n < len(row) else None for n in places),
        ]
        for _, row, line, _, lacks in sheet.rows
    )
    columns = ["line", "width", "lacks", *(f"c{place}" for place in places)]
    name = f"avepipe-sheet-{uuid4().hex}.parquet"
    groups = 0

    def write(path: Path) -> None:
        nonlocal groups
        write_parquet(path, columns, cells)
        groups = pq.read_metadata(path).num_row_groups

    ship(spark, name, write)  # executors cannot see the driver's disk

    def read_groups(numbers: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        copy = pq.ParquetFile(shipped(name))
        for batch in numbers:
            yield from copy.iter_batches(ROWS_PER_GROUP, row_groups=batch["id"].to_pylist())

    frame = spark.range(groups, numPartitions=max(groups, 1)).mapInArrow(
        read_groups, ", ".join(f"{column} string" for column in columns)
    )
    width = F.col("width").cast("int")
    none = F.lit(None).cast("string")
    mentioned = F.slice(F.lit(list(map(name_key, header))), 1, width)
    return frame.select(
        *((F.col(f"c{n}") if n in places else none).alias(name) for n, name in enumerate(header)),
        about(
            file=file_name(F.lit(quote(str(file), safe="/:@"))),
            line=F.col("line"),
            reason=F.when(width > len(header), TOO_WIDE),
            mentioned=F.array_except(mentioned, F.split("lacks", ",")),
        ),
    )


def parquet_sheet(path: Path, wanted: Collection[str]) -> Sheet:
    """For a file with a type that Spark refuses, such as UUID."""
    file = pq.ParquetFile(path)
    header = file.schema_arrow.names
    columns = list({header[place] for name in wanted for place in places_of(name, header)})
    batches = file.iter_batches(ROWS_PER_GROUP, columns=columns)
    records = (row for batch in batches for row in batch.to_pylist(maps_as_pydicts="lossy"))
    rows = ([_as_text(record.get(name)) for name in header] for record in records)
    return Sheet(header, (Row(number, row, number) for number, row in enumerate(rows, start=1)))


def _as_text(cell: Any) -> str:
    if isinstance(cell, dict):
        return json.dumps(cell, default=str)
    if isinstance(cell, list):
        return join_cell(map(_as_text, cell)) or ""
    return "" if cell is None else str(cell)


def _distinct(header: list[str]) -> list[str]:
    keys = list(map(name_key, header))
    return [
        name if name and keys.index(keys[place]) == place else f"(column {place + 1})"
        for place, name in enumerate(header)
    ]
