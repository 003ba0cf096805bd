"""Random nights, corrections, kills, undos, exports and imports, against plain Python."""

import copy
import random
from contextlib import suppress

import pytest
from helpers import BEANS, BOOT, CLOGS, LOAFER, row, seeds, table
from importers import imported, load, save

import avepipe
from avepipe.io.review_files import ReviewRow
from avepipe.pipelines.enrich import enrich
from avepipe.pipelines.export import export, export_changes
from avepipe.pipelines.review import review
from avepipe.pipelines.undo import undo
from avepipe.warehouse import delta_tables
from avepipe.warehouse.commits import Warehouse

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


class Consumer:
    """Keeps an index by `--since`. After a crash, it asks for the run that it was told."""

    def __init__(self, spark, warehouse):
        self.spark, self.out = spark, warehouse.with_name("changes.csv")
        self.config = avepipe.Config(warehouse=str(warehouse), out=str(self.out))
        self.index, self.resume_from = {}, None

    def consume(self, *, crashes=False):
        _, start = export_changes(self.spark, self.config, "last")
        if crashes:
            self.resume_from = self.resume_from or start
            return
        if self.resume_from:
            export_changes(self.spark, self.config, self.resume_from)
        changes = {(r["product_id"], r["attribute"]): r["value"] for r in load(self.out)}
        self.index = {cell: value for cell, value in (self.index | changes).items() if value}
        self.resume_from = None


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


@pytest.mark.parametrize("seed", seeds(in_ci=[3, 4], others=[5, 6]))
def test_a_warehouse_follows_its_plain_model(spark, night, tmp_path, model, monkeypatch, seed):
    rng, plain, warehouse = random.Random(seed), Plain(), tmp_path / "w"
    config, extractor = avepipe.Config(warehouse=str(warehouse)), avepipe.load_model(model)
    last = [row("anchor", LOAFER, attributes={"Care": "Wipe"})], False
    night(last[0])
    plain.night(*last)
    (consumer := Consumer(spark, warehouse)).consume()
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
        consumer.consume(crashes=(crashes := rng.random() < 0.4))
        assert crashes or consumer.index == {cell: value for cell, (value, _) in cells.items()}
        products = table(warehouse, "products")
        assert {p["product_id"]: (p["title"], p["description"]) for p in products} == {
            name: (p["title"], p["description"]) for name, p in plain.products.items()
        }, step


COLOR = "Color (product.metafields.custom.color)"


@pytest.mark.parametrize("seed", seeds(in_ci=[1, 2], others=[3, 4]))
def test_a_shop_gets_what_the_table_of_written_values_says(spark, tmp_path, model, seed):
    rng, paths = random.Random(seed), {"warehouse": str(tmp_path / "w"), "model": str(model)}
    config = avepipe.Config(**paths, catalog=str(tmp_path / "shop.csv"))
    update = avepipe.Config(**paths, out=str(tmp_path / "update.csv"))
    product = {"Title": LOAFER, "Vendor": "Own", "Type": "Shoes", COLOR: ""}
    product |= {"Option1 Name": "Size", "Option1 Value": "10"}
    shop = [product | {"Handle": handle} for handle in "abcdefgh"]
    wanted = dict.fromkeys("abcdefgh", "Burgundy")
    appeared, merchants = set(), set()

    def due(handle, cell):
        is_rejected = (handle, wanted[handle]) in appeared
        return cell if handle in merchants or is_rejected else wanted[handle]

    for number in range(5):
        shop = save(tmp_path / "shop.csv", shop)
        appeared |= {(row["Handle"], row[COLOR]) for row in shop}
        enrich(spark, config)
        corrected = rng.choice([row["Handle"] for row in shop if row["Handle"] not in merchants])
        wanted[corrected] = f"Wine {number}"
        review(spark, config, [ReviewRow(1, corrected, "Color", "", wanted[corrected], {})])
        export(spark, update, shop="shopify")
        after = imported("shopify", shop, tmp_path / "update.csv")
        assert [row[COLOR] for row in after] == [due(row["Handle"], row[COLOR]) for row in shop]
        shop = after if rng.random() < 0.7 else shop  # or else the file is not imported
        emptied, edited, deleted = rng.sample(shop, 3)
        emptied[COLOR], edited[COLOR] = "", "Teal"
        merchants = merchants - {emptied["Handle"]} | {edited["Handle"]}
        shop = [row for row in shop if row is not deleted or number % 2]
