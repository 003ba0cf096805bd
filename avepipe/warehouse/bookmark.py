"""Where an export of changes starts from: a version of `enriched_catalog`."""

import json

from pyspark.sql import functions as F

from avepipe.core.steps import log
from avepipe.errors import InputError
from avepipe.warehouse.delta_tables import can_restore
from avepipe.warehouse.published import Published
from avepipe.warehouse.runs import newest_runs
from avepipe.warehouse.tables import ENRICHED, RUNS

BOOKMARK, LAST = "_exported.json", "last"


def version_since(tables: Published, since: str) -> int | None:
    """None is the empty table."""
    if since != LAST:
        version = _after_run(tables, since)
    elif (tables.root / BOOKMARK).exists():
        version = _bookmarked(tables)
    else:
        log.warning("No changes were exported before, so these are the last run's.")
        run = tables.last_run()
        version = run.versions_before.get(ENRICHED.name) if run else None
    if not can_restore(tables.root, ENRICHED, version):
        raise InputError(
            f"The history since {since} is gone: it lasts 7 days. Make a full export, with no "
            "--since, and go on from there with --since last."
        )
    return version


def move_bookmark(tables: Published) -> None:
    (tables.root / BOOKMARK).publish_text(json.dumps(tables.versions.get(ENRICHED.name)))


def mend_bookmark(tables: Published) -> None:
    """After a full export. A sound one stays: someone else may still need those changes."""
    is_set = (tables.root / BOOKMARK).exists()
    if is_set and not can_restore(tables.root, ENRICHED, _bookmarked(tables)):
        move_bookmark(tables)


def _bookmarked(tables: Published) -> int | None:
    version: int | None = json.loads((tables.root / BOOKMARK).read_text())
    return version


def _after_run(tables: Published, run_id: str) -> int | None:
    runs = tables.read(RUNS)
    if not (named := newest_runs(runs.where(F.col("run_id") == run_id), 1)):
        raise InputError(f"{tables.root} has no run {run_id!r}. Give --since a run's id, or last.")
    if named[0].versions_after:
        return named[0].versions_after.get(ENRICHED.name)
    later = runs.where(F.col("started_at") > named[0].started_at).orderBy("started_at").first()
    return (later.versions_before if later else tables.versions).get(ENRICHED.name)
