"""Shopify's product CSV, and Matrixify's. A product is a handle, and its options are its values.

An import overwrites each column that the file has, with blanks too, and variants are known by
their options. So an update repeats the title, the status and every variant's options.
"""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from avepipe.errors import InputError
from avepipe.io.shops.shop import (
    LINE,
    NO_FIELD,
    NOT_A_FILTER,
    TOO_MANY,
    WRONG_TYPE,
    Field,
    LeftOut,
    Listing,
    Record,
    Shop,
    Values,
    check_separators,
    code,
    first_named,
    in_googles_words,
    non_empty,
    parts,
)
from avepipe.schema.schema import Attribute
from avepipe.text.keys import field_key

HANDLE, TITLE, VENDOR, BRAND = "Handle", "Title", "Vendor", "Brand"
GOOGLES = {"Google Shopping / Gender": "Gender", "Google Shopping / Age Group": "Age group"}
REPEATED = (HANDLE, TITLE, "Status", "Published", "Published on online store")
_STANDARD = {field_key(name): name for name in (*REPEATED, VENDOR, *GOOGLES)} | {
    "urlhandle": HANDLE
}
_METAFIELD = re.compile(
    r"(?P<label>.*?) ?\(?product\.metafields\.(?P<key>[\w-]+\.[\w-]+)\)?", re.IGNORECASE
)
_MATRIXIFYS = re.compile(r"Metafield: (?P<key>[\w-]+\.[\w-]+) \[(?P<type>[\w.]+)\]", re.IGNORECASE)
_OPTION = re.compile(r"option(\d) ?(name|value|linked ?to)", re.IGNORECASE)
# What each type of metafield takes. Those that are not here take JSON, or a reference.
_TYPES = dict.fromkeys(["", "string", "single_line_text_field", "multi_line_text_field"], ".*")
_TYPES |= {"boolean": "(?i)true|false", "number_integer": r"-?\d+", "number_decimal": r"-?[\d.]+"}
_NO_FILTERS = re.compile(r"(reviews|global|mm-google-shopping|shopify--[\w-]*)\..*")


class Metafield(NamedTuple):
    name: str
    key: str  # namespace.key
    type: str = ""  # only Matrixify states it

    @property
    def holds_handles(self) -> bool:
        return self.key.startswith("shopify.") or "reference" in self.type


class Shopify(Shop):
    name = "Shopify"
    tags = ["Tags"]
    most_bytes = 15_000_000
    yes_and_no = ("TRUE", "FALSE")
    columns = {
        "product_id": [HANDLE],
        "title": [TITLE],
        "category": ["Type", "Product category"],
        "description": ["Body (HTML)", "Body HTML", "Description"],
    }

    def standard(self, name: str) -> str:
        if option := _OPTION.fullmatch(name):
            return f"Option{option[1]} {option[2].title().replace('Linkedto', 'LinkedTo')}"
        if match := _METAFIELD.fullmatch(name):
            return match["label"] + name[match.end("label") :].lower()
        if match := _MATRIXIFYS.fullmatch(name):
            return f"Metafield: {match['key']} [{match['type']}]".lower().capitalize()
        return _STANDARD.get(field_key(name), name)

    def is_recognized(self) -> bool:
        marks = ("Body (HTML)", "Body HTML", VENDOR, "Option1 Name", "Variant SKU", "URL handle")
        return {"product_id", "title"} <= self.mapped.keys() and bool(self.column(*marks))

    def survey(self, records: Iterable[Record]) -> None:
        self._metafields = {
            name: metafield for name in self.header if (metafield := _metafield(name))
        }
        self._option_columns = [name for name in self.header if _OPTION.fullmatch(name)]
        self._taxonomy = self.column("Product category", "Category") or ""
        self._is_matrixify = bool(self.column("Body HTML", "Top Row", "Command"))
        self._variants: dict[str, list[Record]] = defaultdict(list)  # the options of each
        self._product_lines: set[str] = set()
        self._categories: dict[str, set[str]] = defaultdict(set)  # in which each metafield is used
        firsts: dict[str, list[int]] = {}
        shared = [*self.mapped.values(), VENDOR, *self._metafields]
        vendors = set()
        self._has_further_rows = False
        for record in records:
            handle = self.cell(record, "product_id")
            cells = [record.get(n, "") for n in shared]
            hashes = list(map(hash, cells))
            # Matrixify, and people who fill down, repeat some of a product's cells on its rows.
            repeats = handle in firsts and all(
                not cell or digest == first
                for cell, digest, first in zip(cells, hashes, firsts[handle], strict=True)
            )
            options = {name: record[name] for name in self._option_columns}
            if repeats or not record.get(TITLE, "has no such column"):
                self._has_further_rows = True
                if any(options.values()):  # not just one more image
                    self._variants[handle].append(options)
                continue
            firsts.setdefault(handle, hashes)
            self._product_lines.add(record[LINE])
            self._variants[handle].insert(0, options)
            vendors.add(record.get(VENDOR, "").strip())
            for column in filter(record.get, self._metafields):
                self._categories[column].add(record.get(self._taxonomy, ""))
        # One vendor for all, beside a field for the brand, is the shop's own name.
        self._vendor_is_brand = len(vendors - {""}) > 1 or not self._column_named([BRAND])

    def is_product(self, record: Record) -> bool:
        return record[LINE] in self._product_lines

    def listing(self, record: Record) -> Listing:
        attributes: dict[str, Values] = {}
        for column, name in ({VENDOR: BRAND} | GOOGLES).items():
            if column in record:
                values = self.values(record, column, name)
                is_read = column != VENDOR or self._vendor_is_brand
                attributes[field_key(column)] = non_empty([(name, values)]) if is_read else {}
        for column, (name, key, _) in self._metafields.items():
            attributes[field_key(key)] = non_empty([(name, self.values(record, column, name))])
        attributes |= self._options(record)
        category = self.cell(record, "category") or record.get(self._taxonomy, "")
        return Listing({"category": category}, attributes)

    def keywords(self, record: Record) -> list[str]:
        options = (pair for option in self._options(record).values() for pair in option.items())
        lines = (f"{name}: {value}" for name, values in options for value in values)
        return [*super().keywords(record), self.cell(record, "product_id"), *lines]

    def values(self, record: Record, column: str, attribute: str) -> list[str]:
        if _OPTION.fullmatch(column):  # each product says which of its options is which
            options = {n: v for option in self._options(record).values() for n, v in option.items()}
            return options.get(first_named([attribute], options) or "", [])
        cell = record.get(column, "").strip()
        if column not in self._metafields:
            return [cell] if cell else []
        with suppress(ValueError, RecursionError):
            if cell.startswith("["):
                return [str(value) for value in json.loads(cell)]
        return parts(cell, "[;\n]")

    def check_export(self, lacked: Collection[str]) -> None:
        has_variants = self._has_further_rows or "option1" in lacked
        if has_variants and not {"Option1 Name", "Option1 Value"} <= {*self.header}:
            raise InputError(
                "The export lacks Option1 Name or Option1 Value, and an import without them "
                "deletes variants. Export the products with all of their columns."
            )

    def cautions(self) -> list[str]:
        caution = "The export has no Status column, so an import may make drafts active."
        return [] if "Status" in self.header else [caution]

    def check_product(self, record: Record, lacked: Collection[str]) -> None:
        variants = self._variants[self.cell(record, "product_id")]
        columns = [name for name in self._option_columns if name.endswith("Value")]
        choices = {tuple(variant[name].strip() for name in columns) for variant in variants}
        shapes = {tuple(map(bool, choice)) for choice in choices}
        are_whole = len(shapes) == 1 and (not columns or any(min(shapes)))
        if len(choices) < len(variants) or not are_whole or any(map(_is_option, lacked)):
            raise LeftOut("the export lacks some of its options, and an import would drop variants")

    def field(self, names: Sequence[str], rule: Attribute) -> Field:
        column = self.column(rule.column) if rule.column else None
        if column in (VENDOR, *GOOGLES):
            return Field(({VENDOR: BRAND} | GOOGLES)[column], column, field_key(column))
        if column and column not in self._metafields:
            raise LeftOut(NOT_A_FILTER)
        if column := column or self._column_named(names):
            metafield = self._metafields[column]
            return Field(
                metafield.name,
                column,
                field_key(metafield.key),
                is_closed=metafield.holds_handles,
                is_numeric=metafield.type.removeprefix("list.").startswith("number"),
            )
        if first_named(names, [BRAND]) and VENDOR in self.header and not rule.column:
            return Field(BRAND, VENDOR, field_key(VENDOR))
        return self._new_field(names[0], rule)

    def fitted(self, record: Record, field: Field, values: list[str]) -> list[str]:
        metafield = _metafield(field.column)
        if field.column in GOOGLES:
            values = in_googles_words(code(field.name), values)
        takes_several = metafield and (not metafield.type or metafield.type.startswith("list."))
        if len(values) > 1 and not takes_several:
            raise LeftOut(TOO_MANY)
        check_separators(values, "[;\n]" if metafield else "\n")
        kind = (
            metafield.type.removeprefix("list.")
            if metafield and not metafield.holds_handles
            else ""
        )
        if not all(re.fullmatch(_TYPES.get(kind, "(?!)"), value) for value in values):
            raise LeftOut(WRONG_TYPE)
        if metafield and any(metafield.key in record[name] for name in self._option_columns):
            raise LeftOut("the field is linked to the product's options")
        if field.is_closed and record.get(self._taxonomy, "") not in self._categories[field.column]:
            raise LeftOut("no product of its Shopify category has that field")
        return values

    def update(self, record: Record, changes: Mapping[Field, list[str]]) -> list[Record]:
        first, *variants = self._variants[self.cell(record, "product_id")]
        row = {name: record[name] for name in REPEATED if name in record} | first
        for field, values in changes.items():
            is_json = values and "[list." in field.column
            row[field.column] = (
                json.dumps(values, ensure_ascii=False) if is_json else "; ".join(values)
            )
        return [row, *({HANDLE: record[HANDLE]} | options for options in variants)]

    def _column_named(self, names: Sequence[str]) -> str | None:
        """The column with this label or key. The shop's own metafields come before Shopify's."""
        by_name: dict[str, str] = {}
        own_first = sorted(self._metafields.items(), key=lambda pair: pair[1].holds_handles)
        for column, metafield in own_first:
            for name in (metafield.name, metafield.key, metafield.key.partition(".")[2], column):
                by_name.setdefault(name, column)
        wanted = (name.removeprefix("product.metafields.") for name in names)
        return by_name.get(first_named(wanted, by_name) or "")

    def _new_field(self, name: str, rule: Attribute) -> Field:
        key = f"custom.{code(name)}"
        if chosen := _metafield(name) or _metafield(f"product.metafields.{name}"):
            name = chosen.name
            key = chosen.key
        if not re.fullmatch(r"[\w-]+\.[\w-]{2,64}", key, re.ASCII):
            raise LeftOut(NO_FIELD)
        kind = "boolean" if rule.yes_no else "single_line_text_field"
        kind = f"list.{kind}" if rule.multiple else kind
        column = f"{name} (product.metafields.{key})"
        if self._is_matrixify:
            name = key.partition(".")[2]
            column = f"Metafield: {key} [{kind}]"
        is_closed = key.startswith("shopify.")
        to_create = f"the metafield {key} ({kind})"
        return Field(name, column, field_key(key), is_closed=is_closed, to_create=to_create)

    def _options(self, record: Record) -> dict[str, Values]:
        """The product's options.

        Only its first row names them, and `Title` means that it has none.
        """
        variants = self._variants[self.cell(record, "product_id")]
        options = {}
        for column in (name for name in self._option_columns if name.endswith("Value")):
            slot = column.removesuffix(" Value")
            names = (variant.get(f"{slot} Name", "").strip() for variant in variants)
            name = next(filter(None, names), TITLE)
            values = dict.fromkeys(filter(None, (variant[column].strip() for variant in variants)))
            options[slot.lower()] = non_empty([(name, list(values))]) if name != TITLE else {}
        return options


def _metafield(column: str) -> Metafield | None:
    match = _METAFIELD.fullmatch(column) or _MATRIXIFYS.fullmatch(column)
    if not match or _NO_FILTERS.fullmatch(key := match["key"]):
        return None
    groups = match.groupdict()
    return Metafield(groups.get("label") or key.partition(".")[2], key, groups.get("type", ""))


def _is_option(key: str) -> bool:
    return bool(re.fullmatch(r"option\d", key))
