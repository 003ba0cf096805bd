"""Which runs count as small, and what they are spared."""

import os
import subprocess
import sys

import pandas as pd
from helpers import BOOT, BRIEF_JVM, CLOGS, LOAFER, row

from avepipe.spark.small_runs import BYTES_A_ROW, MOST_ROWS, are_small
from avepipe.warehouse import delta_tables


def test_parquet_is_sized_by_its_rows_and_other_files_by_their_bytes(tmp_path):
    (tmp_path / "parts").mkdir()
    half = pd.DataFrame({"title": ["a"] * (MOST_ROWS // 2 + 1)})
    half.to_parquet(tmp_path / "parts" / "1.parquet")
    (tmp_path / "feed.csv").write_text("x" * BYTES_A_ROW * MOST_ROWS)
    assert are_small([tmp_path / "parts", tmp_path / "feed.csv", tmp_path / "not yet there"])

    half.to_parquet(tmp_path / "parts" / "2.parquet")
    (tmp_path / "feed.csv").write_text("x" * BYTES_A_ROW * (MOST_ROWS + 1))
    for large in (tmp_path / "parts", tmp_path / "feed.csv", "s3a://bucket/feed", "table:products"):
        assert not are_small([tmp_path / "not yet there", large])


def test_a_night_starts_no_merge_that_has_nothing_to_merge(night, monkeypatch):
    rows = [row("1", LOAFER), row("2", BOOT), row("3", CLOGS)]
    night(rows)
    merged = []

    def noting_the_table(root, table, statement, run=delta_tables._sql):
        merged.append(table.name)
        run(root, table, statement)

    monkeypatch.setattr(delta_tables, "_sql", noting_the_table)
    night([rows[0] | {"updated_at": "2026-01-01"}])
    assert merged == ["products"]


def test_the_jvm_takes_the_compilers_directives():
    program = """
from avepipe.spark import compiler, jvm
jvm.start_jvm({})
print(compiler.optimize_only_per_row_code())
"""
    environment = {k: v for k, v in os.environ.items() if not k.startswith("PYSPARK_")} | BRIEF_JVM
    printed = subprocess.check_output([sys.executable, "-c", program], env=environment, text=True)
    assert "2 compiler directives added" in printed
