"""From a bare catalog and a short schema to published values."""

from dataclasses import replace
from itertools import compress

import openpyxl
import pytest
from helpers import TINY, cli, feed, table

import avepipe
from avepipe import Labelled, Product
from avepipe.sample import labelled_listings
from avepipe.training.families import families, hold_out
from avepipe.training.labelling import pick

SCHEMA = """
attributes:
  Brand:
  Color: {values: {Black: , Red: [burgundy], Green: [olive]}}
"""


def test_picking_spreads_over_families_and_wording_and_sets_a_random_share_aside():
    def row(title, size):
        return Labelled(Product("Tops", f"{title} {size}"), {"Size": [size]})

    kinds = ["cotton tee", "wool jumper", "silk blouse", "denim jacket", "linen shirt"]
    titles = [f"{kinds[min(n // 3, 4)]} {chr(97 + n % 26) * (2 + n // 26)}" for n in range(80)]
    pool = [row(title, size) for title in titles for size in "SML"]
    rows = pick(pool, 10, done=[row(titles[0], "XL")])
    assert len({r.product.title[:-2] for r in rows} - {titles[0]}) == 10
    assert [r.chosen for r in rows].count("random") == 3
    assert len({r.product.title.split()[0] for r in rows}) >= 4


def test_a_network_is_judged_by_checked_rows_and_first_by_those_chosen_at_random(labels):
    marks = [{"chosen": "random"}, {"chosen": "picked"}, {"chosen": "random", "checked": False}]
    rows = [
        replace(row, product=Product("Shoes", f"style{n}"), product_id=None, **marks[n % 3])
        for n, row in enumerate(labels[:30])
    ]
    assert list(compress(rows, hold_out(rows, families(rows), 0.1, seed=0))) == rows[::3]
    more = list(compress(rows, hold_out(rows, families(rows), 0.75, seed=0)))
    assert (len(more), {row.checked for row in more}) == (15, {True})


def test_unchecked_rows_teach_but_set_no_confidence(tmp_path, labels, encoder):
    rows = [replace(row, checked=False) for row in labels]
    training = avepipe.Training(encoder=encoder, epochs=8, **TINY)
    assert avepipe.train(rows, tmp_path / "m", training).lacking == 20
    (values,) = avepipe.load_model(tmp_path / "m").extract([labels[0].product])
    assert {value.confidence for value in values} == {None}


@pytest.mark.slow
def test_a_bare_catalog_gets_published_values(capsys, night, tmp_path, encoder):
    truth = [r for r in labelled_listings(5_000, seed=1) if r["category"] == "Shoes"]
    bare = [r | {"attributes": None, "description": None} for r in truth]
    (schema := tmp_path / "schema.yaml").write_text(SCHEMA)
    flags = ["--catalog", feed(tmp_path, bare), "--schema", schema]
    assert cli(capsys, "label", *flags, "--count", 300, "--out", tmp_path / "l.xlsx")[0] == 0

    book = openpyxl.load_workbook(tmp_path / "l.xlsx")
    header, *rows = book.active
    assert [cell.value for cell in header[3:]] == [
        "Brand",
        "Color",
        "checked",
        "chosen",
        "product_id",
        "parent_id",
        "listing_keywords",
    ]
    assert len(book.active.data_validations.dataValidation) == 2
    assert {r[4].value for r in rows} == {"Black", "Red", "Green", "-"}
    assert {r[5].value for r in rows} == {"no"}
    brands = {r["title"]: r["attributes"].get("Brand", ["-"])[0] for r in truth}
    for cells in rows:
        cells[3].value, cells[5].value = brands[cells[1].value], "yes"
    book.save(tmp_path / "l.xlsx")

    done = avepipe.read_labels(tmp_path / "l.xlsx")
    assert {row.product_id for row in done} <= {row["product_id"] for row in truth}
    training = avepipe.Training(encoder=encoder, epochs=25, **TINY)
    assert avepipe.train(done, tmp_path / "m", training, schema=schema).lacking == 0
    night(bare, tmp_path / "m")
    assert {r["attribute"] for r in table(tmp_path / "w", "enriched_catalog")} == {"Brand", "Color"}

    more = ["--model", tmp_path / "m", "--labels", tmp_path / "l.xlsx", "--count", 20]
    assert cli(capsys, "label", *flags, *more, "--out", tmp_path / "more.jsonl")[0] == 0
    second = avepipe.read_labels(tmp_path / "more.jsonl")
    assert not {r.product.title for r in second} & {r.product.title for r in done}
    assert any(r.attributes["Brand"] and not r.checked for r in second)
