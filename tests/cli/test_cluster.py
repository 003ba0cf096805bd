"""The jobs on Spark's standalone master, with two workers that each have a folder of their own."""

import json
import os
import re
import signal
import subprocess
import sys
import tarfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil
import pyarrow.parquet as pq
import pytest
from helpers import LOAFER, contents, expected, feed, found, free_port, row, submit, table

from avepipe.sample import labelled_listings

pytestmark = pytest.mark.cluster
GPUS = ["7", "9"]  # addresses that no test machine has


class Cluster(NamedTuple):
    url: str
    workers: list[subprocess.Popen]

    def start(self, folder, job, *flags, conf=(), **popen):
        settings = [
            "spark.ui.enabled=false",
            "spark.sql.shuffle.partitions=2",
            "spark.databricks.delta.snapshotPartitions=1",
            f"spark.pyspark.python={sys.executable}",
            *conf,
        ]
        options = ["--master", self.url, *(f"--conf={setting}" for setting in settings)]
        return submit(job, flags, options, cwd=folder, **popen)

    def run(self, folder, job, *flags):
        output, _ = (driver := self.start(folder, job, *flags)).communicate(timeout=600)
        assert driver.returncode == 0, output
        return output

    def executor_in_mid_task(self, driver):
        """The JVM of a Python worker that has loaded the model."""
        while driver.poll() is None:
            for worker in self.workers:
                with suppress(psutil.NoSuchProcess):
                    for executor in psutil.Process(worker.pid).children():
                        for python in executor.children(recursive=True):
                            if any("onnxruntime" in file.path for file in python.memory_maps()):
                                return executor
            time.sleep(0.1)
        pytest.fail(driver.communicate()[0])


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    programs, port, daemons = Path(sys.executable).parent, free_port(), []
    url = f"spark://127.0.0.1:{port}"

    def start(role, *args, properties):
        folder = tmp_path_factory.mktemp(role)
        (folder / "spark.conf").write_text(properties)
        daemon = f"org.apache.spark.deploy.{role}.{role.title()}"
        flags = ["--host", "127.0.0.1", "--webui-port", "0", "--properties-file", "spark.conf"]
        with (folder / "log").open("w") as log:
            process = subprocess.Popen(
                [programs / "spark-class", daemon, *flags, *args],
                cwd=folder,
                env=os.environ | {
                    "PATH": f"{programs}:{os.environ['PATH']}",
                    "SPARK_LOCAL_IP": "127.0.0.1",
                    "SPARK_WORKER_DIR": str(folder / "work"),
                    "SPARK_LOCAL_DIRS": str(folder / "local"),
                },
                stdout=log,
                stderr=log,
                start_new_session=True,
            )  # fmt: skip
        daemons.append(process)

    start("master", "--port", str(port), properties="spark.master.rest.enabled false")
    for address in GPUS:
        script = tmp_path_factory.mktemp("gpu") / "discover.sh"
        script.write_text(
            f"#!/bin/sh\necho '{json.dumps({'name': 'gpu', 'addresses': [address]})}'"
        )
        script.chmod(0o755)
        prefix = "spark.worker.resource.gpu"
        gpu = f"{prefix}.amount 1\n{prefix}.discoveryScript {script}"
        start("worker", "--cores", "1", "--memory", "2g", url, properties=gpu)
    yield Cluster(url, daemons[1:])
    for daemon in daemons:
        os.killpg(daemon.pid, signal.SIGKILL)
        daemon.wait()


def test_killing_a_driver_and_an_executor_loses_nothing(cluster, night, tmp_path, model):
    listings = labelled_listings(30_000, seed=5)
    monday = listings[:500]
    tuesday = [r | {"title": f"{r['title']} {r['product_id']}"} for r in listings]
    for warehouse in ("w", "undisturbed"):
        night(monday, warehouse=tmp_path / warehouse)
    old = contents(tmp_path / "w")
    night(tuesday, warehouse=tmp_path / "undisturbed")
    flags = ["--catalog", feed(tmp_path, tuesday), "--model", model, "--warehouse", "w"]

    driver = cluster.start(tmp_path, "enrich", *flags, start_new_session=True)
    executor = cluster.executor_in_mid_task(driver)
    os.killpg(driver.pid, signal.SIGKILL)
    driver.communicate()
    assert contents(tmp_path / "w") == old
    assert list((tmp_path / "w" / "_leases").iterdir())
    executor.wait(60)

    driver = cluster.start(tmp_path, "enrich", *flags)  # at once, in spite of the lease
    cluster.executor_in_mid_task(driver).kill()
    output, _ = driver.communicate(timeout=600)
    assert driver.returncode == 0, output
    assert "Lost executor" in output
    assert contents(tmp_path / "w") == contents(tmp_path / "undisturbed")
    assert not (tmp_path / "w" / "_staging").exists()


def test_the_other_jobs_run_on_a_cluster(cluster, night, tmp_path, labels_file, model):
    rows = [row("1", LOAFER)]
    night(rows)
    before = contents(tmp_path / "w")
    cluster.run(tmp_path, "tokenize", "--catalog", labels_file, "--out", "tokens")
    cluster.run(tmp_path, "embed", "--tokens", "tokens", "--size", 8, "--out", "vectors")
    cluster.run(
        tmp_path, "train_ner", "--labels", labels_file, "--vectors", "vectors", "--out", "crf"
    )
    (tmp_path / "c.csv").write_text(f'product_id,category,title\n1,Shoes,"{LOAFER}"\n')
    cluster.run(tmp_path, "extract", "--catalog", "c.csv", "--model", "crf", "--out", "v")
    cluster.run(tmp_path, "backfill", "--model", model, "--ner", "crf", "--warehouse", "w")
    entities = found(table(tmp_path / "w", "ner_entities"))
    assert entities == found(pq.read_table(tmp_path / "v").to_pylist())
    assert entities == expected(tmp_path / "crf", rows) != set()
    cluster.run(tmp_path, "undo", "--warehouse", "w")
    assert contents(tmp_path / "w") == before


def test_each_task_takes_the_gpu_that_spark_assigned(cluster, tmp_path, model):
    conf = [
        "spark.executor.resource.gpu.amount=1",
        "spark.task.resource.gpu.amount=1",
        "spark.scheduler.minRegisteredResourcesRatio=1",
        "spark.cores.max=2",
        "spark.task.maxFailures=100",
    ]
    catalog = feed(tmp_path, [row(str(number), f"{LOAFER} {number}") for number in range(400)])
    flags = ["--catalog", catalog, "--model", model, "--out", "v"]
    driver = cluster.start(tmp_path, "extract", *flags, conf=conf, start_new_session=True)

    def tried(worker):
        """There is no such GPU, so a task's error says which one it went for."""
        logs = Path(psutil.Process(worker.pid).cwd(), "work").glob("*/*/stderr")
        return {gpu for log in logs for gpu in re.findall(r"no GPU at cuda:(\d+)", log.read_text())}

    while not all(taken := [tried(worker) for worker in cluster.workers]):
        assert driver.poll() is None, driver.communicate()[0]
        time.sleep(1)
    os.killpg(driver.pid, signal.SIGKILL)
    assert taken == [{address} for address in GPUS]


def test_workers_need_only_the_slim_environment(cluster, tmp_path, model, crf):
    packed = Path(__file__).parents[2] / "build" / "worker-env.tar.gz"
    assert packed.stat().st_size < 250e6
    conf = [
        f"spark.archives={packed}#env",
        "spark.pyspark.python=./env/bin/python",
        f"spark.pyspark.driver.python={sys.executable}",
    ]
    rows = [row("1", LOAFER)]
    flags = ["--catalog", feed(tmp_path, rows), "--model", model, "--ner", crf, "--warehouse", "w"]
    output, _ = (driver := cluster.start(tmp_path, "enrich", *flags, conf=conf)).communicate(
        timeout=600
    )
    assert driver.returncode == 0, output
    assert found(table(tmp_path / "w", "attribute_values")) == expected(model, rows)
    with tarfile.open(packed) as archive:
        folders = {name.split("/")[3] for name in archive.getnames() if name.count("/") > 3}
    assert "avepipe" in folders
    assert not folders & {"torch", "transformers", "great_expectations", "pyspark"}
