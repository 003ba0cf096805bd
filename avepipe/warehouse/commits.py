"""Changing the tables so that a crash at any point can be finished later.

No transaction spans two tables. So a run stages every change, writes its record beside them as its
intent to publish, and then merges them table by table. Each merge can be repeated, so the next run
carries out any intent that it finds, and discards the rest.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import NamedTuple

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from avepipe.core.steps import log, step, timing
from avepipe.errors import InputError
from avepipe.spark.storage import Location
from avepipe.warehouse import delta_tables
from avepipe.warehouse.delta_tables import (
    as_change,
    empty_table,
    read_earlier,
    read_table,
    with_all_columns,
)
from avepipe.warehouse.folder import (
    FORMAT_VERSION,
    LEASES,
    MARKER,
    RUNNING,
    STAGING,
    WHOLE,
    check_format,
    latest_versions,
    mark_format,
)
from avepipe.warehouse.lease import lease
from avepipe.warehouse.records import Run, last_published, now, published
from avepipe.warehouse.tables import DATA_TABLES, RUNS, Table

RETENTION = timedelta(days=7)  # Delta's own, for the files that a commit replaces
COMPACTED = "_tidied"
PUBLISH, UNDO = "publish.json", "undo.json"  # the intents; an undo overrides a publish


@dataclass(frozen=True)
class Warehouse:
    """A warehouse whose lease this process holds."""

    root: Location
    check_lease: Callable[[], None]

    def versions(self) -> dict[str, int]:
        return latest_versions(self.root, DATA_TABLES)

    def publish(self, run: Run) -> None:
        """Make the run's staged changes, or its undoing, take effect. A crash only delays that."""
        self.check_lease()
        intent = self.root / STAGING / (UNDO if run.status == "undone" else PUBLISH)
        if not intent.exists():
            intent.publish_text(run.plus({"finished_at": now()}).model_dump_json())
        self.finish()

    def interrupted(self) -> Run | None:
        return interrupted_run(self.root)

    def finish(self) -> None:
        """Carry out the intent, if there is one, and clear the staging folder."""
        if run := self.interrupted():
            with timing() as seconds, step("undo" if run.status == "undone" else "publish"):
                for table in DATA_TABLES:
                    self.check_lease()
                    self._apply(run, table)
            self.check_lease()
            after = {} if run.status == "undone" else {"versions_after": self.versions()}
            self.record(run.plus({"step_seconds": seconds, **after}))
        # In this order, so that no intent ever stands over a half-deleted folder.
        for staged in (
            self.root / STAGING / PUBLISH,
            self.root / STAGING / UNDO,
            self.root / STAGING,
        ):
            staged.delete()

    @step("record the run")
    def record(self, run: Run) -> None:
        parsed = F.from_json(F.lit(run.model_dump_json()), RUNS.schema).alias("run")
        rows = self.root.spark.range(1, numPartitions=1).select(parsed).select("run.*")
        if run.status != "undone" and not is_recorded(self.root, run):  # far quicker than a merge
            return delta_tables.append(self.root, RUNS, rows)
        if run.status == "undone":  # and so are the runs after it, which changed nothing
            later = published(read_table(self.root, RUNS)).where(
                F.col("started_at") > run.started_at
            )
            rows = rows.unionByName(later.withColumn("status", F.lit("undone")))
        return delta_tables.merge(self.root, RUNS, as_change(RUNS, rows))

    def compact_if_due(self) -> None:
        """Compact once in a retention period, since that lists every file."""
        written = self.root.modified()
        expired = (now() - RETENTION).timestamp()
        if written.get(COMPACTED, written[MARKER]) < expired:
            with step("compact"):
                for table in (*DATA_TABLES, RUNS):
                    delta_tables.compact(self.root, table, before=expired)
            (self.root / COMPACTED).write_text("")

    def _apply(self, run: Run, table: Table) -> None:
        change = self.root / STAGING / run.run_id / table.name
        if run.status == "undone":
            delta_tables.restore(self.root, table, run.versions_before.get(table.name))
        elif (whole := change.parent / f"{table.name}{WHOLE}").exists():
            delta_tables.overwrite(self.root, table, self.root.spark.read.parquet(whole.literal))
        elif change.exists():
            rows = self.root.spark.read.parquet(change.literal)
            delta_tables.merge(self.root, table, with_all_columns(rows, table))
        elif delta_tables.version(self.root, table) is None:  # readers expect every table
            delta_tables.append(self.root, table, empty_table(self.root.spark, table))


def is_recorded(root: Location, run: Run) -> bool:
    return not read_table(root, RUNS).where(F.col("run_id") == run.run_id).isEmpty()


def killed_run(root: Location) -> Run | None:
    """The run that began and is not in `runs`. Unless it holds the lease, it was killed."""
    if not (root / RUNNING).exists():
        return None
    run = Run.model_validate_json((root / RUNNING).read_text())
    return None if is_recorded(root, run) else run.plus({"status": "killed"})


def interrupted_run(root: Location) -> Run | None:
    intents = [intent for name in (UNDO, PUBLISH) if (intent := root / STAGING / name).exists()]
    return Run.model_validate_json(intents[0].read_text()) if intents else None


@contextmanager
def locked_warehouse(root: Location) -> Iterator[Warehouse]:
    stored = check_format(root)
    with lease(root / LEASES) as check_lease:
        if stored < FORMAT_VERSION:  # an older avepipe must not write to it again
            mark_format(root)
        yield Warehouse(root, check_lease)


class Published(NamedTuple):
    """Every table as one run left it."""

    root: Location
    versions: dict[str, int]
    interrupted: Run | None

    def read(self, table: Table) -> DataFrame:
        return read_earlier(self.root, table, self.versions.get(table.name))

    def last_run(self) -> Run | None:
        runs = self.read(RUNS)
        if self.interrupted:
            runs = runs.where(F.col("started_at") < self.interrupted.started_at)
        return last_published(runs)


def open_published(root: Location, *, may_be_empty: bool = False) -> Published:
    """The latest state, or while a run is half published, the one before that run."""
    check_format(root)
    # Tables change only while a run is marked as publishing, so two equal listings with no mark
    # between them show a whole state.
    versions = None
    run = None
    while not run and versions != (versions := latest_versions(root, [*DATA_TABLES, RUNS])):
        run = interrupted_run(root)
    if not run:
        return Published(root, versions or {}, None)
    unfinished = f"Run {run.run_id} has not finished publishing"
    if not run.versions_before and not may_be_empty:
        raise InputError(f"{unfinished}, and it is the first. Wait, or if it died, run it again.")
    log.warning("%s, so the tables are read as they were before it.", unfinished)
    return Published(root, run.versions_before | latest_versions(root, [RUNS]), run)
