"""From a catalog's own columns to avepipe's, with each row's fault if it has one."""

from collections.abc import Mapping
from pathlib import Path
from typing import get_args

from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql import types as T

from avepipe.config import CatalogColumn
from avepipe.errors import InputError, some_of
from avepipe.products import MAX_LENGTHS, name_key
from avepipe.spark.columns import ISO_TIME, first_that_applies, is_blank, stripped
from avepipe.spark.locations import Location
from avepipe.spark.sources import FAULT, RAW, read_source

REQUIRED = ("product_id", "title", "category")
LEAST_NANOSECONDS = 10**17  # since 1970, in 1973; a smaller number is in some other unit
NESTED = (T.ArrayType, T.MapType, T.StructType)


def read_catalog(
    spark: SparkSession,
    path: str | Path,
    columns: Mapping[CatalogColumn, str] | None = None,
    default_category: str | None = None,
) -> DataFrame:
    """Every row of a catalog, with `raw` (the row as given) and `fault` (null if it is sound).

    An optional column that the file lacks is left out, which tells it apart from an empty one.
    """
    source = read_source(Location.of(spark, path))
    if source.columns == [RAW, FAULT]:  # an empty JSON Lines file: no rows, and so no keys
        source, columns = source.select(*(F.lit("").alias(name) for name in REQUIRED), "*"), None
    found = _find_columns(source.columns, columns or {}, path, default_category)
    source = source.toDF(*(f"c{place}" for place in range(len(source.columns))))
    *_, raw, fault = source.columns
    cells = {
        name: F.coalesce(*(_as_text(source.schema[place], name) for place in places))
        for name, places in found.items()
    }
    texts = source.select(
        *(cell.alias(name) for name, cell in cells.items()),
        F.make_valid_utf8(raw).alias("raw"),
        F.col(fault).alias("fault"),
    )
    return _parse(texts, (columns or {}).get("product_id", "product_id"), default_category)


def _find_columns(
    given: list[str], renames: Mapping[CatalogColumn, str], path: object, default: str | None
) -> dict[str, list[int]]:
    """Where each of our columns is. JSON rows may spell one key in several letter cases."""
    own = [name for name in given if name not in (RAW, FAULT)]
    required = {"product_id", "title", *renames} | (set() if default else {"category"})
    found = {}
    for name in get_args(CatalogColumn):
        wanted = renames.get(name, name)
        if places := [n for n, column in enumerate(own) if name_key(column) == name_key(wanted)]:
            found[name] = places
        elif name in required:
            other = ", or give --default-category NAME" if name == "category" else ""
            raise InputError(
                f"{path} has no column {wanted!r}. Its columns are {some_of(own, 60)}. "
                f"Name the right one with --column {name}=NAME{other}."
            )
    return found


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


def _parse(texts: DataFrame, id_key: str, default_category: str | None) -> DataFrame:
    names = [name for name in texts.columns if name not in ("raw", "fault")]
    is_utf8 = F.is_valid_utf8(F.concat_ws(" ", *names))
    texts = texts.select(
        *(F.when(~is_blank(F.col(n)), F.make_valid_utf8(n)).alias(n) for n in names),
        "raw",
        F.coalesce("fault", F.when(~is_utf8, "not UTF-8")).alias("fault"),
    )
    given = stripped(F.col("category")) if "category" in names else F.lit(None).cast("string")
    # A line too broken to parse may still show its id, which a snapshot then counts as present.
    id_pattern = rf'(?i)"\Q{id_key}\E"\s*:\s*"?((?<=")[^"]+|\d+)'
    salvaged = F.when(
        F.isnotnull("fault"), F.nullif(F.regexp_extract("raw", id_pattern, 1), F.lit(""))
    )
    parsed = {
        "product_id": F.coalesce("product_id", salvaged),
        "category": F.coalesce(given, F.lit(default_category and default_category.strip())),
    }
    faults = {f"no {name}": parsed.get(name, F.col(name)).isNull() for name in REQUIRED}
    for name in (name for name in names if name in MAX_LENGTHS):
        faults[f"{name} over {MAX_LENGTHS[name]:,} characters"] = F.length(name) > MAX_LENGTHS[name]
    if "attributes" in names:
        parsed["attributes"] = F.from_json("attributes", "map<string,string>")
        is_lost = parsed["attributes"].isNull() & (F.col("attributes") != "[]")
        faults["attributes is not a map of names to values"] = is_lost
    if "updated_at" in names:
        parsed["updated_at"] = F.try_to_timestamp("updated_at")
        is_lost = parsed["updated_at"].isNull() & F.isnotnull("updated_at")
        faults["updated_at is not an ISO 8601 time"] = is_lost
    parsed["fault"] = F.coalesce("fault", first_that_applies(faults))
    if "category" not in names:
        parsed["category_is_default"] = F.lit(True)
    catalog = texts.withColumns(parsed)
    if "attributes" in names:
        return catalog.withColumn("attributes", _seller_attributes(F.col("attributes")))
    return catalog


def _seller_attributes(given: Column) -> Column:
    """Sorted names, each with a list of values, so that equal attributes compare equal."""

    def as_list(text: Column) -> Column:
        values = F.coalesce(F.from_json(text, "array<string>"), F.array(text))
        return F.filter(F.transform(values, stripped), lambda value: value != "")

    entries = F.transform(
        F.map_entries(given),
        lambda entry: F.struct(
            stripped(entry["key"]).alias("key"), as_list(entry["value"]).alias("value")
        ),
    )

    def merged(filled: Column) -> Column:  # a name that JSON repeats would make Spark throw
        names = F.array_sort(F.array_distinct(filled["key"]))
        values = F.transform(
            names, lambda name: F.flatten(F.filter(filled, lambda e: e["key"] == name)["value"])
        )
        return F.when(F.size(names) > 0, F.map_from_arrays(names, values))

    filled = F.filter(entries, lambda entry: F.size(entry["value"]) > 0)
    return F.transform(F.array(filled), merged)[0]  # a lambda's argument is evaluated only once
