"""The enriched catalog, its changes, the review queue, or an update for the shop, as a file."""

import json

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from avepipe.config import Config
from avepipe.errors import InputError
from avepipe.io.exports import writer_for
from avepipe.io.review_files import REVIEW_COLUMNS
from avepipe.io.schema_files import load_schema
from avepipe.io.shops.updates import Outcome, check_update_name, write_update
from avepipe.publishing.samples import Sample
from avepipe.publishing.settings import PublishingSettings
from avepipe.report.review_page import MOST_QUESTIONS, render_review
from avepipe.schema.rules import Rules
from avepipe.schema.spellings import Spellings
from avepipe.spark.outputs import write_rows
from avepipe.spark.storage import Location, saving_file
from avepipe.warehouse.commits import Published, open_published
from avepipe.warehouse.delta_tables import read_earlier
from avepipe.warehouse.draft import Trial
from avepipe.warehouse.exports.bookmark import LAST, move_bookmark, start_of
from avepipe.warehouse.exports.shops import open_export, stored_products
from avepipe.warehouse.exports.views import CHANGES, changed_cells, wide_catalog
from avepipe.warehouse.review.queue import queue_rows, review_queue
from avepipe.warehouse.review.samples import keep_draws
from avepipe.warehouse.settings import stored_settings
from avepipe.warehouse.tables import ENRICHED
from avepipe.warehouse.written_back import record_written


def export(
    spark: SparkSession,
    config: Config,
    *,
    review: bool = False,
    normalized: bool = False,
    since: str | None = None,
    shop: str | None = None,
    reset_since: bool = False,
) -> int:
    """Write `config.out`, and return its number of rows, or for a `shop` of products."""
    check_export(out := config.required("out"), review, since, shop, reset_since)
    if shop:
        return export_update(spark, config, shop).products
    if since:
        return export_changes(spark, config, since)[0]
    if review:
        return export_queue(spark, config)[0]
    tables = _open(spark, config)
    count = write_rows(*wide_catalog(tables, normalized=normalized), out)
    if reset_since:
        move_bookmark(tables)
    return count


def check_export(
    out: str, review: bool, since: str | None, shop: str | None, reset_since: bool
) -> None:
    if sum(map(bool, (review, since, shop, reset_since))) > 1:
        raise InputError("Give only one of --review, --since, --reset-since and --format.")
    if shop:
        check_update_name(shop, out)
    elif not (review and is_page(out)):
        writer_for(out)


def export_changes(spark: SparkSession, config: Config, since: str) -> tuple[int, str | None]:
    """Write the changes. Returns their number, and the run after which they start."""
    tables = _open(spark, config)
    start = start_of(tables, since)
    changes = changed_cells(
        read_earlier(tables.root, ENRICHED, start.version), tables.read(ENRICHED)
    )
    count = write_rows(changes, CHANGES, config.required("out"))
    if since == LAST:
        move_bookmark(tables, start)
    return count, start.run_id


def export_update(spark: SparkSession, config: Config, shop: str) -> Outcome:
    tables = _open(spark, config)
    shops_export = open_export(tables, config, shop)
    schema = stored_settings(tables.root, tables.last_run()).schema
    rules = Rules(schema.overridden_by(load_schema(config.schema)), Spellings())
    with saving_file(spark, config.required("out")) as path:
        outcome = write_update(path, shops_export, stored_products(tables), rules)
        record_written(tables.root, outcome.written)  # before anyone can import the file
    return outcome


def _open(spark: SparkSession, config: Config) -> Published:
    return open_published(Location.of(spark, config.required("warehouse")))


def export_queue(spark: SparkSession, config: Config) -> tuple[int, list[Sample]]:
    """Write the queue as a table or a page. Returns its number of questions, and its samples."""
    tables = _open(spark, config)
    out = config.required("out")
    last = tables.last_run()
    draft = Trial(tables.root, "", bool(last and last.has_variants), tables=tables)
    settings = stored_settings(tables.root, last)
    queue = review_queue(draft, settings, seed=last.run_id if last else "")
    keep_draws(tables.root, queue.samples)
    if not is_page(out):
        count = write_rows(queue_rows(draft, queue), REVIEW_COLUMNS, out, _choices(settings))
        return count, queue.samples
    with saving_file(spark, out) as path:
        texts = queue_rows(draft, queue, MOST_QUESTIONS).select(F.to_json(F.struct("*"))).collect()
        rows = [json.loads(text) for (text,) in texts]
        page = render_review(rows, queue.samples, settings.schema, str(tables.root))
        path.write_text(page, encoding="utf-8")
    return len(rows), queue.samples


def is_page(out: str) -> bool:
    return out.lower().endswith((".html", ".htm"))


def _choices(settings: PublishingSettings) -> dict[str, list[str]]:
    entries: dict[str, dict[str, None]] = {}
    for _, name, rule in settings.schema.every_rule():
        if rule.is_listed:
            choices = entries.setdefault(f"correction\t{name}", {})
            choices |= dict.fromkeys(rule.values or ["Yes", "No"])
    return {"decision": ["accept", "reject"]} | {
        key: [*choices, "-"] for key, choices in entries.items()
    }
