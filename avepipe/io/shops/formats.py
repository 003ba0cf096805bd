"""The shop systems, and a shop's export as a catalog."""

import json
from collections.abc import Collection
from contextlib import suppress
from itertools import islice
from pathlib import Path

from avepipe.config import Layout
from avepipe.errors import InputError
from avepipe.io.csv_rows import Row
from avepipe.io.sheets import MAX_ROWS_ABOVE_HEADER, Sheet, file_rows, places_of, read_sheet
from avepipe.io.shops.google import Google, xml_rows
from avepipe.io.shops.magento import Magento
from avepipe.io.shops.shop import Record, Shop, Values, is_private, parts, squashed
from avepipe.io.shops.shopify import Shopify
from avepipe.io.shops.woocommerce import WooCommerce

SHOPS: dict[str, type[Shop]] = {
    "shopify": Shopify, "woocommerce": WooCommerce, "magento": Magento, "google": Google
}  # fmt: skip
OURS = "avepipe:"  # starts the name of each column that is made from a shop's own
MADE = ("attributes", "keywords", "shop_format", "shop_cells")
XML_SUFFIXES = (".xml", ".xml.gz")


def read_catalog_sheet(path: Path, layout: Layout, wanted: Collection[str]) -> Sheet:
    """A shop's export gains a column for each of avepipe's, in front of its own."""
    is_xml = path.name.lower().endswith(XML_SUFFIXES)
    if not (name := "google" if is_xml else _format_of(path, layout)):
        return read_sheet(path, layout, wanted)

    def sheet() -> Sheet:
        if is_xml:
            return Sheet(next(rows := xml_rows(path)).cells, rows)
        keys = [names[0] for names in SHOPS[name].columns.values()]
        return read_sheet(path, layout.model_copy(update={"format": name}), keys)

    header, rows = sheet()
    if "product_id" not in (shop := SHOPS[name](header)).mapped:
        raise InputError(
            f"{path} is no {shop.name} export: it has no {shop.columns['product_id'][0]!r}. "
            "Check the file, or give --format plain."
        )
    shop.survey(dict(zip(header, row.cells, strict=False)) for row in rows)
    ours = [column for column in shop.mapped if column != "parent_id" or _has_own_ids(shop, layout)]
    made = [OURS + column for column in (*ours, *MADE)]
    return Sheet(made + header, (_converted(row, name, shop, ours, layout) for row in sheet().rows))


def _format_of(path: Path, layout: Layout) -> str | None:
    if layout.format:
        return layout.format if layout.format in SHOPS else None
    with suppress(InputError):  # reading it in earnest gives the message
        rows = file_rows(path, layout, lambda cells: len(_recognized(cells)))
        for row in islice(rows, MAX_ROWS_ABOVE_HEADER):
            if places_of("product_id", row.cells) and places_of("title", row.cells):
                break
            if names := _recognized(row.cells):
                return names[0]
    return None


def _recognized(cells: list[str]) -> list[str]:
    header = [cell.strip() for cell in cells]
    return [name for name, shop in SHOPS.items() if shop(header).is_recognized()]


def _has_own_ids(shop: Shop, layout: Layout) -> bool:
    """If the user has chosen other ids, the shop's parents would name nothing."""
    own = shop.mapped["product_id"]
    return squashed(layout.columns.get("product_id", own)) == squashed(own)


def _converted(row: Row, name: str, shop: Shop, ours: list[str], layout: Layout) -> Row:
    record = shop.unescaped(dict(zip(shop.header, row.cells, strict=False)))
    cells, by_column, kept = shop.listing(record)
    has, is_silent = {column: list(own) for column, own in by_column.items()}, not by_column
    if isinstance(shop, Magento):  # any column may hold an attribute, as `weight` does
        has = {n: [n] * bool(cell.strip()) for n, cell in record.items()} | has
    attributes = {n: v for own in by_column.values() for n, v in own.items() if not is_private(n)}
    if layout.date_format:
        cells.pop("updated_at", None)
    texts = [cells.get(column, record.get(shop.mapped[column], "")) for column in ours]
    mapped: Record = {}
    for attribute, column in layout.attribute_columns.items():
        attributes = {n: own for n, own in attributes.items() if squashed(n) != squashed(attribute)}
        if (own := shop.column(column)) in record:
            values = shop.values(record, own, attribute)
            attributes[attribute] = [part for value in values for part in parts(value, r"\|")]
            mapped[own] = ""
            has[f"{own} as {attribute}"] = [attribute] * any(attributes[attribute])
            is_silent = False
    keywords = "\n".join(shop.keywords(record)) if record.get(shop.mapped.get("title", "")) else ""
    made = [json.dumps(attributes), keywords, name, _shop_cells(has, kept)]
    lacks = [OURS + column for column in ours if shop.mapped[column] not in record]
    lacks += [OURS + "attributes"] * (is_silent or len(row.cells) < len(shop.header))
    if not any(column in record for column in shop.keyword_columns):
        lacks.append(OURS + "keywords")
    own_cells = [
        mapped.get(n, record.get(n, cell)) for n, cell in zip(shop.header, row.cells, strict=False)
    ]
    return row._replace(cells=texts + made + own_cells + row.cells[len(own_cells) :], lacks=lacks)


def _shop_cells(has: Values, kept: list[Record]) -> str:
    """`has` gives the attributes that each column holds. A metafield's label may change."""
    columns = {
        squashed(column.rpartition("product.metafields.")[2]): {
            "has": list(map(squashed, names)),
            "cells": {column: kept[0][column]} if kept and column in kept[0] else {},
        }
        for column, names in has.items()
    }
    return json.dumps({"rows": kept, "columns": columns})
