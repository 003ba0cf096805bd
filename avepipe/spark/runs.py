"""Reading earlier runs, and keeping a record of one that fails."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from avepipe.errors import DISK_FULL, GateError, InputError, is_disk_full
from avepipe.spark.columns import ISO_TIME
from avepipe.spark.delta_tables import version
from avepipe.spark.tables import RUNS, Run
from avepipe.spark.upgrade import upgrade
from avepipe.spark.warehouse import FORMAT_VERSION, PUBLISHED, Warehouse, published


def newest_runs(runs: DataFrame, count: int) -> list[Run]:
    as_json = F.to_json(F.struct("*"), {"timestampFormat": ISO_TIME})
    newest = runs.orderBy(F.desc("started_at")).limit(count).select(as_json)
    return [Run.model_validate_json(text) for (text,) in newest.collect()]


def last_published(runs: DataFrame) -> Run | None:
    """The run whose work the tables now show."""
    return next(iter(newest_runs(published(runs), 1)), None)


def without_passwords(text: str) -> str:
    return re.sub(r"//[^/\s]*:[^/\s]*@", "//", text)


@contextmanager
def new_run(warehouse: Warehouse, command: str, **known: Any) -> Iterator[tuple[Run, Run | None]]:
    """Yield a run and the last one published. If the block fails, only the record is published."""
    last = _settle(warehouse)
    if last and last.format_version < FORMAT_VERSION:
        last = upgrade(warehouse, last)
    run = Run(
        command=command,
        versions_before=warehouse.versions(),
        format_version=FORMAT_VERSION,
        **known,
    )
    warehouse.record_start(run)
    try:
        yield run, last
    except Exception as error:
        with suppress(Exception):  # Spark may be gone, and the first error is the one to show
            _record_failure(warehouse, run, error)
        raise


def _settle(warehouse: Warehouse) -> Run | None:
    """The last run published. One that is still on record as running was killed."""
    if version(warehouse.root, RUNS) is None:
        return None
    runs = warehouse.read(RUNS).where(F.col("status").isin("running", *PUBLISHED))
    for run in newest_runs(runs, 2):
        if run.status != "running":
            return run
        warehouse.record(run.model_copy(update={"status": "killed"}))
    return None


def _record_failure(warehouse: Warehouse, run: Run, error: Exception) -> None:
    warehouse.check_lease()
    if warehouse.interrupted():  # signed, so the next run will finish it
        return
    warehouse.discard()
    has_published = run.finished_at is not None  # a backfill's earlier chunks
    if isinstance(error, GateError):
        if has_published:
            warehouse.publish(run.model_copy(update={"status": "undone"}))
        run.status = "stopped"
    else:
        run.status = "unfinished" if has_published else "failed"
        cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        cause = DISK_FULL if is_disk_full(error) else cause
        run.error = without_passwords(cause)[:2_000]
    warehouse.publish(run)
