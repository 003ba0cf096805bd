"""The Spark session: the caller's if there is one, otherwise a local one sized to the machine."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil
from pyspark import SparkConf
from pyspark.sql import DataFrame, SparkSession

from avepipe.config import Spark
from avepipe.errors import InputError
from avepipe.spark import small_runs
from avepipe.spark.compiler import optimize_only_per_row_code
from avepipe.spark.delta_jars import DELTA_CATALOG, DELTA_EXTENSION, provide_delta
from avepipe.spark.jvm import has_own_logging, start_jvm, use_plain_locale

# pandas writes times in nanoseconds, which Spark refuses unless it may read them as numbers.
NANOSECONDS = "spark.sql.legacy.parquet.nanosAsLong"
DEFAULTS = {
    NANOSECONDS: "true",
    "spark.app.name": "avepipe",
    # Noting the Python line behind each column expression takes several calls to the JVM.
    "spark.python.sql.dataFrameDebugging.enabled": "false",
    "spark.sql.catalog.spark_catalog": DELTA_CATALOG,
    # Delta lists files in this many tasks to restore or vacuum a table. Spark's own is 10,000.
    "spark.sql.sources.parallelPartitionDiscovery.parallelism": "16",
    "spark.sql.session.timeZone": "UTC",
    # Spark takes a file's size for its rows' size in memory, and would broadcast a million titles.
    "spark.sql.sources.fileCompressionFactor": "5",
}
LOCAL_DEFAULTS = {
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.host": "127.0.0.1",
    "spark.ui.enabled": "false",
    # Spark's 200 shuffle tasks and Delta's 50 for each read of a log are meant for clusters.
    "spark.sql.shuffle.partitions": str(2 * (os.cpu_count() or 1)),
    "spark.databricks.delta.snapshotPartitions": "1",
    # ICU takes seconds to build its tables. See `use_plain_locale` for Java's own `lower`.
    "spark.sql.icu.caseMappings.enabled": "false",
}


def spark_session(
    settings: Spark | None = None,
    *,
    small: bool = False,
    publishes: bool = False,
    for_command: bool = False,
) -> SparkSession:
    """A session that can read and write Delta. `spark-submit` settings win over `settings`.

    `small` tunes a local one for a few thousand products. A run that `publishes` loads nearly
    every class that any command needs, so the first such run saves them for the others.
    A local session `for_command` runs only avepipe's queries, so its JVM is tuned for those.
    """
    if active := SparkSession.getActiveSession():
        return active
    settings = settings or Spark()
    chosen = {key: str(value) for key, value in settings.conf.items()}
    if {"SPARK_REMOTE", "DATABRICKS_RUNTIME_VERSION"} & os.environ.keys():
        return SparkSession.builder.getOrCreate()  # the server's or the platform's, as it is
    java_options: list[str] = []
    if "PYSPARK_GATEWAY_PORT" not in os.environ:  # spark-submit has started a JVM, and sets this
        java = _java_version()
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
        if small and chosen.get("spark.master", "local").startswith("local"):
            java_options += small_runs.JVM_OPTIONS
            java_options += small_runs.class_archive_options(java, may_create=publishes)
    start_jvm(_own_jvm(java_options) | chosen)
    conf = SparkConf()
    is_local = conf.get("spark.master", "local").startswith("local")
    defaults = dict(DEFAULTS)
    if is_local:
        use_plain_locale()
        if for_command:
            optimize_only_per_row_code()
        defaults |= LOCAL_DEFAULTS | (small_runs.SQL_SETTINGS if small else {})
    if not has_own_logging():  # a local task's error comes back as an exception anyway
        defaults["spark.log.level"] = "FATAL" if is_local else "ERROR"
    for key, value in (defaults | chosen).items():
        conf.setIfMissing(key, value)
    extensions = [name for name in conf.get("spark.sql.extensions", "").split(",") if name]
    if not any("delta" in name.lower() for name in extensions):  # a platform may have its own
        conf.set("spark.sql.extensions", ",".join([*extensions, DELTA_EXTENSION]))
    provide_delta(conf, settings.delta_jars)
    return SparkSession.builder.config(conf=conf).getOrCreate()


@contextmanager
def spark_setting(spark: SparkSession, key: str, value: str) -> Iterator[None]:
    """Set a key for this block only, since the session may be the caller's."""
    callers = spark.conf.get(key, None)
    spark.conf.set(key, value)
    try:
        yield
    finally:
        if callers is None:
            spark.conf.unset(key)
        else:
            spark.conf.set(key, callers)


def check_has_delta(spark: SparkSession) -> None:
    """Refuse a session with Spark's own catalog. A platform's catalog is trusted to know Delta."""
    catalog = spark.conf.get("spark.sql.catalog.spark_catalog", None)
    if catalog in (None, "builtin") and "DATABRICKS_RUNTIME_VERSION" not in os.environ:
        raise InputError(
            "This Spark session lacks Delta. Start it with Delta's extension and catalog, "
            "or with avepipe.spark.spark_session()."
        )


def run_sql(spark: SparkSession, statement: str) -> DataFrame:
    with spark_setting(spark, "spark.sql.variable.substitute", "false"):  # a path may hold ${...}
        return spark.sql(statement)


def _own_jvm(java_options: list[str]) -> dict[str, str]:
    """What can be set only before the JVM starts."""
    gigabytes = min(max(psutil.virtual_memory().total // 4 // 2**30, 1), 16)
    logging = Path(__file__).with_name("quiet.properties").as_uri()
    java_options = [f"-Dlog4j2.configurationFile={logging}", *java_options]
    return {
        "spark.master": "local[*]",
        "spark.driver.memory": f"{gigabytes}g",
        "spark.driver.defaultJavaOptions": " ".join(java_options),
        "spark.ui.showConsoleProgress": str(sys.stderr.isatty()),
    }


def _java_version() -> str:
    """Java's version banner. A Java that is too old is refused."""
    home = os.environ.get("JAVA_HOME")
    java = shutil.which(Path(home, "bin", "java") if home else "java")
    banner = (
        subprocess.run([java, "-version"], capture_output=True, text=True).stderr if java else ""
    )
    version = re.search(r'version "([\d.]+)', banner)
    if not version or int(version[1].split(".")[0]) < 17:
        raise InputError(
            f"Spark needs Java 17 or newer, and {'JAVA_HOME' if home else 'PATH'} has "
            f"{version[1] if version else 'none'}. Install it (apt install default-jre-headless, "
            "or brew install openjdk@17), or point JAVA_HOME at it."
        )
    return banner
