"""Where an export of changes starts from.

The bookmark has both ends of the last such export, so that a retry gives the same changes again.
"""

import json
from typing import NamedTuple

from pyspark.sql import functions as F

from avepipe.core.steps import log
from avepipe.errors import InputError
from avepipe.warehouse.commits import Published
from avepipe.warehouse.delta_tables import can_restore
from avepipe.warehouse.older_formats import is_bare_version
from avepipe.warehouse.records import last_published, newest_runs
from avepipe.warehouse.tables import ENRICHED, RUNS

BOOKMARK, LAST = "_exported.json", "last"


class State(NamedTuple):
    """A state of `enriched_catalog`. Both fields are None before the first run."""

    run_id: str | None
    version: int | None


def start_of(tables: Published, since: str) -> State:
    start = _after_run(tables, since) if since != LAST else _bookmarked(tables)
    if not can_restore(tables.root, ENRICHED, start.version):
        raise InputError(
            f"The history since {since} is gone: it lasts 7 days. Make a full export with "
            "--reset-since, and go on from there with --since last."
        )
    return start


def move_bookmark(tables: Published, start: State | None = None) -> None:
    """Record an export of the changes since `start`, or with no `start` a full export."""
    now = _present(tables)
    (tables.root / BOOKMARK).publish_text(json.dumps([start or now, now]))


def _present(tables: Published) -> State:
    run = tables.last_run()
    return State(run.run_id if run else None, tables.versions.get(ENRICHED.name))


def _bookmarked(tables: Published) -> State:
    if not (tables.root / BOOKMARK).exists():
        log.warning("No changes were exported before, so these are the last run's.")
        run = tables.last_run()
        return _at_version(tables, run.versions_before.get(ENRICHED.name) if run else None)
    stored = json.loads((tables.root / BOOKMARK).read_text())
    if is_bare_version(stored):
        return _at_version(tables, stored)
    start, end = map(State._make, stored)
    return start if end == _present(tables) else end


def _at_version(tables: Published, version: int | None) -> State:
    """The state at a version, with the last run that left it or an equal one before an undo."""
    left = F.try_element_at("versions_after", F.lit(ENRICHED.name))
    run = None if version is None else last_published(tables.read(RUNS).where(left <= version))
    return State(run.run_id if run else None, version)


def _after_run(tables: Published, run_id: str) -> State:
    runs = tables.read(RUNS)
    if not (named := newest_runs(runs.where(F.col("run_id") == run_id), 1)):
        raise InputError(f"{tables.root} has no run {run_id!r}. Give --since a run's id, or last.")
    if named[0].versions_after:
        return State(run_id, named[0].versions_after.get(ENRICHED.name))
    later = runs.where(F.col("started_at") > named[0].started_at).orderBy("started_at").first()
    return State(run_id, (later.versions_before if later else tables.versions).get(ENRICHED.name))
