"""From a catalog's own columns to avepipe's."""

from collections.abc import Mapping
from pathlib import Path
from typing import get_args

from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql import types as T

from avepipe.config import CatalogColumn, Layout
from avepipe.core.names import name_key
from avepipe.core.steps import step
from avepipe.errors import InputError, some_of
from avepipe.io.exports import KEYWORD_BREAK
from avepipe.io.sheets import TOO_WIDE, missing_column, places_of
from avepipe.io.shops.formats import MADE, OURS
from avepipe.spark.catalog.cells import parse_cells
from avepipe.spark.catalog.json_source import MALFORMED
from avepipe.spark.catalog.seller_attributes import column_entry
from avepipe.spark.catalog.source_rows import ABOUT
from avepipe.spark.catalog.sources import read_source
from avepipe.spark.columns import ISO_TIME, as_utf8, is_empty
from avepipe.spark.jvm import SPARK_ERRORS

LEAST_NANOSECONDS = 10**17  # since 1970, in 1973; a smaller number is in some other unit
NESTED = (T.ArrayType, T.MapType, T.StructType)
INHERITED = ("category", "description")


@step("open the catalog")
def read_catalog(
    spark: SparkSession, path: str | Path, layout: Layout | None = None, *, snapshot: bool = False
) -> DataFrame:
    """Every row of a catalog, with its `file`, its `line` and any `reason` to reject it.

    `raw` holds the mapped columns as given. An optional column that the file lacks is left out,
    and `lacks` names those that a row lacks, which tells them apart from empty ones.
    """
    layout = layout or Layout()
    _check_date_format(spark, layout.date_format)
    ours = {name: layout.columns.get(name, name) for name in get_args(CatalogColumn)}
    wanted = [*filter(None, ours.values()), *layout.attribute_columns.values()]
    wanted += layout.keyword_columns
    made = [OURS + name for name in dict.fromkeys([*ours, *MADE]) if name not in layout.columns]
    source = read_source(spark, str(path), layout, wanted + made, snapshot=snapshot)
    if source.columns == [ABOUT]:  # an empty JSON file: no rows, and so no keys
        source = source.select(
            *(F.lit("").alias(name) for name in wanted if name != "parent_id"), ABOUT
        )
    header = source.columns[:-1]
    ours |= {name.removeprefix(OURS): name for name in made if name in header}
    source = source.toDF(*(f"c{place}" for place in range(len(header))), ABOUT)
    required = {"product_id", "title", *(name for name in layout.columns if ours[name])}
    required |= set() if layout.default_category else {"category"}

    def find(name: str, column: str, is_required: bool) -> list[int]:
        """JSON rows may spell one key in several letter cases."""
        if not (places := places_of(column, header)) and is_required:
            raise missing_column(path, header, name, layout)
        return places

    def lacked(places_by_name: Mapping[str, list[int]]) -> Column:
        mentioned = F.col(f"{ABOUT}.mentioned")
        keys = {
            name: F.lit([name_key(header[n]) for n in at]) for name, at in places_by_name.items()
        }
        names = (
            F.when(~F.arrays_overlap(mentioned, keys[name]), name_key(name))
            for name in places_by_name
        )
        return F.array_compact(F.array(*names).cast("array<string>"))

    fields = {n: at for n, column in ours.items() if (at := find(n, column, n in required))}
    extras = {name: find(name, column, True) for name, column in layout.attribute_columns.items()}
    cells = {
        name: F.coalesce(*(_as_text(source.schema[place], name) for place in places))
        for name, places in fields.items()
    }
    id_key = header[fields["product_id"][0]]
    cells |= {
        "id_as_written": cells["product_id"],
        "product_id": _json_id(cells["product_id"], id_key),
    }
    if entries := [column_entry(n, source.schema[at]) for n in extras for at in extras[n]]:
        cells |= {"entries": F.array(*entries), "lacks_attributes": lacked(extras)}
    tags = [
        place for name in layout.keyword_columns for place in _keyword_places(path, name, header)
    ]
    if tags:  # beside a shop's own
        lines = [_keyword_lines(source.schema[place]) for place in tags]
        cells["keywords"] = F.concat_ws(
            "\n", *([cells["keywords"]] if "keywords" in cells else []), *lines
        )
        fields["keywords"] = [*fields.get("keywords", []), *tags]
    mapped = sorted({place for places in (*fields.values(), *extras.values()) for place in places})
    shown = {header[place].removeprefix(OURS): place for place in mapped}
    shown = {name: place for name, place in shown.items() if not name.startswith("shop_")}
    raw = F.to_json(F.struct(*(F.col(f"c{place}").alias(name) for name, place in shown.items())))
    # The cells of a row that does not parse may be any column's, so none of them is kept.
    is_parsed = ~F.col(f"{ABOUT}.reason").isin(TOO_WIDE, MALFORMED) | F.isnull(f"{ABOUT}.reason")
    cells |= {"lacks": lacked(fields), "raw": F.when(is_parsed, as_utf8(raw))}
    told = (f"{ABOUT}.{name}" for name in ("file", "line", "reason"))
    catalog = parse_cells(source.select(*(c.alias(n) for n, c in cells.items()), *told), layout)
    return with_inherited(catalog, catalog.where(F.isnull("reason")), layout.default_category)


def _keyword_places(path: object, column: str, header: list[str]) -> list[int]:
    if not (places := places_of(column, header)):
        columns = some_of((name for name in header if not name.startswith(OURS)), 100)
        raise InputError(f"{path} has no --keyword-column {column!r}. Its columns are {columns}.")
    return places


def _keyword_lines(field: T.StructField) -> Column:
    """Keywords, one a line: from a list, a JSON list, or text with commas, semicolons or bars."""
    if isinstance(field.dataType, T.ArrayType):
        return F.array_join(F.col(field.name).cast("array<string>"), "\n")
    text = _as_text(field, "keywords")
    listed = F.when(text.startswith("["), F.array_join(F.from_json(text, "array<string>"), "\n"))
    return F.coalesce(listed, F.when(~is_empty(text), F.regexp_replace(text, KEYWORD_BREAK, "\n")))


def _json_id(cell: Column, key: str) -> Column:
    """A JSON row's id. pandas writes the id 7 as 7.0.

    A line too broken to parse may still show its id, which a snapshot then counts as present.
    """
    text = F.col(f"{ABOUT}.text")
    start = rf'(?i)"\Q{key}\E"\s*:\s*'
    is_float = cell.rlike(r"^\d+(\.\d+)?([eE]\+?\d+)?$") & ~cell.rlike(r"^\d+$")
    number = F.when(cell.cast("double") < 1e27, cell.cast("decimal(38,10)"))
    number = F.when(is_float, number)
    whole = F.when(number < 2**53, number.cast("long").cast("string"))
    salvaged = F.nullif(F.regexp_extract(text, start + r'"?((?<=")[^"]+|\d+)', 1), F.lit(""))
    return (
        F.when(F.col(f"{ABOUT}.reason") == MALFORMED, salvaged)
        .when(
            is_float & text.rlike(start + r"\d") & F.coalesce(number % 1 == 0, F.lit(True)),
            F.coalesce(whole, F.format_string("%E", cell.cast("double"))),
        )
        .otherwise(cell)
    )


def _check_date_format(spark: SparkSession, pattern: str | None) -> None:
    if not pattern:
        return
    try:
        now = F.date_format(F.now(), pattern)
        parsed = spark.range(1).select(F.try_to_timestamp(now, F.lit(pattern))).collect()[0][0]
    except SPARK_ERRORS:
        parsed = None
    if parsed is None or "%" in pattern:
        raise InputError(
            f"--date-format {pattern!r} is no Spark pattern. Write it as d/M/yyyy H:mm."
        )


def _as_text(field: T.StructField, name: str) -> Column:
    column = F.col(field.name)
    kind = field.dataType
    if name == "attributes" and isinstance(kind, NESTED):
        return F.to_json(column)
    # pandas saves whole numbers as floats, if some are null.
    if name == "parent_id" and isinstance(kind, T.FloatType | T.DoubleType):
        return F.when(~F.isnan(column), column.cast("decimal(38)").cast("string"))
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


def with_inherited(catalog: DataFrame, parents: DataFrame, default: str | None) -> DataFrame:
    """Give a variant its parent's category and description, where it has none.

    `parents` may hold any products. A parent's category beats the `default` one.
    """
    if "parent_id" not in catalog.columns:
        return catalog
    names = [name for name in INHERITED if name in catalog.columns]
    by_parent = parents.groupBy(F.col("product_id").alias("parent_id")).agg(
        *(F.max(name).alias(f"parents_{name}") for name in names)
    )
    variants = {name: F.col(name) for name in names}
    variants["category"] = F.when(~F.col("category").eqNullSafe(F.lit(default)), F.col("category"))
    cells = {name: F.coalesce(variants[name], f"parents_{name}", name) for name in names}
    is_mended = (F.col("reason") == "no category") & F.isnotnull("parents_category")
    cells["reason"] = F.when(is_mended, None).otherwise(F.col("reason"))
    return catalog.join(by_parent, "parent_id", "left").withColumns(cells).select(*catalog.columns)
