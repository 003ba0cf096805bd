r"""WooCommerce's product CSV. Commas part values, `\,` is a comma, and `\n` a line break.

An import replaces all of a product's attributes with those of its row, so an update repeats them.
A variation can hold only those that it varies by, and gets none.
"""

import re
from collections.abc import Iterable
from itertools import count

from avepipe.io.exports import unguarded
from avepipe.io.shops.shop import Listing, Record, Shop, Update, Values, given, parts, squashed

_ATTRIBUTE = re.compile(r"Attribute (\d+) (name|value\(s\)|visible|global|default)", re.IGNORECASE)


class WooCommerce(Shop):
    name = "WooCommerce"
    tags = ["Tags"]
    columns = {
        "product_id": ["ID", "SKU"],
        "parent_id": ["Parent"],
        "title": ["Name"],
        "category": ["Categories"],
        "description": ["Description", "Short description"],
    }

    def is_recognized(self) -> bool:
        marks = ("Attribute 1 name", "Regular price", "Visibility in catalog")
        is_named = {"product_id", "title"} <= self.mapped.keys()
        return is_named and bool(
            self.column(*marks) or {"ID", "Name", "Categories"} <= {*self.header}
        )

    def survey(self, records: Iterable[Record]) -> None:
        self._sku, self._short = self.column("SKU") or "", self.column("Short description") or ""
        self._brands = self.column("Brands") or ""
        self._slots = {
            m[0]: (m[1], m[2].lower()) for n in self.header if (m := _ATTRIBUTE.fullmatch(n))
        }
        ids = [(row.get(self._sku, ""), row.get(self.mapped["product_id"], "")) for row in records]
        self._ids = {sku: own for sku, own in ids if sku and own}
        if self._sku and not any(own for _, own in ids):  # a file that was made for importing
            self.mapped["product_id"] = self._sku

    def unescaped(self, record: Record) -> Record:
        texts = {self.mapped.get("description"), self._short}
        return {
            name: re.sub(r"\\(\\?)n", lambda m: "\\n" if m[1] else "\n", unguarded(cell))
            if name in texts
            else cell
            for name, cell in record.items()
        }

    def listing(self, record: Record) -> Listing:
        def own(column: str) -> str:
            return record.get(self.mapped.get(column, ""), "").strip()

        slots = {self._slots[name]: cell for name, cell in record.items() if name in self._slots}
        pairs = [
            (unguarded(name).strip(), _listed(slots.get((number, "value(s)"), "")))
            for (number, kind), name in slots.items()
            if kind == "name"
        ]
        cells = {
            "parent_id": self._ids.get(own("parent_id"), own("parent_id").removeprefix("id:")),
            "title": unguarded(own("title")),
            "category": ",".join(name.replace(",", "\\,") for name in _listed(own("category"))),
            "description": own("description") or record.get(self._short, ""),
        }
        kept = {self.mapped["product_id"]: own("product_id")}
        kept |= {f"Attribute {number} {kind}": cell for (number, kind), cell in slots.items()}
        attributes = {"attributes": given(pairs)} if slots else {}
        if self._brands and self._brands in record:
            attributes = {"Brands": given([("Brand", _listed(record[self._brands]))])} | attributes
        # With no attribute columns, an export may only have left them out.
        return Listing(cells, attributes, [kept] if slots and not own("parent_id") else [])

    def values(self, record: Record, column: str, attribute: str) -> list[str]:
        return _listed(record.get(column, ""))

    @classmethod
    def update(cls, product_id: str, kept: list[Record], gained: Values) -> Update:
        row = dict(kept[0])
        used = [
            (m, cell) for name, cell in row.items() if cell and (m := _ATTRIBUTE.fullmatch(name))
        ]
        named = {squashed(cell): int(m[1]) for m, cell in used if m[2] == "name"}
        free = count(max((int(m[1]) for m, _ in used), default=0) + 1)
        for name, values in gained.items():
            number = named.get(squashed(name)) or next(free)  # a slot may have only its name
            joined = ", ".join(value.replace(",", "\\,") for value in values)
            # Only a global attribute can be a shop's filter.
            cells = {"name": name, "value(s)": joined, "visible": "1", "global": "1"}
            for kind, cell in cells.items():
                column = f"Attribute {number} {kind}"
                row[column] = row.get(column) or cell
        return Update([row], list(row), gained)


def _listed(cell: str) -> list[str]:
    return [part.replace("\\,", ",") for part in parts(unguarded(cell), r"(?<!\\),")]
