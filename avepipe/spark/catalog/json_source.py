"""JSON Lines or a JSON array. Every field is text, so that an odd row changes no column's type."""

from pyspark.sql import Column, DataFrame, DataFrameReader, Window
from pyspark.sql import functions as F

from avepipe.errors import InputError
from avepipe.spark.catalog.source_rows import about, file_name
from avepipe.spark.columns import is_utf8, stripped
from avepipe.spark.storage import Location

MAX_KEYS = 1_000
MALFORMED = "malformed JSON"
# What pandas and Python write for a missing number, outside any string.
_NAN = r"""\G((?:[^"NI-]++|"(?:[^"\\]++|\\.)*+"|-(?!I))*+)-?(?:NaN|Infinity)"""


def json_frame(reader: DataFrameReader, location: Location, *, is_whole: bool) -> DataFrame:
    """Read JSON. In a feed that `is_whole`, a key that a row lacks counts as empty."""
    lines = reader.load(location.literal)
    partitions = lines.columns[1:]
    text = F.col("value")
    first = lines.where(text.rlike(r"\S")).select(F.left(F.trim(text), F.lit(9))).first()
    if first and first[0].strip("\ufeff\t").startswith("["):
        rows = _array_items(reader.load(location.literal, wholetext=True), partitions)
    else:
        rows = _numbered(lines).where(text.rlike(r"\S"))
    parsed = rows.withColumn("_fields", _fields(text))
    key_rows = parsed.select(F.explode(F.map_keys("_fields"))).distinct().limit(MAX_KEYS + 1)
    keys = sorted(key for (key,) in key_rows.collect())
    if len(keys) > MAX_KEYS or (first and not keys):
        raise InputError(
            f"{location} is not a catalog in JSON. Save it as UTF-8, with one object a line or as "
            f"one whole array of objects, and with {MAX_KEYS:,} distinct keys at most."
        )
    reason = F.when(~is_utf8(text), "not UTF-8").when(F.isnull("_fields"), MALFORMED)
    names = F.concat(F.map_keys("_fields"), F.lit(partitions).cast("array<string>"))
    mentioned = (
        F.lit(None) if is_whole else F.transform(names, lambda name: F.lower(stripped(name)))
    )
    place = {"file": file_name(F.col("_file")), "line": F.col("_line")}
    return parsed.select(
        *(F.try_element_at("_fields", F.lit(key)).alias(key) for key in keys),
        *(name for name in partitions if name not in keys),
        about(**place, reason=reason, mentioned=mentioned, text=text),
    )


def _without_nan(text: Column) -> Column:
    has_any = text.contains("NaN") | text.contains("Infinity")
    return F.when(has_any, F.regexp_replace(text, _NAN, "$1null")).otherwise(text)


def _fields(text: Column) -> Column:
    """A line's object. It is parsed as a list, or Spark would silently drop a second object."""
    listed = F.concat(F.lit("["), _without_nan(text), F.lit("]"))
    objects = F.from_json(listed, "array<map<string,string>>")
    return F.transform(F.array(objects), lambda items: F.when(F.size(items) == 1, items[0]))[0]


def _array_items(files: DataFrame, partitions: list[str]) -> DataFrame:
    """A row for each item of each file's array.

    A file that does not parse gives a malformed row.
    """
    text = F.regexp_replace("value", "^\ufeff", "")
    items = F.when(text.rlike(r"^\s*\["), F.from_json(_without_nan(text), "array<string>"))
    numbered = files.select(
        F.posexplode(F.coalesce(items, F.array(F.lit("?")))),
        F.col("_metadata.file_path").alias("_file"),
        *partitions,
    )
    return numbered.select(
        F.col("col").alias("value"), "_file", (F.col("pos") + 1).alias("_line"), *partitions
    )


def _numbered(lines: DataFrame) -> DataFrame:
    """Add each line's number. Spark reads a large file in blocks, and counts only within each."""
    block = ["_file", "_block"]
    rows = lines.withColumns(
        {
            "_file": F.col("_metadata.file_path"),
            "_block": F.col("_metadata.file_block_start"),
            "_id": F.monotonically_increasing_id(),
        }
    )
    sizes = rows.groupBy(block).agg(F.min("_id").alias("first"), F.count("*").alias("size"))
    before = F.sum("size").over(Window.partitionBy("_file").orderBy("_block")) - F.col("size")
    shifts = sizes.select(*block, (before + 1 - F.col("first")).alias("_shift"))
    joined = rows.join(F.broadcast(shifts), block, "left")
    return joined.withColumn("_line", F.col("_id") + F.col("_shift"))
