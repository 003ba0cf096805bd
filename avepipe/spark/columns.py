"""Column expressions that several steps share."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, reduce
from operator import or_

import pandas as pd
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.pandas.functions import pandas_udf

from avepipe.core.names import by_key
from avepipe.core.products import FIELDS

ISO_TIME = "yyyy-MM-dd'T'HH:mm:ss.SSSSSSXXX"


def stacked(frames: Iterable[DataFrame]) -> DataFrame:
    """The rows of all the frames, with the columns of any."""
    return reduce(lambda one, other: one.unionByName(other, allowMissingColumns=True), frames)


def quoted(name: str) -> Column:
    """A column whose name may hold dots."""
    return F.col(sql_name(name))


def sql_name(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def stripped(text: Column) -> Column:
    """As Python's `strip`. Spark's `trim` leaves tabs and no-break spaces."""
    return F.regexp_replace(text, r"(?U)^\s+|(?<!\s)\s+$", "")


def as_utf8(text: Column) -> Column:
    """The text with each byte that is not UTF-8 replaced, which any regular expression does."""
    return F.regexp_replace(text, r"\A", "")


def is_utf8(text: Column) -> Column:
    return as_utf8(text) == text


def is_empty(cell: Column) -> Column:
    """Blank, a spreadsheet's error code in any language, or what a database writes for null."""
    return cell.rlike(r"(?U)^\s*+(#N/[AD]|#NV|#[¡¿]?\p{Lu}{3,}(/0)?[!?]|NULL|\\N)?\s*$")


def with_keys(rows: DataFrame) -> DataFrame:
    """Add `category_key` and `attribute_key`, as `name_key` gives them, where they apply."""
    keys = {
        f"{name}_key": F.lower(name) for name in ("category", "attribute") if name in rows.columns
    }
    return rows.withColumns(keys) if keys else rows  # Connect crashes on an empty dict


def is_one_of(name: Column, names: Iterable[str]) -> Column:
    return F.lower(name).isin(sorted(by_key(names)))


def any_of(conditions: Iterable[Column]) -> Column:
    return reduce(or_, conditions)


def in_python(function: Callable[..., object], kind: str) -> Callable[..., Column]:
    """Make a UDF of a function of strings. It is called once for each distinct row of a batch."""

    def apply(*columns: pd.Series) -> pd.Series:
        return pd.Series(map(cache(function), *(names.fillna("") for names in columns)))

    udf: Callable[..., Column] = pandas_udf(apply, kind)  # type: ignore[call-overload]
    return udf


def commonest(rows: DataFrame, keys: Sequence[str], name: str) -> DataFrame:
    """For each group, the commonest cell of a column, and its rows' `count`. Ties go by order."""
    counts = rows.groupBy(*keys, name).count()
    first = F.min(F.struct(-F.col("count"), name))[name].alias(name)
    return counts.groupBy(*keys).agg(first, F.sum("count").alias("count"))


def first_that_applies(conditions: Mapping[str, Column]) -> Column:
    return F.coalesce(*(F.when(condition, label) for label, condition in conditions.items()))


def fingerprint(*columns: Column | str) -> Column:
    """Equal for equal content, maps and nulls included."""
    return F.sha2(F.to_json(F.struct(*columns)), 256)


def field_text(field: Column) -> Column:
    """The title, description or keywords of a product's row, whichever `field` names."""
    return F.coalesce(*(F.when(field == name, F.col(name)) for name in FIELDS))
