"""A folder of Delta tables, changed so that a crash at any point can be finished later.

No transaction spans two tables. So a run stages every change, then writes its record beside them
as the sign that they are complete, and then merges them table by table. Each merge can be
repeated, so the next run finishes whatever it finds signed and discards the rest.
"""

import json
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import timedelta

from py4j.protocol import Py4JJavaError
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from avepipe.errors import InputError
from avepipe.spark import delta_tables
from avepipe.spark.delta_tables import as_change, read_table, with_all_columns
from avepipe.spark.lease import lease
from avepipe.spark.locations import Location, java_message, staged
from avepipe.spark.tables import DATA_TABLES, RUNS, Run, Table, now

FORMAT_VERSION = 2
RETENTION = timedelta(days=7)  # Delta's own, for the files that a commit replaces
PUBLISHED = ["done", "unfinished"]
MARKER, TIDIED, STAGING, LEASES = "_warehouse.json", "_tidied", "_staging", "_leases"
PUBLISH, UNDO = "publish.json", "undo.json"  # the signs; an undo overrides a publish


@dataclass(frozen=True)
class Warehouse:
    root: Location
    check_lease: Callable[[], None]
    changes: dict[Table, DataFrame] = field(default_factory=dict)  # staged, and not yet published

    @property
    def staging(self) -> Location:
        return self.root / STAGING

    def read(self, table: Table) -> DataFrame:
        return read_table(self.root, table)

    def after(self, table: Table) -> DataFrame:
        """The table as it will be once what is staged is published."""
        if table not in self.changes:
            return self.read(table)
        return delta_tables.as_merged(self.read(table), table, self.changes[table])

    def versions(self) -> dict[str, int]:
        return latest_versions(self.root, DATA_TABLES)

    def stage(self, run: Run, name: str, frame: DataFrame) -> DataFrame:
        return staged(frame, self.staging / run.run_id / name)

    def stage_change(
        self, run: Run, table: Table, rows: DataFrame, replaced: DataFrame | None = None
    ) -> DataFrame:
        """Stage a table's change (see `as_change`), and return `rows` as staged."""
        change = as_change(table, rows.withColumn("run_id", F.lit(run.run_id)), replaced)
        self.changes[table] = self.stage(run, table.name, change)
        return self.changes[table].where(~F.col("deletes"))

    def publish(self, run: Run) -> None:
        """Make the run's staged changes, or its undoing, take effect. A crash only delays that."""
        self.check_lease()
        run.finished_at = now()
        sign = self.staging / (UNDO if run.status == "undone" else PUBLISH)
        if not sign.exists():
            sign.publish_text(run.model_dump_json())
        self.finish()

    def interrupted(self) -> Run | None:
        return interrupted_run(self.root)

    def finish(self) -> None:
        """Carry out what is signed, if anything is, and clear the staging folder."""
        if run := self.interrupted():
            for table in DATA_TABLES:
                self.check_lease()
                self._apply(run, table)
            self.check_lease()
            self.record(run)
            # In this order, so that no sign ever stands over a half-deleted folder.
            (self.staging / PUBLISH).delete()
            (self.staging / UNDO).delete()
        self.discard()

    def discard(self) -> None:
        self.changes.clear()
        self.staging.delete()

    def tidy_if_due(self) -> None:
        """Once a retention period: it lists every file, and rewrites the small ones."""
        written, expired = self.root.modified(), (now() - RETENTION).timestamp()
        if written.get(TIDIED, written[MARKER]) < expired:
            for table in (*DATA_TABLES, RUNS):
                delta_tables.tidy(self.root, table, before=expired)
            (self.root / TIDIED).write_text("")

    def _apply(self, run: Run, table: Table) -> None:
        change = self.staging / run.run_id / table.name
        if run.status == "undone":
            delta_tables.restore(self.root, table, run.versions_before.get(table.name))
        elif change.exists():
            rows = self.root.spark.read.parquet(change.literal)
            delta_tables.merge(self.root, table, with_all_columns(rows, table))
        elif delta_tables.version(self.root, table) is None:  # readers expect every table
            delta_tables.merge(self.root, table, as_change(table, self.read(table)))

    def record_start(self, run: Run) -> None:
        """So that a run which is killed is on record too."""
        delta_tables.append(
            self.root, RUNS, self._as_row(run.model_copy(update={"status": "running"}))
        )

    def record(self, run: Run) -> None:
        rows = self._as_row(run)
        if run.status == "undone":  # and so are the runs after it, which changed nothing
            later = published(self.read(RUNS)).where(F.col("started_at") > run.started_at)
            rows = rows.unionByName(later.withColumn("status", F.lit("undone")))
        delta_tables.merge(self.root, RUNS, as_change(RUNS, rows))

    def _as_row(self, run: Run) -> DataFrame:
        parsed = F.from_json(F.lit(run.model_dump_json()), RUNS.schema).alias("run")
        return self.root.spark.range(1, numPartitions=1).select(parsed).select("run.*")


def published(runs: DataFrame) -> DataFrame:
    return runs.where(F.col("status").isin(PUBLISHED))


def latest_versions(root: Location, tables: Iterable[Table]) -> dict[str, int]:
    found = {table.name: delta_tables.version(root, table) for table in tables}
    return {name: version for name, version in found.items() if version is not None}


def interrupted_run(root: Location) -> Run | None:
    signs = [sign for name in (UNDO, PUBLISH) if (sign := root / STAGING / name).exists()]
    return Run.model_validate_json(signs[0].read_text()) if signs else None


@contextmanager
def holding(root: Location) -> Iterator[Warehouse]:
    """An existing warehouse, with no other writer."""
    version = check_format(root)
    with lease(root / LEASES) as check_lease:
        if version < FORMAT_VERSION:  # an older avepipe must not write to it again
            _mark(root)
        yield Warehouse(root, check_lease)


@contextmanager
def writing(root: Location) -> Iterator[Warehouse]:
    """A warehouse ready for a run: created if need be, and with no earlier run left half done."""
    if "delta" not in str(root.spark.conf.get("spark.sql.catalog.spark_catalog", "")).lower():
        raise InputError(
            "This Spark session lacks Delta. Start it with Delta's extension and catalog, "
            "or with avepipe.spark.spark_session()."
        )
    if not (root / MARKER).exists():
        _create(root)
    with holding(root) as warehouse:
        if run := warehouse.interrupted():
            task = "undoing" if run.status == "undone" else "publishing"
            print(f"First {task} run {run.run_id}, which was interrupted.", file=sys.stderr)
        warehouse.finish()
        try:
            yield warehouse
        except InputError:
            warehouse.check_lease()
            if not warehouse.interrupted():
                warehouse.discard()
            raise
        warehouse.tidy_if_due()


def check_format(root: Location) -> int:
    if not (root / MARKER).exists():
        raise InputError(f"No warehouse at {root}. Give the folder that `enrich` wrote.")
    version: int = json.loads((root / MARKER).read_text())["format_version"]
    if version > FORMAT_VERSION:
        raise InputError(
            f"{root} has warehouse format {version}, and this avepipe reads up to "
            f"{FORMAT_VERSION}. Upgrade avepipe."
        )
    return version


def _create(root: Location) -> None:
    if foreign := [name for name in root.names() if not name.startswith(".")]:
        raise InputError(
            f"{root} holds {foreign[0]} and is not a warehouse. "
            "Give --warehouse a new or empty folder."
        )
    _mark(root)


def _mark(root: Location) -> None:
    try:
        (root / MARKER).publish_text(json.dumps({"format_version": FORMAT_VERSION}))
    except Py4JJavaError as error:
        raise InputError(f"Cannot write {root}: {java_message(error)}. Check the path.") from None
