"""A shop's export may leave columns out. What they last held stays, and no update overwrites it."""

from pyspark.sql import Column
from pyspark.sql import functions as F

from avepipe.spark.catalog.seller_attributes import with_others_kept
from avepipe.spark.columns import squashed

CELLS = """
    rows array<map<string,string>>,
    columns map<string,struct<has: array<string>, cells: map<string,string>>>
"""


def with_lacked_columns(attributes: Column) -> dict[str, Column]:
    """The next `attributes` and `shop_cells`, over a feed's `new` row and the stored `old` one."""
    old, new = (F.from_json(f"{side}.shop_cells", CELLS) for side in ("old", "new"))
    lacked = F.map_filter(
        old["columns"], lambda key, _: F.isnull(F.try_element_at(new["columns"], key))
    )
    lacks_some = (F.col("old.shop_format") == F.col("new.shop_format")) & (F.size(lacked) > 0)
    names = F.flatten(F.map_values(lacked)["has"])
    kept = with_others_kept(
        F.col("old.attributes"), attributes, lambda name: F.array_contains(names, squashed(name))
    )
    merged = F.to_json(new.withField("columns", F.map_concat(new["columns"], lacked)))
    return {
        "attributes": F.when(lacks_some, kept).otherwise(attributes),
        "shop_cells": F.when(lacks_some, merged).otherwise(F.col("new.shop_cells")),
    }
