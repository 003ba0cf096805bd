"""Delta's jars: found, or fetched once from Maven, and put on a running JVM's class path."""

import os
import shutil
import subprocess
import tempfile
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path

import pyspark
from packaging.requirements import Requirement
from pyspark import SparkConf

from avepipe.core.steps import log
from avepipe.errors import InputError
from avepipe.io.files import cache_folder
from avepipe.spark.jvm import DELTAS, has_class, load_jar, spark_version

DELTA_CATALOG = "org.apache.spark.sql.delta.catalog.DeltaCatalog"
DELTA_EXTENSION = "io.delta.sql.DeltaSparkSessionExtension"
OWN_DELTA = "spark.avepipe.ownDelta"  # set where avepipe brought Delta, and no platform did
RESOLVER_SETTINGS = ("spark.jars.repositories", "spark.jars.ivySettings")


def provide_delta(conf: SparkConf, own_folder: str | None) -> None:
    """Load Delta's jars, unless Spark has them.

    Under spark-submit the JVM is up before our code runs, too late for `spark.jars.packages`.
    """
    if has_class(DELTA_EXTENSION):
        return
    folder = Path(own_folder).expanduser().resolve() if own_folder else _fetched(conf)
    if not any(folder.glob("*delta-spark*.jar")):
        raise InputError(f"{folder} holds no delta-spark jar. Mend spark.delta_jars in the config.")
    jars = [jar.as_uri() for jar in sorted(folder.glob("*.jar"))]
    for jar in jars:
        load_jar(jar)
    conf.set("spark.jars", ",".join(filter(None, [conf.get("spark.jars"), *jars])))
    conf.set(OWN_DELTA, "true")


def delta_package(spark: str) -> str:
    """Delta's name in Maven, in the installed delta-spark's version if that fits this Spark."""
    version = DELTAS[spark[:3]]
    with suppress(PackageNotFoundError):
        installed = distribution("delta-spark")
        (needs,) = (r for r in map(Requirement, installed.requires or ()) if r.name == "pyspark")
        version = installed.version if spark.partition("-")[0] in needs.specifier else version
    if version.startswith("3."):
        return f"io.delta:delta-spark_2.12:{version}"
    of_spark = "" if version.startswith("4.0.") else f"_{spark[:3]}"
    return f"io.delta:delta-spark{of_spark}_2.13:{version}"


def spark_home() -> Path:
    return Path(os.environ.get("SPARK_HOME") or pyspark.__path__[0])


def _fetched(conf: SparkConf) -> Path:
    package = delta_package(spark_version())
    cache = cache_folder()
    folder = cache / package.partition(":")[2].replace(":", "-")
    if folder.is_dir():
        return folder
    log.warning("Fetching %s into %s", package, folder)
    with tempfile.TemporaryDirectory(dir=cache) as scratch:
        draft = Path(scratch, "jars")
        draft.mkdir()
        for jar in _resolve(package, conf, Path(scratch)):
            shutil.copy(jar, draft)
        if not folder.exists():  # another process may have been quicker
            draft.rename(folder)
    return folder


def _resolve(package: str, conf: SparkConf, scratch: Path) -> list[Path]:
    """Run Spark's own resolver, which knows the caller's mirrors, and keep its log to ourselves."""
    script = scratch / "nothing.py"
    script.touch()
    settings = [f"--conf={key}={conf.get(key)}" for key in RESOLVER_SETTINGS if conf.get(key)]
    settings.append(f"--conf=spark.jars.ivy={scratch / 'ivy'}")
    submit = spark_home() / "bin" / "spark-submit"
    result = subprocess.run(
        [submit, "--master=local", f"--packages={package}", *settings, script],
        capture_output=True,
        text=True,
    )
    if result.returncode:
        causes = [line for line in result.stderr.splitlines() if "Exception" in line]
        raise InputError(
            f"Could not download {package} from Maven ({causes[0] if causes else result.stderr}). "
            "Set spark.delta_jars in the config to a folder of Delta's jars, or "
            "spark.jars.repositories under spark.conf to a mirror."
        )
    jars = scratch.glob("ivy/jars/*.jar")
    # Spark has its own copies of the other dependencies.
    return [jar for jar in jars if jar.name.startswith(("io.delta_", "io.unitycatalog_"))]
