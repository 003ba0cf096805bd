"""What release 4f87e98 stored, as `format_2/make.py` had it written."""

import json
import shutil
from pathlib import Path

import pytest
from helpers import cli, contents, table

import avepipe

FOLDER = Path(__file__).parents[1] / "format_2"


@pytest.fixture
def old(tmp_path):
    for archive in FOLDER.glob("*.zip"):
        shutil.unpack_archive(archive, tmp_path / archive.stem)
    return tmp_path


@pytest.mark.parametrize("name", ["model", "choice", "crf"])
def test_each_kind_of_model_gives_the_values_that_it_gave(old, name):
    rows = list(map(json.loads, (old / name / "expected.jsonl").read_text().splitlines()))
    found = avepipe.load_model(old / name).extract([avepipe.Product(*r["product"]) for r in rows])
    assert sum(map(len, found)) >= 30
    for row, values in zip(rows, found, strict=True):
        # int8 sums differ a little between processors.
        expected = [pytest.approx(tuple(value), abs=0.02) for value in sorted(row["values"])]
        assert sorted(map(tuple, values)) == expected


def test_vectors_open(old):
    assert avepipe.load_vectors(old / "vectors")["loafer"].shape == (8,)


def test_a_night_keeps_all_that_a_warehouse_held_and_adds_keywords(capsys, spark, old):
    warehouse = old / "warehouse"
    before = contents(warehouse)
    flags = ["--model", old / "model", "--ner", old / "crf", "--warehouse", warehouse]
    status, printed = cli(capsys, "enrich", "--catalog", FOLDER / "export.csv", *flags)
    assert (status, "6 unchanged" in printed) == (0, True)
    after = contents(warehouse)
    assert {name: rows for name, rows in after.items() if name != "products"} == {
        name: rows for name, rows in before.items() if name != "products"
    }
    assert table(warehouse, "products")[0]["keywords"].startswith("sale\nleather\nshoe-")
    assert json.loads((warehouse / "_warehouse.json").read_text()) == {"format_version": 3}
    assert cli(capsys, "undo", "--warehouse", warehouse)[0] == 0
    assert contents(warehouse) == before
