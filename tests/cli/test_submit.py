"""The entry points as users start them, each with a JVM of its own."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import BOOT, LOAFER, expected, feed, found, row, submit, table
from pyspark import SparkConf

from avepipe.spark.delta_jars import _fetched

pytestmark = pytest.mark.slow


def test_spark_submit_writes_delta_and_a_summary_and_nothing_else(
    spark, tmp_path, model, monkeypatch
):
    home = tmp_path / "home"
    home.mkdir()
    conf = tmp_path / "c.yaml"
    conf.write_text(f"spark: {{delta_jars: {_fetched(SparkConf())}}}")
    for name in ("HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME"):
        monkeypatch.setenv(name, str(home))
    for name in ("ORT_DISABLE_TELEMETRY", "CI"):
        monkeypatch.delenv(name, raising=False)
    for title in (LOAFER, BOOT):
        rows = [row("1", title)]
        flags = ["--catalog", feed(tmp_path, rows), "--model", model, "--warehouse", tmp_path / "w"]
        output, _ = (job := submit("enrich", [*flags, "--config", conf])).communicate()
        assert job.returncode == 0, output
        assert found(table(tmp_path / "w", "attribute_values")) == expected(model, rows)
        assert len(output.splitlines()) - len(re.findall(r": [\d.]+ s\n", output)) < 20
    assert not [path for path in home.rglob("*") if path.is_file()]  # such as telemetry


def test_a_failed_download_of_the_jars_names_the_mend(tmp_path):
    (tmp_path / "ivy.xml").write_text(
        '<ivysettings><settings defaultResolver="empty"/><resolvers>'
        f'<ibiblio name="empty" m2compatible="true" root="{tmp_path.as_uri()}"/>'
        "</resolvers></ivysettings>"
    )
    (tmp_path / "c.yaml").write_text(
        f"spark: {{conf: {{spark.jars.ivySettings: {tmp_path}/ivy.xml}}}}"
    )
    result = subprocess.run(
        [Path(sys.executable).with_name("avepipe"), "demo", "--config", "c.yaml"],
        cwd=tmp_path,
        env=os.environ | {"XDG_CACHE_HOME": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 2
    assert "Could not download io.delta" in result.stderr
    assert "spark.delta_jars" in result.stderr
