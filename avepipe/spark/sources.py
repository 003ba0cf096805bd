"""Catalog files of each format, as a DataFrame with the file's own column names."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath
from urllib.parse import unquote

from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from avepipe.config import Layout
from avepipe.errors import InputError
from avepipe.sheets import is_sheet
from avepipe.spark.columns import quoted, stacked
from avepipe.spark.locations import Location, check_no_colon, java_message
from avepipe.spark.session import spark_setting
from avepipe.spark.sheet_source import sheet_frame

# Beside the file's own columns: the row as it was given, and why it could not be parsed.
RAW, FAULT = "_avepipe_raw", "_avepipe_fault"
FORMATS = {".parquet": "parquet", ".pq": "parquet", "": "parquet"}
FORMATS |= dict.fromkeys([".jsonl", ".ndjson", ".json"], "text")
INFER_PARTITION_TYPES = "spark.sql.sources.partitionColumnTypeInference.enabled"
MAX_JSON_KEYS = 1_000
UNREADABLE = ("FAILED_READ_FILE", "CANNOT_MERGE_SCHEMAS", "CANNOT_READ_FILE_FOOTER", "PARQUET_")


def read_source(
    location: Location, layout: Layout | None = None, wanted: Collection[str] = ()
) -> DataFrame:
    """A spreadsheet's header is known by the `wanted` column names."""
    if not location.exists():
        raise InputError(f"No catalog at {location}. Check the path.")
    reader = location.spark.read
    if not location.is_file() and (location / "_delta_log").exists():
        return _with_raw(reader.format("delta").load(str(location)))
    files = reader.text(location.literal, recursiveFileLookup=True).inputFiles()
    kind = _format(location, files)
    if kind == "sheet":
        paths = (Location.of(location.spark, unquote(file)) for file in sorted(files))
        sheets = (sheet_frame(path, layout or Layout(), wanted, RAW, FAULT) for path in paths)
        return _with_raw(stacked(sheets))
    is_partitioned = _is_partitioned(location, files)
    # pandas writes times in nanoseconds, which Spark refuses unless it may read them as numbers.
    # Later actions need this too, so it stays set.
    location.spark.conf.set("spark.sql.legacy.parquet.nanosAsLong", "true")
    # Unless told, Spark passes over plain subfolders, and over columns that the first file lacks.
    reader = location.spark.read.format(kind)
    reader = reader.options(recursiveFileLookup=not is_partitioned, mergeSchema=True)
    with unreadable_as_input_error(location):
        # Spark would read the folder `category=007` as the number 7.
        with spark_setting(location.spark, INFER_PARTITION_TYPES, "false"):
            frame = reader.load(location.literal)
        return _parse_json(frame, location) if kind == "text" else _with_raw(frame)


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
                "Give CSV, TSV, xlsx, Parquet, Delta or JSON Lines."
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


def _with_raw(frame: DataFrame) -> DataFrame:
    none = F.lit(None).cast("string")
    raw, fault = (F.col(name) if name in frame.columns else none for name in (RAW, FAULT))
    own = [quoted(name) for name in frame.columns if name not in (RAW, FAULT)]
    as_json = F.coalesce(raw, F.to_json(F.struct(*own)))
    return frame.select(*own, as_json.alias(RAW), fault.alias(FAULT))


def _parse_json(lines: DataFrame, location: Location) -> DataFrame:
    """Every field as text, so that one odd row cannot change the type of a column."""
    line, partitions = F.col("value"), lines.columns[1:]
    # Read as a list, since Spark would stop after one object and drop the rest of the line.
    objects = F.from_json(F.concat(F.lit("["), line, F.lit("]")), "array<map<string,string>>")
    fields = F.transform(F.array(objects), lambda found: F.when(F.size(found) == 1, found[0]))[0]
    parsed = lines.where(line.rlike(r"\S")).select(line, fields.alias("fields"), *partitions)
    found = parsed.select(F.explode(F.map_keys("fields"))).distinct().limit(MAX_JSON_KEYS + 1)
    keys = sorted(key for (key,) in found.collect())
    if len(keys) > MAX_JSON_KEYS or not (keys or parsed.isEmpty()):
        raise InputError(
            f"{location} is not a catalog in JSON Lines. Save it as UTF-8 with one object a line, "
            f"and {MAX_JSON_KEYS:,} distinct keys at most."
        )
    fault = F.when(~F.is_valid_utf8(line), "not UTF-8").when(F.isnull("fields"), "malformed JSON")
    return parsed.select(
        *(F.try_element_at("fields", F.lit(key)).alias(key) for key in keys),
        *(name for name in partitions if name not in keys),
        line.alias(RAW),
        fault.alias(FAULT),
    )
