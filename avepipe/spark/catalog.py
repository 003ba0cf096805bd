"""From a catalog's own columns to avepipe's, with each row's fault if it has one."""

from pathlib import Path
from typing import get_args

from pyspark.errors import PySparkException
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql import types as T

from avepipe.config import CatalogColumn, Layout
from avepipe.errors import InputError
from avepipe.products import MAX_LENGTHS, name_key
from avepipe.sheets import missing_column
from avepipe.spark.columns import ISO_TIME, first_that_applies, is_blank, stripped
from avepipe.spark.locations import Location
from avepipe.spark.seller_attributes import column_entry, seller_attributes
from avepipe.spark.sources import FAULT, RAW, read_source

REQUIRED = ("product_id", "title", "category")
LEAST_NANOSECONDS = 10**17  # since 1970, in 1973; a smaller number is in some other unit
NESTED = (T.ArrayType, T.MapType, T.StructType)
ROUNDED_ID = r"^\d([.,]\d+)?E\+\d\d$"  # what a spreadsheet makes of a long number: 8.1E+12


def read_catalog(spark: SparkSession, path: str | Path, layout: Layout | None = None) -> DataFrame:
    """Every row of a catalog, with `raw` (the row as given) and `fault` (null if it is sound).

    An optional column that the file lacks is left out, which tells it apart from an empty one.
    """
    layout = layout or Layout()
    _check_date_format(spark, layout.date_format)
    ours = {name: layout.columns.get(name, name) for name in get_args(CatalogColumn)}
    wanted = [*filter(None, ours.values()), *layout.attribute_columns.values()]
    source = read_source(Location.of(spark, path), layout, wanted)
    if source.columns == [RAW, FAULT]:  # an empty JSON Lines file: no rows, and so no keys
        source = source.select(*(F.lit("").alias(name) for name in REQUIRED), "*")
        return _parse(source.toDF(*REQUIRED, "raw", "fault"), Layout())
    header = source.columns[:-2]
    source = source.toDF(*(f"c{place}" for place in range(len(header))), "raw", "fault")
    required = {"product_id", "title", *(name for name in layout.columns if ours[name])}
    required |= set() if layout.default_category else {"category"}

    def find(name: str, column: str, is_required: bool) -> list[T.StructField]:
        """JSON rows may spell one key in several letter cases."""
        places = [n for n, own in enumerate(header) if name_key(own) == name_key(column)]
        if is_required and not places:
            raise missing_column(path, header, name, layout)
        return [source.schema[place] for place in places]

    cells = [
        F.coalesce(*(_as_text(field, name) for field in fields)).alias(name)
        for name, column in ours.items()
        if (fields := find(name, column, name in required))
    ]
    entries = [
        column_entry(name, field)
        for name, column in layout.attribute_columns.items()
        for field in find(name, column, True)
    ]
    cells += [F.array(*entries).alias("entries")] if entries else []
    return _parse(source.select(*cells, F.make_valid_utf8("raw").alias("raw"), "fault"), layout)


def _check_date_format(spark: SparkSession, pattern: str | None) -> None:
    if not pattern:
        return
    try:
        now = F.date_format(F.now(), pattern)
        parsed = spark.range(1).select(F.try_to_timestamp(now, F.lit(pattern))).collect()[0][0]
    except PySparkException:
        parsed = None
    if parsed is None or "%" in pattern:
        raise InputError(
            f"--date-format {pattern!r} is no Spark pattern. Write it as d/M/yyyy H:mm."
        )


def _as_text(field: T.StructField, name: str) -> Column:
    column, kind = F.col(field.name), field.dataType
    if name == "attributes" and isinstance(kind, NESTED):
        return F.to_json(column)
    is_rounded_id = name == "product_id" and isinstance(kind, T.FloatType | T.DoubleType)
    if is_rounded_id or isinstance(kind, NESTED):
        raise InputError(f"The {name} column is of type {kind.simpleString()}. Export it as text.")
    if isinstance(kind, T.TimestampType):
        return F.date_format(column, ISO_TIME)
    if name == "updated_at" and isinstance(kind, T.LongType):
        micros = (column.cast("decimal(22,3)") / 1000).cast("long")
        as_time = F.date_format(F.timestamp_micros(micros), ISO_TIME)
        return F.when(column > LEAST_NANOSECONDS, as_time).otherwise(column.cast("string"))
    return column.cast("string")


def _parse(texts: DataFrame, layout: Layout) -> DataFrame:
    names = [name for name in texts.columns if name in get_args(CatalogColumn)]
    entries = [F.col("entries")] if "entries" in texts.columns else []
    is_utf8 = F.is_valid_utf8(F.concat_ws(" ", *names))
    texts = texts.select(
        *(F.when(~is_blank(F.col(n)), F.make_valid_utf8(n)).alias(n) for n in names),
        *entries,
        "raw",
        F.coalesce("fault", F.when(~is_utf8, "not UTF-8")).alias("fault"),
    )
    given = stripped(F.col("category")) if "category" in names else F.lit(None).cast("string")
    # A line too broken to parse may still show its id, which a snapshot then counts as present.
    id_key = layout.columns.get("product_id", "product_id")
    id_pattern = rf'(?i)"\Q{id_key}\E"\s*:\s*"?((?<=")[^"]+|\d+)'
    salvaged = F.when(
        F.isnotnull("fault"), F.nullif(F.regexp_extract("raw", id_pattern, 1), F.lit(""))
    )
    default = layout.default_category and layout.default_category.strip()
    parsed = {
        "product_id": F.coalesce("product_id", salvaged),
        "category": F.coalesce(given, F.lit(default)),
    }
    faults = {f"no {name}": parsed.get(name, F.col(name)).isNull() for name in REQUIRED}
    faults["product_id was rounded by a spreadsheet"] = F.col("product_id").rlike(ROUNDED_ID)
    has_swallowed_rows = F.col("title").contains("\t") & F.col("title").contains("\n")
    faults["title holds other rows; see --no-quotes"] = has_swallowed_rows
    for name in (name for name in names if name in MAX_LENGTHS):
        faults[f"{name} over {MAX_LENGTHS[name]:,} characters"] = F.length(name) > MAX_LENGTHS[name]
    if "attributes" in names:
        parsed["attributes"] = F.from_json("attributes", "map<string,string>")
        is_lost = parsed["attributes"].isNull() & (F.col("attributes") != "[]")
        faults["attributes is not a map of names to values"] = is_lost
        entries.append(F.coalesce(F.map_entries("attributes"), F.array()))
    elif entries:
        parsed["attribute_names"] = F.lit(sorted(map(name_key, layout.attribute_columns)))
    if "updated_at" in names:
        patterns = [F.lit(layout.date_format)] if layout.date_format else []
        parsed["updated_at"] = F.coalesce(
            *(F.try_to_timestamp("updated_at", pattern) for pattern in (*patterns, None))
        )
        is_lost = parsed["updated_at"].isNull() & F.isnotnull("updated_at")
        faults["updated_at fits neither ISO 8601 nor --date-format"] = is_lost
    parsed["fault"] = F.coalesce("fault", first_that_applies(faults))
    if "category" not in names:
        parsed["category_is_default"] = F.lit(True)
    catalog = texts.withColumns(parsed)
    if entries:
        catalog = catalog.withColumn("attributes", seller_attributes(F.concat(*entries)))
    return catalog.drop("entries")
