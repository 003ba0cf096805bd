"""From a catalog row's text cells to typed ones, and any reason to reject the row."""

from typing import get_args

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from avepipe.config import CatalogColumn, Layout
from avepipe.core.names import name_key
from avepipe.core.products import MAX_LENGTHS
from avepipe.io.exports import SEPARATOR
from avepipe.spark.catalog.seller_attributes import seller_attributes
from avepipe.spark.columns import as_utf8, first_that_applies, is_empty, is_utf8, stripped

COLUMNS = (*get_args(CatalogColumn), "keywords")
REQUIRED = ("product_id", "title", "category")
ROUNDED_ID = r"^\d([.,]\d+)?E\+\d\d$"  # what a spreadsheet makes of a long number: 8.1E+12
MAX_ATTRIBUTE = 32_000  # characters in a seller's name and values: a workbook's cell holds them
ZERO_DATE = r"^\s*0000-00-00"  # MySQL's for none
SERIAL_DATE = r"^\s*[2-7]\d{4}([.,]\d+)?\s*$"  # a spreadsheet's days since 1899
SERIAL_OF_1970 = 25_569
AHEAD = "INTERVAL 15 HOURS"  # a time that names no zone may be that far ahead of UTC


def parse_cells(texts: DataFrame, layout: Layout) -> DataFrame:
    names = [name for name in texts.columns if name in COLUMNS]
    entries = [F.col("entries")] if "entries" in texts.columns else []
    is_sound = is_utf8(F.concat_ws(" ", *names))
    texts = texts.withColumns(
        {name: F.when(~is_empty(F.col(name)), as_utf8(F.col(name))) for name in names}
        | {"reason": F.coalesce("reason", F.when(~is_sound, "not UTF-8"))}
    )
    category = stripped(F.col("category")) if "category" in names else F.lit(None).cast("string")
    default = layout.default_category and layout.default_category.strip()
    absent = [name for name in COLUMNS if name not in names]
    parsed = {
        "product_id": stripped(F.col("product_id")),
        "category": F.coalesce(category, F.lit(default)),
        "lacks": F.concat("lacks", F.lit(absent).cast("array<string>")),
    }
    reasons = {f"no {name}": parsed.get(name, F.col(name)).isNull() for name in REQUIRED}
    reasons["product_id was rounded by a spreadsheet"] = parsed["product_id"].rlike(ROUNDED_ID)
    has_swallowed_rows = F.col("title").contains("\t") & F.col("title").contains("\n")
    reasons["title holds other rows; see --no-quotes"] = has_swallowed_rows
    parsed["raw"] = F.when(~F.coalesce(has_swallowed_rows, F.lit(False)), F.col("raw"))
    for name in (name for name in names if name in MAX_LENGTHS):
        reasons[f"{name} over {MAX_LENGTHS[name]:,} characters"] = (
            F.length(name) > MAX_LENGTHS[name]
        )
    if "parent_id" in names:  # WordPress writes 0 for none, and pandas 7.0 for 7
        parent = F.regexp_replace(stripped(F.col("parent_id")), r"^(\d+)\.0$", "$1")
        parsed["parent_id"] = F.when((parent != "0") & (parent != parsed["product_id"]), parent)
    if entries:
        keys = F.lit(sorted(map(name_key, layout.attribute_columns)))
        parsed["attribute_names"] = F.array_except(keys, "lacks_attributes")
    if "attributes" in names:
        parsed["attributes"] = F.from_json("attributes", "map<string,string>")
        is_lost = parsed["attributes"].isNull() & (F.col("attributes") != "[]")
        reasons["attributes is not a map of names to values"] = is_lost
        entries.append(F.coalesce(F.map_entries("attributes"), F.array()))
    if "updated_at" in names:
        time = _time(F.col("updated_at"), layout.date_format)
        text = F.col("updated_at")
        parsed["updated_at"] = unless_future(time, F.now())
        is_lost = time.isNull() & ~text.rlike(ZERO_DATE)
        reasons["updated_at fits neither ISO 8601 nor --date-format"] = is_lost
    reasons["no category"] = reasons.pop("no category")  # last, since a parent may yet give one
    parsed["reason"] = F.coalesce("reason", first_that_applies(reasons))
    catalog = texts.withColumns(parsed)
    if entries:
        catalog = catalog.withColumn("attributes", seller_attributes(F.concat(*entries)))
        too_long = F.when(_has_long_attribute(), f"an attribute over {MAX_ATTRIBUTE:,} characters")
        catalog = catalog.withColumn("reason", F.coalesce("reason", too_long))
    return catalog.drop("entries")


def unless_future(time: Column, now: Column) -> Column:
    """The time, or null if it lies ahead. Such a slip would make every later change outdated."""
    return F.when(time <= now + F.expr(AHEAD), time)


def _time(text: Column, date_format: str | None) -> Column:
    days = F.replace(text, F.lit(","), F.lit(".")).cast("double") - SERIAL_OF_1970
    serial = F.when(text.rlike(SERIAL_DATE), F.timestamp_seconds(F.round(days * 86_400)))
    formatted = [F.try_to_timestamp(text, F.lit(date_format))] if date_format else []
    return F.coalesce(*formatted, serial, F.try_to_timestamp(text))


def _has_long_attribute() -> Column:
    def length(entry: Column) -> Column:
        return F.length(entry["key"]) + F.length(F.array_join(entry["value"], SEPARATOR))

    return F.exists(F.map_entries("attributes"), lambda entry: length(entry) > MAX_ATTRIBUTE)
