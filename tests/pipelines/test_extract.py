import pyarrow.parquet as pq
import pytest
from helpers import BEANS, BOOT, LOAFER, cli, expected, feed, found, row
from pyspark.sql import functions as F

from avepipe.spark import extract_values
from avepipe.spark.inference import task_count
from avepipe.spark.session import spark_setting

GOOD = [
    row("007", f"🔥 {LOAFER}"),
    row("008", f"🔥 {LOAFER}"),
    row("2", BOOT, description="<p>Made of <b>Suede</b> with a cushioned footbed.</p>"),
    row("3", BEANS, " coffee"),
]


def test_extract_writes_what_the_model_finds(capsys, spark, tmp_path, model):
    catalog = feed(tmp_path, [*GOOD, row("4", None), row("5", "Hose", "Garden")])
    out = tmp_path / "out [1]"
    command = ["extract", "--catalog", catalog, "--model", model, "--out", out]
    for _ in range(2):
        status, printed = cli(capsys, *command)
        assert status == 0
        assert found(pq.read_table(out).to_pylist()) == expected(model, GOOD)
    assert "4 extracted" in printed
    assert "1 uncovered: categories unknown to the model: Garden (1)" in printed
    assert pq.read_table(out / "_rejects")["reason"].to_pylist() == ["no title"]
    assert pq.read_table(out).column_names == [
        "product_id", "category", "attribute", "value", "normalized",
        "field", "start", "end", "score", "confidence", "model_version", "source",
    ]  # fmt: skip

    (out / "notes.txt").touch()
    assert cli(capsys, *command)[0] == 2
    assert (out / "notes.txt").exists()


@pytest.mark.parametrize(("command", "flag"), [("extract", "--out"), ("enrich", "--warehouse")])
def test_bad_input_exits_2_before_anything_is_written(
    capsys, spark, tmp_path, model, command, flag
):
    good, untitled = feed(tmp_path, GOOD), feed(tmp_path, [{"product_id": "1", "category": "c"}])
    for catalog, folder, message in [
        (untitled, model, "no column 'title'"),
        (tmp_path / "nowhere", model, "No catalog at"),
        (good, tmp_path / "nowhere", "No model or vectors at"),
    ]:
        status, printed = cli(
            capsys, command, "--catalog", catalog, "--model", folder, flag, tmp_path / "o"
        )
        assert status == 2
        assert message in printed
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize(("command", "flag"), [("extract", "--out"), ("enrich", "--warehouse")])
def test_an_unusable_target_is_named(capsys, spark, tmp_path, model, command, flag):
    catalog = feed(tmp_path, GOOD)
    for target, message in [(catalog, "is a file"), (tmp_path / "02:00", "cannot take the colon")]:
        status, printed = cli(capsys, command, "--catalog", catalog, "--model", model, flag, target)
        assert status == 2
        assert message in printed


def test_a_missing_gpu_is_named_and_nothing_is_left(capsys, spark, tmp_path, model):
    flags = ["--catalog", feed(tmp_path, GOOD), "--model", model, "--out", tmp_path / "o"]
    status, printed = cli(capsys, "extract", *flags, "--device", "cuda:99")
    assert (status, len(list(tmp_path.iterdir()))) == (2, 1)
    assert "Error: torch finds no GPU at cuda:99" in printed


def test_the_step_fits_transform_and_runs_the_model_once_in_the_tasks_that_it_sized(spark, model):
    products = spark.createDataFrame(GOOD[:2])
    values = products.transform(extract_values, model).where(F.col("score") > 0)
    assert found(value.asDict() for value in values.collect()) == expected(model, GOOD[:2])
    with spark_setting(spark, "spark.sql.maxPlanStringLength", "100000"):
        plan = values._jdf.queryExecution().executedPlan().toString().split("== Initial Plan")[0]
    assert (plan.count("ArrowEvalPython"), plan.count("Exchange")) == (1, 1)


def test_tasks_are_sized_by_rows(spark):
    assert [task_count(spark, rows) for rows in (0, 50, 1_000, 100_001)] == [1, 1, 2, 6]
