"""Named tables, ANSI mode, and the habits of managed clusters."""

import json
import os
from importlib.metadata import version
from types import SimpleNamespace

import pandas as pd
import pytest
from helpers import BOOT, LOAFER, cli, contents, feed, row
from pyspark.sql.functions import pandas_udf

from avepipe import InputError
from avepipe.config import Inference
from avepipe.io.files import cache_folder
from avepipe.spark.delta_jars import OWN_DELTA, delta_package
from avepipe.spark.inference import task_inference
from avepipe.spark.jvm import own_workers
from avepipe.spark.session import spark_setting
from avepipe.spark.storage import Location
from avepipe.warehouse.delta_tables import read_table
from avepipe.warehouse.tables import PRODUCTS


def test_a_named_table_goes_in_and_named_tables_come_out(capsys, spark, night, tmp_path, model):
    spark.sql(f"CREATE DATABASE shop LOCATION '{tmp_path}/shop'")
    spark.sql(f"CREATE DATABASE enrichment LOCATION '{tmp_path}/enrichment'")
    spark.createDataFrame([row("1", LOAFER)]).write.saveAsTable("shop.products")
    flags = ["--model", model, "--warehouse", tmp_path / "w 'a' ${b}", "--register", "enrichment"]
    for _ in range(2):
        assert cli(capsys, "enrich", "--catalog", "table:shop.products", *flags)[0] == 0
    assert spark.table("enrichment.enriched_catalog").where("value = 'Kestrov'").count() == 1
    assert "Cannot read the catalog" in cli(capsys, "enrich", "--catalog", "table:no", *flags)[1]
    with pytest.raises(InputError, match=r"shop\.products is another table"):
        night([], register="shop")


@pytest.mark.slow
def test_ansi_mode_makes_no_difference(spark, night, tmp_path):
    rows = [
        row("1", LOAFER, updated_at="soon"),
        row(1e30, BOOT),
        row("x1", BOOT, updated_at="45358"),
    ]
    rows += [row("2", BOOT, attributes={"A": 1}), row("3", BOOT, attributes="?")]
    results = []
    for mode in ("true", "false"):
        with spark_setting(spark, "spark.sql.ansi.enabled", mode):
            reasons = night(rows, warehouse=tmp_path / mode).reject_reasons
        results.append((reasons, contents(tmp_path / mode) | {"rejects": None}))
    assert results[0] == results[1]
    assert len(results[0][1]["products"]) == 2


def test_the_summary_holds_each_outcome_and_inputs_may_be_uris(capsys, spark, tmp_path, model):
    summary, config = tmp_path / "summary.json", tmp_path / "c.yaml"
    config.write_text(f"model: {model.as_uri()}\nwarehouse: {tmp_path / 'w'}")

    def outcome(catalog):
        flags = ["--catalog", catalog, "--config", config.as_uri(), "--summary", summary.as_uri()]
        status, _ = cli(capsys, "enrich", *flags)
        written = json.loads(summary.read_text())
        assert written["exit_status"] == status
        return written["status"], written["run"] and written["run"]["rows"]

    assert outcome("nowhere") == ("failed", None)
    assert outcome(feed(tmp_path, [row("1", LOAFER, "Hats")])) == ("stopped", 1)
    assert outcome(feed(tmp_path, [row("1", LOAFER)])) == ("done", 1)


def test_a_home_that_cannot_be_written_gives_way_to_a_temporary_cache(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file" / "cache"))
    assert cache_folder().is_dir()


def test_deltas_python_fits_its_jars_and_a_platforms_delta_reads_for_itself(spark, night, tmp_path):
    from delta import DeltaTable

    assert delta_package(spark.version).endswith(f":{version('delta-spark')}")
    assert delta_package("3.5.3-amzn-0").startswith("io.delta:delta-spark_2.12:3.")
    night([row("1", LOAFER)])
    assert DeltaTable.forPath(spark, str(tmp_path / "w/products")).toDF().count() == 1
    with spark_setting(spark, OWN_DELTA, ""):
        assert night([row("1", LOAFER), row("2", BOOT)]).unchanged == 1
        plan = read_table(Location.of(spark, tmp_path / "w"), PRODUCTS)._jdf.queryExecution()
        files = plan.analyzed().collectLeaves().head().relation().location()
        assert ".delta." in files.getClass().getName()


def test_the_gpus_tasks_keep_to_workers_of_their_own(spark):
    def column():
        return pandas_udf(lambda ids: pd.Series(os.getpid(), ids.index), "long")("id")

    def workers(column, tasks):
        return {pid for (pid,) in spark.range(tasks, numPartitions=tasks).select(column).collect()}

    with own_workers(spark, "gpu"):
        on_gpu = column()
    others = workers(column(), 4)
    used = set().union(*(workers(on_gpu, 1) for _ in range(3)))
    assert (len(used), used & others) == (1, set())


@pytest.mark.parametrize(("visible", "number"), [("", 2), ("2", 0), ("3,2", 1), ("GPU-1f", 0)])
def test_a_task_finds_its_gpu_among_the_visible_ones(monkeypatch, visible, number):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    task = SimpleNamespace(resources=lambda: {"gpu": SimpleNamespace(addresses=["2"])})
    assert task_inference(Inference(), task).device == f"cuda:{number}"
