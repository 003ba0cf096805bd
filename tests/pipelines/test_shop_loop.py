"""From a shop's export to a file that its importer takes, and the next night's export."""

import csv
import json

import pytest
from helpers import BOOT, CLOGS, LOAFER, cli, table

from avepipe import Training
from avepipe.pipelines.catalog_labels import LabelSources, catalog_labels


def save(path, rows):
    header = list(dict.fromkeys(name for row in rows for name in row))
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, header)
        writer.writeheader()
        writer.writerows(rows)
    return load(path)


def load(path):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def shopify_import(shop, update):
    """Each column of the file overwrites, and a variant whose options it lacks is deleted."""
    touched = {row["Handle"] for row in update}
    old = {(row["Handle"], row["Option1 Value"]): row for row in shop}
    new = [old.get((row["Handle"], row.get("Option1 Value")), {}) | row for row in update]
    return new + [row for row in shop if row["Handle"] not in touched]


def magento_import(shop, update):
    """The named attributes overwrite, and the others stay."""
    cells = {row["sku"]: row["additional_attributes"] for row in update}

    def merged(row):
        pairs = f"{row['additional_attributes']},{cells.get(row['sku'], '')}".split(",")
        return ",".join(map("=".join, dict(p.split("=") for p in pairs if p).items()))

    return [row | {"additional_attributes": merged(row)} for row in shop]


SHOPIFY = [
    {
        "Handle": "loafer",
        "Title": LOAFER,
        "Vendor": "Generic",
        "Type": "Shoes",
        "Variant Price": "9",
    }
    | {"Option1 Name": "Size", "Option1 Value": "10"},
    {"Handle": "loafer", "Option1 Value": "11", "Variant Price": "8"},
    {"Handle": "clogs", "Title": CLOGS, "Type": "Shoes", "Option1 Name": "Title"}
    | {"Option1 Value": "Default Title", "Color (product.metafields.custom.color)": "Moss"},
]
MAGENTO = [
    {"sku": "B-38", "name": BOOT, "categories": "", "additional_attributes": "size=38"},
    {"sku": "B", "name": "Velloro Sienna Chelsea Boot", "categories": "All/Shoes,All/Sale"}
    | {"additional_attributes": "brand=Own Label", "configurable_variations": "sku=B-38,size=38"},
]


@pytest.mark.parametrize(
    ("name", "rows", "imported"),
    [("shopify", SHOPIFY, shopify_import), ("magento", MAGENTO, magento_import)],
)
def test_an_import_loses_nothing_and_its_values_stay_the_models(
    capsys, spark, tmp_path, model, name, rows, imported
):
    export, update, warehouse = tmp_path / "shop.csv", tmp_path / "update.csv", tmp_path / "w"
    enrich = ["enrich", "--catalog", export, "--model", model, "--warehouse", warehouse]
    write_back = ["export", "--warehouse", warehouse, "--format", name, "--out", update]
    before = save(export, rows)
    assert f"as a {name.title()} export" in cli(capsys, *enrich)[1]
    published = table(warehouse, "enriched_catalog")
    assert cli(capsys, *write_back)[0] == 0

    after = save(export, imported(before, load(update)))
    assert "Chelsea Boot" in str(load(update)) or "Burgundy" in str(load(update))
    for old, new in zip(sorted(before, key=str), sorted(after, key=str), strict=True):
        assert all({*cell.split(",")} <= {*new[n].split(",")} for n, cell in old.items() if cell)

    assert "Sellers' values: 0 added" in cli(capsys, *enrich)[1]
    assert table(warehouse, "enriched_catalog") == published
    assert "Wrote 0 products" in cli(capsys, *write_back)[1]
    sources = LabelSources(str(export), warehouse=str(warehouse))
    labels = catalog_labels(spark, sources, Training()).labels
    assert {n.lower() for row in labels for n in row.attributes} <= {"size", "color", "brand"}


def test_a_column_that_an_export_lacks_is_neither_cleared_nor_overwritten(
    capsys, spark, tmp_path, model
):
    export, update, warehouse = tmp_path / "shop.csv", tmp_path / "update.csv", tmp_path / "w"
    enrich = ["enrich", "--catalog", export, "--model", model, "--warehouse", warehouse]
    color = "Color (product.metafields.custom.color)"
    loafer = {"Handle": "loafer", "Title": LOAFER, "Vendor": "Own Label", "Type": "Shoes"}
    other = loafer | {"Handle": "other"}
    save(export, [loafer | {color: "Onyx"}, other | {color: ""}])
    assert cli(capsys, *enrich)[0] == 0
    save(export, [loafer | {"Vendor": ""}, other])
    assert "0 added, 0 changed, 1 cleared" in cli(capsys, *enrich)[1]

    assert (
        cli(capsys, "export", "--warehouse", warehouse, "--format", "shopify", "--out", update)[0]
        == 0
    )
    assert {row["Handle"]: row[color] for row in load(update)} == {
        "loafer": "Onyx",
        "other": "Burgundy",
    }


@pytest.mark.long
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
