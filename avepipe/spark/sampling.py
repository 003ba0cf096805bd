"""A sample of a catalog in which small categories are not drowned by large ones."""

import json
from bisect import bisect_right
from collections.abc import Sequence
from operator import itemgetter

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from avepipe.core.labels import Labelled
from avepipe.core.products import FIELDS, Product
from avepipe.spark.columns import with_keys

SAMPLED = ("product_id", "parent_id", "category", *FIELDS, "attributes")


def training_sample(products: DataFrame, most: int, seed: int) -> list[Labelled]:
    """An even sample on the driver, in the order of its ids, with the sellers' values as given."""
    names = [name for name in SAMPLED if name in products.columns]
    sample = sample_evenly(products, most, seed).select(F.to_json(F.struct(*names, "weight")))
    rows = sorted((json.loads(text) for (text,) in sample.collect()), key=itemgetter("product_id"))
    return [
        Labelled(
            Product(row["category"], *map(row.get, FIELDS)),
            row.get("attributes", {}),
            weight=row["weight"],
            by_seller=True,
            product_id=row["product_id"],
            parent_id=row.get("parent_id"),
        )
        for row in rows
    ]


def sample_evenly(products: DataFrame, most: int, seed: int) -> DataFrame:
    """The same products whatever the order of the rows, and one of each category at least.

    Each has a `weight`: how many of its category's products it stands for.
    """
    category, products = "category_key", with_keys(products)
    sizes = [size for _, size in products.groupBy(category).count().collect()]
    shuffled = Window.partitionBy(category).orderBy(F.xxhash64("product_id", F.lit(seed)))
    each, size = quota(sizes, most), F.count("*").over(Window.partitionBy(category))
    ranked = products.withColumns(
        {"place": F.row_number().over(shuffled), "weight": F.greatest(size / each, F.lit(1.0))}
    )
    return ranked.where(F.col("place") <= each).drop("place")


def quota(sizes: Sequence[int], most: int) -> int:
    """The most that each group may give. What small groups cannot use goes to the others."""

    def total(each: int) -> int:
        return sum(min(size, each) for size in sizes)

    return max(bisect_right(range(1, most + 1), most, key=total), 1)
