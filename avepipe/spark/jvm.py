"""Calls into the JVM and the SparkContext, and what tells Spark's versions and modes apart."""

import json
import re
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from py4j.protocol import Py4JError, Py4JJavaError
from pyspark import SparkConf, SparkContext, SparkFiles, StorageLevel
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

from avepipe.errors import InputError

SPARK_ERRORS = (PySparkException, Py4JError)
# For each Spark, a Delta that runs on it, in case the installed delta-spark is another Spark's.
DELTAS = {"3.5": "3.3.2", "4.0": "4.0.1", "4.1": "4.4.1"}
CONNECT_CORES = 16  # a Connect session does not tell
_HADOOP_PATH = "org.apache.hadoop.fs.Path"
_BUSY_CLASSES = ("functions", "org.apache.spark.sql.functions", "PythonUtils", _HADOOP_PATH)
_UNREADABLE = (
    "CANNOT_MERGE_INCOMPATIBLE",
    "error while reading file",
    "FAILED_READ_FILE",
    "CANNOT_MERGE_SCHEMAS",
    "CANNOT_READ_FILE_FOOTER",
    "PARQUET_",
)

_sent: WeakKeyDictionary[object, set[str]] = WeakKeyDictionary()


def start_jvm(settings: Mapping[str, str]) -> None:
    """Start the JVM, unless spark-submit has."""
    SparkContext._ensure_initialized(conf=SparkConf().setAll([*settings.items()]))
    # py4j would search the jars for these at every use, which is a tenth of a small run's time.
    for name in _BUSY_CLASSES:
        setattr(_jvm(), name, getattr(_jvm(), name))


def end_jvm() -> int | None:
    """Stop Spark and wait for the JVM, if this process started one. Returns its exit status."""
    gateway: Any = SparkContext._gateway
    if not gateway or not gateway.proc:
        return None
    if session := SparkSession.getActiveSession():
        session.stop()
    gateway.shutdown()
    SparkContext._gateway = SparkContext._jvm = None
    gateway.proc.stdin.close()  # the JVM takes that as its sign to end
    return int(gateway.proc.wait())


def has_jvm() -> bool:
    return SparkContext._gateway is not None


def spark_version() -> str:
    version = str(_jvm().org.apache.spark.package.SPARK_VERSION())
    if version[:3] not in DELTAS:
        raise InputError(f"This is Spark {version}, and avepipe runs on {', '.join(DELTAS)}.")
    return version


def is_connect(spark: SparkSession) -> bool:
    return ".connect." in type(spark).__module__


def is_local(spark: SparkSession) -> bool:
    return not is_connect(spark) and str(spark.sparkContext.master).split("[")[0] == "local"


def needs_jvm(spark: SparkSession) -> None:
    if is_connect(spark):
        raise InputError(
            "This needs Spark's file systems, which Spark Connect lacks: use a classic session."
        )


def has_own_logging() -> bool:
    named = (_jvm().System.getProperty(f"{v}.configurationFile") for v in ("log4j", "log4j2"))
    return any(named) or bool(_jvm().ClassLoader.getSystemResource("log4j2.properties"))


def use_plain_locale() -> None:
    """Set Java's locale to US. In a Turkish one, its `lower` would differ from Python's."""
    _jvm().java.util.Locale.setDefault(_jvm().java.util.Locale.US)


def add_compiler_directives(directives: list[dict[str, Any]]) -> str | None:
    """As `jcmd Compiler.directives_add`. Returns the reply, or None if this JVM cannot."""
    java = _jvm().java
    with suppress(Py4JError), tempfile.NamedTemporaryFile("w", suffix=".json") as file:
        json.dump(directives, file)
        file.flush()
        arguments = _array(
            java.lang.Object,
            _jvm().javax.management.ObjectName("com.sun.management:type=DiagnosticCommand"),
            "compilerDirectivesAdd",
            _array(java.lang.Object, _array(java.lang.String, file.name)),
            _array(java.lang.String, "[Ljava.lang.String;"),
        )
        # Through the interface, since Java hides the server's own class from py4j.
        methods = java.lang.Class.forName("javax.management.MBeanServerConnection").getMethods()
        invoke = next(method for method in methods if method.getName() == "invoke")
        server = java.lang.management.ManagementFactory.getPlatformMBeanServer()
        return str(invoke.invoke(server, arguments))
    return None


def has_class(name: str) -> bool:
    return bool(_class_loader().getResource(name.replace(".", "/") + ".class"))


def load_jar(uri: str) -> None:
    _class_loader().addURL(_jvm().java.net.URL(uri))


def hadoop_path(*parts: object) -> Any:
    return getattr(_jvm(), _HADOOP_PATH)(*parts)


def file_system(spark: SparkSession, path: Any) -> Any:
    return path.getFileSystem(spark._jsparkSession.sessionState().newHadoopConf())


def parquet_schema(spark: SparkSession, path: Any) -> str:
    """The schema in the file's footer. Spark's reader would take a job for each file."""
    parquet = _jvm().org.apache.parquet.hadoop
    file = parquet.util.HadoopInputFile.fromPath(
        path, spark.sparkContext._jsc.hadoopConfiguration()
    )
    reader = parquet.ParquetFileReader.open(file)
    try:
        return str(reader.getFileMetaData().getSchema().toString())
    finally:
        reader.close()


def session_folder(spark: SparkSession) -> Path:
    """A new folder on the driver, which Spark removes when it stops."""
    return Path(tempfile.mkdtemp(dir=spark.sparkContext._temp_dir))


def ship(spark: SparkSession, name: str, write: Callable[[Path], object]) -> None:
    """Send executors a file, once for each name. A zip arrives unpacked."""
    sent = _sent.setdefault(spark if is_connect(spark) else spark.sparkContext, set())
    if name in sent:
        return
    if is_connect(spark):
        with tempfile.TemporaryDirectory() as folder:
            write(path := Path(folder, name))
            spark.addArtifact(str(path), archive=True)
    else:
        write(path := session_folder(spark) / name)
        context = spark.sparkContext
        (context.addArchive if path.suffix == ".zip" else context.addFile)(path.as_uri())
    sent.add(name)


def shipped(name: str = "") -> Path:
    """A shipped file's path on an executor. With no name, the folder of shipped files."""
    return Path(SparkFiles.getRootDirectory(), name)


def cores(spark: SparkSession) -> int:
    return CONNECT_CORES if is_connect(spark) else spark.sparkContext.defaultParallelism


def assigns_gpus(spark: SparkSession) -> bool:
    with suppress(*SPARK_ERRORS):  # a serverless platform hides its settings
        return float(spark.conf.get("spark.task.resource.gpu.amount", None) or 0) > 0
    return False


@contextmanager
def own_workers(spark: SparkSession, name: str) -> Iterator[None]:
    """A UDF that is applied in this block gets Python workers that no other UDF shares.

    Spark keeps a pool for each environment, and starts a worker only if none there is idle.
    """
    environment = {} if is_connect(spark) else spark.sparkContext.environment
    environment["AVEPIPE_WORKERS"] = name
    try:
        yield
    finally:
        del environment["AVEPIPE_WORKERS"]


def in_parallel(spark: SparkSession, work: Callable[[Any], Any], tasks: list[Any]) -> Iterator[Any]:
    """Run all tasks at once, and then bring the results to the driver one by one."""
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
    return bool(re.search("PARQUET_TYPE_|Illegal Parquet type", str(error)))


@contextmanager
def executors_input_errors() -> Iterator[None]:
    """Raise an executor's own message, such as that it has no GPU."""
    try:
        yield
    except SPARK_ERRORS as error:  # Spark 3.5 wraps it in a Java one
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


def _array(kind: Any, *items: object) -> Any:
    gateway: Any = SparkContext._gateway
    array = gateway.new_array(kind, len(items))
    for place, item in enumerate(items):
        array[place] = item
    return array


def _class_loader() -> Any:
    return _jvm().Thread.currentThread().getContextClassLoader()


def _jvm() -> Any:
    return SparkContext._jvm
