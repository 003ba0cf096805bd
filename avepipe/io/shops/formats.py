"""The shop systems, and a shop's export as a catalog."""

import json
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from avepipe.config import Layout
from avepipe.errors import InputError
from avepipe.io.csv_rows import Row
from avepipe.io.sheets import MAX_ROWS_ABOVE_HEADER, Sheet, file_rows, places_of, read_sheet
from avepipe.io.shops.google import Google, xml_rows
from avepipe.io.shops.magento import Magento
from avepipe.io.shops.shop import LINE, Record, Shop, Values, is_private, parts
from avepipe.io.shops.shopify import Shopify
from avepipe.io.shops.woocommerce import WooCommerce
from avepipe.text.keys import field_key

SHOPS: dict[str, type[Shop]] = {
    "shopify": Shopify, "woocommerce": WooCommerce, "magento": Magento, "google": Google
}  # fmt: skip
OURS = "avepipe:"  # starts the name of each column that is made from a shop's own
MADE = ("attributes", "keywords", "shop_format", "shop_columns")
XML_SUFFIXES = (".xml", ".xml.gz")


class Export:
    """A shop's export, in one file or in several with the same header."""

    def __init__(self, files: Sequence[Path], name: str, layout: Layout) -> None:
        self.files = files
        self.name = name
        self.layout = layout
        self.shop = SHOPS[name](self._sheet(files[0]).header)
        if "product_id" not in self.shop.mapped:
            raise InputError(
                f"{files[0]} is no {self.shop.name} export: it has no "
                f"{self.shop.columns['product_id'][0]!r}. Check the file, or give --format plain."
            )
        self.shop.survey(record for _, record in self.records())
        id_column = self.shop.mapped["product_id"]
        self.id_column = self.shop.column(layout.columns.get("product_id", id_column)) or id_column
        # If the user has chosen other ids, the shop's parents would name nothing.
        self.has_own_ids = self.id_column == id_column

    def records(self) -> Iterator[tuple[Row, Record]]:
        for file in self.files:
            header, rows = self._sheet(file)
            if header != self.shop.raw_header:
                raise InputError(
                    f"{file} and {self.files[0]} differ in columns. Give --catalog one of them."
                )
            for row in rows:
                yield row, self.shop.record(row.cells) | {LINE: f"{file}:{row.line}"}

    def is_product(self, record: Record) -> bool:
        return self.shop.is_product(record) or not self.has_own_ids

    def _sheet(self, file: Path) -> Sheet:
        if _is_xml(file):
            return Sheet(next(rows := xml_rows(file)).cells, rows)
        keys = [names[0] for names in SHOPS[self.name].columns.values()]
        return read_sheet(file, self.layout.model_copy(update={"format": self.name}), keys)


def read_catalog_sheet(path: Path, layout: Layout, wanted: Collection[str]) -> Sheet:
    """Read a catalog's sheet. A shop's export gains avepipe's columns, in front of its own."""
    if not (name := format_of(path, layout)):
        return read_sheet(path, layout, wanted)
    export = Export([path], name, layout)
    ours = [name for name in export.shop.mapped if name != "parent_id" or export.has_own_ids]
    header = [*(OURS + column for column in (*ours, *MADE)), *export.shop.raw_header]
    return Sheet(header, (_converted(export, *pair, ours) for pair in export.records()))


def format_of(path: Path, layout: Layout) -> str | None:
    if _is_xml(path):
        return "google"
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


def _is_xml(path: Path) -> bool:
    return path.name.lower().endswith(XML_SUFFIXES)


def _recognized(cells: list[str]) -> list[str]:
    header = [cell.strip() for cell in cells]
    return [name for name, shop in SHOPS.items() if shop(header).is_recognized()]


def _converted(export: Export, row: Row, record: Record, ours: list[str]) -> Row:
    shop = export.shop
    surplus = row.cells[len(export.shop.header) :]
    if not export.is_product(record):  # with only its id, it counts as one more row of the product
        made = [record[export.id_column], *[""] * (len(ours) - 1), "", "", export.name, ""]
        id_cells = [record[name] if name == export.id_column else "" for name in shop.header]
        return row._replace(cells=made + id_cells + surplus)
    cells, by_column, hidden = shop.listing(record)
    if export.layout.date_format:
        cells.pop("updated_at", None)
    texts = [cells.get(column, record[shop.mapped[column]]) for column in ours]
    mapped, taken = _mapped_attributes(export, record)
    overruled = {field_key(name) for name in export.layout.attribute_columns}

    def is_read(name: str) -> bool:
        return not (is_private(name) or name in hidden or field_key(name) in overruled)

    read = {
        key: {n: v for n, v in attributes.items() if is_read(n)}
        for key, attributes in by_column.items()
    }
    attributes = {
        n: v for attributes in (*read.values(), *mapped.values()) for n, v in attributes.items()
    }
    # Which attributes each column holds, or null if it is empty.
    columns = {
        key: list(attributes) if (by_column | mapped)[key] else None
        for key, attributes in (read | mapped).items()
    }
    keywords = "\n".join(shop.keywords(record))
    made = [json.dumps(attributes), keywords, export.name, json.dumps(columns)]
    lacks = [] if columns else [OURS + "attributes"]
    if not shop.keyword_columns:
        lacks.append(OURS + "keywords")
    id_cells = ["" if name in taken else record[name] for name in shop.header]
    return row._replace(cells=texts + made + id_cells + surplus, lacks=lacks)


def _mapped_attributes(export: Export, record: Record) -> tuple[dict[str, Values], set[str]]:
    """The attributes of `--attribute-column`, each under its own key, and the columns they took."""
    mapped = {}
    taken = set()
    for attribute, name in export.layout.attribute_columns.items():
        if column := export.shop.column(name):
            cell_values = export.shop.values(record, column, attribute)
            values = [part for value in cell_values for part in parts(value, r"\|")]
            mapped[field_key(f"{column} as {attribute}")] = {attribute: values} if values else {}
            taken.add(column)
    return mapped, taken
