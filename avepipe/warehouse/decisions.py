"""Precedence over whole tables: a decision for each product and attribute."""

import gc
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache, lru_cache
from itertools import groupby, islice
from operator import itemgetter
from typing import Any

import pyarrow as pa
from pydantic_core import from_json
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema

from avepipe.core.products import COLLECT_EVERY
from avepipe.io.exports import ROWS_PER_GROUP
from avepipe.publishing.precedence import UNLISTED, Correction, Decision, Policy, Suggestion
from avepipe.publishing.settings import PublishingSettings
from avepipe.publishing.variants import within_family
from avepipe.schema.rules import Rules
from avepipe.schema.schema import Schema
from avepipe.schema.spellings import Spellings
from avepipe.spark.columns import fingerprint, is_one_of, stacked
from avepipe.text.keys import text_hash
from avepipe.text.placeholders import placeholder_test
from avepipe.warehouse.draft import Draft
from avepipe.warehouse.older_formats import with_source
from avepipe.warehouse.tables import ATTRIBUTE_VALUES, CORRECTIONS, PRODUCTS

_TEXT = pa.string()
_TEXTS = pa.list_(pa.string())
_SHARE = pa.float64()
DECISIONS = pa.schema(
    {
        **dict.fromkeys(["product_id", "category", "attribute", "source"], _TEXT),
        "published": _TEXTS,
        "normalized": _TEXTS,
        "confidences": pa.list_(_SHARE),
        "model_version": _TEXT,
        "suggested": _TEXTS,
        "confidence": _SHARE,
        "suggested_source": _TEXT,
        "review": _TEXT,
        "question": _TEXT,  # equal for the decisions that one answer settles
        "is_inherited": pa.bool_(),
        "sampled_model": _TEXT,
        "was_right": pa.bool_(),
        "family": _TEXT,
    }
)
LARGEST_FAMILY = 5_000  # a larger one is taken in parts, to bound memory
_suggestion_fields = itemgetter(*Suggestion._fields)


def decide(
    draft: Draft,
    products: DataFrame,
    settings: PublishingSettings,
    corrections: DataFrame | None = None,
    attributes: Collection[str] = (),
) -> DataFrame:
    """Decide as the tables will be once `draft` is published, for these `attributes` or for all.

    `products` must be whole families.
    """
    open_rules = shipped_rules(draft, products, settings.schema)
    target = settings.target_precision
    placeholders = settings.placeholders
    verdicts = settings.verdicts

    def decide_all(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        gc.set_threshold(COLLECT_EVERY)
        rules = open_rules()
        is_placeholder = lru_cache(maxsize=2**16)(placeholder_test(placeholders))
        policy = cache(lambda version: Policy(target, is_placeholder, rules(version), verdicts))
        every = (from_json(text) for batch in batches for text in batch["product"].to_pylist())
        rows = (
            row
            for family, members in groupby(every, itemgetter("family"))
            for row in _family_rows(family, members, policy)
        )
        for some_rows in _parts(rows, ROWS_PER_GROUP):
            yield pa.record_batch(list(zip(*some_rows, strict=True)), DECISIONS)

    corrections = draft.preview(CORRECTIONS) if corrections is None else corrections
    values = of_attributes(draft.preview(ATTRIBUTE_VALUES), attributes)
    if attributes:
        sellers = F.map_filter("attributes", lambda name, _: is_one_of(name, attributes))
        products = products.withColumn("attributes", sellers)
    gathered = _gathered(
        products, values, of_attributes(corrections, attributes), draft.has_variants
    )
    if draft.has_variants:
        gathered = gathered.repartition("family").sortWithinPartitions("family", "is_variant")
    return gathered.select("product").mapInArrow(decide_all, from_arrow_schema(DECISIONS))


def of_attributes(rows: DataFrame, attributes: Collection[str]) -> DataFrame:
    """The rows of these attributes, or all if none is named."""
    return rows.where(is_one_of(F.col("attribute"), attributes)) if attributes else rows


def family_of() -> Column:
    return F.coalesce("parent_id", "product_id").alias("family")


def whole_families(draft: Draft, ids: DataFrame) -> DataFrame:
    """These products' ids, and those of all who are or were in a family with one."""
    if not draft.has_variants:
        return ids
    both = stacked([draft.read(PRODUCTS), draft.preview(PRODUCTS)]).select(
        "product_id", family_of()
    )
    touched = both.join(ids, "product_id", "left_semi").select("family")
    return both.join(touched, "family", "left_semi").select("product_id").union(ids).distinct()


def _parts(items: Iterator[Any], size: int) -> Iterator[list[Any]]:
    return iter(lambda: list(islice(items, size)), [])


def _family_rows(
    family: str, members: Iterator[dict[str, Any]], policy: Callable[[str | None], Policy]
) -> Iterator[tuple[object, ...]]:
    """A family's decisions as rows. The parent must come first.

    A large family is decided in parts, each with the parent.
    """
    parents: list[dict[str, Any]] = []
    for part in _parts(members, LARGEST_FAMILY):
        products = {product["product_id"]: product for product in (*parents, *part)}
        decisions = {id_: _decisions(policy(p["model_version"]), p) for id_, p in products.items()}
        if len(products) > 1:
            # Google's groups have no parent, though one may be named after its first item.
            parent = None if part[0]["shop_format"] == "google" else family
            titles = {id_: product["title"] or "" for id_, product in products.items()}
            decisions = within_family(family, parent, decisions, titles)
            parents = [products[parent]] if parent in products else []
        for product in part:
            keys = product["product_id"], product["category"]
            yield from (
                (*keys, *_cells(decision, keys[0]), family) for decision in decisions[keys[0]]
            )


def _cells(decision: Decision, product_id: str) -> tuple[object, ...]:
    filled = decision.filled
    suggested = [offer.value for offer in decision.suggested]
    least_sure = min(decision.suggested, key=lambda offer: offer.confidence or 0, default=None)
    whose: object = (decision.family or product_id, decision.values)
    if decision.review == UNLISTED:  # one answer serves every product that has this list
        whose = text_hash("\n".join(sorted(decision.entries)))
    return (
        *decision[:4],
        [offer.confidence for offer in filled],
        filled[0].model_version if filled else None,
        suggested,
        *((least_sure.confidence, least_sure.source) if least_sure else (None, None)),
        decision.review,
        decision.review
        and repr((whose, decision.attribute.lower(), decision.review, str(suggested).lower())),
        decision.is_inherited,
        None if decision.is_inherited else decision.sampled_model,
        decision.was_right,
    )


def _gathered(
    products: DataFrame, values: DataFrame, corrections: DataFrame, has_variants: bool
) -> DataFrame:
    """Each product as JSON: Spark is slow to pass nested columns, which it sizes at every row."""
    text = fingerprint("title", "description").alias("text")
    suggestion = F.struct(*Suggestion._fields)
    values = with_source(values)
    correction = F.struct("attribute", "corrected", "seller_values", text)
    suggestions = values.groupBy("product_id").agg(F.collect_list(suggestion).alias("suggestions"))
    corrected = corrections.groupBy("product_id").agg(
        F.collect_list(correction).alias("corrections")
    )
    product = F.struct(
        "product_id",
        "category",
        "model_version",
        "attributes",
        "suggestions",
        "corrections",
        "shop_format",
        F.when(F.lit(has_variants), F.col("title")).alias("title"),
        family_of(),
        F.when(F.isnotnull("corrections"), text).alias("text"),
    )
    has_content = (
        F.isnotnull("suggestions") | F.isnotnull("corrections") | (F.size("attributes") > 0)
    )
    return (
        # A broadcast would leave all the work to as few tasks as `products` has files.
        products.join(suggestions.hint("merge"), "product_id", "left")
        .join(corrected, "product_id", "left")
        .where(has_content | F.lit(has_variants))  # a variant with none may inherit some
        .select(
            F.to_json(product, {"ignoreNullFields": "false"}).alias("product"),
            family_of(),
            F.isnotnull("parent_id").alias("is_variant"),
        )
    )


def _decisions(policy: Policy, product: dict[str, Any]) -> list[Decision]:
    suggestions = product["suggestions"] or []
    # JSON gives NaN as text. That is for the gate to refuse, and no reason to crash.
    for value in suggestions:
        value["score"] = float(value["score"])
        value["confidence"] = value["confidence"] and float(value["confidence"])
    return policy.decide(
        product["category"],
        (product["attributes"] or {}).items(),
        [Suggestion(*_suggestion_fields(value)) for value in suggestions],
        [
            Correction(
                c["attribute"], c["corrected"], c["seller_values"], c["text"] == product["text"]
            )
            for c in product["corrections"] or []
        ],
    )


def shipped_rules(
    draft: Draft, rows: DataFrame, schema: Schema
) -> Callable[[], Callable[[str | None], Rules]]:
    """What a task calls to get the rules for each `model_version` in `rows`."""
    versions = [v for (v,) in rows.select("model_version").distinct().collect() if v]
    texts = {version: draft.spellings(version) for version in versions}
    as_json = schema.as_json

    def of_version(version: str | None) -> Rules:
        return _rules(as_json, texts[version] if version else "{}")

    return lambda: cache(of_version)


def normalized_again(draft: Draft, values: DataFrame, schema: Schema) -> DataFrame:
    open_rules = shipped_rules(draft, values, schema)
    place = values.columns.index("normalized")

    def normalize(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        rules = open_rules()
        for batch in batches:
            names = ("model_version", "category", "attribute", "value")
            rows = zip(*(batch[name].to_pylist() for name in names), strict=True)
            results = [rules(version).normalize(*value) for version, *value in rows]
            yield batch.set_column(place, "normalized", pa.array(results, pa.string()))

    return values.mapInArrow(normalize, values.schema)


@lru_cache(maxsize=4)  # for a worker's next task
def _rules(schema: str, spellings: str) -> Rules:
    return Rules(Schema.model_validate_json(schema), Spellings.model_validate_json(spellings))
