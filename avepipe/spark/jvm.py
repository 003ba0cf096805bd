"""All that reaches past Spark's DataFrame API: the JVM, the SparkContext, and errors' text."""

import re
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from py4j.protocol import Py4JError, Py4JJavaError
from pyspark import SparkConf, SparkContext, SparkFiles, StorageLevel
from pyspark.errors import PySparkException, PythonException
from pyspark.sql import SparkSession

from avepipe.errors import InputError

SPARK_ERRORS = (PySparkException, Py4JError)
_UNREADABLE = ("FAILED_READ_FILE", "CANNOT_MERGE_SCHEMAS", "CANNOT_READ_FILE_FOOTER", "PARQUET_")


def start_jvm(settings: Mapping[str, str]) -> None:
    """Unless spark-submit has."""
    SparkContext._ensure_initialized(conf=SparkConf().setAll([*settings.items()]))


def has_own_logging() -> bool:
    named = (_jvm().System.getProperty(f"{v}.configurationFile") for v in ("log4j", "log4j2"))
    return any(named) or bool(_jvm().ClassLoader.getSystemResource("log4j2.properties"))


def has_class(name: str) -> bool:
    return bool(_class_loader().getResource(name.replace(".", "/") + ".class"))


def load_jar(uri: str) -> None:
    _class_loader().addURL(_jvm().java.net.URL(uri))


def hadoop_path(*parts: object) -> Any:
    return _jvm().org.apache.hadoop.fs.Path(*parts)


def file_system(spark: SparkSession, path: Any) -> Any:
    return path.getFileSystem(spark._jsparkSession.sessionState().newHadoopConf())


def session_folder(spark: SparkSession) -> Path:
    """A new folder on the driver, which Spark removes when it stops."""
    return Path(tempfile.mkdtemp(dir=spark.sparkContext._temp_dir))


def ship(spark: SparkSession, name: str, write: Callable[[Path], object]) -> None:
    """Send executors a file, once for each name. A zip arrives unpacked."""
    context = spark.sparkContext
    if not any(uri.endswith(name) for uri in context.listArchives):
        write(path := session_folder(spark) / name)
        (context.addArchive if path.suffix == ".zip" else context.addFile)(path.as_uri())


def shipped(name: str = "") -> Path:
    """On an executor. With no name, the folder of shipped files, beside Spark's scratch files."""
    return Path(SparkFiles.getRootDirectory(), name)


def cores(spark: SparkSession) -> int:
    return spark.sparkContext.defaultParallelism


def assigns_gpus(spark: SparkSession) -> bool:
    return float(spark.conf.get("spark.task.resource.gpu.amount", None) or 0) > 0


def in_parallel(spark: SparkSession, work: Callable[[Any], Any], tasks: list[Any]) -> Iterator[Any]:
    """Do all at once, and then bring the results to the driver one by one."""
    results = spark.sparkContext.parallelize(tasks, len(tasks)).map(work)
    try:
        results.persist(StorageLevel.DISK_ONLY).count()
        yield from results.toLocalIterator()
    finally:
        results.unpersist()


def cause(error: Exception) -> str:
    """Spark's message, with no stack trace or plan."""
    text = error.java_exception.getMessage() if isinstance(error, Py4JJavaError) else str(error)
    return str(text).strip().splitlines()[0].split(" SQLSTATE")[0].rstrip(". ")


def refuses_parquet_type(error: Exception) -> bool:
    return "PARQUET_TYPE_" in str(error)


@contextmanager
def executors_input_errors() -> Iterator[None]:
    """Raise an executor's own message, such as that it has no GPU."""
    try:
        yield
    except PythonException as error:
        if message := re.search(r"errors\.InputError: (.*)", str(error)):
            raise InputError(message[1]) from None
        raise


@contextmanager
def unreadable_as_input_error(catalog: object) -> Iterator[None]:
    """Around Spark actions that read a catalog: a damaged file is bad input, not a crash."""
    try:
        yield
    except SPARK_ERRORS as error:
        lines = [line for line in str(error).splitlines() if any(c in line for c in _UNREADABLE)]
        if not lines and "CONFLICTING_" not in str(error):
            raise
        why = cause(Exception(lines[0][lines[0].find("[") :]) if lines else error)
        raise InputError(
            f"Cannot read the catalog {catalog}: {why}. "
            "Export it again, whole and with the same columns in every file."
        ) from None


def _class_loader() -> Any:
    return _jvm().Thread.currentThread().getContextClassLoader()


def _jvm() -> Any:
    return SparkContext._jvm
