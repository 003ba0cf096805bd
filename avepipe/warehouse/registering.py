"""Making a warehouse's tables visible by name in the session's catalog."""

import re
from urllib.parse import unquote

from avepipe.errors import InputError
from avepipe.spark.columns import sql_name
from avepipe.spark.jvm import SPARK_ERRORS, cause
from avepipe.spark.session import run_sql
from avepipe.spark.storage import Location
from avepipe.warehouse.tables import DATA_TABLES, RUNS


def check_names(root: Location, database: str) -> None:
    """Create the database, and refuse one that has other tables by these names."""
    _run(root, database, "CREATE SCHEMA IF NOT EXISTS {}")
    for table in (*DATA_TABLES, RUNS):
        if root.spark.catalog.tableExists(name := f"{_quoted(database)}.{table.name}"):
            rows = run_sql(root.spark, f"DESCRIBE EXTENDED {name}").collect()
            places = [unquote(row.data_type) for row in rows if row.col_name == "Location"]
            own_place = unquote(str(root / table.name))
            if not places or str(Location.of(root.spark, places[-1])) != own_place:
                raise InputError(
                    f"{database}.{table.name} is another table. Give --register another name."
                )


def register(root: Location, database: str) -> None:
    """Name the tables in the database. They are external, so dropping a name leaves its files."""
    for table in (*DATA_TABLES, RUNS):
        path = re.sub(r"['\\]", r"\\\g<0>", str(root / table.name))
        _run(
            root,
            database,
            f"CREATE TABLE IF NOT EXISTS {{}}.{table.name} USING delta",
            f" LOCATION '{path}'",
        )


def _run(root: Location, database: str, statement: str, rest: str = "") -> None:
    try:
        run_sql(root.spark, statement.format(_quoted(database)) + rest)
    except SPARK_ERRORS as error:
        raise InputError(f"Cannot register the tables in {database}: {cause(error)}.") from None


def _quoted(database: str) -> str:
    return ".".join(sql_name(part.strip("`")) for part in database.split("."))
