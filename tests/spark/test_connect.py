"""The DataFrame steps against a real Spark Connect server on loopback."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pyspark
import pytest
from deltalake import write_deltalake
from helpers import BOOT, BRIEF_JVM, LOAFER, expected, found, free_port, row

from avepipe.spark.delta_jars import DELTA_CATALOG, DELTA_EXTENSION, _fetched

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(pyspark.__version__ < "4", reason="its Connect server is a separate jar"),
]

# In a process of its own, since pyspark serves one kind of session at a time.
CLIENT = """
import json, sys
import avepipe
from avepipe.pipelines.enrich import enrich
from avepipe.spark import accepted, extract_values, read_catalog, spark_session
from avepipe.spark import tokenize_products, triage

spark, (folder, model) = spark_session(), sys.argv[1:]
spark.read.parquet(f"{folder}/c.parquet").write.saveAsTable("products")
results = {}
for path in ("table:products", f"{folder}/c.parquet", f"{folder}/delta"):
    products = read_catalog(spark, path).transform(triage).transform(accepted)
    results[path] = [value.asDict() for value in extract_values(products, model).collect()]
tokens = sorted(each.tokens[0] for each in tokenize_products(products).collect())
try:
    enrich(spark, avepipe.Config(catalog="table:products", model=model, warehouse="w"))
except avepipe.InputError as error:
    print(json.dumps([results, tokens, str(error)]))
"""


@pytest.fixture
def server(spark, tmp_path):
    settings = {
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.connect.grpc.binding.port": (port := free_port()),
        "spark.driver.extraClassPath": _fetched(pyspark.SparkConf()) / "*",
        "spark.sql.extensions": DELTA_EXTENSION,
        "spark.sql.catalog.spark_catalog": DELTA_CATALOG,
        "spark.databricks.delta.snapshotPartitions": 1,
        "spark.sql.shuffle.partitions": 2,
        "spark.ui.enabled": "false",
    }
    command = [Path(pyspark.__path__[0], "bin/spark-submit"), "--master", "local[2]"]
    command += [f"--conf={key}={value}" for key, value in settings.items()]
    command += [
        "--class",
        "org.apache.spark.sql.connect.service.SparkConnectServer",
        "spark-internal",
    ]
    environment = os.environ | BRIEF_JVM | {"PYSPARK_PYTHON": sys.executable}
    environment["SPARK_HOME"] = pyspark.__path__[0]
    with (tmp_path / "log").open("w") as log:
        process = subprocess.Popen(
            command, cwd=tmp_path, env=environment, stdout=log, stderr=log, start_new_session=True
        )
    yield f"sc://127.0.0.1:{port}"
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def test_the_steps_work_and_the_warehouse_says_that_it_cannot(server, tmp_path, model):
    rows = [row("1", LOAFER), row("2", BOOT)]
    table = pa.Table.from_pylist([*rows, row("3", None)])
    pq.write_table(table, tmp_path / "c.parquet")
    write_deltalake(tmp_path / "delta", pa.Table.from_pylist([row("overwritten", BOOT)]))
    write_deltalake(tmp_path / "delta", table, mode="overwrite")
    environment = os.environ | {"SPARK_REMOTE": server}
    command = [sys.executable, "-c", CLIENT, tmp_path, model]
    results, tokens, refusal = json.loads(
        subprocess.check_output(command, env=environment, timeout=300)
    )
    assert [found(values) for values in results.values()] == [expected(model, rows)] * 3
    assert tokens == ["Kestrov", "Velloro"]
    assert "Spark Connect lacks" in refusal
