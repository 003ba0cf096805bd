"""Settings for a local run on a few thousand products, where Spark's upkeep is most of the cost."""

import atexit
import hashlib
import shlex
import time
from collections.abc import Iterable
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow.parquet as pq

from avepipe.core.steps import step
from avepipe.io.files import cache_folder
from avepipe.spark.delta_jars import spark_home
from avepipe.spark.jvm import end_jvm

ARCHIVE_LIFE = timedelta(days=30)
MOST_ROWS = 10_000
BYTES_A_ROW = 200  # in a file that does not state its number of rows
# The optimizing compiler would take half of the CPU, and the run ends before that pays.
JVM_OPTIONS = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:ReservedCodeCacheSize=256m")
# On few rows, generating code and planning again take longer than the queries.
SQL_SETTINGS = {
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.codegen.factoryMode": "NO_CODEGEN",
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.constraintPropagation.enabled": "false",
    "spark.sql.shuffle.partitions": "1",
    "spark.sql.autoBroadcastJoinThreshold": "-1",  # a broadcast is a job of its own
    "spark.sql.ui.explainMode": "simple",
    "spark.databricks.delta.merge.materializeSource": "none",  # it is staged Parquet
}


def are_small(paths: Iterable[str | Path]) -> bool:
    """Whether each file or folder is small. Only Spark can size a URI or a named table."""
    return all(":" not in str(path) and _is_small(Path(path).expanduser()) for path in paths)


def class_archive_options(java_version: str, *, may_create: bool) -> list[str]:
    """JVM options to load Spark's classes ready-parsed, or to save them when this process ends."""
    jars = spark_home() / "jars"
    installation = f"{java_version} {jars} {jars.stat().st_mtime}"  # an archive fits only one
    name = hashlib.sha256(installation.encode()).hexdigest()[:16]
    archive = cache_folder() / f"classes-{name}.jsa"
    quiet = "-Xlog:disable"  # it would name every class that cannot be archived
    if archive.exists():
        return [quiet, shlex.quote(f"-XX:SharedArchiveFile={archive}")]
    if not may_create or cache_folder().name != "avepipe":  # a temporary cache would not keep it
        return []
    scratch = TemporaryDirectory(dir=archive.parent)
    draft = Path(scratch.name, archive.name)

    @atexit.register
    def keep_archive() -> None:
        with scratch, step("save Spark's classes, so that later runs start sooner"):
            if end_jvm() == 0 and draft.exists():
                draft.replace(archive)
        for other in archive.parent.glob("classes-*.jsa"):  # one that is still in use is made again
            if time.time() - other.stat().st_mtime > ARCHIVE_LIFE.total_seconds():
                other.unlink()

    return [quiet, shlex.quote(f"-XX:ArchiveClassesAtExit={draft}")]


def _is_small(path: Path) -> bool:
    rows = 0
    for file in path.rglob("[!._]*") if path.is_dir() else [path]:
        if file.is_file() and file.parent.name != "_delta_log":
            rows += _rows(file)
        if rows > MOST_ROWS:
            return False
    return True


def _rows(file: Path) -> int:
    try:
        return int(pq.read_metadata(file).num_rows)
    except (OSError, ValueError):  # it is not Parquet
        return file.stat().st_size // BYTES_A_ROW
