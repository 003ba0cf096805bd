"""Catalog files of each format, as a DataFrame with the file's own column names."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from pathlib import Path, PurePosixPath
from urllib.parse import quote, unquote

from pyspark.sql import Column, DataFrame, DataFrameReader, SparkSession
from pyspark.sql import functions as F

from avepipe.config import Layout
from avepipe.core.names import name_key
from avepipe.errors import InputError, without_passwords
from avepipe.io.sheets import Sheet, is_sheet
from avepipe.io.shops.formats import read_catalog_sheet
from avepipe.spark.catalog.json_source import json_frame
from avepipe.spark.catalog.sheet_source import parquet_sheet, sheet_frame
from avepipe.spark.catalog.source_rows import about, about_last, file_name
from avepipe.spark.columns import stacked
from avepipe.spark.jvm import (
    SPARK_ERRORS,
    cause,
    hadoop_path,
    is_connect,
    parquet_schema,
    refuses_parquet_type,
    unreadable_as_input_error,
)
from avepipe.spark.session import NANOSECONDS, spark_setting
from avepipe.spark.storage import Location, as_literal, check_no_colon

FORMATS = {".parquet": "parquet", ".pq": "parquet", "": "parquet"}
FORMATS |= dict.fromkeys([".jsonl", ".ndjson", ".json"], "text") | {".xml": "sheet"}
TABLE = "table:"
INFER_PARTITION_TYPES = "spark.sql.sources.partitionColumnTypeInference.enabled"


def read_source(
    spark: SparkSession,
    path: str,
    layout: Layout | None = None,
    wanted: Collection[str] = (),
    *,
    snapshot: bool = False,
) -> DataFrame:
    """Read a catalog in any format. The last column is `source_rows.about`.

    A spreadsheet's header is the row that names most of the `wanted` columns.
    """
    if path.startswith(TABLE) or is_connect(spark):
        return _by_name(spark, path).select("*", about(file=F.lit(without_passwords(path))))
    location = Location.of(spark, path)
    if not location.exists():
        raise InputError(f"No catalog at {location}. Check the path.")
    reader = location.spark.read
    if not location.is_file() and (location / "_delta_log").exists():
        table = reader.format("delta").load(str(location))
        return table.select("*", about(file=file_name(F.lit(quote(str(location), safe="/:@")))))
    files = reader.text(location.literal, recursiveFileLookup=True).inputFiles()
    kind = _format(location, files)
    paths = (Location.of(location.spark, unquote(file)) for file in sorted(files))
    if kind == "sheet":
        return _stacked(
            paths, lambda path: read_catalog_sheet(path, layout or Layout(), wanted), wanted
        )
    is_partitioned = _is_partitioned(location, files)
    # Unless told, Spark passes over plain subfolders, and over columns that the first file lacks.
    reader = location.spark.read.format(kind)
    reader = reader.options(recursiveFileLookup=not is_partitioned, mergeSchema=True)
    # Spark would read the folder `category=007` as the number 7.
    as_text = spark_setting(location.spark, INFER_PARTITION_TYPES, "false")
    with unreadable_as_input_error(location), as_text:
        if kind == "text":
            return json_frame(reader, location, is_whole=snapshot)
        if (frame := _parquet(reader, location, files)) is not None:
            return frame
        if location.spark.conf.get(NANOSECONDS) != "true":  # the caller's own session
            with spark_setting(location.spark, NANOSECONDS, "true"):
                if (frame := _parquet(reader, location, files)) is not None:
                    return frame.localCheckpoint()  # read now, while the setting holds
    if is_partitioned:
        raise InputError(f"{location} has a column type that Spark refuses. Export it as text.")
    return _stacked(paths, lambda path: parquet_sheet(path, wanted), wanted)


def _by_name(spark: SparkSession, path: str) -> DataFrame:
    """Read a table, Delta or Parquet without listing files, which Connect does not allow."""
    readers: list[Callable[[], DataFrame]]
    if path.startswith(TABLE):
        readers = [lambda: spark.table(path.removeprefix(TABLE))]
    elif (
        is_sheet(path)
        or FORMATS.get(PurePosixPath(path.removesuffix(".gz")).suffix, "parquet") != "parquet"
    ):
        raise InputError("On Spark Connect, a catalog must be a table, Parquet or Delta.")
    else:
        literal = as_literal(path)
        readers = [
            lambda: spark.read.load(path, "delta"),
            lambda: spark.read.parquet(literal, mergeSchema=True),
        ]
    for read in readers:
        try:
            if (frame := read()).columns:
                return frame
        except SPARK_ERRORS as error:
            why = cause(error)
            if "delta" in why.lower() and not re.search("not a Delta table|_NOT_FOUND|format", why):
                break  # its files must not be read as plain Parquet, old ones and all
    raise InputError(f"Cannot read the catalog {path}: {why}.")


def _parquet(reader: DataFrameReader, location: Location, files: list[str]) -> DataFrame | None:
    """Read Parquet. Returns None if Spark refuses the type of a column."""
    try:
        frame = reader.load(location.literal)
    except SPARK_ERRORS as error:
        if refuses_parquet_type(error):
            return None
        raise
    file = file_name(F.col("_metadata.file_path"))
    row = F.col("_metadata.row_index") + 1
    return frame.select(
        "*", about(file=file, line=row, mentioned=_columns_of_file(location, files, frame))
    )


def _columns_of_file(location: Location, files: list[str], merged: DataFrame) -> Column:
    """The columns of each row's own file, where files differ. Spark fills the others with nulls."""
    spark = location.spark
    alike = defaultdict(list)
    if len(files) > 1:
        for file in files:
            alike[parquet_schema(spark, hadoop_path(unquote(file)))].append(file)
    if len(alike) < 2:
        return F.lit(None)
    columns = [
        spark.read.parquet(as_literal(unquote(group[0]))).columns for group in alike.values()
    ]
    partitions = set(merged.columns).difference(*columns)
    own_file = file_name(F.col("_metadata.file_path"))
    return F.coalesce(
        *(
            F.when(
                F.array_contains(F.transform(F.lit(group), file_name), own_file),
                F.lit([name_key(name) for name in (*names, *partitions)]),
            )
            for group, names in zip(alike.values(), columns, strict=True)
        )
    )


def _stacked(
    files: Iterable[Location], read: Callable[[Path], Sheet], wanted: Collection[str]
) -> DataFrame:
    frames = (sheet_frame(file, read(file.on_local_disk()), wanted) for file in files)
    return about_last(stacked(frames))


def _format(location: Location, files: list[str]) -> str:
    if not files:
        raise InputError(f"{location} holds no data: files that start with _ or . do not count.")
    kinds = {}
    for file in files:
        check_no_colon(file)
        suffix = PurePosixPath(file.lower().removesuffix(".gz")).suffix
        if not (kind := "sheet" if is_sheet(file) else FORMATS.get(suffix)):
            raise InputError(
                f"{unquote(file)} is not a catalog file. "
                "Give CSV, TSV, xlsx, Parquet, Delta, JSON or Google's XML."
            )
        kinds[kind] = unquote(file)
    if len(kinds) > 1:
        raise InputError(f"{' and '.join(kinds.values())} differ in format. Keep one to a folder.")
    return kinds.popitem()[0]


def _is_partitioned(location: Location, files: list[str]) -> bool:
    """Whether the folder is partitioned.

    A file beside the partitions, which Spark skips, is refused.
    """
    depth = len(PurePosixPath(str(location)).parts)
    folders = {file: PurePosixPath(file).parent.parts[depth:] for file in files}
    strays = [file for file, parts in folders.items() if not any("=" in part for part in parts)]
    if strays and len(strays) < len(files):
        raise InputError(
            f"{unquote(strays[0])} lies outside the partitions of its folder. Move it."
        )
    return not strays
