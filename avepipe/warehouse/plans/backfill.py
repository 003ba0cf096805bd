"""Stored products against the given models: what a backfill redoes.

A product's row records what has been done to it, so a plan made later leaves that out, and a
backfill that was stopped needs no other memory to resume.
"""

from collections.abc import Sequence

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from avepipe.core.names import by_key
from avepipe.spark.columns import any_of, first_that_applies, is_one_of
from avepipe.warehouse.draft import as_plan
from avepipe.warehouse.plans.extractions import Extraction


def plan_backfill(
    products: DataFrame, extractions: Sequence[Extraction], categories: Sequence[str]
) -> DataFrame:
    """Each product in the chosen categories with its `outcome`, and its next stored row."""
    if categories:
        products = products.where(any_of(is_one_of(e.read_as(), categories) for e in extractions))
    for extraction in extractions:
        if not extraction.model:
            columns = dict.fromkeys([extraction.reads, extraction.replaces], F.lit(False))
        else:
            columns = (
                _some_attributes(extraction)
                if extraction.attributes
                else _whole_product(extraction)
            )
        products = products.withColumns(columns)
    outcomes = {
        "extracted": any_of(F.col(extraction.reads) for extraction in extractions),
        "uncovered": ~extractions[0].covers(),
        "unchanged": F.lit(True),
    }
    flags = {
        "changed": any_of(F.col(extraction.replaces) for extraction in extractions),
        "cleared": any_of(
            F.col(extraction.replaces) & ~F.col(extraction.reads) for extraction in extractions
        ),
    }
    return as_plan(products.withColumns({**flags, "outcome": first_that_applies(outcomes)}))


def _whole_product(extraction: Extraction) -> dict[str, Column]:
    """Plan to leave a product as a fresh run would: with no values, if its category is unknown."""
    is_covered = extraction.covers()
    reads = is_covered & (F.isnull(extraction.version) | extraction.has_other_model())
    return {
        extraction.reads: reads,
        extraction.replaces: reads
        | extraction.has_other_model()
        | (F.isnotnull(extraction.version) & ~is_covered),
        extraction.version: F.when(is_covered, extraction.model_version),
        extraction.patch: F.lit(None).cast("string"),
    }


def _some_attributes(extraction: Extraction) -> dict[str, Column]:
    wanted = sorted(by_key(extraction.attributes))
    only = extraction.wanted()
    patch = f"{extraction.model_version}: {', '.join(wanted)}"
    is_due = F.isnull(extraction.version) | extraction.has_other_model()
    reads = (
        F.coalesce(F.size(only) > 0, F.lit(False))
        & is_due
        & ~F.col(extraction.patch).eqNullSafe(patch)
    )
    return {
        extraction.reads: reads,
        extraction.replaces: reads,
        extraction.only: only,
        extraction.patch: F.when(reads, patch).otherwise(F.col(extraction.patch)),
    }
