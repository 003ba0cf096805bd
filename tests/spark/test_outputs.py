import csv

import pytest
from pyspark.sql import functions as F

from avepipe.spark import outputs


@pytest.mark.usefixtures("cluster_settings")
def test_a_large_table_reaches_the_driver_in_small_parts_and_in_order(spark, tmp_path, monkeypatch):
    largest = []
    frame = type(spark.range(0))

    def noting_partitions(rows, *args, fetch=frame.toLocalIterator):
        sizes = rows.groupBy(F.spark_partition_id()).agg(F.sum(F.length("text"))).collect()
        largest.append(max(size for _, size in sizes))
        return fetch(rows, *args)

    monkeypatch.setattr(frame, "toLocalIterator", noting_partitions)
    monkeypatch.setattr(outputs, "BYTES_AT_ONCE", 2_000)
    odd = F.when(F.col("id") % 2 == 1, "é")
    rows = spark.range(1_000).orderBy(F.desc("id")).select(odd, F.col("id").cast("string"))

    assert outputs.write_rows(rows, ["odd", "id"], str(tmp_path / "rows.csv")) == 1_000
    with (tmp_path / "rows.csv").open(encoding="utf-8-sig") as file:
        header, *written = csv.reader(file)
    assert header == ["odd", "id"]
    assert written == [["é" * (number % 2), str(number)] for number in reversed(range(1_000))]
    assert largest[0] < 4_000


@pytest.mark.usefixtures("cluster_settings")
def test_a_table_that_is_small_only_on_disk_is_not_broadcast(spark, tmp_path):
    title = F.repeat(F.sha2(F.col("id").cast("string"), 256), 4).alias("title")
    spark.range(60_000).select("id", title).write.parquet(str(tmp_path / "titles"))
    assert sum(file.stat().st_size for file in (tmp_path / "titles").iterdir()) < 10 * 2**20

    joined = spark.range(10**9).join(spark.read.parquet(str(tmp_path / "titles")), "id")
    assert joined._jdf.queryExecution().sparkPlan().children().head().nodeName() == "SortMergeJoin"
