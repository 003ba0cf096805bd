"""Google Merchant's feeds, as text or XML. An update is a supplemental feed."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from xml.etree import ElementTree

from avepipe.errors import InputError
from avepipe.io.csv_rows import Row, open_bytes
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
    without,
)

FIELDS = ("brand", "color", "size", "material", "pattern", "gender", "age_group", "size_type")
SLASHED, MOST_SLASHED = ("color", "material"), 3
DETAIL = "product_detail"  # section:attribute:value, for what has no field


class Google(Shop):
    name = "Google Merchant"
    suffix = ".tsv"
    needs_export = False
    columns = {
        "product_id": ["id"],
        "parent_id": ["item_group_id"],
        "title": ["title"],
        "category": ["product_type", "google_product_category"],
        "description": ["description"],
    }

    def is_recognized(self) -> bool:
        marks = ("image_link", "availability", "google_product_category", "item_group_id")
        return {"product_id", "title"} <= self.mapped.keys() and bool(self.column(*marks))

    def survey(self, records: Iterable[Record]) -> None:
        self._fields = {name: own for name in (*FIELDS, DETAIL) if (own := self.column(name))}
        self._taxonomy = self.column("google_product_category") or ""

    def listing(self, record: Record) -> Listing:
        kept = {name: record[column] for name, column in self._fields.items() if column in record}
        attributes = {
            name: given(
                _details(cell) if name == DETAIL else [(name, self.values(kept, name, name))]
            )
            for name, cell in kept.items()
        }
        category = record.get(self.mapped.get("category", "")) or record.get(self._taxonomy)
        return Listing({"category": category} if category else {}, attributes, [kept])

    def values(self, record: Record, column: str, attribute: str) -> list[str]:
        return parts(record.get(column, ""), "/" if column.lower() in SLASHED else r"\|")

    @classmethod
    def update(cls, product_id: str, kept: list[Record], gained: Values) -> Update:
        row, needed, written = {"id": product_id, **(kept[0] if kept else {})}, ["id"], {}
        for name, values in without(gained, '[\t\n"]'):
            field = code(name).replace("colour", "color")
            values = in_googles_words(field, values)
            values = parts("/".join(values), "/") if field in SLASHED else values  # as it is read
            if field in FIELDS and values and not row.get(field):
                values = values[: MOST_SLASHED if field in SLASHED else 1]
                row[field] = "/".join(values)
            elif field not in FIELDS and not re.search("[:,]", name + "".join(values)):
                field, detail = DETAIL, f":{name}:{' | '.join(values)}"
                row[field] = ",".join(filter(None, [row.get(field), detail]))
            else:
                continue
            written[name] = values
            needed.append(field)
        return Update([row], needed, written)


def _details(cell: str) -> Iterator[tuple[str, list[str]]]:
    for detail in parts(cell, ",(?=[^,:]*:[^,:]+:)"):
        if len(three := detail.split(":", 2)) == 3:
            yield three[1].strip(), parts(three[2], r"\|")


def xml_rows(path: Path) -> Iterator[Row]:
    """An RSS or Atom feed as a header, and a row for each item."""
    try:
        header = list(dict.fromkeys(name for item in _items(path) for name in item))
        yield Row(0, header, 0)
        for number, item in enumerate(_items(path), start=1):
            yield Row(number, [item.get(name, "") for name in header], number)
    except (ElementTree.ParseError, OSError, EOFError) as error:
        raise InputError(f"Cannot read the feed {path}: {error}. Fetch it again, whole.") from None


def _items(path: Path) -> Iterator[Record]:
    with open_bytes(path) as file:
        for _, element in ElementTree.iterparse(file):
            if element.tag.rpartition("}")[2] in ("item", "entry"):
                yield _record(element)
                element.clear()


def _record(item: ElementTree.Element) -> Record:
    """Google's own tags win over RSS's and Atom's of the same name."""
    own: dict[str, str] = {}
    for tag in sorted({child.tag for child in item}, key=lambda tag: "base.google.com" in tag):
        name = tag.rpartition("}")[2].replace("summary", "description")
        own[name] = ",".join(_text(child, name) for child in item if child.tag == tag)
    return own


def _text(element: ElementTree.Element, name: str) -> str:
    if name != DETAIL:
        return "".join(element.itertext()).strip()
    names = ("section_name", "attribute_name", "attribute_value")
    return ":".join(element.findtext(f"{{*}}{each}", "").strip() for each in names)
