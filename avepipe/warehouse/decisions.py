"""Precedence over whole tables: a decision for each product and attribute."""

import json
from collections.abc import Iterable, Iterator
from operator import itemgetter
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import to_arrow_schema
from pyspark.sql.types import StructType

from avepipe.cleaning.placeholders import placeholder_test
from avepipe.cleaning.precedence import Correction, Decision, Policy, Suggestion
from avepipe.cleaning.settings import Cleaning
from avepipe.core.products import MODEL
from avepipe.spark.columns import fingerprint
from avepipe.spark.storage import Location
from avepipe.warehouse.normalizing import shipped_rules

DECISIONS = """
    product_id string, category string, attribute string, source string, published array<string>,
    normalized array<string>, confidences array<double>, model_version string,
    suggested array<string>, confidence double, suggested_source string, review string
"""
_suggestion_fields = itemgetter(*Suggestion._fields)


def decide(
    root: Location,
    products: DataFrame,
    values: DataFrame,
    corrections: DataFrame,
    cleaning: Cleaning,
) -> DataFrame:
    open_rules = shipped_rules(root, products, cleaning.schema)
    target, placeholders = cleaning.target_precision, cleaning.placeholders
    schema = StructType.fromDDL(DECISIONS)
    assert isinstance(schema, StructType)
    arrow_schema = to_arrow_schema(schema)

    def decide_all(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        rules, is_placeholder = open_rules(), placeholder_test(placeholders)
        for batch in batches:
            rows = []
            for product in map(json.loads, batch["product"].to_pylist()):
                policy = Policy(target, is_placeholder, rules(product["model_version"]))
                keys = product["product_id"], product["category"]
                rows += [(*keys, *_cells(decision)) for decision in _decisions(policy, product)]
            if rows:
                yield pa.record_batch(list(zip(*rows, strict=True)), arrow_schema)

    return _gathered(products, values, corrections).mapInArrow(decide_all, schema)


def _cells(decision: Decision) -> tuple[object, ...]:
    filled, suggested = decision.filled, decision.suggested
    least_sure = min(suggested, key=lambda each: each.confidence or 0, default=None)
    return (
        *decision[:4],
        [each.confidence for each in filled],
        filled[0].model_version if filled else None,
        [each.value for each in suggested],
        *((least_sure.confidence, least_sure.source) if least_sure else (None, None)),
        decision.review,
    )


def _gathered(products: DataFrame, values: DataFrame, corrections: DataFrame) -> DataFrame:
    """Each product as JSON: Spark is slow to pass nested columns, which it sizes at every row."""
    text = fingerprint("title", "description").alias("text")
    suggestion = F.struct(*Suggestion._fields)
    values = values.fillna(MODEL, ["source"])  # format 1 lacks it
    correction = F.struct("attribute", "corrected", "seller_values", text)
    found = values.groupBy("product_id").agg(F.collect_list(suggestion).alias("found"))
    corrected = corrections.groupBy("product_id").agg(
        F.collect_list(correction).alias("corrections")
    )
    product = F.struct(
        *("product_id", "category", "model_version", "attributes", "found", "corrections"),
        F.when(F.isnotnull("corrections"), text).alias("text"),
    )
    return (
        # A broadcast would leave all the work to as few tasks as `products` has files.
        products.join(found.hint("merge"), "product_id", "left")
        .join(corrected, "product_id", "left")
        .select(F.to_json(product, {"ignoreNullFields": "false"}).alias("product"))
    )


def _decisions(policy: Policy, product: dict[str, Any]) -> list[Decision]:
    found = product["found"] or []
    for value in found:  # JSON gives NaN as text, and it is for the gate to refuse, not for a crash
        value["score"] = float(value["score"])
        value["confidence"] = value["confidence"] and float(value["confidence"])
    return policy.decide(
        product["category"],
        (product["attributes"] or {}).items(),
        [Suggestion(*_suggestion_fields(value)) for value in found],
        [
            Correction(
                c["attribute"], c["corrected"], c["seller_values"], c["text"] == product["text"]
            )
            for c in product["corrections"] or []
        ],
    )
