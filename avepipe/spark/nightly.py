"""Tonight's rows against the stored products: what changes, and who must read it."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from functools import reduce
from operator import or_

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from avepipe.spark.columns import first_that_applies
from avepipe.spark.inference import TEXT
from avepipe.spark.readings import Slot
from avepipe.spark.seller_attributes import with_others_kept

EPOCH = datetime.fromtimestamp(0, UTC)


def feed_time(catalog: DataFrame) -> datetime | None:
    """A feed is as new as its newest sound row. A date in the future is a slip, and is left out."""
    if "updated_at" not in catalog.columns:
        return None
    is_sound = F.isnull("fault") & (F.col("updated_at") < F.date_add(F.now(), 2))
    micros = catalog.where(is_sound).agg(F.unix_micros(F.max("updated_at"))).collect()[0][0]
    return None if micros is None else EPOCH + timedelta(microseconds=micros)


def plan_night(
    triaged: DataFrame,
    products: DataFrame,
    removed: DataFrame,
    slots: Sequence[Slot],
    as_of: datetime | None,
) -> DataFrame:
    """Each input row with its `outcome`, and where `changed`, the product's next stored row."""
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
        content["updated_at"] < F.col("old.updated_at"),
        is_new & (_time(as_of) < F.col("gone.as_of")),
        F.lit(False),
    )
    is_taken = is_accepted & ~is_outdated
    text_changed = is_taken & ~reduce(
        Column.__and__, (content[name].eqNullSafe(F.col(f"old.{name}")) for name in TEXT)
    )
    readings: dict[str, Column] = {}
    for slot in slots:
        readings |= _next_reading(slot, content["category"], is_taken, text_changed)

    is_read = reduce(or_, (readings[slot.reads] for slot in slots))
    # As JSON, since Spark cannot compare maps.
    same_attributes = F.to_json(content["attributes"]).eqNullSafe(F.to_json("old.attributes"))
    same_time = content["updated_at"].eqNullSafe(F.col("old.updated_at"))
    differs = text_changed | ~same_attributes | ~same_time
    outcome = first_that_applies(
        {
            "outdated": is_accepted & is_outdated,
            "uncovered": is_accepted & readings[slots[0].version].isNull(),
            "extracted": is_read,
            "unchanged": is_accepted,
        }
    )
    return joined.select(
        "new.product_id",
        *(column.alias(name) for name, column in (content | readings).items()),
        (is_taken & (differs | is_read)).alias("changed"),
        F.coalesce(outcome, "new.outcome").alias("outcome"),
        F.when(text_changed, F.col("old.title")).alias("earlier_title"),
        "new.reason",
        "new.raw",
    )


def missing_products(
    products: DataFrame, plan: DataFrame, runs: DataFrame, as_of: datetime | None
) -> DataFrame:
    """Stored products that no row names. They are `spared` if the snapshot is too old to judge."""
    newer = F.col("snapshot") & (F.col("status") == "done") & (F.col("as_of") > _time(as_of))
    is_late = as_of is not None and not runs.where(newer).isEmpty()
    return products.join(plan, "product_id", "left_anti").select(
        "product_id",
        _time(as_of).alias("as_of"),
        (F.coalesce(F.col("updated_at") > _time(as_of), F.lit(False)) | is_late).alias("spared"),
    )


def _time(time: datetime | None) -> Column:
    return F.lit(time and time.isoformat()).cast("timestamp")


def _next_content(given: Sequence[str]) -> dict[str, Column]:
    """A column that the feed lacks keeps its stored content."""
    content = {
        name: F.col(f"{'new' if name in given else 'old'}.{name}")
        for name in (*TEXT, "attributes", "updated_at")
    }
    if "category_is_default" in given:
        content["category"] = F.coalesce("old.category", "new.category")
    if "attribute_names" in given:
        columns = map(F.col, ["old.attributes", "new.attributes", "new.attribute_names"])
        content["attributes"] = with_others_kept(*columns)
    # An empty date must not open the product to every older feed.
    content["updated_at"] = F.coalesce(content["updated_at"], "old.updated_at")
    return content


def _next_reading(
    slot: Slot, category: Column, is_taken: Column, text_changed: Column
) -> dict[str, Column]:
    stored = F.col(f"old.{slot.version}")
    reads = is_taken & slot.covers(category) & (text_changed | stored.isNull())
    was_read = stored.isNotNull() | F.isnotnull(f"old.{slot.patch}")
    replaces = reads | (text_changed & was_read)
    version = F.lit(slot.model and slot.model.version).cast("string")
    return {
        slot.reads: reads,
        slot.replaces: replaces,
        slot.version: F.when(reads, version).when(~replaces, stored),
        slot.patch: F.when(~replaces, F.col(f"old.{slot.patch}")),
    }
