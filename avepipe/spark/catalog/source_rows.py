"""What a catalog's reader tells of each row, beside the file's own columns."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from avepipe.spark.columns import quoted

ABOUT = "_avepipe"
# `reason` is why the row could not be parsed. `mentioned` lists its columns in lower case,
# unless it has all. `text` is a JSON row as written.
FIELDS = {
    "file": "string", "line": "long", "reason": "string", "mentioned": "array<string>",
    "text": "string",
}  # fmt: skip


def about(**known: Column) -> Column:
    fields = (known.get(name, F.lit(None)).cast(kind).alias(name) for name, kind in FIELDS.items())
    return F.struct(*fields).alias(ABOUT)


def about_last(frame: DataFrame) -> DataFrame:
    return frame.select(*(quoted(name) for name in frame.columns if name != ABOUT), ABOUT)


def file_name(uri: Column) -> Column:
    """Spark's URI of a file, as a person would type it, and with no password."""
    decoded = F.url_decode(F.replace(uri, F.lit("+"), F.lit("%2B")))
    return F.regexp_replace(decoded, r"^file:/*(?=/)|(?<=//)[^/]*:[^/]*@", "")
