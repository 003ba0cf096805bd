"""Google Merchant's feeds, as text or XML. An update is a supplemental feed."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from avepipe.errors import InputError
from avepipe.io.csv_rows import Row, open_bytes
from avepipe.io.shops.shop import (
    TOO_MANY,
    Field,
    LeftOut,
    Listing,
    Record,
    Shop,
    Values,
    check_separators,
    first_named,
    in_googles_words,
    non_empty,
    parts,
)
from avepipe.schema.schema import Attribute
from avepipe.text.keys import field_key

FIELDS = ("brand", "color", "size", "material", "pattern", "gender", "age_group", "size_type")
# What parts the values of a field that takes several, and how many it takes.
SEVERAL = {"color": ("/", 3), "material": ("/", 3), "size_type": (",", 2)}
DETAIL = "product_detail"  # for what has no field. An update replaces all of its entries.
DETAIL_PARTS = ("section_name", "attribute_name", "attribute_value")
_NAMES_ITS_PARTS = re.compile(r"product[ _]?detail ?\((.*)\)", re.IGNORECASE)
_PART = r'\s*(?:"(?:[^"]|"")*"\s*|[^,:]*)'


class Detail(NamedTuple):
    section: str
    name: str
    value: str

    def __str__(self) -> str:
        return ":".join(map(_quoted, self))


class Google(Shop):
    name = "Google Merchant"
    suffix = ".tsv"
    columns = {
        "product_id": ["id"],
        "parent_id": ["item_group_id"],
        "title": ["title"],
        "category": ["product_type", "google_product_category"],
        "description": ["description"],
    }

    def standard(self, name: str) -> str:
        if _NAMES_ITS_PARTS.fullmatch(name):
            return DETAIL
        return first_named([name], ("id", *FIELDS, DETAIL)) or name

    def record(self, cells: Sequence[str]) -> Record:
        """A field with several values may repeat its column."""
        record = dict.fromkeys(self.header, "")
        for name, as_given, cell in zip(self.header, self.raw_header, cells, strict=False):
            if name == DETAIL and (match := _NAMES_ITS_PARTS.fullmatch(as_given)):
                cell = _in_usual_order(cell, list(map(field_key, match[1].split(":"))))
            mark = SEVERAL.get(name, ",")[0]
            record[name] = mark.join(filter(None, [record[name], cell]))
        return record

    def is_recognized(self) -> bool:
        marks = ("image_link", "availability", "google_product_category", "item_group_id", DETAIL)
        return {"product_id", "title"} <= self.mapped.keys() and bool(self.column(*marks))

    def survey(self, records: Iterable[Record]) -> None:
        self._taxonomy = self.column("google_product_category") or ""
        self._names = Counter(name for record in records for name in _by_name(record))

    def listing(self, record: Record) -> Listing:
        attributes = {field_key(DETAIL): _by_name(record)} if DETAIL in record else {}
        for name in (name for name in FIELDS if name in record):
            attributes[field_key(name)] = non_empty([(name, self.values(record, name, name))])
        category = self.cell(record, "category") or record.get(self._taxonomy, "")
        return Listing({"category": category}, attributes)

    def values(self, record: Record, column: str, attribute: str) -> list[str]:
        if column == DETAIL:
            return (details := _by_name(record)).get(first_named([attribute], details) or "", [])
        return parts(record.get(column, ""), SEVERAL[column][0] if column in SEVERAL else r"\|")

    def field(self, names: Sequence[str], rule: Attribute) -> Field:
        if column := first_named(names, FIELDS):
            return Field(column, column, field_key(column))
        name = first_named(names, (name for name, _ in self._names.most_common())) or names[0]
        return Field(name, DETAIL, field_key(DETAIL), is_shared=True)

    def fitted(self, record: Record, field: Field, values: list[str]) -> list[str]:
        check_separators(values, "[|\t\n]")
        if field.is_shared:
            return values
        values = in_googles_words(field.column, values)
        mark, most = SEVERAL.get(field.column, (r"\|", 1))
        values = [part for value in values for part in parts(value, mark)]  # as they will be read
        if len(values) > most:
            raise LeftOut(TOO_MANY)
        return values

    def update(self, record: Record, changes: Mapping[Field, list[str]]) -> list[Record]:
        row = {"id": record["id"]}
        for field, values in changes.items():
            if not field.is_shared:
                row[field.column] = SEVERAL.get(field.column, ",")[0].join(values)
                continue
            cell = row.get(DETAIL, record.get(DETAIL, ""))
            kept = [e for e in _entries(cell) if not first_named([field.name], _detail(e)[1:2])]
            new = [str(Detail("", field.name, " | ".join(values)))] if values else []
            row[DETAIL] = ",".join(kept + new)
        return [row]


def _entries(cell: str) -> list[str]:
    """The cell's details as written. An unquoted comma splits only before a whole detail."""
    entry = rf'(?:"(?:[^"]|"")*"(?=\s*(?:[,:]|$))|,(?!{_PART}:{_PART}:)|[^,])+'
    return [detail.strip() for detail in re.findall(entry, cell) if detail.strip()]


def _detail(entry: str) -> Detail:
    """With two parts, it has no section."""
    match = re.fullmatch(rf"(?:({_PART}):)?({_PART}):(.*)", entry, re.DOTALL)
    return Detail(*map(_unquoted, match.groups(""))) if match else Detail("", "", entry)


def _by_name(record: Record) -> Values:
    details: Values = {}
    for _, name, value in map(_detail, _entries(record.get(DETAIL, ""))):
        if name and (values := parts(value, r"\|")):
            details.setdefault(name, []).extend(values)
    return details


def _in_usual_order(cell: str, order: list[str]) -> str:
    usual = list(map(field_key, DETAIL_PARTS))
    if order == usual:
        return cell
    pattern = ":".join(f"({_PART})" for _ in order)
    entries = (dict(zip(order, m.groups(), strict=True)) for m in re.finditer(pattern, cell))
    return ",".join(":".join(entry.get(part, "") for part in usual) for entry in entries)


def _quoted(part: str) -> str:
    return '"' + part.replace('"', '""') + '"' if re.search('[,:"]', part) else part


def _unquoted(part: str) -> str:
    match = re.fullmatch('"(.*)"', part.strip(), re.DOTALL)
    return match[1].replace('""', '"') if match else part.strip()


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
    by_field: dict[str, str] = {}
    for tag in sorted({child.tag for child in item}, key=lambda tag: "base.google.com" in tag):
        name = tag.rpartition("}")[2].replace("summary", "description")
        by_field[name] = ",".join(_text(child, name) for child in item if child.tag == tag)
    return by_field


def _text(element: ElementTree.Element, name: str) -> str:
    if name != DETAIL:
        return "".join(element.itertext()).strip()
    return str(Detail(*(element.findtext(f"{{*}}{part}", "").strip() for part in DETAIL_PARTS)))
