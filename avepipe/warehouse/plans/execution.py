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
    """A product that a model fails to read is rejected, and keeps what is stored."""
    flags = [flag for each in extractions for flag in (each.reads, each.replaces)]
    counts = (F.count_if(flag).alias(flag) for flag in flags)
    due = draft.plan.agg(*counts, F.count("description").alias("described")).collect()[0]
    found, written, failures = {}, {}, 0
    for each in extractions:
        if each.model and due[each.reads]:
            rows = find_values(
                draft.plan.where(each.reads), each.model, due[each.reads], due.described > 0
            )
            found[each.name] = rows = draft.stage(f"found-by-{each.name}", _wanted(each, rows))
            written[each.table.name], failed = rows.agg(
                F.count("value"), F.count("failure")
            ).collect()[0]
            failures += failed
            draft.keep(each.model)
    if failures:
        plan = reject_failed(draft.plan, stacked(found.values()))
        undone = {flag: F.col(flag) & F.isnull("failure") for flag in ("changed", *flags)}
        draft.plan = as_plan(plan.withColumns(undone))
    for each in (each for each in extractions if due[each.replaces]):
        only = [F.col(each.only).alias("only")] if each.attributes else []
        replaced = draft.plan.where(each.replaces).select("product_id", *only)
        values = found.get(each.name, empty_table(draft.root.spark, each.table))
        values = values.join(replaced, "product_id", "left_semi") if failures else values
        draft.stage_change(each.table, values, replaced)
    return {"values_written": written}


@step("stage products")
def stage_products(draft: Draft) -> Findings:
    """And the rejects. Returns where the rows went."""
    is_kept = F.col("outcome") != "removed"
    counts, changed = tally(draft.plan.where(is_kept)), draft.plan.where("changed")
    if counts.rejected:
        row = F.coalesce("row", F.concat_ws(":", "file", "line")).alias("row")
        draft.stage_change(
            REJECTS, rejects(draft.plan).withColumn("row_hash", fingerprint("reason", row))
        )
    if not changed.isEmpty():
        draft.stage_change(PRODUCTS, changed.where(is_kept), changed.select("product_id"))
    return dict(counts)


def _wanted(extraction: Extraction, found: DataFrame) -> DataFrame:
    if not extraction.attributes:
        return found
    return found.where(
        is_one_of(F.col("attribute"), extraction.attributes) | F.isnotnull("failure")
    )
