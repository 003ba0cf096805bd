"""The review queue: one row for each question, the most useful first."""

import math

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from avepipe.core.products import FIELDS, INFERRED, MODEL
from avepipe.io.review_files import REVIEW_COLUMNS
from avepipe.publishing.precedence import DISAGREES, SPOT_CHECK
from avepipe.publishing.settings import Cleaning
from avepipe.spark.columns import field_text, with_keys
from avepipe.warehouse.decisions import decide
from avepipe.warehouse.draft import Draft
from avepipe.warehouse.tables import ATTRIBUTE_VALUES, PRODUCTS
from avepipe.warehouse.views import joined

MOST_SPOT_CHECKS, SPOT_CHECK_SHARE = 50, 0.05
CONTEXT = 50  # characters on each side


def review_queue(draft: Draft, settings: Cleaning, seed: str) -> DataFrame:
    """Another `seed` draws other spot checks."""
    products = draft.read(PRODUCTS)
    is_filled = F.col("source").isin(MODEL, INFERRED) & ~F.col("is_inherited")
    decisions = with_keys(decide(draft, products, settings))
    decisions = decisions.where(F.isnotnull("review") | is_filled).localCheckpoint()
    alike = Window.partitionBy("question")
    questions = decisions.where(F.isnotnull("review")).withColumns(
        {
            "products": F.count("*").over(alike),
            "place": F.row_number().over(alike.orderBy(F.desc("confidence"), "product_id")),
        }
    )
    # A gap that is likely to be filled is worth more than a doubt about the seller.
    likely = F.coalesce("confidence", F.lit(0.5)) / F.when(
        F.col("review") == DISAGREES, 2
    ).otherwise(1)
    questions = questions.where("place = 1").withColumn("worth", F.col("products") * likely)
    queue = questions.unionByName(_spot_checks(decisions, seed), allowMissingColumns=True)
    cells = {
        "current_value": joined(F.col("published")),
        "suggestion": joined(F.col("suggested")),
        "reason": F.col("review"),
        "source": F.col("suggested_source"),
        "products": F.col("products").cast("string"),
        "context": _context(),
        **dict.fromkeys(["decision", "correction"], F.lit(None).cast("string")),
    }
    keys, place = ["product_id", "attribute_key"], F.struct("score", "field", "start", "end")
    spans = draft.read(ATTRIBUTE_VALUES).groupBy(*keys).agg(F.max(place).alias("span"))
    texts = products.select("product_id", *FIELDS)
    queue = queue.join(texts, "product_id", "inner").join(spans, keys, "left").withColumns(cells)
    queue = queue.select(*REVIEW_COLUMNS, "worth").localCheckpoint()
    return queue.orderBy(F.desc("worth"), "product_id", "attribute").drop("worth")


def _spot_checks(decisions: DataFrame, seed: str) -> DataFrame:
    """They rank among the good questions, so that a queue which is half done holds some."""
    settled = decisions.where(F.isnull("review"))
    count = min(math.ceil(settled.count() * SPOT_CHECK_SHARE), MOST_SPOT_CHECKS)
    drawn = settled.orderBy(F.xxhash64("product_id", "attribute_key", F.lit(seed))).limit(count)
    worth = 0.8 + F.pmod(F.xxhash64("product_id"), F.lit(200)) / 1_000
    return drawn.withColumns({"review": F.lit(SPOT_CHECK), "products": F.lit(1), "worth": worth})


def _context() -> Column:
    text = field_text(F.col("span.field"))
    start, end = F.col("span.start"), F.col("span.end")
    before = F.right(F.left(text, start), F.lit(CONTEXT))
    value, after = text.substr(start + 1, end - start), text.substr(end + 1, F.lit(CONTEXT))
    marked = F.concat(before, F.lit("«"), value, F.lit("»"), after)
    tags = r"^[^<«]*>|<[^<>«]*>|<[^>»]*$|&nbsp;|&bull;"
    return F.trim(F.regexp_replace(marked, rf"(?:{tags}|\s)+", " "))
