"""Redoing stored products with a new model."""

import math
from collections.abc import Sequence
from dataclasses import replace

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from avepipe.cleaning.settings import given_cleaning
from avepipe.config import Config
from avepipe.core.names import by_key, name_key
from avepipe.errors import InputError, some_of
from avepipe.quality.gate import audit, check_gate
from avepipe.spark.catalog.tally import tally
from avepipe.spark.storage import Location
from avepipe.warehouse.backfill_plan import plan_backfill
from avepipe.warehouse.changes import count_changes
from avepipe.warehouse.draft import PLAN
from avepipe.warehouse.enriched import stage_enriched
from avepipe.warehouse.extractions import Extraction, count_unread, model_versions, open_extractions
from avepipe.warehouse.folder import check_format
from avepipe.warehouse.published import open_published
from avepipe.warehouse.running import new_run
from avepipe.warehouse.runs import Run
from avepipe.warehouse.settings import next_settings
from avepipe.warehouse.staging import stage_products, stage_values
from avepipe.warehouse.tables import PRODUCTS

# Each chunk's merge may rewrite the whole table, so more of them would cost more than they save.
MAX_CHUNKS = 20


def backfill(spark: SparkSession, config: Config) -> Run:
    """Bring `config.warehouse` up to the given models, from its stored text."""
    root, extractions = Location.of(spark, config.required("warehouse")), _open(spark, config)
    given = given_cleaning(config)
    check_format(root)
    with new_run(root, "backfill", **model_versions(extractions)) as run:
        draft, categories = run.draft, config.backfill.categories
        settings = run.settings(given, extractions[0].model)
        extractions = [each.under(settings) for each in extractions]
        planned = tally(plan_backfill(draft.read(PRODUCTS), extractions, categories))
        run.note(dict(planned) | {"extracted": 0})
        chunks = min(math.ceil(planned.extracted / config.backfill.chunk_size), MAX_CHUNKS) or 1
        for number in range(chunks):
            is_due = F.col("changed") & (F.pmod(F.xxhash64("product_id"), F.lit(chunks)) == number)
            plan = plan_backfill(draft.read(PRODUCTS), extractions, categories)
            draft.plan = draft.stage(PLAN.name, plan.where(is_due))
            run.note(stage_values(draft, extractions))
            done = stage_products(draft)
            run.note({name: done[name] for name in ("extracted", "rejected", "reject_reasons")})
            run.note({"cleared": draft.plan.where("cleared").count()})
            run.note(stage_enriched(draft, settings, None if number else run.last))
            run.note(count_changes(draft))
            run.note(audit(run, extractions, config.gate))
            if number < chunks - 1:
                run.publish("unfinished")
        run.note(count_unread(draft, extractions))
        return run.publish()


def dry_run(spark: SparkSession, config: Config) -> Run:
    """What `backfill` would do. It writes nothing, and loads no model."""
    tables, extractions = (
        open_published(Location.of(spark, config.required("warehouse"))),
        _open(spark, config),
    )
    model = extractions[0].model
    settings, _ = next_settings(
        tables.root, tables.last_run(), given_cleaning(config), model.schema if model else None
    )
    extractions = [each.under(settings) for each in extractions]
    plan = plan_backfill(tables.read(PRODUCTS), extractions, config.backfill.categories)
    return Run(command="backfill", cleared=plan.where("cleared").count(), **dict(tally(plan)))


def _open(spark: SparkSession, config: Config) -> list[Extraction]:
    """Checks the command's settings, for both of its forms."""
    check_gate(spark, config.gate)
    extractions = open_extractions(spark, config.required("model"), config.ner, config.inference)
    known = [extraction.model.manifest.attributes for extraction in extractions if extraction.model]
    _check_names("category", config.backfill.categories, {c for model in known for c in model})
    attributes = {name for model in known for names in model.values() for name in names}
    _check_names("attribute", config.backfill.attributes, attributes)
    return [
        replace(extraction, attributes=config.backfill.attributes) for extraction in extractions
    ]


def _check_names(kind: str, given: Sequence[str], known: set[str]) -> None:
    if unknown := [name for name in given if name_key(name) not in by_key(known)]:
        raise InputError(
            f"Unknown {kind} {unknown[0]!r}. The model knows {some_of(sorted(known))}."
        )
