"""A run from its start to its record, whether it publishes or fails."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from avepipe.core.steps import log, step, timing
from avepipe.errors import (
    DISK_FULL,
    AllRejected,
    GateError,
    InputError,
    is_disk_full,
    some_of,
    without_passwords,
)
from avepipe.publishing.settings import PublishingSettings
from avepipe.spark.inference import ModelFolder
from avepipe.spark.session import check_has_delta
from avepipe.spark.storage import Location
from avepipe.warehouse.commits import Warehouse, killed_run, locked_warehouse
from avepipe.warehouse.delta_tables import read_table
from avepipe.warehouse.draft import Draft
from avepipe.warehouse.enriched import stage_enriched
from avepipe.warehouse.folder import FORMAT_VERSION, MARKER, RUNNING, create
from avepipe.warehouse.older_formats import UPGRADE, stage_upgrade
from avepipe.warehouse.records import Findings, Run, Status, last_published, now
from avepipe.warehouse.registering import check_names, register
from avepipe.warehouse.settings import keep_settings, next_settings, stored_settings
from avepipe.warehouse.tables import REJECTS, RUNS


@dataclass
class OpenRun:
    """Steps stage their changes in `draft`, and return findings, which only `note` records."""

    warehouse: Warehouse
    draft: Draft
    record: Run
    last: Run | None  # the one whose work the tables show
    seconds: dict[str, float]

    def note(self, findings: Findings) -> None:
        self.record = self.record.plus(findings)
        self.draft.has_variants = self.record.has_variants

    def settings(
        self, overrides: PublishingSettings, model: ModelFolder | None = None
    ) -> PublishingSettings:
        """Work out the settings that this run derives the tables by, and record them."""
        if model and (untrained := model.untrained(overrides.schema)):
            log.warning(
                "The model must be trained with this schema to fill %s.", some_of(untrained)
            )
        settings, model_schema = next_settings(
            self.draft.root, self.last, overrides, model.schema if model else None
        )
        self.note(keep_settings(self.draft.root, settings, model_schema))
        return settings

    def publish(self, status: Status = "done") -> Run:
        times = {"step_seconds": self.seconds, "audit_seconds": self.seconds.get("gate", 0.0)}
        self.warehouse.publish(run := self.record.plus({"status": status, **times}))
        self.note({"finished_at": now()})
        self.draft.changes.clear()
        return run.plus({"finished_at": self.record.finished_at})


@contextmanager
def new_run(
    root: Location, command: str, database: str | None = None, **known: Any
) -> Iterator[OpenRun]:
    """Open a run, and create the warehouse if need be.

    If the block fails, only that is recorded.
    """
    check_has_delta(root.spark)
    if database:
        check_names(root, database)
    if not (root / MARKER).exists():
        create(root)
    with locked_warehouse(root) as warehouse:
        last = _recover(warehouse)
        record = Run(
            command=command,
            versions_before=warehouse.versions(),
            format_version=FORMAT_VERSION,
            has_variants=bool(last and last.has_variants),
            **known,
        )
        (root / RUNNING).publish_text(record.model_dump_json())
        with timing() as seconds:
            run = OpenRun(warehouse, Draft(root, record.run_id), record, last, seconds)
            try:
                yield run
            except Exception as error:
                with suppress(Exception):  # Spark may be gone; the first error is the one to show
                    _record_failure(run, error)
                    (root / RUNNING).delete()
                raise
        (root / RUNNING).delete()
        if database:
            register(root, database)
        warehouse.compact_if_due()


@step("open the warehouse")
def _recover(warehouse: Warehouse) -> Run | None:
    """Settle what earlier runs left, and return the last one published."""
    if run := warehouse.interrupted():
        task = "undoing" if run.status == "undone" else "publishing"
        log.warning("First %s run %s, which was interrupted.", task, run.run_id)
    warehouse.finish()
    if killed := killed_run(warehouse.root):
        warehouse.record(killed)
    last = last_published(read_table(warehouse.root, RUNS))
    return last and _upgrade(warehouse, last)


def _upgrade(warehouse: Warehouse, last: Run) -> Run:
    """Publish the upgrade as a run, if there is anything to do. Returns the last run after it."""
    if last.format_version == FORMAT_VERSION:
        return last
    run = Run(
        command=UPGRADE,
        status="done",
        format_version=FORMAT_VERSION,
        versions_before=warehouse.versions(),
        cleaning=last.cleaning,
        has_variants=last.has_variants,
    )
    draft = Draft(warehouse.root, run.run_id)
    if not stage_upgrade(draft, last.format_version):
        return last
    warehouse.publish(run.plus(stage_enriched(draft, stored_settings(draft.root, last), last)))
    return run


def _record_failure(run: OpenRun, error: Exception) -> None:
    run.warehouse.check_lease()
    if run.warehouse.interrupted():  # the next run will finish it
        return
    if isinstance(error, AllRejected):
        run.draft.discard(keep=REJECTS)
    else:
        run.warehouse.finish()
    has_published = run.record.finished_at is not None  # a backfill's earlier chunks
    if isinstance(error, GateError):
        run.note({"checks": error.checks})
        if has_published:
            run.publish("undone")
        error.run = run.publish("stopped")
    else:
        why = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        run.note({"error": without_passwords(DISK_FULL if is_disk_full(error) else why)[:2_000]})
        run.publish("unfinished" if has_published else "failed")
