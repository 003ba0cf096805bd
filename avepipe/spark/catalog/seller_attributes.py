"""Sellers' attributes in one form: sorted names, each with a list of values."""

from collections.abc import Callable

from pyspark.sql import Column
from pyspark.sql import functions as F
from pyspark.sql import types as T

from avepipe.errors import InputError
from avepipe.io.exports import SPLIT_AT
from avepipe.spark.columns import is_empty, stripped


def column_entry(name: str, field: T.StructField) -> Column:
    """A plain column as an entry for `seller_attributes`."""
    kind = field.dataType
    if isinstance(kind, T.MapType | T.StructType):
        raise InputError(f"The {name} column is of type {kind.simpleString()}. Export it as text.")
    if isinstance(kind, T.ArrayType):
        values = F.col(field.name).cast("array<string>")
    else:
        values = F.split(F.col(field.name).cast("string"), SPLIT_AT)
    return F.struct(F.lit(name).alias("key"), F.to_json(values).alias("value"))


def seller_attributes(entries: Column) -> Column:
    """A sorted map, so that equal attributes compare equal. A value may be text or a JSON list."""

    def as_list(text: Column) -> Column:
        values = F.coalesce(F.from_json(text, "array<string>"), F.array(text))
        return F.filter(F.transform(values, stripped), lambda value: ~is_empty(value))

    listed = F.transform(
        entries,
        lambda entry: F.struct(
            stripped(entry["key"]).alias("key"), as_list(entry["value"]).alias("value")
        ),
    )
    return _as_map(F.filter(listed, lambda entry: F.size(entry["value"]) > 0))


def with_others_kept(
    stored: Column, incoming: Column, is_kept: Callable[[Column], Column]
) -> Column:
    """The given attributes, and the stored ones whose name, in lower case, `is_kept`."""
    old, new = (
        F.coalesce(F.map_entries(attributes), F.array()) for attributes in (stored, incoming)
    )

    def stays(entry: Column) -> Column:
        name = F.lower(entry["key"])
        return is_kept(name) & ~F.exists(new, lambda other: F.lower(other["key"]) == name)

    return _as_map(F.concat(F.filter(old, stays), new))


def _as_map(entries: Column) -> Column:
    def merged(filled: Column) -> Column:  # a name that is repeated would make Spark throw
        names = F.array_sort(F.array_distinct(filled["key"]))
        values = F.transform(
            names, lambda name: F.flatten(F.filter(filled, lambda e: e["key"] == name)["value"])
        )
        return F.when(F.size(names) > 0, F.map_from_arrays(names, values))

    return F.transform(F.array(entries), merged)[0]  # a lambda's argument is evaluated only once
