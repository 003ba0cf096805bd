"""Each shop's importer, as its rules are documented. It fails on what the real one would refuse.

An importer takes the shop as the rows of its export, and an update, and returns the next export.
"""

import csv
import re
from pathlib import Path


def save(path, rows):
    header = list(dict.fromkeys(name for row in rows for name in row))
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, header, delimiter="\t" if path.suffix == ".tsv" else ",")
        writer.writeheader()
        writer.writerows(rows)
    return load(path)


def load(path):
    with Path(path).open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file, delimiter="\t" if path.suffix == ".tsv" else ","))


def imported(name, shop, path):
    assert name != "shopify" or path.stat().st_size <= 15_000_000
    update = load(path)
    assert all(None not in row and None not in row.values() for row in update)
    return globals()[name](shop, update)


def shopify(shop, update):
    def options(row):
        return [row.get(f"Option{number} Value", "") for number in (1, 2, 3)]

    def rows_of(rows, handle):
        return [row for row in rows if row["Handle"] == handle]

    shop = [dict(row) for row in shop]
    for handle in dict.fromkeys(row["Handle"] for row in update):
        old, new = rows_of(shop, handle), rows_of(update, handle)
        assert old, "an unknown handle makes a new product"
        variants = [options(row) for row in old if any(options(row))] or [options(old[0])]
        assert list(map(options, new)) == variants, "other options delete variants"
        for column, cell in old[0].items():
            if re.match(r"Title|Status|Published|Option\d", column):
                assert new[0].get(column) == cell, f"{column} must be repeated"
        for column, cell in new[0].items():
            if cell != old[0].get(column, "") and ".metafields.shopify." in column:
                alike = (
                    r for r in shop if r.get("Product Category") == old[0].get("Product Category")
                )
                assert any(row.get(column) for row in alike), "its category lacks the field"
                handles = {each for row in shop for each in row.get(column, "").split("; ")}
                assert {*cell.split("; ")} <= handles, "an unknown entry fails the product"
        old[0] |= new[0]  # a blank clears its field
    return shop


def woocommerce(shop, update):
    def attributes(row):
        numbers = (
            match[1] for name in row if (match := re.fullmatch(r"Attribute (\d+) name", name))
        )
        return {row[f"Attribute {n} name"]: n for n in numbers if row[f"Attribute {n} name"]}

    def global_names(row):
        return {
            name for name, n in attributes(row).items() if row.get(f"Attribute {n} global") == "1"
        }

    known = {name for row in shop for name in global_names(row)}
    products = {row["ID"]: dict(row) for row in shop}
    for row in update:
        old = products[row["ID"]]
        assert old.get("Type") != "variation"
        for name in global_names(row) - known:
            assert name.lower() not in ("type", "year", "name", "author", "category"), "reserved"
            assert len(name.encode()) <= 28, "the slug is too long"
            assert name != "Brand" or "Brands" not in old
        if attributes(row):  # they replace all that the product had
            old |= {name: "" for name in old if name.startswith("Attribute ")}
        old |= {n: cell for n, cell in row.items() if attributes(row) or "Attribute " not in n}
    return list(products.values())


def magento(shop, update):
    def pairs(row):
        cell = row.get("additional_attributes", "")
        return dict(re.findall(r"(\w+)=(.*?)(?=,\w+=|$)", cell))

    exported = [pair for row in shop for pair in pairs(row).items()]
    products = {row["sku"]: dict(row) for row in shop if not row.get("store_view_code")}
    for row in update:
        old = products[row["sku"]]
        assert row["product_type"] == old["product_type"] != ""
        for code, cell in pairs(row).items():
            assert re.fullmatch(r"[a-z][a-z0-9_]{0,59}", code)
            assert code not in ("description", "name", "cost", "price", "weight", "status")
            cells = [other for own, other in exported if own == code]
            assert "|" not in cell or not cells or "|" in "".join(cells), "a dropdown takes one"
        merged = (pairs(old) | pairs(row)).items()
        kept = (f"{code}={cell}" for code, cell in merged if cell != "__EMPTY__VALUE__")
        old["additional_attributes"] = ",".join(kept)
    return list(products.values())


def google(shop, update):
    words = {
        "gender": {"male", "female", "unisex"},
        "age_group": {"newborn", "infant", "toddler", "kids", "adult"},
        "size_type": {"regular", "petite", "plus", "tall", "big", "maternity"},
    }
    part = r'(?:"(?:[^"]|"")*"|[^,:"]*)'
    entry = f"{part}:{part}:{part}"
    products = {row["id"]: dict(row) for row in shop}
    for row in update:
        for column in (column for column in words if row.get(column)):
            assert {*row[column].split(",")} <= words[column]
        assert re.fullmatch(f"({entry}(,{entry})*)?", row.get("product_detail", ""))
        products[row["id"]] |= row  # its details replace all others
    return list(products.values())
