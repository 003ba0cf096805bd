"""What the report shows, as plain data. Spark aggregates, and the driver sees only the totals."""

from typing import Any

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from avepipe.core.products import INFERRED, SELLER
from avepipe.errors import InputError
from avepipe.spark.columns import stacked
from avepipe.warehouse.delta_tables import can_restore, read_earlier
from avepipe.warehouse.folder import LEASES
from avepipe.warehouse.lease import is_held
from avepipe.warehouse.published import Published
from avepipe.warehouse.publishing import killed_run
from avepipe.warehouse.runs import Run, newest_runs, now
from avepipe.warehouse.settings import stored_settings
from avepipe.warehouse.tables import (
    ATTRIBUTE_VALUES,
    CORRECTIONS,
    ENRICHED,
    NER_ENTITIES,
    PRODUCTS,
    RUNS,
)

Figures = dict[str, Any]
TREND_RUNS, TOP_VALUES, SAMPLES, SCORE_BINS = 30, 6, 12, 10
TREND = ("run_id", "command", "status", "started_at", "rows", "extracted", "rejected", "filled")


def gather_figures(tables: Published) -> Figures:
    root, runs = tables.root, _runs(tables)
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
    return {
        "made_at": now().isoformat(),
        "run": run.model_dump(mode="json"),
        "interrupted_run": tables.interrupted and tables.interrupted.run_id,
        "has_before": has_before,
        "categories": _sizes(products, old[PRODUCTS]),
        "fill": _fill(enriched, old[ENRICHED]),
        "uncovered": [each.model_dump() for each in run.unknown_categories],
        "commonest": _top_values(_keyed(enriched)),
        "newly_seen": _top_values(unseen) if has_before else [],
        "scores": _score_bins(spans, entities),
        "agreement": _agreement(spans, entities, enriched.where(F.col("source") == SELLER)),
        "spot_checks": _spot_checks(tables),
        "samples": _samples(products, spans, run.run_id),
        "trend": [
            each.model_dump(mode="json", include={*TREND, "values_written"}) for each in runs[::-1]
        ],
    }


def _runs(tables: Published) -> list[Run]:
    """Newest first."""
    commands = ["enrich", "backfill"]
    runs = newest_runs(tables.read(RUNS).where(F.col("command").isin(commands)), TREND_RUNS)
    killed = None if is_held(tables.root / LEASES) else killed_run(tables.root)
    if killed and killed.command in commands:
        runs.insert(0, killed)
    if not runs:
        raise InputError(f"{tables.root} has no finished run to report on. Run enrich first.")
    return runs


def _spot_checks(tables: Published) -> dict[str, float]:
    counts = tables.read(CORRECTIONS).agg(F.count("was_right"), F.count_if("was_right"))
    target = stored_settings(tables.root, tables.last_run()).target_precision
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


def _fill(enriched: DataFrame, before: DataFrame) -> list[dict[str, Any]]:
    """Products with a value: from the seller, inferred, before the run, and now."""
    both = stacked(
        [enriched.withColumn("now", F.lit(True)), before.withColumn("now", F.lit(False))]
    )
    is_now = F.col("now")
    flags = {"seller": is_now & (F.col("source") == SELLER), "before": ~is_now, "now": is_now}
    flags["inferred"] = is_now & (F.col("source") == INFERRED)
    keys = ("category_key", "attribute_key")
    products = both.groupBy(*keys, "product_id").agg(
        F.min("attribute").alias("attribute"), *(F.max(f).alias(name) for name, f in flags.items())
    )
    counts = products.groupBy("category_key", "attribute_key").agg(
        _spelled("attribute"), *(F.count_if(name).alias(name) for name in flags)
    )
    return _listed(counts.orderBy(F.desc("now"), "category_key", "attribute_key"))


def _keyed(values: DataFrame) -> DataFrame:
    key, folded = F.col("attribute_key").alias("key"), F.lower("value").alias("folded")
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
    sources = {"model": spans, "ner": entities, "seller": sellers}
    forms = F.array_compact(F.array(F.lower("value"), F.lower("normalized")))
    given = stacked(
        rows.select("product_id", "attribute", "attribute_key", forms.alias(name))
        for name, rows in sources.items()
    )
    products = given.groupBy("product_id", "attribute_key").agg(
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
    """Spread over the categories, and from the run itself where it wrote any."""
    order = (F.col("run_id") != run_id, F.xxhash64("product_id"))
    place = F.row_number().over(Window.partitionBy("category_key").orderBy(*order))
    read = products.where(F.isnotnull("model_version")).withColumn("place", place)
    chosen = (
        read.where(F.col("place") <= SAMPLES).orderBy(order[0], "place", order[1]).limit(SAMPLES)
    )
    found = spans.where(F.col("field") == "title").drop("category")
    span = F.when(F.isnotnull("start"), F.struct("start", "end", "attribute", "score"))
    samples = chosen.join(found, "product_id", "left").groupBy("product_id", "category", "title")
    return _listed(
        samples.agg(F.collect_list(span).alias("spans")).orderBy("category", "product_id")
    )
