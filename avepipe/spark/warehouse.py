"""A folder of Delta tables, changed so that a crash at any point can be finished later.

No transaction spans two tables. So a run stages every change, then writes its record beside them
as the sign that they are complete, and then merges them table by table. Each merge can be
repeated, so the next run finishes whatever it finds signed and discards the rest.
"""

import json
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from delta import DeltaTable
from py4j.protocol import Py4JJavaError
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.types import StructType

from avepipe.errors import InputError
from avepipe.spark.delta_jars import DELTA_EXTENSION
from avepipe.spark.lease import lease
from avepipe.spark.locations import Location, java_message, staged
from avepipe.spark.tables import DATA_TABLES, RUNS, Run, Table, now

FORMAT_VERSION = 1
MARKER = "_warehouse.json"
SIGNED = "publish.json"
TABLE_PROPERTIES = {
    "delta.autoOptimize.autoCompact": "true",
    "delta.enableDeletionVectors": "false",  # they lock other readers out
}


@dataclass
class Warehouse:
    root: Location
    check_lease: Callable[[], None]

    @property
    def staging(self) -> Location:
        return self.root / "_staging"

    def read(self, table: Table) -> DataFrame:
        return read_table(self.root, table)

    def versions(self) -> dict[str, int]:
        found = {table.name: _version(self.root / table.name) for table in DATA_TABLES}
        return {name: version for name, version in found.items() if version is not None}

    def stage(self, run: Run, name: str, frame: DataFrame) -> DataFrame:
        return staged(frame, self.staging / run.run_id / name)

    def stage_change(
        self, run: Run, table: Table, rows: DataFrame, replaced: DataFrame | None = None
    ) -> DataFrame:
        """Stage `rows` to take the place of the keys in `replaced` (by default, their own).

        Where `replaced` has a column `only`, just the attributes that it lists are replaced.
        """
        rows = rows.withColumn("run_id", F.lit(run.run_id)).select(*_columns(table))
        change = _as_change(table, rows, replaced)
        return self.stage(run, table.name, change).where(~F.col("deletes"))

    def publish(self, run: Run) -> None:
        """Make what the run staged take effect. From here on, a crash only delays that."""
        self.check_lease()
        run.finished_at = now()
        (self.staging / SIGNED).publish_text(run.model_dump_json())
        self.finish()

    def finish(self) -> Run | None:
        """Merge the signed run's changes, if there is one, and clear the staging folder."""
        run = None
        if (self.staging / SIGNED).exists():
            run = Run.model_validate_json((self.staging / SIGNED).read_text())
            for table in DATA_TABLES:
                self._apply(table, self.staging / run.run_id / table.name)
            self.record(run)
            (self.staging / SIGNED).delete()
        self.staging.delete()
        return run

    def record(self, run: Run) -> None:
        parsed = F.from_json(F.lit(run.model_dump_json()), RUNS.schema).alias("run")
        row = self.root.spark.range(1, numPartitions=1).select(parsed).select("run.*")
        self._merge(RUNS, _as_change(RUNS, row))

    def _apply(self, table: Table, change: Location) -> None:
        if change.exists():
            self._merge(table, self.root.spark.read.parquet(change.literal))
        elif _version(self.root / table.name) is None:
            self._merge(table, _as_change(table, self.read(table)))

    def _merge(self, table: Table, change: DataFrame) -> None:
        """One commit, so that a reader sees each key's rows wholly old or wholly new."""
        self.check_lease()
        location, columns = self.root / table.name, _columns(table)
        if _version(location) is None:
            rows = change.where(~F.col("deletes")).select(*columns)
            rows.write.format("delta").options(**TABLE_PROPERTIES).save(str(location))
            return
        replaced = F.col("new.deletes") & (F.col(f"old.{table.key}") == F.col(f"new.{table.key}"))
        if "only" in change.columns:
            replaced &= F.array_contains("new.only", F.lower("old.attribute"))
        (
            DeltaTable.forPath(self.root.spark, str(location))
            .alias("old")
            .merge(change.alias("new"), replaced)
            .whenMatchedDelete()
            .whenNotMatchedInsert("NOT new.deletes", {name: f"new.{name}" for name in columns})
            .execute()
        )


@contextmanager
def writing(root: Location) -> Iterator[Warehouse]:
    """Open or create a warehouse as its only writer, after finishing an interrupted run."""
    _check_session(root.spark)
    if not (root / MARKER).exists():
        _create(root)
    check_format(root)
    with lease(root / "_leases") as check_lease:
        warehouse = Warehouse(root, check_lease)
        if interrupted := warehouse.finish():
            print(f"Finished the interrupted run {interrupted.run_id}.", file=sys.stderr)
        yield warehouse


def check_format(root: Location) -> None:
    if not (root / MARKER).exists():
        raise InputError(f"No warehouse at {root}. Give the folder that `enrich` wrote.")
    version = json.loads((root / MARKER).read_text())["format_version"]
    if version > FORMAT_VERSION:
        raise InputError(
            f"{root} has warehouse format {version}, and this avepipe reads up to "
            f"{FORMAT_VERSION}. Upgrade avepipe."
        )


def read_table(root: Location, table: Table) -> DataFrame:
    if _version(root / table.name) is None:
        nulls = F.lit(None).cast(StructType.fromDDL(table.schema)).alias("row")
        return root.spark.range(0, numPartitions=1).select(nulls).select("row.*").limit(0)
    return root.spark.read.format("delta").load(str(root / table.name))


def _create(root: Location) -> None:
    if foreign := [name for name in root.names() if not name.startswith(".")]:
        raise InputError(
            f"{root} holds {foreign[0]} and is not a warehouse. "
            "Give --warehouse a new or empty folder."
        )
    try:
        (root / MARKER).publish_text(json.dumps({"format_version": FORMAT_VERSION}))
    except Py4JJavaError as error:
        raise InputError(f"Cannot write {root}: {java_message(error)}. Check the path.") from None


def _check_session(spark: SparkSession) -> None:
    if "delta" not in str(spark.conf.get("spark.sql.catalog.spark_catalog", "")).lower():
        raise InputError(
            f"This Spark session lacks Delta. Start it with {DELTA_EXTENSION} and Delta's catalog, "
            "or with avepipe.spark.spark_session()."
        )


def _as_change(table: Table, rows: DataFrame, replaced: DataFrame | None = None) -> DataFrame:
    keys = rows.select(table.key) if replaced is None else replaced
    return rows.withColumn("deletes", F.lit(False)).unionByName(
        keys.withColumn("deletes", F.lit(True)), allowMissingColumns=True
    )


def _columns(table: Table) -> list[str]:
    return [field.name for field in StructType.fromDDL(table.schema)]  # type: ignore[attr-defined]


def _version(table: Location) -> int | None:
    """The latest commit, from a listing alone."""
    commits = [name for name in (table / "_delta_log").names() if re.fullmatch(r"\d+\.json", name)]
    return int(commits[-1].removesuffix(".json")) if commits else None
