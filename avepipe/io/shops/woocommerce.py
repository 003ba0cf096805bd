r"""WooCommerce's product CSV. Commas part values, `\,` is a comma, and `\n` a line break.

An import replaces all of a product's attributes with those of its row, so an update repeats them.
The importer knows the English headers in every language.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import count
from pathlib import Path

import yaml

from avepipe.io.exports import unguarded
from avepipe.io.shops.shop import (
    NO_FIELD,
    Field,
    LeftOut,
    Listing,
    Record,
    Shop,
    code,
    first_named,
    non_empty,
    parts,
)
from avepipe.schema.schema import Attribute
from avepipe.text.keys import field_key

_WORDS = yaml.load(Path(__file__).with_suffix(".yaml").read_bytes(), yaml.BaseLoader)
_IN_ENGLISH = {
    field_key(other): name
    for name, others in _WORDS["headers"].items()
    for other in (name, *others)
}
_SLOT = re.compile(r"Attribute (\d+) (name|value\(s\)|visible|global|default)")
ATTRIBUTES, BRANDS, SHORT = "attributes", "Brands", "Short description"
LONGEST_SLUG = 28  # bytes

Slots = dict[str, dict[str, str]]  # the cells of each attribute, by its number


class WooCommerce(Shop):
    name = "WooCommerce"
    tags = ["Tags"]
    columns = {
        "product_id": ["ID", "SKU"],
        "parent_id": ["Parent"],
        "title": ["Name"],
        "category": ["Categories"],
        "description": ["Description", SHORT],
    }

    def standard(self, name: str) -> str:
        english = _IN_ENGLISH.get(field_key(re.sub(r"\d+", "0", name)))
        return english.replace("0", re.sub(r"\D", "", name)) if english else name

    def record(self, cells: Sequence[str]) -> Record:
        record = super().record(cells)
        for name in record.keys() & {"Description", SHORT}:
            text = unguarded(record[name])
            record[name] = re.sub(r"\\(\\?)n", lambda match: "\\n" if match[1] else "\n", text)
        return record

    def is_recognized(self) -> bool:
        marks = ("Attribute 1 name", "Regular price", "Visibility in catalog")
        is_named = {"product_id", "title"} <= self.mapped.keys()
        is_bare = {"ID", "Name", "Categories"} <= {*self.raw_header}  # in this very letter case
        return is_named and bool(self.column(*marks) or is_bare)

    def survey(self, records: Iterable[Record]) -> None:
        self._slot_columns = {m[0]: m.groups() for n in self.header if (m := _SLOT.fullmatch(n))}
        self._ids: dict[str, str] = {}  # by SKU
        self._names = Counter[str]()
        self._global_names: set[str] = set()
        self._uses_brands = has_ids = False
        for record in records:
            has_ids |= bool(record.get("ID"))
            self._uses_brands |= bool(record.get(BRANDS))
            for name, number in self._numbers(record).items():
                self._names[name] += 1
                if record.get(f"Attribute {number} global") != "0":
                    self._global_names.add(name)
            if record.get("SKU") and record.get("ID"):
                self._ids[record["SKU"]] = record["ID"]
        if "SKU" in self.header and not has_ids:  # a file that was made for importing
            self.mapped["product_id"] = "SKU"

    def listing(self, record: Record) -> Listing:
        parent = self.cell(record, "parent_id")
        slots = self._slots(record)
        categories = _listed(self.cell(record, "category"))
        cells = {
            "parent_id": self._ids.get(parent, parent.removeprefix("id:")),
            "title": unguarded(self.cell(record, "title")),
            "category": ",".join(name.replace(",", "\\,") for name in categories),
            "description": self.cell(record, "description") or record.get(SHORT, ""),
        }
        attributes = {}
        by_name = {name: slots[n] for name, n in self._numbers(record).items()}
        if BRANDS in record:
            attributes[field_key(BRANDS)] = non_empty([("Brand", _listed(record[BRANDS]))])
        if slots:
            attributes[ATTRIBUTES] = non_empty(
                (n, _listed(by_name[n].get("value(s)", ""))) for n in by_name
            )
        hidden = [name for name, slot in by_name.items() if slot.get("visible", "").strip() == "0"]
        return Listing(cells, attributes, hidden)

    def values(self, record: Record, column: str, attribute: str) -> list[str]:
        if column == ATTRIBUTES:
            numbers = self._numbers(record)
            column = f"Attribute {numbers.get(first_named([attribute], numbers) or '')} value(s)"
        return _listed(record.get(column, ""))

    def cautions(self) -> list[str]:
        caution = "The export has no attribute columns, so its products are taken to have none."
        return [] if self._slot_columns else [caution]

    def fitted(self, record: Record, field: Field, values: list[str]) -> list[str]:
        if field.is_shared and first_named([field.name], self.listing(record).hidden):
            raise LeftOut("the product's attribute is not visible, and so private")
        return values

    def check_product(self, record: Record, lacked: Collection[str]) -> None:
        if self.cell(record, "parent_id") or "variation" in record.get("Type", ""):
            raise LeftOut("a variation holds only the attributes that it varies by")
        if ATTRIBUTES in lacked:
            raise LeftOut("the export lacks its attributes, and an import would drop them")

    def field(self, names: Sequence[str], rule: Attribute) -> Field:
        name = first_named(names, (name for name, _ in self._names.most_common()))
        is_brand = first_named(names, ["Brand", BRANDS, *_WORDS["brand"]]) and BRANDS in self.header
        if is_brand and (not name or (self._uses_brands and not rule.column)):
            return Field("Brand", BRANDS, field_key(BRANDS))
        if name and name in self._global_names:
            return Field(name, ATTRIBUTES, ATTRIBUTES, is_shared=True)
        if (name := name or names[0]).lower() in _WORDS["reserved"]:
            return self.field([f"Product {name}"], rule)
        if not 0 < len(code(name).encode()) <= LONGEST_SLUG:
            raise LeftOut(NO_FIELD)
        to_create = f"a filter for the attribute {name}, which the import adds"
        return Field(name, ATTRIBUTES, ATTRIBUTES, is_shared=True, to_create=to_create)

    def update(self, record: Record, changes: Mapping[Field, list[str]]) -> list[Record]:
        row = {name: record[name] for name in (self.mapped["product_id"], *self._slot_columns)}
        numbers = self._numbers(record)
        free = (number for number in map(str, count(1)) if number not in numbers.values())
        for field, values in changes.items():
            joined = ", ".join(value.replace(",", "\\,") for value in values)
            if not field.is_shared:
                row[field.column] = joined
                continue
            slot = (
                f"Attribute {numbers.get(first_named([field.name], numbers) or '') or next(free)}"
            )
            # Only a global attribute can be a shop's filter.
            cells = {"name": field.name, "value(s)": joined, "visible": "1", "global": "1"}
            for kind, cell in cells.items():
                row[f"{slot} {kind}"] = row.get(f"{slot} {kind}") or cell
            row[f"{slot} value(s)"] = joined
        return [row]

    def _slots(self, record: Record) -> Slots:
        slots: Slots = {}
        for column, (number, kind) in self._slot_columns.items():
            slots.setdefault(number, {})[kind] = record[column]
        return slots

    def _numbers(self, record: Record) -> dict[str, str]:
        """The number of each of the product's attributes, by its name."""
        slots = self._slots(record).items()
        names = {unguarded(slot.get("name", "")).strip(): number for number, slot in slots}
        return {name: number for name, number in names.items() if name}


def _listed(cell: str) -> list[str]:
    return [part.replace("\\,", ",") for part in parts(unguarded(cell), r"(?<!\\),")]
