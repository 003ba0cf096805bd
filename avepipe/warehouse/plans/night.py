"""Tonight's rows against the stored products: what changes, and who must read it."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from avepipe.core.steps import step
from avepipe.errors import InputError
from avepipe.spark.catalog.reader import with_inherited
from avepipe.spark.catalog.seller_attributes import with_others_kept
from avepipe.spark.catalog.triage import CONTENT, triage
from avepipe.spark.columns import any_of, first_that_applies, stacked
from avepipe.spark.inference import TEXT
from avepipe.warehouse.draft import PLAN, Draft, as_plan
from avepipe.warehouse.older_formats import stored_time, with_stored_ids
from avepipe.warehouse.plans.extractions import Extraction
from avepipe.warehouse.records import Findings
from avepipe.warehouse.tables import PRODUCTS, REMOVED, RUNS
from avepipe.warehouse.written_back import record_appeared, without_written_back

EPOCH = datetime.fromtimestamp(0, UTC)


@step("plan the night")
def stage_night_plan(
    draft: Draft,
    catalog: DataFrame,
    extractions: Sequence[Extraction],
    default_category: str | None,
) -> Findings:
    as_of = _feed_time(catalog)
    products = draft.read(PRODUCTS)
    catalog = with_inherited(with_stored_ids(catalog, products), products, default_category)
    rows = without_written_back(triage(catalog), draft.root)
    names = stacked(frame.select("category") for frame in (catalog, products)).distinct().collect()
    covers = [extraction.covers_among([name for (name,) in names]) for extraction in extractions]
    plan = plan_night(rows, products, draft.read(REMOVED), extractions, covers, as_of)
    draft.plan = draft.stage(PLAN.name, as_plan(plan))
    is_kept = (F.col("outcome") == "uncovered") & F.isnotnull(extractions[0].version)
    hashes = F.sum(F.col("row_hash").cast("decimal(30)"))
    totals = draft.plan.agg(hashes, F.count_if(is_kept), F.count("parent_id"), F.count("appeared"))
    feed_hash, kept, variants, appeared = totals.collect()[0]
    if appeared:  # recorded now, since it holds even if the run stops
        record_appeared(draft.root, draft.plan)
    findings = {"as_of": as_of, "feed_hash": str(feed_hash), "values_kept": kept}
    return findings | ({"has_variants": True} if variants else {})


@step("find what the snapshot lacks")
def stage_removals(draft: Draft, as_of: datetime | None) -> Findings:
    """Remove the products that the snapshot lacks, unless it is older than what is stored."""
    if draft.plan.isEmpty():
        raise InputError("This snapshot has no rows, and would remove every product. Check it.")
    newer = F.col("snapshot") & (F.col("status") == "done") & (F.col("as_of") > _time(as_of))
    is_late = as_of is not None and not draft.read(RUNS).where(newer).isEmpty()
    is_spared = F.coalesce(stored_time("old") > _time(as_of), F.lit(False)) | F.lit(is_late)
    missing = draft.read(PRODUCTS).alias("old").join(draft.plan, "product_id", "left_anti")
    missing = missing.select(
        "product_id", F.col("run_id").alias("overwrites"), is_spared.alias("spared")
    )
    missing = draft.stage("missing", missing)
    removed, spared = missing.agg(F.count_if(~F.col("spared")), F.count_if("spared")).collect()[0]
    if removed:
        gone = missing.where(~F.col("spared"))
        draft.stage_change(REMOVED, gone.withColumn("as_of", _time(as_of)))
        flags = dict.fromkeys(["changed", "model_replaces", "ner_replaces"], F.lit(True))
        gone = gone.withColumns({"outcome": F.lit("removed"), **flags})
        draft.plan = draft.plan.unionByName(as_plan(gone))
    return {"removed": removed, "spared": spared}


def _feed_time(catalog: DataFrame) -> datetime | None:
    """The time of the feed's newest sound row."""
    if "updated_at" not in catalog.columns:
        return None
    micros = (
        catalog.where(F.isnull("reason")).agg(F.unix_micros(F.max("updated_at"))).collect()[0][0]
    )
    return None if micros is None else EPOCH + timedelta(microseconds=micros)


def plan_night(
    triaged: DataFrame,
    products: DataFrame,
    removed: DataFrame,
    extractions: Sequence[Extraction],
    covers: Sequence[Callable[..., Column]],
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
    joined, content = _named(joined, _next_content(triaged.columns), "given")
    if "shop_columns" in triaged.columns:
        joined, kept = _named(joined, _with_lacked_columns(content["attributes"]), "kept")
        content |= kept | {"shop_format": F.col("new.shop_format")}
    is_new = F.isnull("old.product_id")
    is_outdated = F.coalesce(
        content["updated_at"] < stored_time("old"),
        is_new & (_time(as_of) < F.col("gone.as_of")),
        F.lit(False),
    )
    is_taken = is_accepted & ~is_outdated
    moved, *edits = (is_taken & ~content[name].eqNullSafe(F.col(f"old.{name}")) for name in TEXT)
    is_edited = any_of(edits)
    text = [content[name].cast("string") for name in TEXT]
    text_changed = moved | is_edited
    is_covered = covers[0](*text)
    # Shops move products into `Sale` and back. Their text still says what it said.
    is_stale = is_edited | (moved & is_covered)
    has_new_keywords = is_taken & ~content["keywords"].eqNullSafe(F.col("old.keywords"))
    columns: dict[str, Column] = {}
    for extraction, is_covered_by in zip(extractions, covers, strict=True):
        is_retagged = has_new_keywords & F.lit(extraction.uses_keywords)
        changes = text_changed | is_retagged, is_stale | is_retagged
        columns |= _next_columns(extraction, is_covered_by(*text), is_taken, *changes)

    is_read = any_of(columns[extraction.reads] for extraction in extractions)
    # As JSON, since Spark cannot compare maps.
    same_attributes = F.to_json(content["attributes"]).eqNullSafe(F.to_json("old.attributes"))
    for name in ("shop_format", "shop_columns"):  # stale, once another kind of feed changes a value
        stored = F.when(same_attributes, F.col(f"old.{name}"))
        content[name] = F.coalesce(content[name], stored) if name in content else stored
    noted = ("updated_at", "parent_id", "keywords", "shop_format")
    is_noted = any_of(~content[name].eqNullSafe(F.col(f"old.{name}")) for name in noted)
    is_noted |= ~F.to_json(content["shop_columns"]).eqNullSafe(F.to_json("old.shop_columns"))
    is_revised = text_changed | (is_taken & ~same_attributes)
    version = columns[extractions[0].version]
    # A product that an older model read counts as uncovered only once it moves.
    is_uncovered = version.isNull() | (
        ~is_covered & (moved | (version == F.lit(extractions[0].model_version)))
    )
    as_json = F.to_json(F.struct(*(f"new.{name}" for name in CONTENT if name in triaged.columns)))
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
        *(column.alias(name) for name, column in (content | columns).items()),
        (is_revised | is_read | (is_taken & is_noted)).alias("changed"),
        F.when(is_revised, F.coalesce("old.run_id", "gone.run_id")).alias("overwrites"),
        F.xxhash64("new.product_id", as_json).alias("row_hash"),
        F.coalesce(outcome, "new.outcome").alias("outcome"),
        F.when(text_changed, F.col("old.title")).alias("earlier_title"),
        "new.reason",
        "new.raw",
        "new.file",
        "new.line",
        "new.appeared",
    )


def _with_lacked_columns(attributes: Column) -> dict[str, Column]:
    """Keep the attributes that were last held by the columns which a shop's export leaves out."""
    incoming = F.from_json("new.shop_columns", "map<string,array<string>>")
    stored = F.when(F.col("old.shop_format") == F.col("new.shop_format"), F.col("old.shop_columns"))
    lacked = F.map_filter(stored, lambda key, _: ~F.array_contains(F.map_keys(incoming), key))
    names = F.transform(F.flatten(F.map_values(lacked)), lambda name: F.lower(name))
    kept = with_others_kept(
        F.col("old.attributes"), attributes, lambda name: F.array_contains(names, name)
    )
    filled = F.map_filter(incoming, lambda _, held: held.isNotNull())
    lacks_some = F.size(lacked) > 0
    return {
        "attributes": F.when(lacks_some, kept).otherwise(attributes),
        "shop_columns": F.when(lacks_some, F.map_concat(filled, lacked)).otherwise(filled),
    }


def _named(
    rows: DataFrame, expressions: dict[str, Column], prefix: str
) -> tuple[DataFrame, dict[str, Column]]:
    """Make columns of long expressions. Spark would copy one whole into each place that uses it."""
    rows = rows.withColumns({f"{prefix}_{name}": column for name, column in expressions.items()})
    return rows, {name: F.col(f"{prefix}_{name}") for name in expressions}


def _time(time: datetime | None) -> Column:
    return F.lit(time and time.isoformat()).cast("timestamp")


def _next_content(columns: Sequence[str]) -> dict[str, Column]:
    """A product's next stored columns. What its row does not mention keeps its stored content."""

    def new(name: str) -> Column:
        return F.col(f"new.{name}") if name in columns else F.lit(None)

    def lacks(name: str) -> Column:
        return F.array_contains("new.lacks", name)

    content = {
        name: F.when(lacks(name), F.coalesce(f"old.{name}", new(name))).otherwise(new(name))
        for name in CONTENT
    }
    content |= {name: content[name].cast("string") for name in ("parent_id", "keywords")}
    content["attributes"] = content["attributes"].cast("map<string,array<string>>")
    if "attribute_names" in columns:

        def is_kept(name: Column) -> Column:
            is_unnamed = lacks("attributes") & ~F.array_contains("new.attribute_names", name)
            return is_unnamed | F.array_contains("new.lacks_attributes", name)

        content["attributes"] = with_others_kept(
            F.col("old.attributes"), new("attributes"), is_kept
        )
    # An empty date must not open the product to every older feed.
    content["updated_at"] = F.coalesce(new("updated_at"), stored_time("old"))
    return content


def _next_columns(
    extraction: Extraction,
    is_covered: Column,
    is_taken: Column,
    text_changed: Column,
    is_stale: Column,
) -> dict[str, Column]:
    stored = F.col(f"old.{extraction.version}")
    reads = is_taken & is_covered & (text_changed | stored.isNull())
    was_read = stored.isNotNull() | F.isnotnull(f"old.{extraction.patch}")
    replaces = reads | (is_stale & was_read)
    version = F.lit(extraction.model_version).cast("string")
    return {
        extraction.reads: reads,
        extraction.replaces: replaces,
        extraction.version: F.when(reads, version).when(~replaces, stored),
        extraction.patch: F.when(~replaces, F.col(f"old.{extraction.patch}")),
    }
