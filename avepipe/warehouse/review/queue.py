"""The review queue: one row for each question, the most useful first."""

import json
import math
from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd
from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F
from pyspark.sql.pandas.functions import pandas_udf

from avepipe.core.names import name_key
from avepipe.core.products import FIELDS, INFERRED, MODEL
from avepipe.io.exports import SEPARATOR
from avepipe.io.review_files import REVIEW_COLUMNS
from avepipe.publishing.precedence import DISAGREES, SAMPLE, SPOT_CHECK
from avepipe.publishing.samples import Sample
from avepipe.publishing.settings import PublishingSettings
from avepipe.schema.rules import Rules
from avepipe.schema.schema import Schema
from avepipe.schema.spellings import Spellings
from avepipe.spark.columns import field_text, with_keys
from avepipe.text.markup import excerpt
from avepipe.warehouse.decisions import decide
from avepipe.warehouse.draft import Draft
from avepipe.warehouse.exports.views import joined
from avepipe.warehouse.review.samples import draw_samples
from avepipe.warehouse.tables import ATTRIBUTE_VALUES, PRODUCTS

MOST_SPOT_CHECKS = 50
SPOT_CHECK_SHARE = 0.05
CONTEXT = 50  # characters on each side
KEYS = ["product_id", "attribute_key"]


class Queue(NamedTuple):
    questions: DataFrame  # in no order
    samples: list[Sample]  # one at most for an attribute
    schema: Schema


def review_queue(draft: Draft, settings: PublishingSettings, seed: str) -> Queue:
    """The questions, samples and spot checks. Another `seed` draws other spot checks."""
    is_filled = F.col("source").isin(MODEL, INFERRED) & ~F.col("is_inherited")
    decisions = with_keys(decide(draft, draft.read(PRODUCTS), settings))
    is_wanted = F.isnotnull("review") | is_filled | F.isnotnull("was_right")
    decisions = decisions.where(is_wanted).localCheckpoint()
    drawn = draw_samples(draft, decisions, settings.target_precision)
    # Where several models have values, the sample that stands for most comes first.
    largest = {name_key(s.attribute): s for s in sorted(drawn, key=lambda s: s.stands_for)}
    samples = [sample for sample in largest.values() if sample.stands_for]

    alike = Window.partitionBy("question")
    order = (F.asc_nulls_last("place"), F.desc("confidence"), "product_id")
    questions = _with_places(decisions.where(F.isnotnull("review")), samples).withColumns(
        {"products": F.count("*").over(alike), "number": F.row_number().over(alike.orderBy(*order))}
    )
    # A gap that is likely to be filled is worth more than a doubt about the seller.
    likely = F.coalesce("confidence", F.lit(0.5))
    likely = F.when(F.col("review") == DISAGREES, likely / 2).otherwise(likely)
    questions = questions.where((F.col("number") == 1) | F.isnotnull("place")).withColumns(
        {
            "worth": F.coalesce("worth", F.col("products") * likely),
            "review": F.when(F.isnotnull("place"), SAMPLE).otherwise(F.col("review")),
        }
    )
    settled = decisions.where(F.isnull("review") & is_filled)
    if draft.has_variants:  # one wrong listing must not count as several wrong checks
        family = Window.partitionBy("family", "attribute_key").orderBy(F.xxhash64("product_id"))
        settled = settled.withColumn("number", F.row_number().over(family)).where("number = 1")
    checks = _spot_checks(settled, seed)
    return Queue(questions.unionByName(checks, allowMissingColumns=True), samples, settings.schema)


def queue_rows(draft: Draft, queue: Queue, most: int | None = None) -> DataFrame:
    """The queue in order, as `REVIEW_COLUMNS`.

    With `most`, only so many, with texts and `spans`.
    """
    sampled = F.when(F.isnotnull("place"), F.col("attribute_key"))
    order = (F.desc("worth"), sampled, "place", "product_id", "attribute")
    questions = queue.questions.orderBy(*order).limit(most) if most else queue.questions
    place = F.when(F.isnotnull("field"), F.struct("score", "field", "start", "end"))
    best_first = F.sort_array(F.collect_list(place), asc=False).alias("spans")
    spans = draft.read(ATTRIBUTE_VALUES).groupBy(*KEYS).agg(best_first)
    rows = questions.join(draft.read(PRODUCTS).select("product_id", *FIELDS), "product_id", "inner")
    best = F.get("spans", 0)
    rows = rows.join(spans, KEYS, "left").withColumns(
        {
            "shown": _shown(queue.schema, field_text(best["field"]), best["start"], best["end"]),
            "current_value": joined(F.col("published")),
            "reason": F.col("review"),
            "source": F.col("suggested_source"),
            "products": F.col("products").cast("string"),
            **dict.fromkeys(["decision", "correction"], F.lit(None).cast("string")),
        }
    )
    rows = rows.withColumns({name: F.col("shown")[name] for name in ("suggestion", "context")})
    columns = [
        *REVIEW_COLUMNS,
        *(("description", "keywords", "spans", "sampled_model") if most else ()),
    ]
    rows = rows.select(*columns, "worth", "attribute_key", "place").localCheckpoint()
    return rows.orderBy(*order).select(*columns)


def _with_places(questions: DataFrame, samples: Sequence[Sample]) -> DataFrame:
    """Add each question's `place` in a sample, and the `worth` of an answer there."""
    places = [
        {
            "product_id": product_id,
            "attribute_key": name_key(sample.attribute),
            "place": place,
            "worth": 1 + sample.stands_for / sample.needed[0],
        }
        for sample in samples
        for place, (product_id, _) in enumerate(sample.draw)
    ]
    kind = "array<struct<product_id:string,attribute_key:string,place:int,worth:double>>"
    one = questions.sparkSession.range(1, numPartitions=1)
    drawn = one.select(F.inline(F.from_json(F.lit(json.dumps(places)), kind)))
    return questions.join(F.broadcast(drawn), KEYS, "left")


def _spot_checks(settled: DataFrame, seed: str) -> DataFrame:
    """Draw spot checks. They rank among the good questions, so that a half-done queue has some."""
    count = min(math.ceil(settled.count() * SPOT_CHECK_SHARE), MOST_SPOT_CHECKS)
    drawn = settled.orderBy(F.xxhash64("product_id", "attribute_key", F.lit(seed))).limit(count)
    worth = 0.8 + F.pmod(F.xxhash64("product_id"), F.lit(200)) / 1_000
    return drawn.withColumns({"review": F.lit(SPOT_CHECK), "products": F.lit(1), "worth": worth})


def _shown(schema: Schema, text: Column, start: Column, end: Column) -> Column:
    """The suggestion in the schema's unit, and the words around it."""
    as_json = schema.as_json

    def show(*columns: pd.Series) -> pd.DataFrame:
        rules = Rules(Schema.model_validate_json(as_json), Spellings())
        rows = []
        for category, attribute, values, text, start, end in zip(*columns, strict=True):
            suggestion = SEPARATOR.join(rules.in_unit(category, attribute, v) for v in values)
            pieces = text and excerpt(text, [(int(start), int(end))], CONTEXT)
            context = pieces and " ".join("{}«{}»{}".format(*pieces).split())
            rows.append((suggestion or None, context))
        return pd.DataFrame(rows, columns=["suggestion", "context"], dtype=object)

    udf = pandas_udf(show, "suggestion string, context string")  # type: ignore[call-overload]
    shown: Column = udf("category", "attribute", "suggested", text, start, end)
    return shown
