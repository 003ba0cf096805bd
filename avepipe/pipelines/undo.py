"""Taking the last run back."""

from pyspark.sql import SparkSession

from avepipe.config import Config
from avepipe.errors import InputError
from avepipe.spark.delta_tables import can_restore
from avepipe.spark.locations import Location
from avepipe.spark.runs import last_published
from avepipe.spark.tables import DATA_TABLES, RUNS, Run, now
from avepipe.spark.warehouse import RETENTION, holding


def undo(spark: SparkSession, config: Config) -> Run:
    """Restore every table to before the last run that still stands, and return that run."""
    with holding(Location.of(spark, config.required("warehouse"))) as warehouse:
        run = warehouse.interrupted() or last_published(warehouse.read(RUNS))
        if not run:
            raise InputError(f"{warehouse.root} has no run left to undo.")
        if run.status != "undone":
            _check_restorable(warehouse.root, run)
        run.status = "undone"
        warehouse.publish(run)
    return run


def _check_restorable(root: Location, run: Run) -> None:
    """For every table before any is touched: an undo that is begun must be able to finish."""
    mend = "Run enrich or backfill with the right input instead."
    if now() - run.started_at > RETENTION:
        raise InputError(f"Run {run.run_id} is over {RETENTION.days} days old. {mend}")
    for table in DATA_TABLES:
        if not can_restore(root, table, run.versions_before.get(table.name)):
            raise InputError(f"Cannot read {table.name} as it was before run {run.run_id}. {mend}")
