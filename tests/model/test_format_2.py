"""What release 4f87e98 stored, as `format_2/make.py` had it written."""

import json
import os
import shutil
from pathlib import Path

import pytest
from helpers import cli, contents, table
from importers import imported, load, save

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
    assert ("SECRET" in str(before), "SECRET" in str(after)) == (True, False)
    for old_row, new_row in zip(before["products"], after["products"], strict=True):
        assert all(new_row[name] == cell for name, cell in old_row.items() if name != "shop_cells")
    assert json.loads((warehouse / "_warehouse.json").read_text()) == {"format_version": 3}
    assert cli(capsys, "undo", "--warehouse", warehouse)[0] == 0
    assert contents(warehouse) != after
    assert [product["title"] for product in table(warehouse, "products")] == [
        product["title"] for product in before["products"]
    ]
    assert {**contents(warehouse), "products": None} == {**before, "products": None}


def test_what_it_wrote_back_has_not_appeared_and_its_bookmark_holds(capsys, spark, old):
    def run(*args):
        return cli(capsys, *args, "--warehouse", old / "warehouse")

    update = ["export", "--format", "shopify", "--out", old / "update.csv"]
    assert "--catalog" in run(*update)[1]
    assert "Wrote 0 changes" in run("export", "--since", "last", "--out", old / "changes.csv")[1]
    assert run(*update, "--catalog", FOLDER / "export.csv")[0] == 0
    shop = imported("shopify", load(FOLDER / "export.csv"), old / "update.csv")
    assert shop[0]["Color (product.metafields.custom.color)"] == "Pink"

    # With no record but the older one, which has the values field_key.
    max((old / "warehouse/_written_back").glob("*.parquet"), key=os.path.getctime).unlink()
    save(old / "next.csv", [{n: cell for n, cell in row.items() if n != "Vendor"} for row in shop])
    printed = run("enrich", "--catalog", old / "next.csv", "--model", old / "model")[1]
    assert "Sellers' values: 0 added, 0 changed, 0 cleared" in printed
