"""Magento's product CSV. Its importer leaves alone what a row does not name."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime

from avepipe.io.shops.shop import Listing, Record, Shop, Update, Values, code, given, parts, without

ATTRIBUTES, VARIATIONS, VIEW = "additional_attributes", "configurable_variations", "store_view_code"
SYSTEM = {"sku", "name", "weight", "price", "status", "visibility", "qty", "country_of_manufacture"}
SETTINGS = {
    "has_options", "required_options", "quantity_and_stock_status", "shipment_type", "links_title",
    "links_purchased_separately", "samples_title", "gift_wrapping_available", "is_returnable",
}  # fmt: skip


class Magento(Shop):
    name = "Magento"
    tags = ["meta_keywords", "url_key"]
    needs_export = False
    columns = {
        "product_id": ["sku"],
        "parent_id": [VARIATIONS],
        "title": ["name"],
        "category": ["categories"],
        "description": ["description"],
        "updated_at": ["updated_at"],
    }

    def is_recognized(self) -> bool:
        marks = {VIEW, ATTRIBUTES, "attribute_set_code", "product_websites", "categories"}
        return {"sku", "name"} <= {*self.header} and not marks.isdisjoint(self.header)

    def survey(self, records: Iterable[Record]) -> None:
        self._parents: dict[str, str] = {}
        self._views: dict[str, str] = {}  # each product's default view, or else its first
        for record in records:
            sku, view = self._key(record)
            self._views[sku] = view and self._views.get(sku, view)
            for variation in parts(record.get(VARIATIONS, ""), r"\|"):
                self._parents.setdefault(_pairs(variation).get("sku", ""), sku)
        self._parents.pop("", None)

    def unescaped(self, record: Record) -> Record:
        """Another view's row is a translation. With only its id left, it counts as a duplicate."""
        sku, view = self._key(record)
        is_default = self._views[sku] == view
        return (
            record if is_default else dict.fromkeys(record, "") | {self.mapped["product_id"]: sku}
        )

    def listing(self, record: Record) -> Listing:
        cells = {"parent_id": self._parents.get(self._key(record)[0], "")}
        with suppress(ValueError):  # any other form is left to --date-format
            time = " ".join(record.get("updated_at", "").split())
            cells["updated_at"] = datetime.strptime(time, "%m/%d/%y, %I:%M %p").isoformat()
        pairs = _pairs(record.get(ATTRIBUTES, "")).items()
        attributes = given((n, _listed(v)) for n, v in pairs if n not in SETTINGS)
        return Listing(cells, {ATTRIBUTES: attributes} if ATTRIBUTES in record else {}, [])

    def values(self, record: Record, column: str, attribute: str) -> list[str]:
        cell = record.get(column, "")
        return _listed(_pairs(cell).get(code(attribute), "") if column == ATTRIBUTES else cell)

    @classmethod
    def update(cls, product_id: str, kept: list[Record], gained: Values) -> Update:
        written = {name: own for name, own in without(gained, "[|=]") if code(name) not in SYSTEM}
        pairs = ",".join(f"{code(name)}={'|'.join(values)}" for name, values in written.items())
        return Update([{"sku": product_id, ATTRIBUTES: pairs}], ["sku", ATTRIBUTES], written)

    def _key(self, record: Record) -> tuple[str, str]:
        return record.get(self.mapped["product_id"], "").strip(), record.get(VIEW, "").strip()


def _pairs(cell: str) -> dict[str, str]:
    """A comma stands in a value, unless a code and = follow it. Values may be quoted."""
    pairs = re.findall(r'(\w+)=((?:"(?:[^"]|"")*"\|?)+(?=,|$)|.*?(?=,\w+=|$))', cell, re.DOTALL)
    return dict(pairs)


def _listed(cell: str) -> list[str]:
    quoted = (re.fullmatch('"(.*)"', part, re.DOTALL) or part for part in parts(cell, r"\|"))
    return [part if isinstance(part, str) else part[1].replace('""', '"') for part in quoted]
