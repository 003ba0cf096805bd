"""Reading earlier runs, and keeping a record of one that fails."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from avepipe.errors import GateError, InputError
from avepipe.spark.columns import ISO_TIME
from avepipe.spark.tables import RUNS, Run
from avepipe.spark.warehouse import Warehouse


def newest_runs(runs: DataFrame, count: int) -> list[Run]:
    as_json = F.to_json(F.struct("*"), {"timestampFormat": ISO_TIME})
    newest = runs.orderBy(F.desc("started_at")).limit(count).select(as_json)
    return [Run.model_validate_json(text) for (text,) in newest.collect()]


def published(runs: DataFrame) -> DataFrame:
    return runs.where(F.col("status").isin("done", "unfinished"))


def last_published(runs: DataFrame) -> Run | None:
    """The run whose work the tables now show."""
    return next(iter(newest_runs(published(runs), 1)), None)


def without_passwords(text: str) -> str:
    return re.sub(r"//[^/\s]*:[^/\s]*@", "//", text)


@contextmanager
def new_run(warehouse: Warehouse, command: str) -> Iterator[tuple[Run, Run | None]]:
    """Yield a run and the last one published. If the block fails, only the record is published."""
    run = Run(command=command, versions_before=warehouse.versions())
    last = last_published(warehouse.read(RUNS)) if run.versions_before else None
    try:
        yield run, last
    except Exception as error:
        with suppress(Exception):  # Spark may be gone, and the first error is the one to show
            _record_failure(warehouse, run, error)
        raise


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
        run.error = without_passwords(cause)[:2_000]
    warehouse.publish(run)
