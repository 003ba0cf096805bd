"""What avepipe does to a single Delta table. Each change is one commit, and can be repeated."""

import json
import re
from uuid import uuid4

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from avepipe.spark.columns import sql_name, with_keys
from avepipe.spark.delta_jars import OWN_DELTA
from avepipe.spark.jvm import SPARK_ERRORS
from avepipe.spark.session import run_sql, spark_setting
from avepipe.spark.storage import Location
from avepipe.warehouse.tables import Table

# Delta would refuse a version by its age, but what counts is when its files were replaced.
ENFORCE_AGE = "spark.databricks.delta.vacuum.enforceTimeTravelWithinDeletedFileRetentionDuration"
CHANGE_FEED = "delta.enableChangeDataFeed"
ADDS_COLUMNS = "spark.databricks.delta.schema.autoMerge.enabled"
PROPERTIES = {
    "delta.dataSkippingNumIndexedCols": "1",  # only ids can tell one file from another
    "delta.enableDeletionVectors": "false",  # they lock other readers out
    # Delta's own clean-up can delete the version before tonight's, which `undo` needs.
    "delta.enableExpiredLogCleanup": "false",
}


def version(root: Location, table: Table) -> int | None:
    """The latest commit, from a listing alone. None if the table does not exist yet."""
    names = (root / table.name / "_delta_log").names()
    commits = [name for name in names if re.fullmatch(r"\d+\.json", name)]
    return int(commits[-1].removesuffix(".json")) if commits else None


def empty_table(spark: SparkSession, table: Table) -> DataFrame:
    nulls = F.from_json(F.lit(None).cast("string"), table.schema).alias("row")
    return spark.range(0, numPartitions=1).select(nulls).select("row.*").limit(0)


def read_table(root: Location, table: Table) -> DataFrame:
    return read_earlier(root, table, version(root, table))


def with_all_columns(rows: DataFrame, table: Table) -> DataFrame:
    """Add the table's columns that the rows lack, as nulls."""
    if set(table.columns) <= set(rows.columns):
        return rows
    return rows.unionByName(empty_table(rows.sparkSession, table), allowMissingColumns=True)


def as_change(table: Table, rows: DataFrame, replaced: DataFrame | None = None) -> DataFrame:
    """A change in which `rows` replace the keys in `replaced`, or by default their own keys.

    Where `replaced` has a column `only`, just the attributes that it lists are replaced.
    """
    keys = rows.select(table.key) if replaced is None else replaced
    inserts = rows.select(*table.columns, F.lit(False).alias("deletes"))
    return inserts.unionByName(keys.withColumn("deletes", F.lit(True)), allowMissingColumns=True)


def merge(root: Location, table: Table, change: DataFrame) -> None:
    """Apply a change in one commit, so that each key's rows are wholly old or wholly new."""
    if version(root, table) is None:
        append(root, table, change.where(~F.col("deletes")))
        return
    change = change.where(F.isnotnull("deletes"))
    if change.isEmpty():
        return
    view = f"avepipe_{uuid4().hex}"
    names = [f"`{name}`" for name in table.columns]
    change.createTempView(view)
    try:
        with spark_setting(root.spark, ADDS_COLUMNS, "true"):
            _sql(
                root,
                table,
                f"""MERGE INTO {{}} old USING {view} new ON {_replaces(table, change)}
                WHEN MATCHED THEN DELETE
                WHEN NOT MATCHED AND NOT new.deletes THEN INSERT ({", ".join(names)})
                VALUES ({", ".join(f"new.{name}" for name in names)})""",
            )
    finally:
        root.spark.catalog.dropTempView(view)


def append(root: Location, table: Table, rows: DataFrame) -> None:
    properties = PROPERTIES | ({CHANGE_FEED: "true"} if table.has_change_feed else {})
    writer = rows.select(*table.columns).write.options(mergeSchema=True, **properties)
    writer.save(str(root / table.name), "delta", mode="append")


def overwrite(root: Location, table: Table, rows: DataFrame) -> None:
    rows.write.options(overwriteSchema=True).save(str(root / table.name), "delta", mode="overwrite")


def turn_on_change_feed(root: Location, table: Table) -> None:
    if version(root, table) is not None:
        _sql(root, table, f"ALTER TABLE {{}} SET TBLPROPERTIES ({CHANGE_FEED} = true)")


def as_merged(stored: DataFrame, table: Table, change: DataFrame) -> DataFrame:
    """The rows that `merge` would leave."""
    kept = stored.alias("old").join(
        change.alias("new"), F.expr(_replaces(table, change)), "left_anti"
    )
    return kept.select(*table.columns).unionByName(
        change.where(~F.col("deletes")).select(*table.columns)
    )


def _replaces(table: Table, change: DataFrame) -> str:
    condition = f"new.deletes AND old.{table.key} = new.{table.key}"
    if "only" in change.columns:
        condition += " AND array_contains(new.`only`, lower(old.attribute))"
    return condition


def can_restore(root: Location, table: Table, to: int | None) -> bool:
    """Whether that version's log entries and files are all still there."""
    if to in (None, version(root, table)):
        return True
    try:
        read_earlier(root, table, to).select(table.key).write.save(format="noop", mode="overwrite")
    except SPARK_ERRORS:
        return False
    return True


def read_earlier(root: Location, table: Table, at: int | None) -> DataFrame:
    files = [] if at is None else _listed_files(root / table.name, at)
    if files == []:
        return with_keys(empty_table(root.spark, table))
    if files:
        return with_keys(root.spark.read.schema(table.schema).parquet(*files))
    with spark_setting(root.spark, ENFORCE_AGE, "false"):
        rows = root.spark.read.load(str(root / table.name), "delta", versionAsOf=at)
    return with_keys(with_all_columns(rows, table))


def _listed_files(folder: Location, at: int) -> list[str] | None:
    """A version's files, if its checksum lists them and they are plain Parquet.

    It does up to 50. Delta's own reader would replay the log, in several jobs for every query.
    A platform may refuse to read a Delta table's files as Parquet, as Databricks does.
    """
    if not folder.spark.conf.get(OWN_DELTA, None):
        return None
    checksum = folder / "_delta_log" / f"{at:020}.crc"
    state = json.loads(checksum.read_text()) if checksum.exists() else {}
    if "allFiles" not in state or state["protocol"]["minReaderVersion"] > 1:
        return None
    names = [file["path"] for file in state["allFiles"]]
    is_plain = all(re.fullmatch(r"[\w.-]+", name) for name in names)
    return [(folder / name).literal for name in names] if is_plain else None


def restore(root: Location, table: Table, to: int | None) -> None:
    if version(root, table) in (to, None):
        return
    if to is None:
        _sql(root, table, "DELETE FROM {}")
        return
    with spark_setting(root.spark, ENFORCE_AGE, "false"):
        _sql(root, table, f"RESTORE TABLE {{}} TO VERSION AS OF {to}")


def compact(root: Location, table: Table, before: float) -> None:
    """Compact the table. Delete long-replaced files, and the log up to a checkpoint `before`."""
    if version(root, table) is None:
        return
    _sql(root, table, "OPTIMIZE {}")
    _sql(root, table, "VACUUM {}")
    log = root / table.name / "_delta_log"
    written = {name: time for name, time in log.modified().items() if name[:20].isdigit()}
    old = [name[:20] for name, time in written.items() if ".checkpoint." in name and time < before]
    for name in sorted(written):
        if name[:20] < max(old, default=""):
            (log / name).delete()


def _sql(root: Location, table: Table, statement: str) -> None:
    """Run a statement that has {} for the table. SQL works on a platform's own Delta too."""
    run_sql(root.spark, statement.format(f"delta.{sql_name(str(root / table.name))}"))
