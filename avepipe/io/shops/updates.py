"""An update: the shop's own export, cut down to the products that change, with values put in."""

import csv
import dataclasses
import json
import re
import tempfile
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from avepipe.errors import InputError
from avepipe.io.exports import is_formula
from avepipe.io.shops.formats import SHOPS, Export
from avepipe.io.shops.shop import (
    LINE,
    NOT_A_FILTER,
    Field,
    LeftOut,
    Listing,
    Record,
    first_named,
    is_private,
)
from avepipe.io.shops.spelling import NO_ENTRY, Speller
from avepipe.io.shops.written_back import (
    Written,
    appeared_in,
    news_of,
    removed_by_merchant,
    without_written_back,
)
from avepipe.schema.rules import Rules

HAS_ITS_OWN = "the shop has a value of its own"
REJECTED = "the merchant removed it"
WRITTEN_BEFORE = "the field has been written before, and only a correction changes it"
NOT_IN_EXPORT = "the product is not in the export"
TEXT_CHANGED = "its text has changed since the last night: run enrich"
UNSOUND = "the export's rows for it are malformed, or disagree"
LACKS_COLUMN = "the export lacks its column, which an import would overwrite"
FORMULA = "a spreadsheet would run it as a formula"
TOO_LARGE = "the file is as large as the importer takes: import it, and export again for the rest"
_SIGNED_AMOUNT = re.compile(r"[+-]\.?\d[^=(|!@]*")  # too plain to be a formula
CELL_MARKS = 3  # bytes: a delimiter, and perhaps quotes


class Stored(NamedTuple):
    """What the warehouse has of one product."""

    category: str
    title: int  # a CRC-32
    description: int | None  # the same
    values: dict[str, list[str]]  # all but the seller's; none, if a person said that there is none
    corrected: list[str]  # the attributes that a person gave
    columns: list[str]  # the keys of the shop's columns that held a value
    written: list[Written]


@dataclasses.dataclass
class Outcome:
    products: int = 0
    values: int = 0
    # Attributes of products, by the reason:
    left_out: Counter[str] = dataclasses.field(default_factory=Counter)
    # Fields, with their options:
    to_create: dict[str, set[str]] = dataclasses.field(default_factory=dict)
    cautions: Sequence[str] = ()
    # Corrections of the shop's own values:
    by_hand: list[str] = dataclasses.field(default_factory=list)
    withdrawn: list[str] = dataclasses.field(default_factory=list)
    written: list[tuple[str, Written]] = dataclasses.field(default_factory=list)  # news, by product


def check_update_name(name: str, out: str) -> None:
    if name not in SHOPS:
        raise InputError(f"--format takes {', '.join(SHOPS)} here.")
    if Path(out).suffix.lower() not in (suffix := SHOPS[name].suffix, ".txt"):
        raise InputError(f"{SHOPS[name].name} imports {suffix} files. End --out in that.")


def write_update(path: Path, export: Export, stored: Mapping[str, Stored], rules: Rules) -> Outcome:
    update = _Update(export, stored, rules)
    header = dict.fromkeys([export.shop.mapped["product_id"]])
    with tempfile.TemporaryFile("w+") as spool:  # the header is known only at the end
        for rows, exported in update.rows():
            header |= dict.fromkeys(name for row in rows for name in row)
            rows[0] = exported | rows[0]  # a blank would erase what another product's column holds
            spool.writelines(json.dumps(row) + "\n" for row in rows)
        spool.seek(0)
        with path.open("w", encoding="utf-8", newline="") as file:
            delimiter = "\t" if export.shop.suffix == ".tsv" else ","
            writer = csv.DictWriter(file, header, extrasaction="ignore", delimiter=delimiter)
            writer.writeheader()
            writer.writerows(map(json.loads, spool))
    return update.outcome


class _Update:
    def __init__(self, export: Export, stored: Mapping[str, Stored], rules: Rules) -> None:
        self.export = export
        self.shop = export.shop
        self.stored = stored
        self.rules = rules
        self.outcome = Outcome(cautions=self.shop.cautions())
        self._field = cache(self._field_for)
        self._speller = cache(self._speller_for)
        self._uses: dict[Field, Counter[str]] = defaultdict(Counter)
        self._lacked: set[str] = set()  # keys of columns that the shop has, and the export has not
        self._unsound: set[str] = set()
        self._bytes = 0
        self._survey()

    def rows(self) -> Iterator[tuple[list[Record], Record]]:
        """Each changed product's rows, and its exported cells in the columns to be written."""
        unmet = set(self.stored)
        columns = {field.column for field in self._uses}
        for product_id, record in self._products():
            if product_id not in unmet:
                continue
            unmet.remove(product_id)
            if changes := self._changes(product_id, record):
                rows = self.shop.update(record, {field: values for field, _, values in changes})
                exported = {name: record.get(name, "") for name in columns}
                if self._fits(rows, exported):
                    self._note(product_id, record, changes)
                    yield rows, exported
                else:
                    self.outcome.left_out[TOO_LARGE] += len(changes)
        gone = (
            values for product_id in unmet for values in self.stored[product_id].values.values()
        )
        self.outcome.left_out.update(NOT_IN_EXPORT for values in gone if values)

    def _products(self) -> Iterator[tuple[str, Record]]:
        for row, record in self.export.records():
            product_id = record[self.export.id_column].strip()
            if len(row.cells) > len(self.shop.header):
                self._unsound.add(product_id)
            if self.shop.is_product(record):
                yield product_id, record

    def _survey(self) -> None:
        """How the shop fills the fields that are to be written, and what its export lacks."""
        wanted = {
            (product.category, name) for product in self.stored.values() for name in product.values
        }
        fields = {self._field(*pair) for pair in wanted}
        self._uses |= {field: Counter() for field in fields if isinstance(field, Field)}
        contents: dict[str, int] = {}
        for product_id, record in self._products():
            content = hash(tuple((record | {LINE: ""}).values()))
            if contents.setdefault(product_id, content) != content:
                self._unsound.add(product_id)
            for field, uses in self._uses.items():
                uses.update(self.shop.values(record, field.column, field.name))
            if product := self.stored.get(product_id):
                self._lacked.update(set(product.columns) - {*self.shop.listing(record).attributes})
        self.shop.check_export(self._lacked)

    def _changes(self, product_id: str, record: Record) -> list[tuple[Field, str, list[str]]]:
        """Each field that is to be written, with its attribute and its values."""
        product = self.stored[product_id]
        listing = self.shop.listing(record)
        has = {
            n: values
            for attributes in listing.attributes.values()
            for n, values in attributes.items()
        }
        sellers, appeared = without_written_back(has, product.written)
        self.outcome.written += [(product_id, entry) for entry in appeared]
        product = product._replace(written=[*product.written, *appeared])
        for name in has.keys() - sellers.keys():
            if not any(
                entry.is_of(name) and entry.is_of(*product.values) for entry in product.written
            ):
                self.outcome.withdrawn.append(f"{product_id}: {name} {' | '.join(has[name])}")
        changes: dict[Field, tuple[Field, str, list[str]]] = {}
        for name in product.values:
            try:
                field = self._field(product.category, name)
                if not isinstance(field, Field):
                    raise LeftOut(field)
                values = self._due(product_id, product, name, field, record, sellers)
                if values is not None:
                    self._check(product_id, product, field, record, listing)
                    if changes.setdefault(field, (field, name, values))[1] != name:
                        raise LeftOut("another attribute goes to the same field")
            except LeftOut as reason:
                self.outcome.left_out[str(reason)] += bool(product.values[name])
        return list(changes.values())

    def _due(
        self,
        product_id: str,
        product: Stored,
        name: str,
        field: Field,
        record: Record,
        sellers: Iterable[str],
    ) -> list[str] | None:
        """What the field is to hold, or None if it is to stay as it is."""
        speller = self._speller(product.category, name)
        cell = self._cell(record, field)
        written = [entry for entry in product.written if entry.is_of(name, field.name)]
        holds_only_ours = appeared_in(cell, written).keys() >= set(cell)
        is_sellers = not holds_only_ours or first_named([name, field.name], sellers)
        if is_sellers and {*map(speller.key, cell)} == {*map(speller.key, product.values[name])}:
            return None
        if is_sellers and name in product.corrected:
            self.outcome.by_hand.append(f"{product_id}: {name} {' | '.join(product.values[name])}")
        if is_sellers:
            raise LeftOut(HAS_ITS_OWN)
        values = self._spelled(speller, record, product.values[name])
        removed = removed_by_merchant(cell, written, speller.key)
        kept = [value for value in values if speller.key(value) not in removed]
        if values and not kept:
            raise LeftOut(REJECTED)
        there = {*map(speller.key, cell)}
        wanted = {*map(speller.key, kept)}
        if there == wanted:
            return None
        if not cell or name in product.corrected:
            return kept
        if gone := [value for value in cell if speller.key(value) not in wanted]:
            self.outcome.withdrawn.append(f"{product_id}: {name} {' | '.join(gone)}")
            return None
        raise LeftOut(WRITTEN_BEFORE)

    def _cell(self, record: Record, field: Field) -> list[str]:
        return self.shop.values(record, field.column, field.name)

    def _spelled(self, speller: Speller, record: Record, published: Sequence[str]) -> list[str]:
        try:
            values = list(dict.fromkeys(map(speller.spelled, published)))
        except LeftOut as reason:
            if str(reason) == NO_ENTRY:
                known = {*map(speller.key, speller.uses)}
                entries = self.outcome.to_create.setdefault(
                    f"entries of {speller.field.name}", set()
                )
                entries.update(value for value in published if speller.key(value) not in known)
            raise
        # An importer would keep the quote that guards a formula.
        texts = [speller.field.name, *values]
        if any(is_formula(text) and not _SIGNED_AMOUNT.fullmatch(text) for text in texts):
            raise LeftOut(FORMULA)
        return self.shop.fitted(record, speller.field, values)

    def _check(
        self, product_id: str, product: Stored, field: Field, record: Record, listing: Listing
    ) -> None:
        lacked = set(product.columns) - listing.attributes.keys()
        if product_id in self._unsound:
            raise LeftOut(UNSOUND)
        self.shop.check_product(record, lacked)
        if field.key in (lacked if field.is_shared else self._lacked):
            raise LeftOut(LACKS_COLUMN)
        for name, checksum in (("title", product.title), ("description", product.description)):
            if chosen := self.export.layout.columns.get(name):  # type: ignore[call-overload]
                text = record.get(self.shop.column(chosen) or "", "")
            else:
                text = listing.cells.get(name, record.get(self.shop.mapped.get(name, ""), ""))
            if checksum and text.strip() and zlib.crc32(text.encode(errors="replace")) != checksum:
                raise LeftOut(TEXT_CHANGED)

    def _fits(self, rows: list[Record], exported: Record) -> bool:
        cells = [*exported.values(), *(cell for row in rows for cell in row.values())]
        width = len(exported | rows[0])
        size = len(json.dumps(cells, ensure_ascii=False).encode()) + CELL_MARKS * width * len(rows)
        if self._bytes + size > (self.shop.most_bytes or float("inf")):
            return False
        self._bytes += size
        return True

    def _note(
        self, product_id: str, record: Record, changes: list[tuple[Field, str, list[str]]]
    ) -> None:
        self.outcome.products += 1
        self.outcome.values += len(changes)
        for field, name, values in changes:
            added = [value for value in values if value not in self._cell(record, field)]
            news = news_of(name, field.name, added, self.stored[product_id].written)
            self.outcome.written += [(product_id, entry) for entry in news]
            is_yes_no = self.rules.of(self.stored[product_id].category, name).yes_no
            options = set(values) - self._uses[field].keys()
            options = options if self.shop.has_options and not is_yes_no else set()
            if field.to_create or options:
                what = field.to_create or f"options of {field.name}"
                self.outcome.to_create.setdefault(what, set()).update(options)

    def _field_for(self, category: str, name: str) -> Field | str:
        """The attribute's field, or the reason why it has none."""
        rule = self.rules.of(category, name)
        try:
            field = self.shop.field([rule.column] if rule.column else [name, *rule.also], rule)
        except LeftOut as reason:
            return str(reason)
        return NOT_A_FILTER if is_private(field.name) and not rule.column else field

    def _speller_for(self, category: str, name: str) -> Speller:
        field = self._field(category, name)
        assert isinstance(field, Field)
        return Speller(self.shop, field, self._uses[field], self.rules, category, name)
