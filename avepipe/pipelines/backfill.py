"""Redoing stored products with a new model."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from avepipe.config import Config
from avepipe.core.names import by_key, name_key
from avepipe.core.steps import step
from avepipe.errors import GateError, InputError, some_of
from avepipe.publishing.settings import given_settings
from avepipe.quality.checks import Staged
from avepipe.quality.expectations import import_meanwhile
from avepipe.quality.gate import audit, check_gate
from avepipe.spark.catalog.tally import tally
from avepipe.spark.sampling import sample_evenly
from avepipe.spark.storage import Location
from avepipe.warehouse.commits import open_published
from avepipe.warehouse.comparison import Agreement, Change, agreements, sample_changes
from avepipe.warehouse.draft import PLAN, Draft, Trial
from avepipe.warehouse.enriched import stage_enriched
from avepipe.warehouse.folder import check_format
from avepipe.warehouse.lifecycle import new_run
from avepipe.warehouse.plans.backfill import plan_backfill
from avepipe.warehouse.plans.execution import stage_products, stage_values
from avepipe.warehouse.plans.extractions import (
    Extraction,
    count_unread,
    model_versions,
    open_extractions,
)
from avepipe.warehouse.records import Run
from avepipe.warehouse.review.samples import settle
from avepipe.warehouse.settings import next_settings, stored_settings
from avepipe.warehouse.tables import CORRECTIONS, PRODUCTS

# Each chunk's merge may rewrite the whole table, so more of them would cost more than they save.
MAX_CHUNKS = 20


def backfill(spark: SparkSession, config: Config) -> Run:
    """Bring `config.warehouse` up to the given models, from its stored text."""
    root = Location.of(spark, config.required("warehouse"))
    extractions = _open(spark, config)
    overrides = given_settings(config)
    check_format(root)
    with new_run(root, "backfill", config.database, **model_versions(extractions)) as run:
        draft = run.draft
        categories = config.backfill.categories
        settings = run.settings(overrides, extractions[0].model)
        extractions = [extraction.overridden_by(settings) for extraction in extractions]
        planned = tally(plan_backfill(draft.read(PRODUCTS), extractions, categories))
        run.note(dict(planned) | {"extracted": 0, "shop_format": None})
        chunks = min(math.ceil(planned.extracted / config.backfill.chunk_size), MAX_CHUNKS) or 1
        last = run.last
        for number in range(chunks):
            is_due = F.col("changed") & (F.pmod(F.xxhash64("product_id"), F.lit(chunks)) == number)
            plan = plan_backfill(draft.read(PRODUCTS), extractions, categories)
            draft.plan = draft.stage(PLAN.name, plan.where(is_due))
            run.note(stage_values(draft, extractions))
            done = stage_products(draft)
            run.note({name: done[name] for name in ("extracted", "rejected", "reject_reasons")})
            run.note({"cleared": draft.plan.where("cleared").count()})
            if number == chunks - 1 and settings.verdicts:  # the same answers judge the new model
                settings = settle(run, settings, settings.verdicts)
            run.note(stage_enriched(draft, settings, last))
            run.note(audit(Staged(draft, run.record, run.last, extractions), config.gate))
            if number < chunks - 1:
                last = run.publish("unfinished")
        run.note(count_unread(draft, extractions))
        return run.publish()


class DryRun(NamedTuple):
    run: Run  # its counts are of all products, and its checks of the sample
    sampled: int = 0
    changes: Sequence[Change] = ()
    agreements: Sequence[Agreement] = ()
    is_unseen: bool = True  # False if a model does not record what it was trained on


def dry_run(spark: SparkSession, config: Config) -> DryRun:
    """What `backfill` would do, tried on a sample. It writes nothing."""
    tables = open_published(Location.of(spark, config.required("warehouse")))
    extractions = _open(spark, config)
    last = tables.last_run()
    model_schema = extractions[0].model.schema if extractions[0].model else None
    settings, _ = next_settings(tables.root, last, given_settings(config), model_schema)
    extractions = [extraction.overridden_by(settings) for extraction in extractions]
    plan = plan_backfill(tables.read(PRODUCTS), extractions, config.backfill.categories)
    counts = dict(tally(plan)) | {"shop_format": None, "cleared": plan.where("cleared").count()}
    run = Run(command="backfill").plus(counts)
    if not last or not (run.extracted or run.cleared):
        return DryRun(run)
    draft = Trial(tables.root, run.run_id, last.has_variants, tables=tables)
    draft.plan = draft.stage(
        PLAN.name, _sample(draft, plan.where("changed"), config.backfill.sample)
    )
    run = run.plus(stage_values(draft, extractions))
    stage_products(draft)
    run = run.plus(stage_enriched(draft, settings, last))
    try:
        run = run.plus(audit(Staged(draft, run, last, extractions), config.gate))
    except GateError as error:
        run = run.plus({"checks": error.checks})
    with step("compare"):
        judged = agreements(draft, stored_settings(tables.root, last), settings)
        return DryRun(run, draft.plan.count(), sample_changes(draft), *judged)


def _sample(draft: Draft, due: DataFrame, most: int) -> DataFrame:
    """Sample `most` products evenly from the categories, and up to as many corrected ones."""
    corrected = due.join(draft.read(CORRECTIONS), "product_id", "left_semi").limit(most)
    ids = (
        sample_evenly(due, most, seed=0).select("product_id").union(corrected.select("product_id"))
    )
    return due.join(ids, "product_id", "left_semi")


def _open(spark: SparkSession, config: Config) -> list[Extraction]:
    """Check the settings of a backfill or a dry run, and open the models."""
    check_gate(spark, config.gate)
    import_meanwhile()
    extractions = open_extractions(spark, config.required("model"), config.ner, config.inference)
    known = [extraction.model.manifest.attributes for extraction in extractions if extraction.model]
    _check_names("category", config.backfill.categories, {c for model in known for c in model})
    attributes = {name for model in known for names in model.values() for name in names}
    _check_names("attribute", config.backfill.attributes, attributes)
    return [
        replace(extraction, attributes=config.backfill.attributes) for extraction in extractions
    ]


def _check_names(kind: str, names: Sequence[str], known: set[str]) -> None:
    if unknown := [name for name in names if name_key(name) not in by_key(known)]:
        raise InputError(
            f"Unknown {kind} {unknown[0]!r}. The model knows {some_of(sorted(known))}."
        )
