"""Random nights, corrections, kills and undos, against a warehouse in plain Python."""

import copy
import random
from contextlib import suppress

import pytest
from helpers import BEANS, BOOT, CLOGS, LOAFER, row, table

import avepipe
from avepipe.io.review_files import ReviewRow
from avepipe.pipelines.review import review
from avepipe.pipelines.undo import undo
from avepipe.warehouse import delta_tables
from avepipe.warehouse.publishing import Warehouse

pytestmark = pytest.mark.slow
KNOWN = ("Shoes", "Coffee")
STEPS = ["night", "night", "snapshot", "retry", "correct", "undo", "undo", "killed", "interrupted"]


class Plain:
    """Each product's stored row and the category it was read in, and each correction."""

    def __init__(self):
        self.products, self.corrections, self.history = {}, {}, []

    def night(self, rows, snapshot):
        products = {} if snapshot else dict(self.products)
        for given in rows:
            old = self.products.get(given["product_id"], {})
            if not given["title"]:
                products |= {given["product_id"]: old} if old else {}
                continue
            blank = {"description": None, "attributes": None}
            new = blank | ({} if snapshot else old) | given
            is_same_text = all(old.get(name) == new[name] for name in ("title", "description"))
            kept = old.get("read_in") if is_same_text else None
            products[new["product_id"]] = new | {
                "read_in": new["category"] if new["category"] in KNOWN else kept
            }
        if products != self.products:
            self._become(products, self.corrections)

    def correct(self, name, value):
        self._become(self.products, self.corrections | {name: value})

    def undo(self):
        self.products, self.corrections = self.history.pop()

    def _become(self, products, corrections):
        self.history.append((self.products, self.corrections))
        self.products, self.corrections = copy.deepcopy(products), corrections

    def published(self, extractor):
        cells = {}
        for name, product in self.products.items():
            text = product["read_in"] or "", product["title"], product["description"]
            for value in extractor.extract([avepipe.Product(*text)])[0]:
                if (value.confidence or 0) >= 0.9:
                    cells[name, value.attribute] = value.value, "model"
            for attribute, value in (product["attributes"] or {}).items():
                cells[name, attribute] = value, "seller"
            if name in self.corrections:
                cells[name, "Care"] = self.corrections[name], "person"
        return cells


def random_rows(rng):
    rows = [row("anchor", LOAFER, description=None, attributes={"Brand": "Pavio"})]
    for name in rng.sample("abcdef", 4):
        title = rng.choice([LOAFER, LOAFER, LOAFER, BOOT, CLOGS, BEANS, None])
        optional = {
            "description": rng.choice([None, "Made of Suede"]),
            "attributes": rng.choice([None, {"Brand": "Acme"}, {"Color": "Teal"}]),
        }
        mentioned = {key: value for key, value in optional.items() if rng.random() < 0.5}
        rows.append(row(name, title, rng.choice([*KNOWN, "Shoes", "Sale"]), **mentioned))
    return rows


def dying_after(calls, function):
    """As a kill would, the exception passes every handler that tidies up."""
    left = iter(range(calls))

    def dying(*args):
        if next(left, None) is None:
            raise KeyboardInterrupt
        return function(*args)

    return dying


@pytest.mark.parametrize("seed", [3])
def test_a_warehouse_follows_its_plain_model(spark, night, tmp_path, model, monkeypatch, seed):
    rng, plain, warehouse = random.Random(seed), Plain(), tmp_path / "w"
    config, extractor = avepipe.Config(warehouse=str(warehouse)), avepipe.load_model(model)
    last = [row("anchor", LOAFER, attributes={"Care": "Wipe"})], False
    night(last[0])
    plain.night(*last)
    for step in ["night", "night", *rng.sample(STEPS, len(STEPS))]:
        if step == "undo":
            undo(spark, config)
            plain.undo()
        elif step == "correct":
            name = rng.choice(sorted(plain.products))
            night([row("cared for", CLOGS, attributes={"Care": "Wipe"})])
            plain.night([row("cared for", CLOGS, attributes={"Care": "Wipe"})], False)
            review(spark, config, [ReviewRow(1, name, "Care", "", "Brush", {})])
            plain.correct(name, "Brush")
        else:
            last = last if step == "retry" else (random_rows(rng), step == "snapshot")
            with monkeypatch.context() as patched, suppress(KeyboardInterrupt):
                if step == "killed":
                    patched.setattr(Warehouse, "publish", dying_after(0, None))
                if step == "interrupted":
                    patched.setattr(delta_tables, "merge", dying_after(2, delta_tables.merge))
                night(last[0], snapshot=last[1])
            if step != "killed":
                plain.night(*last)
            if step == "interrupted":
                night([])

        rows = table(warehouse, "enriched_catalog")
        cells = {(r["product_id"], r["attribute"]): (r["value"], r["source"]) for r in rows}
        assert (cells, len(rows)) == (plain.published(extractor), len(cells)), step
        products = table(warehouse, "products")
        assert {p["product_id"]: (p["title"], p["description"]) for p in products} == {
            name: (p["title"], p["description"]) for name, p in plain.products.items()
        }, step
