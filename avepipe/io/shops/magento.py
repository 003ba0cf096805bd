"""Magento's product CSV. Its importer leaves alone what a row does not name."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime

from avepipe.errors import InputError
from avepipe.io.shops.shop import (
    NO_FIELD,
    NOT_A_FILTER,
    TOO_MANY,
    Field,
    LeftOut,
    Listing,
    Record,
    Shop,
    check_separators,
    code,
    first_named,
    non_empty,
    parts,
)
from avepipe.schema.schema import Attribute
from avepipe.text.keys import field_key

ATTRIBUTES, VARIATIONS, VIEW = "additional_attributes", "configurable_variations", "store_view_code"
TYPE, ATTRIBUTE_SET = "product_type", "attribute_set_code"
SETTINGS = {
    "has_options", "required_options", "quantity_and_stock_status", "shipment_type", "links_title",
    "links_purchased_separately", "samples_title", "gift_wrapping_available", "is_returnable",
}  # fmt: skip
# Magento's own attributes, beside those that an export has a column for.
SYSTEM = SETTINGS | {
    "sku", "name", "description", "short_description", "weight", "price", "special_price", "cost",
    "msrp", "status", "visibility", "qty", "country_of_manufacture", "image", "small_image",
    "thumbnail", "gallery", "media_gallery", "url_key", "url_path", "meta_title", "meta_keyword",
    "meta_description", "categories", "category_ids", "tax_class_id", "page_layout", "type_id",
    "position", "store", "store_id", "created_at", "updated_at", TYPE, ATTRIBUTE_SET,
}  # fmt: skip
EMPTY = "__EMPTY__VALUE__"  # a blank would leave the attribute as it is
_DATE = re.compile(r"\s*(\d\d?)/\d\d?/\d\d,")


class Magento(Shop):
    name = "Magento"
    tags = ["meta_keywords", "url_key"]
    yes_and_no = ("Yes", "No")
    has_options = True
    columns = {
        "product_id": ["sku"],
        "parent_id": [VARIATIONS],
        "title": ["name"],
        "category": ["categories"],
        "description": ["description"],
        "updated_at": ["updated_at"],
    }

    def standard(self, name: str) -> str:
        return name.lower()

    def is_recognized(self) -> bool:
        marks = {VIEW, ATTRIBUTES, ATTRIBUTE_SET, "product_websites"}
        # Many a plain catalog has SKU, Name and Categories.
        is_marked = marks & {*self.header} or {"sku", "name", "categories"} <= {*self.raw_header}
        return {"sku", "name"} <= {*self.header} and bool(is_marked)

    def survey(self, records: Iterable[Record]) -> None:
        self._parents: dict[str, str] = {}
        self._views: dict[str, str] = {}  # each product's default view, or else its first
        self._codes = Counter[str]()
        self._multiselects: set[str] = set()
        self._date_format = "%m/%d/%y, %I:%M %p"
        for record in records:
            sku, view = self._key(record)
            self._views[sku] = view and self._views.get(sku, view)
            for variation in parts(record.get(VARIATIONS, ""), r"\|"):
                self._parents.setdefault(_pairs(variation).get("sku", ""), sku)
            pairs = _pairs(record.get(ATTRIBUTES, ""))
            self._codes.update(pairs.keys())
            self._multiselects.update(name for name, cell in pairs.items() if "|" in cell)
            # Dates are in the locale of the admin who exported them.
            if (date := _DATE.match(record.get("updated_at", ""))) and int(date[1]) > 12:
                self._date_format = "%d/%m/%y, %I:%M %p"
        self._parents.pop("", None)

    def is_product(self, record: Record) -> bool:
        sku, view = self._key(record)
        return self._views[sku] == view

    def listing(self, record: Record) -> Listing:
        cells = {"parent_id": self._parents.get(self._key(record)[0], "")}
        with suppress(ValueError):  # any other form is left to --date-format
            time = " ".join(record.get("updated_at", "").split())
            cells["updated_at"] = datetime.strptime(time, self._date_format).isoformat()
        pairs = _pairs(record.get(ATTRIBUTES, "")).items()
        attributes = non_empty(
            (name, _listed(cell)) for name, cell in pairs if name not in SETTINGS
        )
        return Listing(cells, {field_key(ATTRIBUTES): attributes} if ATTRIBUTES in record else {})

    def values(self, record: Record, column: str, attribute: str) -> list[str]:
        if column != ATTRIBUTES:
            return _listed(record.get(column, ""))
        cells = record | _pairs(record.get(column, ""))  # an attribute may have a column instead
        return _listed(cells.get(attribute) or cells.get(code(attribute), ""))

    def check_export(self, lacked: Collection[str]) -> None:
        if TYPE not in self.header:
            raise InputError(
                f"The export lacks {TYPE}, without which Magento refuses an update. "
                "Export the products with all of their columns."
            )

    def check_product(self, record: Record, lacked: Collection[str]) -> None:
        if not record[TYPE].strip():
            raise LeftOut(f"its {TYPE} is empty")

    def field(self, names: Sequence[str], rule: Attribute) -> Field:
        known = first_named(names, self._codes)
        name = known or code(names[0])
        key = field_key(ATTRIBUTES)
        # An export has columns only for Magento's own fields, but a file made by hand may add some.
        column = None if known else first_named(names, self.header)
        if (column or name) in SYSTEM or (column and not (rule.is_listed or rule.column)):
            raise LeftOut(NOT_A_FILTER)
        if known or column:
            several = name in self._multiselects
            return Field(column or name, ATTRIBUTES, key, is_shared=True, takes_several=several)
        if not re.fullmatch(r"[a-z]\w{0,59}", name, re.ASCII):
            raise LeftOut(NO_FIELD)
        kind = "yes/no" if rule.yes_no else "multiple select" if rule.multiple else "dropdown"
        to_create = f"the attribute {name} ({kind}), in the products' attribute sets"
        return Field(
            name, ATTRIBUTES, key, is_shared=True, takes_several=rule.multiple, to_create=to_create
        )

    def fitted(self, record: Record, field: Field, values: list[str]) -> list[str]:
        check_separators(values, "[|=\n]")
        if len(values) > 1 and not field.takes_several:
            raise LeftOut(TOO_MANY)
        return values

    def update(self, record: Record, changes: Mapping[Field, list[str]]) -> list[Record]:
        pairs = (f"{field.name}={'|'.join(values) or EMPTY}" for field, values in changes.items())
        row = {name: record[name] for name in ("sku", ATTRIBUTE_SET, TYPE) if name in record}
        return [row | {ATTRIBUTES: ",".join(pairs)}]

    def _key(self, record: Record) -> tuple[str, str]:
        return self.cell(record, "product_id"), record.get(VIEW, "").strip()


def _pairs(cell: str) -> dict[str, str]:
    """The cell's `code=value` pairs. A comma splits only before a code. Values may be quoted."""
    pairs = re.findall(r'(\w+)=((?:"(?:[^"]|"")*"\|?)+(?=,|$)|.*?(?=,\w+=|$))', cell, re.DOTALL)
    return dict(pairs)


def _listed(cell: str) -> list[str]:
    quoted = (re.fullmatch('"(.*)"', part, re.DOTALL) or part for part in parts(cell, r"\|"))
    return [part if isinstance(part, str) else part[1].replace('""', '"') for part in quoted]
