"""What the report shows, as plain data. Spark aggregates, and the driver sees only the totals."""

import json
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from avepipe.core.names import name_key
from avepipe.core.products import FIELDS, INFERRED, SELLER
from avepipe.errors import InputError
from avepipe.publishing.settings import PublishingSettings
from avepipe.spark.columns import stacked, with_keys
from avepipe.text.markup import excerpt
from avepipe.warehouse.commits import Published, killed_run
from avepipe.warehouse.decisions import decide
from avepipe.warehouse.delta_tables import can_restore, read_earlier
from avepipe.warehouse.draft import Trial
from avepipe.warehouse.folder import LEASES
from avepipe.warehouse.lease import is_held
from avepipe.warehouse.records import Run, newest_runs, now
from avepipe.warehouse.settings import stored_settings, wanted_attributes
from avepipe.warehouse.tables import (
    ATTRIBUTE_VALUES,
    CORRECTIONS,
    ENRICHED,
    NER_ENTITIES,
    PRODUCTS,
    RUNS,
)

Figures = dict[str, Any]
TREND_RUNS = 30
TOP_VALUES = 6
SAMPLES = 12
SCORE_BINS = 10
MISSING_ATTRIBUTES = 15
MISSING_EXAMPLES = 5
CONTEXT = 30
TREND = ("run_id", "command", "status", "started_at", "rows", "extracted", "rejected", "filled")


def gather_figures(tables: Published) -> Figures:
    root = tables.root
    runs = _runs(tables)
    run = runs[0]
    products, enriched, spans, entities = map(
        tables.read, (PRODUCTS, ENRICHED, ATTRIBUTE_VALUES, NER_ENTITIES)
    )
    versions = {t: run.versions_before.get(t.name) for t in (PRODUCTS, ENRICHED, ATTRIBUTE_VALUES)}
    has_before = all(can_restore(root, table, at) for table, at in versions.items())
    old = {t: read_earlier(root, t, at if has_before else None) for t, at in versions.items()}
    has_before &= not old[PRODUCTS].isEmpty()
    spans = spans.where(F.isnotnull("field"))  # guesses show in the fill rates
    unseen = _keyed(spans).join(_keyed(old[ATTRIBUTE_VALUES]), ["key", "folded"], "left_anti")
    last = tables.last_run()
    settings = stored_settings(root, last)
    categories = _sizes(products, old[PRODUCTS])
    waiting = _waiting(tables, settings, bool(last and last.has_variants))
    fill = _fill(enriched, old[ENRICHED], waiting, products)
    fill += _unfilled(fill, categories, wanted_attributes(root, last))
    return {
        "made_at": now().isoformat(),
        "run": run.model_dump(mode="json"),
        "interrupted_run": tables.interrupted and tables.interrupted.run_id,
        "has_before": has_before,
        "outcomes": run.outcomes,
        "categories": categories,
        "fill": fill,
        "missing": _missing(fill, categories, products, enriched),
        "uncovered": [category.model_dump() for category in run.unknown_categories],
        "commonest": _top_values(_keyed(enriched)),
        "newly_seen": _top_values(unseen) if has_before else [],
        "scores": _score_bins(spans, entities),
        "agreement": _agreement(spans, entities, enriched.where(F.col("source") == SELLER)),
        "spot_checks": _spot_checks(tables, settings.target_precision),
        "samples": _samples(products, spans, run.run_id),
        "trend": [
            earlier.model_dump(mode="json", include={*TREND, "values_written"})
            for earlier in runs[::-1]
        ],
    }


def _runs(tables: Published) -> list[Run]:
    """The latest nights and backfills, newest first."""
    commands = ["enrich", "backfill"]
    runs = newest_runs(tables.read(RUNS).where(F.col("command").isin(commands)), TREND_RUNS)
    killed = None if is_held(tables.root / LEASES) else killed_run(tables.root)
    if killed and killed.command in commands:
        runs.insert(0, killed)
    if not runs:
        raise InputError(f"{tables.root} has no finished run to report on. Run enrich first.")
    return runs


def _spot_checks(tables: Published, target: float) -> dict[str, float]:
    counts = tables.read(CORRECTIONS).agg(F.count("was_right"), F.count_if("was_right"))
    return dict(zip(("checked", "right", "target"), (*counts.collect()[0], target), strict=True))


def _listed(frame: DataFrame) -> list[dict[str, Any]]:
    return [row.asDict(recursive=True) for row in frame.collect()]


def _spelled(name: str) -> Column:
    return F.min(name).alias(name)  # of spellings that differ only in letter case


def _sizes(products: DataFrame, before: DataFrame) -> list[dict[str, Any]]:
    both = stacked([products.withColumn("now", F.lit(1)), before.withColumn("before", F.lit(1))])
    counts = (F.count("now").alias("products"), F.count("before").alias("products_before"))
    sizes = both.groupBy("category_key").agg(_spelled("category"), *counts)
    return _listed(sizes.orderBy(F.desc("products"), "category"))


def _waiting(tables: Published, settings: PublishingSettings, has_variants: bool) -> DataFrame:
    """Likely values for gaps, which are neither published nor answered."""
    if has_variants:  # only precedence knows what a family is asked
        draft = Trial(tables.root, "", has_variants, tables=tables)
        decisions = with_keys(decide(draft, tables.read(PRODUCTS), settings))
        return decisions.where(F.isnotnull("review") & F.isnull("source"))
    stated_score = F.when(F.isnotnull("field"), F.col("score"))
    likely = tables.read(ATTRIBUTE_VALUES).where(F.coalesce("confidence", stated_score) >= 0.5)
    for table in (ENRICHED, CORRECTIONS):
        likely = likely.join(tables.read(table), ["product_id", "attribute_key"], "left_anti")
    return likely


def _fill(
    enriched: DataFrame, before: DataFrame, waiting: DataFrame, products: DataFrame
) -> list[dict[str, Any]]:
    """Products with a value: from the seller, inferred, before the run, now, and waiting."""
    keys = ("category_key", "attribute_key")
    # A value keeps the category that it was read in, though its product may have moved.
    waiting = waiting.drop(keys[0]).join(products.select("product_id", keys[0]), "product_id")
    sides = {"now": enriched, "before": before, "waiting": waiting}
    rows = stacked(
        side_rows.select(*keys, "product_id", "attribute", "source", F.lit(side).alias("side"))
        for side, side_rows in sides.items()
    )
    flags = {side: F.col("side") == side for side in sides}
    flags |= {source: flags["now"] & (F.col("source") == source) for source in (SELLER, INFERRED)}
    cells = rows.groupBy(*keys, "product_id").agg(
        _spelled("attribute"), *(F.max(flag).alias(name) for name, flag in flags.items())
    )
    counts = cells.groupBy(*keys).agg(
        _spelled("attribute"), *(F.count_if(name).alias(name) for name in flags)
    )
    return _listed(counts.orderBy(F.desc("now"), *keys))


def _unfilled(
    fill: list[dict[str, Any]], categories: list[dict[str, Any]], wanted: Callable[[str], list[str]]
) -> list[dict[str, Any]]:
    """Rows of zeros, where the schema wants an attribute that no product of the category has."""
    known = {(pair["category_key"], pair["attribute_key"]) for pair in fill}
    zeros = dict.fromkeys(["now", "before", "waiting", SELLER, INFERRED], 0)
    return [
        {"category_key": key, "attribute_key": name_key(name), "attribute": name, **zeros}
        for key, category in ((size["category_key"], size["category"]) for size in categories)
        for name in wanted(category)
        if (key, name_key(name)) not in known
    ]


def _missing(
    fill: list[dict[str, Any]],
    categories: list[dict[str, Any]],
    products: DataFrame,
    enriched: DataFrame,
) -> list[dict[str, Any]]:
    """How many products lack each attribute, with examples from the category that lacks it most."""
    by_key = {size["category_key"]: size for size in categories}
    by_attribute = defaultdict(list)
    for pair in fill:
        size = by_key.get(pair["category_key"])
        if size and (count := size["products"] - pair["now"]) > 0:
            by_attribute[pair["attribute_key"]].append(pair | {"products": count})
    missing = [
        max(pairs, key=lambda pair: pair["products"])
        | {name: sum(pair[name] for pair in pairs) for name in ("products", "waiting")}
        for pairs in by_attribute.values()
    ]
    missing.sort(key=lambda gap: (-gap["products"], gap["attribute_key"]))
    shown = json.dumps(missing[:MISSING_ATTRIBUTES])
    pairs = F.from_json(F.lit(shown), "array<struct<category_key:string,attribute_key:string>>")
    wanted = products.sparkSession.range(1, numPartitions=1).select(F.inline(pairs))
    gaps = products.select("product_id", "category_key").join(F.broadcast(wanted), "category_key")
    gaps = gaps.join(enriched, ["product_id", "attribute_key"], "left_anti")
    place = F.row_number().over(Window.partitionBy("attribute_key").orderBy("product_id"))
    first = gaps.withColumn("place", place).where(F.col("place") <= MISSING_EXAMPLES).collect()
    return [
        {name: gap[name] for name in ("attribute", "products", "waiting")}
        | {
            "examples": sorted(
                r.product_id for r in first if r.attribute_key == gap["attribute_key"]
            )
        }
        for gap in missing
    ]


def _keyed(values: DataFrame) -> DataFrame:
    key = F.col("attribute_key").alias("key")
    folded = F.lower("value").alias("folded")
    return values.select(key, folded, "attribute", "value")


def _top_values(keyed: DataFrame) -> list[dict[str, Any]]:
    counts = keyed.groupBy("key", "folded").agg(
        F.min("attribute").alias("attribute"), _spelled("value"), F.count("*").alias("count")
    )
    place = F.row_number().over(Window.partitionBy("key").orderBy(F.desc("count"), "folded"))
    top = F.when(
        F.col("place") <= TOP_VALUES,
        F.struct("place", F.left("value", F.lit(80)).alias("value"), "count"),
    )
    attributes = (
        counts.withColumn("place", place)
        .groupBy("key")
        .agg(
            F.min("attribute").alias("attribute"),
            F.count("*").alias("distinct"),
            F.sum("count").alias("total"),
            F.array_sort(F.collect_list(top)).alias("top"),
        )
    )
    return _listed(attributes.orderBy(F.desc("total"), "key").drop("key"))


def _score_bins(spans: DataFrame, entities: DataFrame) -> dict[str, list[int]]:
    tenth = F.least(F.floor(F.col("score") * SCORE_BINS), F.lit(SCORE_BINS - 1)).alias("bin")
    named = {ATTRIBUTE_VALUES.name: spans, NER_ENTITIES.name: entities}
    both = stacked(rows.select(F.lit(name).alias("table"), tenth) for name, rows in named.items())
    bins = {name: [0] * SCORE_BINS for name in named}
    for name, place, count in both.groupBy("table", "bin").count().collect():
        bins[name][max(place, 0)] += count
    return bins


def _agreement(spans: DataFrame, entities: DataFrame, sellers: DataFrame) -> list[dict[str, Any]]:
    """Where two sources both give an attribute, how often they share a value."""
    if entities.isEmpty() and sellers.isEmpty():
        return []
    sources = {"model": spans, "ner": entities, "seller": sellers}
    forms = F.array_compact(F.array(F.lower("value"), F.lower("normalized")))
    by_source = stacked(
        rows.select("product_id", "attribute", "attribute_key", forms.alias(name))
        for name, rows in sources.items()
    )
    products = by_source.groupBy("product_id", "attribute_key").agg(
        F.min("attribute").alias("attribute"),
        *(F.flatten(F.collect_list(name)).alias(name) for name in sources),
    )
    pairs = [
        F.struct(
            F.count_if((F.size(one) > 0) & (F.size(other) > 0)).alias("both"),
            F.count_if(F.arrays_overlap(one, other)).alias("agree"),
        ).alias(f"{one}_{other}")
        for one, other in (("model", "seller"), ("ner", "seller"), ("model", "ner"))
    ]
    attributes = products.groupBy("attribute_key").agg(_spelled("attribute"), *pairs)
    compared = F.expr("model_seller.both + ner_seller.both + model_ner.both")
    ordered = attributes.where(compared > 0).orderBy(compared.desc(), "attribute_key")
    return _listed(ordered.drop("attribute_key"))


def _samples(products: DataFrame, spans: DataFrame, run_id: str) -> list[dict[str, Any]]:
    """A few listings with their spans, spread over the categories. The run's own come first."""
    order = (F.col("run_id") != run_id, F.xxhash64("product_id"))
    place = F.row_number().over(Window.partitionBy("category_key").orderBy(*order))
    read = products.where(F.isnotnull("model_version")).withColumn("place", place)
    chosen = (
        read.where(F.col("place") <= SAMPLES).orderBy(order[0], "place", order[1]).limit(SAMPLES)
    )
    span = F.when(F.isnotnull("start"), F.struct("start", "end", "attribute", "score", "field"))
    samples = chosen.join(spans.drop("category"), "product_id", "left")
    samples = samples.groupBy("product_id", "category", *FIELDS).agg(
        F.collect_list(span).alias("spans")
    )
    return list(map(_sample, _listed(samples.orderBy("category", "product_id"))))


def _sample(product: dict[str, Any]) -> dict[str, Any]:
    """The title with its spans, and each value from `elsewhere` with the words around it."""
    spans = sorted(product["spans"], key=lambda span: (span["field"], span["start"]))
    elsewhere = [
        {
            "attribute": span["attribute"],
            "pieces": excerpt(product[span["field"]], [(span["start"], span["end"])], CONTEXT),
        }
        for span in spans
        if span["field"] != "title"
    ]
    listing = {name: product[name] for name in ("product_id", "category", "title")}
    return listing | {"spans": [s for s in spans if s["field"] == "title"], "elsewhere": elsewhere}
