"""A sample of a catalog in which small categories are not drowned by large ones."""

import json
from bisect import bisect_right
from collections.abc import Collection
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
    """Sample the categories evenly, with at least one product each. Row order does not matter.

    Each has a `weight`: how many of its category's products it stands for.
    """
    category = "category_key"
    products = with_keys(products)
    sizes = [size for _, size in products.groupBy(category).count().collect()]
    shuffled = Window.partitionBy(category).orderBy(F.xxhash64("product_id", F.lit(seed)))
    quota = even_quota(sizes, most)
    size = F.count("*").over(Window.partitionBy(category))
    ranked = products.withColumns(
        {"place": F.row_number().over(shuffled), "weight": F.greatest(size / quota, F.lit(1.0))}
    )
    return ranked.where(F.col("place") <= quota).drop("place")


def even_quota(sizes: Collection[int], most: int) -> int:
    """How many rows each category may give to a sample of `most`, so that large ones drown none.

    What small categories cannot use goes to the others.
    """

    def total(quota: int) -> int:
        return sum(min(size, quota) for size in sizes)

    return max(bisect_right(range(1, most + 1), most, key=total), 1)
