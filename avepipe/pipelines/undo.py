"""Taking the last run back."""

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from avepipe.config import Config
from avepipe.errors import InputError
from avepipe.spark.locations import Location
from avepipe.spark.tables import RUNS, Run, now
from avepipe.spark.warehouse import RETENTION, Warehouse, holding


def undo(spark: SparkSession, config: Config) -> Run:
    """Restore every table to before the last run that still stands, and return that run."""
    with holding(Location.of(spark, config.required("warehouse"))) as warehouse:
        run = warehouse.interrupted() or _last_run(warehouse)
        if run.status != "undone" and now() - run.started_at > RETENTION:
            raise InputError(
                f"Run {run.run_id} is over {RETENTION.days} days old, so the files that it "
                "replaced may be gone. Run enrich or backfill with the right input instead."
            )
        run.status = "undone"
        warehouse.publish(run)
    return run


def _last_run(warehouse: Warehouse) -> Run:
    standing = warehouse.read(RUNS).where(F.col("status") != "undone")
    micros = {"timestampFormat": "yyyy-MM-dd'T'HH:mm:ss.SSSSSSXXX"}
    last = standing.orderBy(F.desc("started_at")).select(F.to_json(F.struct("*"), micros)).first()
    if not last:
        raise InputError(f"{warehouse.root} has no run left to undo.")
    return Run.model_validate_json(last[0])
