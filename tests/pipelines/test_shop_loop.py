"""From a shop's export to a file that its importer takes, and the next night's export."""

import json

import pytest
from helpers import BOOT, CLOGS, LOAFER, cli, table
from importers import imported, load, save

from avepipe import Training
from avepipe.pipelines.catalog_labels import LabelSources, catalog_labels

COLOR, SIZE = (f"{name} (product.metafields.custom.{name.lower()})" for name in ("Color", "Size"))
PLAIN = {"Type": "Shoes", "Option1 Name": "Title", "Option1 Value": "Default Title"}
SHOPIFY = [
    {"Handle": "loafer", "Title": LOAFER, "Vendor": "Generic", "Type": "Shoes"}
    | {"Variant Price": "9", "Option1 Name": "Size", "Option1 Value": "10"},
    {"Handle": "loafer", "Option1 Value": "11", "Variant Price": "8"},
    {"Handle": "clogs", "Title": CLOGS, COLOR: "Moss"} | PLAIN,
]
MAGENTO = [
    {"sku": "B-38", "product_type": "simple", "name": BOOT, "additional_attributes": "size=38"},
    {"sku": "B", "product_type": "configurable", "name": "Velloro Sienna Chelsea Boot"}
    | {"categories": "All/Shoes,All/Sale", "additional_attributes": "brand=Own Label"}
    | {"configurable_variations": "sku=B-38,size=38"},
]


@pytest.fixture
def shop(capsys, spark, tmp_path, model):
    """Its export, a night on that, and an update. Each returns what was printed."""

    class Shop:
        export, update, warehouse = (tmp_path / name for name in ("shop.csv", "update.csv", "w"))

        def run(self, *args, status=0):
            code, printed = cli(capsys, *args, "--warehouse", self.warehouse)
            assert code == status, printed
            return printed

        def night(self, rows):
            self.rows = save(self.export, rows)
            return self.run("enrich", "--catalog", self.export, "--model", model)

        def write_back(self, name, *flags, status=0):
            printed = self.run(
                "export", "--format", name, "--out", self.update, *flags, status=status
            )
            if not status:
                self.rows = imported(name, self.rows, self.update)
            return printed

    return Shop()


@pytest.mark.parametrize(
    ("name", "rows", "labelled"),
    [
        ("shopify", SHOPIFY, [{"Size": ["10", "11"]}, {"Color": ["Moss"]}]),
        ("magento", MAGENTO, [{"brand": ["Own Label"]}, {"size": ["38"]}]),
    ],
)
def test_an_import_loses_nothing_and_its_values_stay_the_models(spark, shop, name, rows, labelled):
    assert f"as a {name.title()} export" in shop.night(rows)
    before, published = shop.rows, table(shop.warehouse, "enriched_catalog")
    assert "Create in the shop first" in shop.write_back(name)
    assert "Chelsea Boot" in str(load(shop.update)) or "Burgundy" in str(load(shop.update))
    for old, new in zip(before, shop.rows, strict=True):
        assert all({*cell.split(",")} <= {*new[n].split(",")} for n, cell in old.items() if cell)

    assert "Sellers' values: 0 added" in shop.night(shop.rows)
    assert table(shop.warehouse, "enriched_catalog") == published
    assert "Wrote 0 products" in shop.write_back(name)
    sources = LabelSources(str(shop.export), warehouse=str(shop.warehouse))
    labels = [row.attributes for row in catalog_labels(spark, sources, Training()).labels]
    assert sorted(labels, key=str) == sorted(labelled, key=str)


def test_a_merchants_edits_stand_and_a_correction_reaches_the_shop(shop, tmp_path):
    shop.night([{"Handle": name, "Title": LOAFER, "Vendor": "Own"} | PLAIN for name in "abc"])
    shop.write_back("shopify")
    assert [(row[COLOR], row[SIZE]) for row in shop.rows] == [("Burgundy", "10 D US")] * 3
    shop.night(shop.rows)
    first, second, third = shop.rows
    printed = shop.night([first | {COLOR: ""}, second | {SIZE: "1.0 D US"}, third])
    assert "Sellers' values: 1 added" in printed
    save(tmp_path / "a.csv", [{"product_id": "c", "attribute": "Color", "correction": "Wine"}])
    shop.run("review", "--apply", tmp_path / "a.csv")

    assert "Left out 1: the merchant removed it" in shop.write_back("shopify")
    assert [(row[COLOR], row[SIZE]) for row in shop.rows] == [
        ("", "10 D US"), ("Burgundy", "1.0 D US"), ("Wine", "10 D US")
    ]  # fmt: skip


def test_a_column_that_an_export_lacks_is_neither_cleared_nor_overwritten(shop):
    loafer = {"Handle": "loafer", "Title": LOAFER, "Vendor": "Own Label"} | PLAIN
    other = loafer | {"Handle": "other"}
    shop.night([loafer | {COLOR: "Onyx"}, other])
    assert "0 added, 0 changed, 1 cleared" in shop.night([loafer | {"Vendor": ""}, other])
    assert "the export lacks its column" in shop.write_back("shopify")
    assert COLOR not in load(shop.update)[0]

    assert "is no Magento export" in shop.write_back("magento", status=2)
    shop.rows = save(shop.export, [other | {COLOR: ""}])
    assert "has changed since" in shop.write_back("shopify", status=2)
    assert "not in the export" in shop.write_back("shopify", "--catalog", shop.export)
    assert [(row["Handle"], row[COLOR]) for row in load(shop.update)] == [("other", "Burgundy")]
    shop.export.unlink()
    assert "--catalog" in shop.write_back("shopify", status=2)


@pytest.mark.slow
def test_one_answer_covers_a_family_and_spot_checks_are_reported(capsys, night, tmp_path):
    warehouse, queue = tmp_path / "w", tmp_path / "queue.csv"
    variants = [
        {"product_id": f"v{n}", "parent_id": "p", "title": f"{LOAFER[:-7]}{size}"}
        for n, size in enumerate(["UK 6", "EU 38", "EU 42"])
    ]
    parent = {"product_id": "p", "category": "Shoes", "title": LOAFER[:-8]}
    night([parent])
    night(variants, target_precision=1, default_category="Other")

    def answer(chosen, **cells):
        flags = ["--warehouse", warehouse]
        queue.unlink(missing_ok=True)
        assert cli(capsys, "export", *flags, "--review", "--out", queue)[0] == 0
        (row,) = filter(chosen, load(queue))
        save(queue, [row | cells])
        assert cli(capsys, "review", *flags, "--apply", queue)[0] == 0
        return row

    brand = answer(lambda row: row["attribute"] == "Brand", correction="Kestrov & Co")
    assert (brand["products"], brand["context"][:15]) == ("4", "«Kestrov» Men's")
    brands = [r["value"] for r in table(warehouse, "enriched_catalog") if r["attribute"] == "Brand"]
    assert brands == ["Kestrov & Co"] * 4

    night([], target_precision=0.9)
    answer(lambda row: row["reason"] == "spot check", decision="reject")
    assert cli(capsys, "report", "--warehouse", warehouse, "--out", tmp_path / "r.json")[0] == 0
    figures = json.loads((tmp_path / "r.json").read_text())
    assert figures["spot_checks"] == {"checked": 1, "right": 0, "target": 0.9}
