"""Shopify's product CSV. A product is a handle, and its variants' options are its values.

An import overwrites each column that the file has, with blanks too, and variants are known by
their options. So an update repeats the title, every variant's options, and each column's old cell.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from avepipe.io.shops.shop import (
    Listing,
    Record,
    Shop,
    Update,
    Values,
    code,
    given,
    in_googles_words,
    parts,
    squashed,
    without,
)

OWN = {"Brand": "Vendor", "Gender": "Google Shopping / Gender"}
OWN |= {"Age group": "Google Shopping / Age Group"}
_METAFIELD = re.compile(r"(.*?) ?\(?product\.metafields\.([\w-]+)\.([\w-]+)\)?")
_OPTION = re.compile(r"option(\d) ?(name|value|linked to)", re.IGNORECASE)
_NO_FILTERS = re.compile(r"reviews|global|mm-google-shopping|shopify--.*")  # namespaces


class Shopify(Shop):
    name = "Shopify"
    tags = ["Tags"]
    columns = {
        "product_id": ["Handle", "URL handle"],
        "title": ["Title"],
        "category": ["Type", "Product category"],
        "description": ["Body (HTML)", "Description"],
    }

    def is_recognized(self) -> bool:
        marks = ("Body (HTML)", "Vendor", "Option1 Name", "Variant SKU", "URL handle")
        return {"product_id", "title"} <= self.mapped.keys() and bool(self.column(*marks))

    def survey(self, records: Iterable[Record]) -> None:
        self._fields = _fields(self.header)
        self._taxonomy = self.column("Product category") or ""
        handle, title = self.mapped["product_id"], self.mapped.get("title", "")
        options = [name for name in self.header if _OPTION.fullmatch(name)]
        # An update takes the older headers, whichever each product came with.
        same = {handle: "Handle", title: "Title"} | {name: name.title() for name in options}
        self._rows: dict[str, list[Record]] = defaultdict(list)
        for record in records:
            rows = self._rows[record.get(handle, "").strip()]
            if not rows or any(record.get(name) for name in options):  # not just one more image
                names = [*same, *([] if rows else self._fields)]
                rows.append({same.get(n, n): record[n] for n in names if n in record})

    def listing(self, record: Record) -> Listing:
        rows = self._rows[record.get(self.mapped["product_id"], "").strip()]
        attributes = {
            column: given([(name, self.values(rows[0], column, name))])
            for column, name in self._fields.items()
            if column in rows[0]
        }
        attributes |= {"options": _options(rows)} if any(map(_OPTION.fullmatch, rows[0])) else {}
        category = record.get(self.mapped.get("category", "")) or record.get(self._taxonomy)
        return Listing({"category": category} if category else {}, attributes, rows)

    def keywords(self, record: Record) -> list[str]:
        handle = record.get(self.mapped["product_id"], "").strip()
        options = _options(self._rows[handle]).items()
        named = (f"{name}: {value}" for name, values in options for value in values)
        return [*super().keywords(record), handle, *named]

    def values(self, record: Record, column: str, attribute: str) -> list[str]:
        if _OPTION.fullmatch(column):  # each product says which of its options is which
            options = _options(self._rows[record.get(self.mapped["product_id"], "").strip()])
            return next((own for n, own in options.items() if _same(n, attribute)), [])
        cell = record.get(column, "")
        return parts(cell, "[;\n]") if _METAFIELD.fullmatch(column) else [cell] * bool(cell.strip())

    @classmethod
    def update(cls, product_id: str, kept: list[Record], gained: Values) -> Update:
        first, fields, written = dict(kept[0]), _fields(list(kept[0])), {}
        needed = [name for name in first if name not in fields]
        for name, values in without(gained, "[;\n]"):
            key = f"product.metafields.custom.{code(name)}"  # whatever its label
            own = (
                c
                for c, other in fields.items()
                if _same(name, other) or c.rstrip(")").endswith(key)
            )
            column = next(own, f"{name} ({key})")
            values = values if "metafields" in column else in_googles_words(code(name), values)
            if ".metafields.shopify." in column:  # these hold the handles of the shop's entries
                values = [code(value, "-") for value in values]
            fits = len(values) == 1 or (values and "metafields" in column)
            if fits and not first.get(column, "").strip():
                first[column], written[fields.get(column, name)] = "; ".join(values), values
                needed.append(column)
        return Update([first, *kept[1:]], needed, written, list(fields))


def _fields(header: Sequence[str]) -> dict[str, str]:
    """The columns that hold a product's attributes, and their names."""
    own = {squashed(column): name for name, column in OWN.items()}
    fields = {column: own[squashed(column)] for column in header if squashed(column) in own}
    for match in filter(None, map(_METAFIELD.fullmatch, header)):
        if not _NO_FILTERS.fullmatch(match[2]):
            fields[match[0]] = match[1] or match[3]
    return fields


def _options(rows: list[Record]) -> Values:
    """Only a product's first row names its options. With one variant, that is `Title`."""
    cells = defaultdict(list)
    for row in rows:
        for column, cell in row.items():
            if (match := _OPTION.fullmatch(column)) and cell.strip():
                cells[match[1], match[2].lower()].append(cell.strip())
    names = {own[0]: number for (number, kind), own in cells.items() if kind == "name"}
    return {
        name: list(dict.fromkeys(cells[n, "value"])) for name, n in names.items() if name != "Title"
    }


def _same(name: str, other: str) -> bool:
    return squashed(name).replace("our", "or") == squashed(other).replace("our", "or")
