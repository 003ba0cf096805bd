"""Catalog files of each format, as a DataFrame with the file's own column names."""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from urllib.parse import quote, unquote

from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from avepipe.config import Layout
from avepipe.errors import InputError
from avepipe.sheets import Sheet, is_sheet, read_sheet
from avepipe.spark.columns import stacked
from avepipe.spark.json_source import json_frame
from avepipe.spark.locations import Location, check_no_colon, java_message
from avepipe.spark.session import spark_setting
from avepipe.spark.sheet_source import parquet_sheet, sheet_frame
from avepipe.spark.source_rows import about, about_last, file_name

FORMATS = {".parquet": "parquet", ".pq": "parquet", "": "parquet"}
FORMATS |= dict.fromkeys([".jsonl", ".ndjson", ".json"], "text")
INFER_PARTITION_TYPES = "spark.sql.sources.partitionColumnTypeInference.enabled"
UNREADABLE = ("FAILED_READ_FILE", "CANNOT_MERGE_SCHEMAS", "CANNOT_READ_FILE_FOOTER", "PARQUET_")


def read_source(
    location: Location,
    layout: Layout | None = None,
    wanted: Collection[str] = (),
    *,
    snapshot: bool = False,
) -> DataFrame:
    """The last column is `source_rows.about`. A spreadsheet's header is known by the `wanted`."""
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
        return _stacked(paths, lambda path: read_sheet(path, layout or Layout(), wanted), wanted)
    is_partitioned = _is_partitioned(location, files)
    # pandas writes times in nanoseconds, which Spark refuses unless it may read them as numbers.
    # Later actions need this too, so it stays set.
    location.spark.conf.set("spark.sql.legacy.parquet.nanosAsLong", "true")
    # Unless told, Spark passes over plain subfolders, and over columns that the first file lacks.
    reader = location.spark.read.format(kind)
    reader = reader.options(recursiveFileLookup=not is_partitioned, mergeSchema=True)
    # Spark would read the folder `category=007` as the number 7.
    as_text = spark_setting(location.spark, INFER_PARTITION_TYPES, "false")
    with unreadable_as_input_error(location), as_text:
        if kind == "text":
            return json_frame(reader, location, is_whole=snapshot)
        try:
            frame = reader.load(location.literal)
        except (PySparkException, Py4JJavaError) as error:
            if is_partitioned or "PARQUET_TYPE_" not in str(error):
                raise
            return _stacked(paths, lambda path: parquet_sheet(path, wanted), wanted)
    file, row = file_name(F.col("_metadata.file_path")), F.col("_metadata.row_index") + 1
    return frame.select("*", about(file=file, line=row))


def _stacked(
    files: Iterable[Location], read: Callable[[Path], Sheet], wanted: Collection[str]
) -> DataFrame:
    frames = (sheet_frame(file, read(file.on_local_disk()), wanted) for file in files)
    return about_last(stacked(frames))


@contextmanager
def unreadable_as_input_error(catalog: object) -> Iterator[None]:
    """Around Spark actions that read a catalog: a damaged file is bad input, not a crash."""
    try:
        yield
    except (PySparkException, Py4JJavaError) as error:
        lines = [line for line in str(error).splitlines() if any(c in line for c in UNREADABLE)]
        if not lines and "CONFLICTING_" not in str(error):
            raise
        cause = lines[0][lines[0].find("[") :] if lines else java_message(error)
        raise InputError(
            f"Cannot read the catalog {catalog}: {cause.split(' SQLSTATE')[0].rstrip('. ')}. "
            "Export it again, whole and with the same columns in every file."
        ) from None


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
                "Give CSV, TSV, xlsx, Parquet, Delta or JSON."
            )
        kinds[kind] = unquote(file)
    if len(kinds) > 1:
        raise InputError(f"{' and '.join(kinds.values())} differ in format. Keep one to a folder.")
    return kinds.popitem()[0]


def _is_partitioned(location: Location, files: list[str]) -> bool:
    """Spark passes over a file that lies beside partitions, so that is refused."""
    depth = len(PurePosixPath(str(location)).parts)
    folders = {file: PurePosixPath(file).parent.parts[depth:] for file in files}
    strays = [file for file, parts in folders.items() if not any("=" in part for part in parts)]
    if strays and len(strays) < len(files):
        raise InputError(
            f"{unquote(strays[0])} lies outside the partitions of its folder. Move it."
        )
    return not strays
