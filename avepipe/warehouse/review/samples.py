"""Drawing each attribute's sample, and the verdicts that the stored answers give.

A draw follows from the hashes of families, and takes in what people have answered already. It is
stored once it has been exported, so that new products do not push into it.
"""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cache
from itertools import chain
from typing import NamedTuple

from pyspark.sql import Column, DataFrame, Row, Window
from pyspark.sql import functions as F

from avepipe.core.names import name_key
from avepipe.core.products import MODEL
from avepipe.model.folder import case_hash, load_trained_on
from avepipe.publishing.precedence import UNSURE
from avepipe.publishing.samples import (
    Sample,
    Verdict,
    answers_needed,
    judge_spot_checks,
    with_verdicts,
)
from avepipe.publishing.settings import PublishingSettings
from avepipe.spark.columns import with_keys
from avepipe.spark.storage import Location
from avepipe.warehouse.decisions import decide
from avepipe.warehouse.delta_tables import read_earlier
from avepipe.warehouse.draft import Draft
from avepipe.warehouse.folder import stored_trained_on
from avepipe.warehouse.lifecycle import OpenRun
from avepipe.warehouse.settings import keep_verdicts
from avepipe.warehouse.tables import CORRECTIONS, ENRICHED, PRODUCTS

DRAWS = "_samples.json"
SPARE = 4  # times a sample's length, since those that the model was trained on drop out
POOL = ["attribute_key", "sampled_model"]

Draws = dict[str, dict[str, list[str]]]  # products, by the attribute's key and the model's version


class Judged(NamedTuple):
    attribute: str
    model_version: str
    verdict: Verdict
    values: int  # that it publishes


def draw_samples(draft: Draft, decisions: DataFrame, target: float) -> list[Sample]:
    """Every sample that no verdict has settled, each as long as it may need to be."""
    if target == 1:
        return []
    is_waiting = (F.col("review") == UNSURE) & F.isnull("source") | F.isnotnull("was_right")
    is_due = F.isnull("was_right") & F.isnotnull("sampled_model")
    counts = (
        decisions.where(is_waiting).groupBy(POOL).agg(F.count("*"), F.count_if(is_due)).collect()
    )
    waiting: dict[str, int] = defaultdict(int)
    for attribute, _, count, _ in counts:
        waiting[attribute] += count
    needed = {attribute: answers_needed(count, target) for attribute, count in waiting.items()}
    sizes = {(attribute, model): size for attribute, model, _, size in counts if model}
    if not sizes:
        return []
    pools: dict[tuple[str, str], list[Row]] = defaultdict(list)
    longest = max(lengths[-1] for lengths in needed.values())
    for row in _candidates(draft, decisions, SPARE * longest):
        pools[row.attribute_key, row.sampled_model].append(row)
    samples = []
    for (attribute, model), rows in sorted(pools.items()):
        draw = [(row.product_id, row.was_right) for row in rows][: needed[attribute][-1]]
        if len(draw) >= needed[attribute][0]:
            size = sizes[attribute, model]
            samples.append(Sample(rows[0].attribute, model, size, needed[attribute], draw))
    return samples


def keep_draws(root: Location, samples: Collection[Sample]) -> None:
    draws = _stored_draws(root)
    for sample in samples:
        by_model = draws.setdefault(name_key(sample.attribute), {})
        by_model[sample.model_version] = [product_id for product_id, _ in sample.draw]
    if draws != _stored_draws(root):
        (root / DRAWS).publish_text(json.dumps(draws))


def attributes_to_judge(draft: Draft, answered: Collection[Row]) -> set[str]:
    """The attributes of these decisions, less those whose exported sample has no answer at all."""
    draws = _stored_draws(draft.root)
    pools = {(name_key(row.attribute), row.sampled_model) for row in answered if row.sampled_model}
    drawn = {(attribute, model): draws.get(attribute, {}).get(model) for attribute, model in pools}
    ids = list(chain(*filter(None, drawn.values())))
    earlier = draft.read(CORRECTIONS).where(F.col("product_id").isin(ids)).collect() if ids else []
    cells = {(row.product_id, name_key(row.attribute)) for row in (*earlier, *answered)}
    return {
        attribute
        for (attribute, _), draw in drawn.items()
        if not draw or any((product_id, attribute) in cells for product_id in draw)
    }


def settle(
    run: OpenRun, settings: PublishingSettings, attributes: Collection[str]
) -> PublishingSettings:
    """The settings, with the verdicts on these attributes' samples and on all spot checks."""
    draft = run.draft
    target = settings.target_precision
    news = list(_judged_spot_checks(draft, settings))
    if attributes:
        decisions = decide(draft, draft.preview(PRODUCTS), settings, attributes=attributes)
        decisions = with_keys(decisions).localCheckpoint()
        if run.record.command == "backfill":
            news += _carried_over(run, settings, decisions)
        judged = {judgement[:2] for judgement in news}
        news += [
            Judged(sample.attribute, sample.model_version, verdict, sample.stands_for)
            for sample in draw_samples(draft, decisions, target)
            if sample[:2] not in judged and (verdict := sample.verdict())
        ]
    verdicts = {
        (name_key(judgement.attribute), judgement.model_version): judgement.verdict
        for judgement in news
    }
    settings = settings.model_copy(update={"verdicts": with_verdicts(settings.verdicts, verdicts)})
    run.note({"verdicts": list(map(_in_words, news)), **keep_verdicts(run.record, settings)})
    return settings


def _judged_spot_checks(draft: Draft, settings: PublishingSettings) -> Iterator[Judged]:
    checks = draft.preview(CORRECTIONS).where(F.isnotnull("model_version"))
    counts = checks.groupBy("attribute_key", "model_version").agg(
        F.min("attribute"), F.count_if("was_right"), F.count("was_right")
    )
    for key, model, name, right, checked in counts.collect():
        earlier = settings.verdicts.get(key, {}).get(model)
        verdict = judge_spot_checks(right, checked, settings.target_precision)
        if verdict and not (earlier and earlier.outcome == "withdrawn"):
            yield Judged(name, model, verdict, 0)


def _carried_over(
    run: OpenRun, settings: PublishingSettings, decisions: DataFrame
) -> Iterator[Judged]:
    """A release holds for a new model that gives the very values that it published.

    A few may differ, as long as the target would be met even if all of those were wrong.
    """
    before = read_earlier(run.draft.root, ENRICHED, run.record.versions_before.get(ENRICHED.name))
    keys = ["product_id", "attribute_key"]
    published = (
        before.where(F.col("source") == MODEL)
        .groupBy(*keys)
        .agg(F.collect_list("value").alias("before"))
    )
    pool = decisions.where(F.isnotnull("sampled_model") & F.isnull("was_right"))
    is_same = F.size(F.array_except("suggested", "before")) == 0
    counts = (
        pool.join(published, keys, "left")
        .groupBy(POOL)
        .agg(F.min("attribute"), F.count("*"), F.count_if(is_same))
    )
    for key, model, name, count, same in counts.collect():
        earlier = settings.verdicts.get(key, {}).values()
        for verdict in earlier:
            is_release = verdict.outcome == "released"
            if is_release and verdict.estimate * same / count >= settings.target_precision:
                yield Judged(name, model, verdict, count)
                break


def _candidates(draft: Draft, decisions: DataFrame, most: int) -> Iterator[Row]:
    """The values that a sample may hold, in draw order: all answered ones, and `most` others."""
    pool = decisions.where(F.isnotnull("sampled_model")).withColumn("place", _stored_place(draft))
    order = [F.col("place").asc_nulls_last(), F.xxhash64("family", "attribute_key")]
    families = Window.partitionBy(*POOL, "family").orderBy(order[0], F.xxhash64("product_id"))
    pool = pool.withColumn("number", F.row_number().over(families)).where("number = 1")
    alike = Window.partitionBy(*POOL, F.isnull("was_right")).orderBy(*order)
    pool = pool.withColumn("number", F.row_number().over(alike))
    pool = pool.where(F.isnotnull("was_right") | (F.col("number") <= most))
    titled = pool.join(draft.preview(PRODUCTS).select("product_id", "title"), "product_id")

    @cache
    def trained_on(model: str) -> set[int]:
        file = stored_trained_on(draft.root, model)
        return load_trained_on(file) if file else set()

    for row in titled.orderBy(*order).collect():
        values = row.suggested if row.was_right is None else row.published or [""]
        cases = (case_hash(row.title, row.attribute, value) for value in values)
        if trained_on(row.sampled_model).isdisjoint(cases):
            yield row


def _stored_place(draft: Draft) -> Column:
    """A decision's place in its exported draw, from 1. Null if it was not drawn."""
    drawn = F.from_json(
        F.lit(json.dumps(_stored_draws(draft.root))), "map<string,map<string,array<string>>>"
    )
    draw = F.try_element_at(F.try_element_at(drawn, F.col("attribute_key")), F.col("sampled_model"))
    return F.nullif(F.array_position(draw, F.col("product_id")), F.lit(0))


def _stored_draws(root: Location) -> Draws:
    draws: Draws = json.loads((root / DRAWS).read_text()) if (root / DRAWS).exists() else {}
    return draws


def _in_words(judged: Judged) -> str:
    attribute, _, verdict, values = judged
    results = {
        "released": f"which publishes {values:,} more",
        "failed": "so its values stay in review",
        "withdrawn": "so its values go back to review",
    }
    kind = "spot checks" if verdict.outcome == "withdrawn" else "sampled values"
    counts = f"{verdict.right} of {verdict.checked} {kind} are right"
    return f"{attribute}: {counts}, {results[verdict.outcome]}."
