"""Stored products against the given models: what a backfill redoes.

A product's row records what has been done to it, so a plan made later leaves that out, and a
backfill that was stopped needs no other memory to resume.
"""

from collections.abc import Sequence
from functools import reduce
from operator import or_

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from avepipe.products import name_key
from avepipe.spark.columns import first_that_applies, is_one_of, look_up
from avepipe.spark.inference import Model
from avepipe.spark.readings import Slot


def plan_backfill(
    products: DataFrame, slots: Sequence[Slot], attributes: Sequence[str], categories: Sequence[str]
) -> DataFrame:
    """Each product in the chosen categories with its `outcome`, and its next stored row."""
    if categories:
        products = products.where(is_one_of(F.col("category"), categories))
    for slot in slots:
        if not slot.model:
            readings = dict.fromkeys([slot.reads, slot.replaces], F.lit(False))
        elif attributes:
            readings = _some_attributes(slot, slot.model, attributes)
        else:
            readings = _whole_product(slot, slot.model)
        products = products.withColumns(readings)
    outcomes = {
        "extracted": reduce(or_, (F.col(slot.reads) for slot in slots)),
        "uncovered": ~slots[0].covers(F.col("category")),
        "unchanged": F.lit(True),
    }
    return products.withColumns(
        {
            "changed": reduce(or_, (F.col(slot.replaces) for slot in slots)),
            "cleared": reduce(or_, (F.col(slot.replaces) & ~F.col(slot.reads) for slot in slots)),
            "outcome": first_that_applies(outcomes),
            "reason": F.lit(None).cast("string"),
        }
    )


def _whole_product(slot: Slot, model: Model) -> dict[str, Column]:
    """As a fresh run would leave it: with no values, if the model lacks its category."""
    is_covered = model.covers(F.col("category"))
    reads = is_covered & (F.isnull(slot.version) | slot.has_other_model())
    return {
        slot.reads: reads,
        slot.replaces: reads | slot.has_other_model() | (F.isnotnull(slot.version) & ~is_covered),
        slot.version: F.when(is_covered, model.version),
        slot.patch: F.lit(None).cast("string"),
    }


def _some_attributes(slot: Slot, model: Model, attributes: Sequence[str]) -> dict[str, Column]:
    wanted = sorted(set(map(name_key, attributes)))
    by_category = {
        name_key(category): chosen
        for category, names in model.manifest.attributes.items()
        if (chosen := [key for key in map(name_key, names) if key in wanted])
    }
    only = look_up(by_category, F.lower("category"))
    patch = f"{model.version}: {', '.join(wanted)}"
    is_due = F.isnull(slot.version) | slot.has_other_model()
    reads = only.isNotNull() & is_due & ~F.col(slot.patch).eqNullSafe(patch)
    return {
        slot.reads: reads,
        slot.replaces: reads,
        slot.only: only,
        slot.patch: F.when(reads, patch).otherwise(F.col(slot.patch)),
    }
