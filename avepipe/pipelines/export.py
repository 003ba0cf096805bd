"""The enriched catalog, its changes, the review queue, or an update for the shop, as a file."""

import json

from pyspark.sql import SparkSession

from avepipe.config import Config
from avepipe.errors import InputError
from avepipe.io.exports import writer_for
from avepipe.io.review_files import REVIEW_COLUMNS
from avepipe.io.shops.imports import Gain, check_import_name, write_import
from avepipe.publishing.settings import Cleaning
from avepipe.spark.outputs import write_rows
from avepipe.spark.storage import Location, saving_file
from avepipe.warehouse.bookmark import mend_bookmark, move_bookmark, version_since
from avepipe.warehouse.delta_tables import read_earlier
from avepipe.warehouse.draft import Trial
from avepipe.warehouse.echoes import record_echoes
from avepipe.warehouse.published import Published, open_published
from avepipe.warehouse.queue import review_queue
from avepipe.warehouse.settings import stored_settings
from avepipe.warehouse.tables import ENRICHED
from avepipe.warehouse.views import CHANGES, changed_cells, gains, wide_catalog


def export(
    spark: SparkSession,
    config: Config,
    *,
    review: bool = False,
    normalized: bool = False,
    since: str | None = None,
    shop: str | None = None,
) -> int:
    """Write `config.out`, and return its number of rows, or for a `shop` of products."""
    check_export(out := config.required("out"), review, since, shop)
    tables = open_published(Location.of(spark, config.required("warehouse")))
    if review:
        return _queue(tables, out)
    if shop:
        return _update(tables, shop, out)
    if since:
        old = read_earlier(tables.root, ENRICHED, version_since(tables, since))
        count = write_rows(changed_cells(old, tables.read(ENRICHED)), CHANGES, out)
        move_bookmark(tables)
    else:
        count = write_rows(*wide_catalog(tables, normalized=normalized), out)
        mend_bookmark(tables)
    return count


def check_export(out: str, review: bool, since: str | None, shop: str | None) -> None:
    if sum(map(bool, (review, since, shop))) > 1:
        raise InputError("Give only one of --review, --since and --format.")
    if shop:
        check_import_name(shop, out)
    else:
        writer_for(out)


def _queue(tables: Published, out: str) -> int:
    last = tables.last_run()
    draft = Trial(tables.root, "", bool(last and last.has_variants), tables=tables)
    settings = stored_settings(tables.root, last)
    queue = review_queue(draft, settings, seed=last.run_id if last else "")
    return write_rows(queue, REVIEW_COLUMNS, out, _choices(settings))


def _choices(settings: Cleaning) -> dict[str, list[str]]:
    entries: dict[str, dict[str, None]] = {}
    for _, name, rule in settings.schema.every_rule():
        if rule.is_listed:
            own = entries.setdefault(f"correction\t{name}", {})
            own |= dict.fromkeys(rule.values or ["Yes", "No"])
    return {"decision": ["accept", "reject"]} | {key: [*own, "-"] for key, own in entries.items()}


def _update(tables: Published, shop: str, out: str) -> int:
    rows = (
        Gain._make([*cells, json.loads(own)]) for *cells, own in gains(tables).toLocalIterator()
    )
    with saving_file(tables.root.spark, out) as path:
        return record_echoes(tables.root, write_import(path, shop, rows))
