"""What the first release stored, as `format_1/make.py` had it written."""

import json
import shutil
from pathlib import Path

import pytest
from helpers import BOOT, CLOGS, LOAFER, cli, contents, row, table

import avepipe
from avepipe.pipelines.undo import undo
from avepipe.spark.storage import Location
from avepipe.warehouse.records import Run
from avepipe.warehouse.settings import stored_settings

VALUE_TABLES = ("attribute_values", "ner_entities", "enriched_catalog")


@pytest.fixture
def old(tmp_path):
    for archive in Path(__file__).parents[1].glob("format_1/*.zip"):
        shutil.unpack_archive(archive, tmp_path / archive.stem)
    return tmp_path


@pytest.fixture
def model(old):
    return old / "model"


def test_models_and_vectors_open(old):
    for name in ("model", "crf"):
        (values,) = avepipe.load_model(old / name).extract([avepipe.Product("Shoes", LOAFER)])
        (brand,) = (value for value in values if value.attribute == "Brand")
        assert (brand.value, brand.confidence > 0.9) == ("Kestrov", True)
    assert avepipe.load_vectors(old / "vectors")["loafer"].shape == (8,)


def test_a_night_upgrades_a_warehouse_and_loses_nothing(capsys, spark, night, old):
    warehouse = old / "warehouse"
    before = {name: table(warehouse, name, "run_id") for name in (*VALUE_TABLES, "rejects")}
    assert "SECRET" in str(table(warehouse, "runs"))
    assert cli(capsys, "report", "--warehouse", warehouse, "--out", old / "r.json")[0] == 0
    assert "SECRET" not in (old / "r.json").read_text()

    rows = [row("padded", BOOT), row(7.0, LOAFER), row("frozen", CLOGS, updated_at="2026-06-01")]
    run = night([*rows, row("untitled", None)], warehouse=warehouse, ner=str(old / "crf"))
    assert (run.unchanged, run.extracted, run.outdated) == (2, 1, 0)
    after = contents(warehouse)
    assert {p["product_id"]: p["title"] for p in after["products"]} == {
        "plain": LOAFER, "padded": BOOT, "twice": BOOT, "frozen": CLOGS, "7.0": LOAFER,
        "hose": "Hose",
    }  # fmt: skip
    corrected = (r for r in after["enriched_catalog"] if r["source"] == "person")
    assert {r["product_id"]: r["value"] for r in corrected} == {
        "plain": "Wine", "padded": "Onyx", "twice": "Plum"
    }  # fmt: skip
    for name in VALUE_TABLES:
        same = [r for r in before[name] if r["product_id"] in ("plain", " padded ", "7.0")]
        assert same
        kept = [{column: r[column] for column in same[0]} for r in after[name]]
        assert all(r | {"product_id": r["product_id"].strip()} in kept for r in same)
    assert before["rejects"][0] | {"file": None, "line": None} in after["rejects"]
    assert cli(capsys, "schema", "--warehouse", warehouse, "--out", old / "s.yaml")[0] == 0
    assert avepipe.load_schema(old / "s.yaml").attributes["Width"].unit == "cm"

    assert undo(spark, avepipe.Config(warehouse=str(warehouse))).run_id == run.run_id
    products = table(warehouse, "products", "updated_at")  # Python has no year 45358
    assert "frozen" in [p["product_id"] for p in products if p["title"] == LOAFER]


def test_a_stored_list_becomes_an_open_one(spark, tmp_path):
    stored = {"normalize": {"Color": {"values": {"Grey": ["gray"]}}}, "target_precision": 0.8}
    run = Run(command="enrich", cleaning=json.dumps(stored))
    settings = stored_settings(Location.of(spark, tmp_path), run)
    rule = settings.schema.attributes["Color"]
    assert (rule.values, rule.open, settings.target_precision) == ({"Grey": ["gray"]}, True, 0.8)
