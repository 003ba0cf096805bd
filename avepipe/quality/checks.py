"""The built-in checks of a run's own input and output.

A suite is one DataFrame, and each check is a column of it, so Spark passes over the rows once.
"""

from collections.abc import Sequence
from typing import NamedTuple

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from avepipe.config import Gate
from avepipe.core.products import FIELDS, INFERRED
from avepipe.spark.columns import field_text, stacked
from avepipe.warehouse.delta_tables import empty_table
from avepipe.warehouse.draft import Draft
from avepipe.warehouse.plans.extractions import Extraction
from avepipe.warehouse.records import Run, published
from avepipe.warehouse.tables import ATTRIBUTE_VALUES, PRODUCTS, RUNS

ALL = "(all)"
CODE = r"^(?=.*\d)\p{Graph}+$"  # ASCII with a digit and no space
NAMED = 5


class Staged(NamedTuple):
    """A run that is ready to publish."""

    draft: Draft
    run: Run
    last: Run | None
    extractions: Sequence[Extraction]


class Check(NamedTuple):
    name: str
    column: Column  # summed, unless `is_share`: then its greatest value counts
    allowed: float
    wording: str  # with {} for the figure
    shown: Sequence[str]  # the columns of an offending row
    is_share: bool = False


class Suite(NamedTuple):
    name: str
    rows: DataFrame
    checks: Sequence[Check]


def input_suite(staged: Staged, gate: Gate) -> Suite | None:
    run = staged.run
    reason = F.col("reason")
    title = F.trim("title")
    if run.command != "enrich" or not run.rows:
        return None

    def check(name: str, is_bad: Column, out_of: int, wording: str, *shown: str) -> Check:
        allowed = max(int(getattr(gate.limits, name) * out_of), gate.grace_rows)
        return Check(name, is_bad, allowed, f"{{}} of {out_of:,} {wording}", shown)

    is_new = F.col("changed") & F.col("outcome").isin("extracted", "uncovered")
    became_code = title.rlike(CODE) & ~F.trim("earlier_title").rlike(CODE)
    is_id = (F.lower(title) == F.lower("product_id")) | became_code
    lacks_text = reason.isin("no title", "no category")
    rejected = ("product_id", "reason", "file", "line", "row")
    checks = [
        check("ids", reason.contains("product_id"), run.rows, "rows have no usable id", *rejected),
        check("required_text", lacks_text, run.rows, "rows lack a title or category", *rejected),
        check("rejects", reason.isNotNull(), run.rows, "rows are rejected", *rejected),
        check(
            "titles", is_new & is_id, run.extracted + run.uncovered,
            "new titles look like ids", "product_id", "title",
        ),
    ]  # fmt: skip
    if later := _runs_since_same_feed(staged):
        wording = "this undated feed came before, and would take back later changes to {} products"
        reverts = F.col("overwrites").isin(later)
        checks.append(Check("replay", reverts, gate.grace_rows, wording, ("product_id", "title")))
    return Suite("input", staged.draft.plan.withColumnRenamed("raw", "row"), checks)


def _runs_since_same_feed(staged: Staged) -> list[str]:
    """The runs since an undated feed with the same rows. A dated one is judged row by row."""
    if staged.run.as_of or not staged.last or staged.last.feed_hash == staged.run.feed_hash:
        return []
    runs = published(staged.draft.read(RUNS)).orderBy(F.desc("started_at"))
    ids, hashes = zip(*runs.select("run_id", "feed_hash").collect(), strict=True)
    return list(ids[: hashes.index(staged.run.feed_hash)]) if staged.run.feed_hash in hashes else []


def output_suite(staged: Staged) -> Suite | None:
    tables = [
        rows.withColumn("table", F.lit(table.name))
        for table in (*(extraction.table for extraction in staged.extractions), PRODUCTS)
        if (rows := staged.draft.written(table)) is not None
    ]
    if not tables:
        return None
    values = empty_table(staged.draft.root.spark, ATTRIBUTE_VALUES)
    rows = stacked([values, *tables]).select("table", *values.columns)
    texts = staged.draft.preview(PRODUCTS).select("product_id", *FIELDS)
    text = field_text(F.col("field"))
    sliced = text.substr(F.col("start") + 1, F.col("end") - F.col("start"))
    key = ("product_id", "table", "attribute", "field", "start")  # sorts quickest by its first
    is_inferred = F.col("source").eqNullSafe(INFERRED)
    same = Window.partitionBy(*key, F.when(is_inferred, F.col("value")))
    rows = (
        rows.join(texts, "product_id", "left")
        .select(*rows.columns, sliced.alias("sliced"))
        .withColumn("copy", F.row_number().over(same.orderBy("end")))
    )
    is_value = F.col("table") != PRODUCTS.name
    has_no_place = F.isnull("field") & F.isnull("start") & F.isnull("end")
    fits = F.when(is_inferred, has_no_place).otherwise(F.col("sliced") == F.col("value"))
    misses = is_value & ~F.coalesce(fits, F.lit(False))
    in_range = F.col("score").between(0, 1) & F.coalesce("confidence", F.lit(0)).between(0, 1)
    strays = is_value & ~F.coalesce(in_range, F.lit(False))
    checks = [
        Check("unique_keys", F.col("copy") > 1, 0, "{} rows repeat a key", key),
        Check(
            "offsets", misses, 0, "{} values differ from the text at their offsets", (*key, "value")
        ),
        Check("scores", strays, 0, "{} scores lie outside 0 to 1", (*key, "score", "confidence")),
    ]
    return Suite("output", rows, checks)


def coverage_suite(staged: Staged) -> Suite | None:
    """Check that the model covers some product. None if the run has already shown that."""
    if not staged.extractions:  # a review
        return None
    extraction = staged.extractions[0]
    products = staged.draft.preview(PRODUCTS)
    is_as_read = staged.run.unchanged and not staged.run.from_older_model
    if is_as_read or extraction.table.name in staged.run.values_written:
        return None
    if products.where(extraction.covers()).count():  # a limit would break the worker's pipe
        return None
    sizes = products.groupBy("category").agg(F.count("*").alias("products"))
    nearest = {
        category: extraction.categories.nearest(category)
        for category, _ in sizes.orderBy(F.desc("products"), "category").head(NAMED)
    }
    if not nearest:
        return None
    named = products.sparkSession.createDataFrame(
        list(nearest.items()), "category string, nearest_known string"
    )
    wording = "no product is in a category that the model knows: {} are in others"
    check = Check(
        "coverage", F.col("products"), 0, wording, ("category", "products", "nearest_known")
    )
    return Suite("coverage", sizes.join(named, "category", "left"), [check])
