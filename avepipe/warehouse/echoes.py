"""Values that were written back to the shop. When a feed returns them, they are no seller's."""

from collections.abc import Iterable, Iterator
from uuid import uuid4

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from avepipe.io.exports import write_parquet
from avepipe.io.shops import shop
from avepipe.spark.columns import squashed
from avepipe.spark.jvm import session_folder
from avepipe.spark.storage import Location

FOLDER = "_written_back"


def record_echoes(root: Location, written: Iterable[tuple[str, shop.Values]]) -> int:
    """A file for each export, which no undo takes back. Returns the number of products."""
    products = set()

    def rows() -> Iterator[tuple[str, str]]:
        for product_id, attributes in written:
            products.add(product_id)
            for name, values in attributes.items():
                yield from ((product_id, _echo(name, value)) for value in values)

    write_parquet(file := session_folder(root.spark) / "echoes", ["product_id", "echo"], rows())
    if products:
        (draft := root / FOLDER / f".{uuid4().hex}.parquet").write_bytes(file.read_bytes())
        draft.rename(root / FOLDER / draft.name.lstrip("."))
    return len(products)


def without_echoes(products: DataFrame, root: Location) -> DataFrame:
    """An attribute to which the shop has added a value of its own stays, as the seller's."""
    if "attributes" not in products.columns or not (root / FOLDER).exists():
        return products
    written = root.spark.read.schema("product_id string, echo string").parquet(
        (root / FOLDER).literal
    )
    echoes = written.groupBy("product_id").agg(F.collect_set("echo").alias("echoes"))

    def is_sellers(name: Column, values: Column) -> Column:
        given = F.transform(values, lambda value: F.concat_ws(":", squashed(name), squashed(value)))
        return F.isnull("echoes") | (F.size(F.array_except(given, F.col("echoes"))) > 0)

    own = F.map_filter("attributes", is_sellers)
    joined = products.join(echoes, "product_id", "left")
    return joined.withColumn("attributes", F.when(F.size(own) > 0, own)).select(*products.columns)


def _echo(name: str, value: str) -> str:
    return f"{shop.squashed(name)}:{shop.squashed(value)}"
