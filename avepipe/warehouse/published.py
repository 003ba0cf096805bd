"""Reading a warehouse while a run may be publishing, or may have died at it."""

from typing import NamedTuple

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from avepipe.core.steps import log
from avepipe.errors import InputError
from avepipe.spark.storage import Location
from avepipe.warehouse.delta_tables import read_earlier
from avepipe.warehouse.folder import check_format, latest_versions
from avepipe.warehouse.publishing import interrupted_run
from avepipe.warehouse.runs import Run, last_published
from avepipe.warehouse.tables import DATA_TABLES, RUNS, Table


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
    versions, run = None, None
    while not run and versions != (versions := latest_versions(root, [*DATA_TABLES, RUNS])):
        run = interrupted_run(root)
    if not run:
        return Published(root, versions or {}, None)
    unfinished = f"Run {run.run_id} has not finished publishing"
    if not run.versions_before and not may_be_empty:
        raise InputError(f"{unfinished}, and it is the first. Wait, or if it died, run it again.")
    log.warning("%s, so the tables are read as they were before it.", unfinished)
    return Published(root, run.versions_before | latest_versions(root, [RUNS]), run)
