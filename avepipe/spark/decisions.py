"""`cleaning.filling` over tables: a row for each product and attribute, with whose word stands."""

from collections.abc import Iterable, Iterator

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import to_arrow_schema
from pyspark.sql.types import StructType

from avepipe.cleaning.filling import Correction, Policy, Suggestion
from avepipe.cleaning.placeholders import placeholder_test
from avepipe.config import Cleaning
from avepipe.spark.columns import fingerprint
from avepipe.spark.locations import Location
from avepipe.spark.normalizing import shipped_normalizers

DECISIONS = """
    product_id string, category string, attribute string, source string, published array<string>,
    normalized array<string>, suggestion string, confidence double, model_version string,
    review string
"""


def decide(
    root: Location, products: DataFrame, values: DataFrame, overrides: DataFrame, cleaning: Cleaning
) -> DataFrame:
    open_normalizers = shipped_normalizers(root, products, cleaning)
    schema = StructType.fromDDL(DECISIONS)
    assert isinstance(schema, StructType)
    arrow_schema = to_arrow_schema(schema)

    def decide_all(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        normalizers, is_placeholder = open_normalizers(), placeholder_test(cleaning.placeholders)
        for batch in batches:
            rows = []
            for product_id, category, version, text, seller, found, corrected in zip(
                *(column.to_pylist() for column in batch.columns), strict=True
            ):
                policy = Policy(cleaning.target_precision, is_placeholder, normalizers(version))
                decisions = policy.decide(
                    category,
                    seller or [],
                    # Of an attribute's suggestions the last counts, so the best comes last.
                    [Suggestion(**value["suggestion"]) for value in reversed(found or [])],
                    [
                        Correction(**c["given"], same_text=c["text"] == text)
                        for c in corrected or []
                    ],
                )
                rows += [(product_id, category, *decision) for decision in decisions]
            if rows:
                yield pa.record_batch(list(zip(*rows, strict=True)), arrow_schema)

    return _gathered(products, values, overrides).mapInArrow(decide_all, schema)


def _gathered(products: DataFrame, values: DataFrame, overrides: DataFrame) -> DataFrame:
    text = fingerprint("title", "description").alias("text")
    ranked = F.struct(-F.col("score"), "value", F.struct(*Suggestion._fields).alias("suggestion"))
    correction = F.struct(
        F.struct("attribute", F.col("corrected").alias("values"), "seller_values").alias("given"),
        text,
    )
    found = values.groupBy("product_id").agg(F.array_sort(F.collect_list(ranked)).alias("found"))
    corrected = overrides.groupBy("product_id").agg(F.collect_list(correction).alias("corrected"))
    return (
        products.select("product_id", "category", "model_version", text, "attributes")
        .join(found, "product_id", "left")
        .join(corrected, "product_id", "left")
    )
