"""The entry points as users start them, each with a JVM of its own."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import BOOT, LOAFER, expected, feed, found, row, submit, table

pytestmark = pytest.mark.slow


def test_spark_submit_writes_and_merges_delta_and_prints_only_a_summary(tmp_path, model):
    for title in (LOAFER, BOOT):
        rows = [row("1", title)]
        flags = ["--catalog", feed(tmp_path, rows), "--model", model, "--warehouse", tmp_path / "w"]
        output, _ = (job := submit("enrich", flags)).communicate()
        assert job.returncode == 0, output
        assert found(table(tmp_path / "w", "attribute_values")) == expected(model, rows)
        assert len(output.splitlines()) < 20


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
