"""`export --since`, and comparing models before a switch."""

import json
import shutil

import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable
from helpers import BOOT, CLOGS, LOAFER, cli, contents, reseal, row, table

from avepipe import Config, InputError
from avepipe.pipelines.backfill import backfill
from avepipe.pipelines.export import export
from avepipe.pipelines.undo import undo


@pytest.fixture
def exported(spark, tmp_path):
    def run(**options):
        out = tmp_path / "e.parquet"
        export(spark, Config(warehouse=str(tmp_path / "w"), out=str(out)), **options)
        rows = pq.read_table(out).to_pylist()
        if "since" in options:
            return {(r["product_id"], r["attribute"]): (r["change"], r["value"]) for r in rows}
        return {(r["product_id"], n): r[n] for r in rows for n in list(r)[3:-3] if r[n]}

    return run


@pytest.mark.slow
def test_changes_bring_an_earlier_export_up_to_date(spark, night, tmp_path, exported):
    first = night([row("edit", LOAFER), row("gone", CLOGS), row("same", BOOT)])
    index = exported()
    assert {change for change, _ in exported(since="last").values()} == {"added"}

    night([row("edit", BOOT), row("same", BOOT)], snapshot=True)
    night([row("undone", CLOGS)])
    undo(spark, Config(warehouse=str(tmp_path / "w")))
    night([row("same", BOOT, attributes={"Care": ["Wipe", "Dry"]})])
    now, changes = exported(), exported(since="last")
    assert {change for change, _ in changes.values()} == {"added", "changed", "removed"}
    index |= {key: value for key, (_, value) in changes.items()}
    assert {key: value for key, value in index.items() if value} == now
    assert exported(since="last") == changes  # a retry

    night([row("edit", CLOGS)])
    assert ("same", "Care") in exported(since=first.run_id)  # a look
    assert {product for product, _ in exported(since="last")} == {"edit"}

    night([row("edit", LOAFER)])
    enriched = DeltaTable(tmp_path / "w" / "enriched_catalog")
    enriched.vacuum(0, dry_run=False, enforce_retention_duration=False)
    exported()
    with pytest.raises(InputError, match="Make a full export"):
        exported(since="last")
    exported(reset_since=True)
    assert exported(since="last") == {}


def test_a_value_that_stays_is_not_rewritten(spark, night, tmp_path, model):
    warehouse = tmp_path / "w"
    night([row("1", LOAFER, attributes={"Care": "Wipe"})])
    before = table(warehouse, "enriched_catalog")
    reseal(twin := shutil.copytree(model, tmp_path / "twin"), held_out={})
    assert backfill(spark, Config(warehouse=str(warehouse), model=str(twin))).extracted == 1
    assert table(warehouse, "enriched_catalog") == before

    night([row("1", LOAFER, attributes={"Care": "Wash"})], twin)
    location = str(warehouse / "enriched_catalog")
    feed = spark.read.load(location, "delta", readChangeFeed=True, startingVersion=1)
    assert sorted((r["_change_type"], r.value) for r in feed.collect()) == [
        ("delete", "Wipe"), ("insert", "Wash")
    ]  # fmt: skip


def test_a_dry_run_shows_what_a_new_model_would_change(capsys, night, tmp_path, other_model):
    night([row("1", LOAFER), row("2", BOOT, attributes={"Brand": "Velloro"})])
    before = contents(tmp_path / "w"), sorted((tmp_path / "w").rglob("*"))
    flags = ["--model", other_model, "--warehouse", tmp_path / "w", "--dry-run"]
    printed = cli(capsys, "backfill", *flags)[1]
    lines = [line.split() for line in printed.splitlines()]
    assert ["Color", "0", "2", "0"] in lines
    assert "Color lost: B" in printed
    assert ["seller", "new", "1", "1", "100.0%"] in lines
    assert "the gate would stop the run.\nlost_attributes" in printed
    assert (contents(tmp_path / "w"), sorted((tmp_path / "w").rglob("*"))) == before


def test_evaluate_gives_two_models_difference(capsys, model, other_model, labels_file):
    def difference(first, second):
        flags = ["--model", first, "--model", second, "--labels", labels_file, "--json"]
        return json.JSONDecoder().raw_decode(cli(capsys, "evaluate", *flags)[1])[0]["differences"]

    assert difference(model, model)["listed"] == [0, 0, 0]
    gap, low, high = difference(model, other_model)["strict"]
    assert low < gap < high < 0
