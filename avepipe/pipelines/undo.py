"""Taking the last run back."""

from pyspark.sql import SparkSession

from avepipe.config import Config
from avepipe.errors import InputError
from avepipe.spark.storage import Location
from avepipe.warehouse.commits import RETENTION, Warehouse, locked_warehouse
from avepipe.warehouse.delta_tables import can_restore, read_table
from avepipe.warehouse.older_formats import UPGRADE
from avepipe.warehouse.records import PUBLISHED, Run, newest_runs, now
from avepipe.warehouse.tables import DATA_TABLES, REJECTS, RUNS

MOST_RUNS = 10_080  # one a minute, for as long as a run can be undone


def undo(spark: SparkSession, config: Config) -> Run:
    """Restore every table to before the last run that changed something, and return that run."""
    with locked_warehouse(Location.of(spark, config.required("warehouse"))) as warehouse:
        run = warehouse.interrupted() or _last_to_change(warehouse)
        if not run:
            raise InputError(f"{warehouse.root} has no run left to undo.")
        if run.status != "undone":
            _check_restorable(warehouse.root, run)
        warehouse.publish(run := run.plus({"status": "undone"}))
    return run


def _last_to_change(warehouse: Warehouse) -> Run | None:
    """A run changed something if the next one found other versions than it did.

    Rejects do not count, since a retry stores the same ones again.
    """
    after = warehouse.versions()
    for run in newest_runs(read_table(warehouse.root, RUNS), MOST_RUNS):
        changed = {name for name, _ in after.items() ^ run.versions_before.items()}
        if run.status in PUBLISHED and run.command != UPGRADE and changed - {REJECTS.name}:
            return run
        after = run.versions_before
    return None


def _check_restorable(root: Location, run: Run) -> None:
    """Check every table before any is touched: an undo that has begun must be able to finish."""
    mend = "Run enrich or backfill with the right input instead."
    if now() - run.started_at > RETENTION:
        raise InputError(f"Run {run.run_id} is over {RETENTION.days} days old. {mend}")
    for table in DATA_TABLES:
        if not can_restore(root, table, run.versions_before.get(table.name)):
            raise InputError(f"Cannot read {table.name} as it was before run {run.run_id}. {mend}")
