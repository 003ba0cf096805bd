"""A sample of a catalog in which small categories are not drowned by large ones."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence

from pyspark.sql import DataFrame, Row, Window
from pyspark.sql import functions as F

from avepipe.core.products import Product
from avepipe.spark.columns import with_keys


def training_sample(products: DataFrame, most: int, seed: int) -> Iterator[tuple[Product, Row]]:
    """An even sample on the driver, in the order of its ids."""
    sample = sample_evenly(products, most, seed)
    for row in sorted(sample.toLocalIterator(), key=lambda row: row.product_id):
        yield Product(row.category, row.title, row.asDict().get("description")), row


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
