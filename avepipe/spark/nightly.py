"""Tonight's rows against the stored products: what changes, and who must read it."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from functools import reduce
from operator import or_

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from avepipe.spark.cells import unless_future
from avepipe.spark.columns import first_that_applies
from avepipe.spark.inference import TEXT
from avepipe.spark.readings import Slot
from avepipe.spark.seller_attributes import with_others_kept
from avepipe.spark.tables import run_time
from avepipe.spark.triage import CONTENT

EPOCH = datetime.fromtimestamp(0, UTC)


def feed_time(catalog: DataFrame) -> datetime | None:
    """A feed is as new as its newest sound row."""
    if "updated_at" not in catalog.columns:
        return None
    micros = (
        catalog.where(F.isnull("fault")).agg(F.unix_micros(F.max("updated_at"))).collect()[0][0]
    )
    return None if micros is None else EPOCH + timedelta(microseconds=micros)


def feed_hash(plan: DataFrame) -> str:
    return str(plan.agg(F.sum(F.col("row_hash").cast("decimal(30)"))).collect()[0][0])


def plan_night(
    triaged: DataFrame,
    products: DataFrame,
    removed: DataFrame,
    slots: Sequence[Slot],
    as_of: datetime | None,
) -> DataFrame:
    """Each input row with its `outcome`, and where `changed`, the product's next stored row.

    `overwrites` is the run that wrote the content which the row replaces, or that removed it.
    """
    is_accepted = F.col("new.outcome") == "accepted"

    def same_product(other: str) -> Column:
        return is_accepted & (F.col("new.product_id") == F.col(f"{other}.product_id"))

    joined = (
        triaged.alias("new")
        .join(products.alias("old"), same_product("old"), "left")
        .join(removed.alias("gone"), same_product("gone"), "left")
    )
    content = _next_content(triaged.columns)
    is_new = F.isnull("old.product_id")
    is_outdated = F.coalesce(
        content["updated_at"] < _stored_time("old"),
        is_new & (_time(as_of) < F.col("gone.as_of")),
        F.lit(False),
    )
    is_taken = is_accepted & ~is_outdated
    moved, *edits = (is_taken & ~content[name].eqNullSafe(F.col(f"old.{name}")) for name in TEXT)
    is_edited = reduce(or_, edits)
    text_changed, is_covered = moved | is_edited, slots[0].covers(content["category"])
    # Shops move products into `Sale` and back. Their text still says what it said.
    is_stale = is_edited | (moved & is_covered)
    readings: dict[str, Column] = {}
    for slot in slots:
        readings |= _next_reading(slot, content["category"], is_taken, text_changed, is_stale)

    is_read = reduce(or_, (readings[slot.reads] for slot in slots))
    # As JSON, since Spark cannot compare maps.
    same_attributes = F.to_json(content["attributes"]).eqNullSafe(F.to_json("old.attributes"))
    same_time = content["updated_at"].eqNullSafe(F.col("old.updated_at"))
    is_revised = text_changed | (is_taken & ~same_attributes)
    version = readings[slots[0].version]
    # A product that an older model read counts as uncovered only once it moves.
    is_uncovered = version.isNull() | (~is_covered & (moved | (version == slots[0].tonights)))
    given = F.to_json(F.struct(*(f"new.{name}" for name in CONTENT if name in triaged.columns)))
    outcome = first_that_applies(
        {
            "outdated": is_accepted & is_outdated,
            "uncovered": is_accepted & is_uncovered,
            "extracted": is_read,
            "unchanged": is_accepted,
        }
    )
    return joined.select(
        "new.product_id",
        *(column.alias(name) for name, column in (content | readings).items()),
        (is_revised | is_read | (is_taken & ~same_time)).alias("changed"),
        F.when(is_revised, F.coalesce("old.run_id", "gone.run_id")).alias("overwrites"),
        F.xxhash64("new.product_id", given).alias("row_hash"),
        F.coalesce(outcome, "new.outcome").alias("outcome"),
        F.when(text_changed, F.col("old.title")).alias("earlier_title"),
        "new.reason",
        "new.raw",
        "new.file",
        "new.line",
    )


def missing_products(
    products: DataFrame, plan: DataFrame, runs: DataFrame, as_of: datetime | None
) -> DataFrame:
    """Stored products that no row names. They are `spared` if the snapshot is too old to judge."""
    newer = F.col("snapshot") & (F.col("status") == "done") & (F.col("as_of") > _time(as_of))
    is_late = as_of is not None and not runs.where(newer).isEmpty()
    return (
        products.alias("old")
        .join(plan, "product_id", "left_anti")
        .select(
            "product_id",
            F.col("run_id").alias("overwrites"),
            _time(as_of).alias("as_of"),
            (F.coalesce(_stored_time("old") > _time(as_of), F.lit(False)) | is_late).alias(
                "spared"
            ),
        )
    )


def _time(time: datetime | None) -> Column:
    return F.lit(time and time.isoformat()).cast("timestamp")


def _stored_time(table: str) -> Column:
    """Format 1 stored times that lay in the future, and these froze their products."""
    return unless_future(F.col(f"{table}.updated_at"), run_time(F.col(f"{table}.run_id")))


def _next_content(given: Sequence[str]) -> dict[str, Column]:
    """What a row does not mention keeps its stored content."""

    def new(name: str) -> Column:
        return F.col(f"new.{name}") if name in given else F.lit(None)

    def lacks(name: str) -> Column:
        return F.array_contains("new.lacks", name)

    content = {
        name: F.when(lacks(name), F.coalesce(f"old.{name}", new(name))).otherwise(new(name))
        for name in CONTENT
    }
    if "attribute_names" in given:

        def is_kept(name: Column) -> Column:
            is_unnamed = lacks("attributes") & ~F.array_contains("new.attribute_names", name)
            return is_unnamed | F.array_contains("new.lacks_attributes", name)

        content["attributes"] = with_others_kept(
            F.col("old.attributes"), new("attributes"), is_kept
        )
    # An empty date must not open the product to every older feed.
    content["updated_at"] = F.coalesce(new("updated_at"), _stored_time("old"))
    return content


def _next_reading(
    slot: Slot, category: Column, is_taken: Column, text_changed: Column, is_stale: Column
) -> dict[str, Column]:
    stored = F.col(f"old.{slot.version}")
    reads = is_taken & slot.covers(category) & (text_changed | stored.isNull())
    was_read = stored.isNotNull() | F.isnotnull(f"old.{slot.patch}")
    replaces = reads | (is_stale & was_read)
    return {
        slot.reads: reads,
        slot.replaces: replaces,
        slot.version: F.when(reads, slot.tonights).when(~replaces, stored),
        slot.patch: F.when(~replaces, F.col(f"old.{slot.patch}")),
    }
