"""Carrying out a plan: the models read, and values, products and rejects are staged."""

from collections.abc import Sequence

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from avepipe.core.steps import step
from avepipe.spark.catalog.tally import tally
from avepipe.spark.catalog.triage import reject_failed, rejects
from avepipe.spark.columns import fingerprint, is_one_of, stacked
from avepipe.spark.inference import find_values
from avepipe.warehouse.delta_tables import empty_table
from avepipe.warehouse.draft import Draft, as_plan
from avepipe.warehouse.plans.extractions import Extraction
from avepipe.warehouse.records import Findings
from avepipe.warehouse.tables import PRODUCTS, REJECTS


@step("extract")
def stage_values(draft: Draft, extractions: Sequence[Extraction]) -> Findings:
    """Have the models read, and stage their values. A product that fails is rejected, and stays."""
    flags = [flag for extraction in extractions for flag in (extraction.reads, extraction.replaces)]
    counts = (F.count_if(flag).alias(flag) for flag in flags)
    due = draft.plan.agg(*counts, F.count("description").alias("described")).collect()[0]
    extracted = {}
    written = {}
    failures = 0
    for extraction in extractions:
        if extraction.model and due[extraction.reads]:
            rows = find_values(
                draft.plan.where(extraction.reads),
                extraction.model,
                due[extraction.reads],
                due.described > 0,
            )
            extracted[extraction.name] = rows = draft.stage(
                f"found-by-{extraction.name}", _wanted(extraction, rows)
            )
            totals = rows.agg(F.count("value"), F.count("failure"))
            written[extraction.table.name], failed = totals.collect()[0]
            failures += failed
            draft.keep(extraction.model)
    if failures:
        plan = reject_failed(draft.plan, stacked(extracted.values()))
        undone = {flag: F.col(flag) & F.isnull("failure") for flag in ("changed", *flags)}
        draft.plan = as_plan(plan.withColumns(undone))
    for extraction in extractions:
        if not due[extraction.replaces]:
            continue
        only = [F.col(extraction.only).alias("only")] if extraction.attributes else []
        replaced = draft.plan.where(extraction.replaces).select("product_id", *only)
        values = extracted.get(extraction.name, empty_table(draft.root.spark, extraction.table))
        values = values.join(replaced, "product_id", "left_semi") if failures else values
        draft.stage_change(extraction.table, values, replaced)
    return {"values_written": written}


@step("stage products")
def stage_products(draft: Draft) -> Findings:
    """Stage the products and the rejects. Returns how many rows had each outcome."""
    is_kept = F.col("outcome") != "removed"
    counts = tally(draft.plan.where(is_kept))
    changed = draft.plan.where("changed")
    if counts.rejected:
        row = F.coalesce("row", F.concat_ws(":", "file", "line")).alias("row")
        draft.stage_change(
            REJECTS, rejects(draft.plan).withColumn("row_hash", fingerprint("reason", row))
        )
    if not changed.isEmpty():
        draft.stage_change(PRODUCTS, changed.where(is_kept), changed.select("product_id"))
    return dict(counts)


def _wanted(extraction: Extraction, extracted: DataFrame) -> DataFrame:
    if not extraction.attributes:
        return extracted
    return extracted.where(
        is_one_of(F.col("attribute"), extraction.attributes) | F.isnotnull("failure")
    )
