"""What each shop system's module provides. `formats.py` lists them."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from avepipe.io.exports import KEYWORD_BREAK
from avepipe.io.sheets import places_of
from avepipe.schema.schema import Attribute
from avepipe.text.keys import field_key, unaccented

Record = dict[str, str]  # a row's cells, under the names that the importer takes
Values = dict[str, list[str]]  # by attribute
LINE = "avepipe:line"  # a record's key for its line number
# A shop's own fields may hold what is nobody's business, and no search filter.
_PRIVATE = re.compile(
    r"\b(cost|price|margin|supplier|e-?mail|private|(internal|admin|staff) note)s?\b|^notes?$",
    re.IGNORECASE,
)
_GOOGLES_WORDS = {
    "gender": {
        "male": "m[ae]n_?s?|boys?",
        "female": "wom[ae]n_?s?|girls?|ladies",
        "unisex": "unisex.*",
    },
    "age_group": dict.fromkeys(["newborn", "infant", "toddler", "kids", "adult"], ""),
    "size_type": dict.fromkeys(["regular", "petite", "plus", "tall", "big", "maternity"], ""),
}
TOO_MANY = "the shop's field takes fewer values"
WRONG_TYPE = "the shop's field is of a type that does not take it"
HOLDS_SEPARATOR = "it holds a mark that the importer takes for a separator"
NO_FIELD = "the importer refuses that name: give the attribute a `column` in the schema"
NOT_A_FILTER = "the shop's field of that name is no filter: give the attribute another `column`"


class LeftOut(Exception):
    """Why a value cannot go into an update."""


class Listing(NamedTuple):
    """What a row says beyond its plain columns."""

    cells: dict[str, str]  # of avepipe's columns
    attributes: dict[str, Values]  # by the key of the column, or group of columns, that holds them
    hidden: Collection[str] = ()  # attributes that the shop does not show


class Field(NamedTuple):
    """Where an attribute's values go."""

    name: str  # under which they come back
    column: str
    key: str  # as in `Listing.attributes`
    is_shared: bool = False  # with other attributes
    is_closed: bool = False  # it takes only values that the export has
    is_numeric: bool = False
    takes_several: bool = False  # where the shop does not say
    to_create: str | None = None  # what the merchant has to define before importing


class Shop:
    """One instance reads one export."""

    name: str
    suffix = ".csv"
    columns: Mapping[str, Sequence[str]]  # avepipe's, and their names in the shop's files
    tags: Sequence[str] = ()  # the columns of keywords
    most_bytes: int | None = None  # that the importer takes
    yes_and_no: Sequence[str] = ()  # for a field that has no values to go by
    has_options = False  # whether a field's values must be defined before an import

    def __init__(self, header: Sequence[str]) -> None:
        self.raw_header = header
        self.header = [self.standard(name) for name in header]
        columns = {ours: self.column(*names) for ours, names in self.columns.items()}
        self.mapped = {ours: name for ours, name in columns.items() if name}
        self.keyword_columns = list(filter(None, map(self.column, self.tags)))

    def standard(self, name: str) -> str:
        """A column's name as the importer takes it, whatever its letter case or language."""
        return name

    def column(self, *names: str) -> str | None:
        """The first of these that the export has."""
        headers = (self.header, self.raw_header)
        places = (
            place for name in names for header in headers for place in places_of(name, header)
        )
        return next((self.header[place] for place in places), None)

    def record(self, cells: Sequence[str]) -> Record:
        """A row by column name.

        It is padded, since some programs save no empty cells at its end.
        """
        return dict.fromkeys(self.header, "") | dict(zip(self.header, cells, strict=False))

    def cell(self, record: Record, ours: str) -> str:
        return record.get(self.mapped.get(ours, ""), "").strip()

    def is_recognized(self) -> bool:
        raise NotImplementedError

    def survey(self, records: Iterable[Record]) -> None:
        """Pass over all rows once, to note what one row says about another."""

    def is_product(self, record: Record) -> bool:
        """False for a row that only adds a variant, an image or a translation to another."""
        return True

    def listing(self, record: Record) -> Listing:
        raise NotImplementedError

    def keywords(self, record: Record) -> list[str]:
        """The row's tags, and any other short texts that the shop knows it by."""
        cells = (record.get(column, "") for column in self.keyword_columns)
        return [keyword for cell in cells for keyword in parts(cell, KEYWORD_BREAK)]

    def values(self, record: Record, column: str, attribute: str) -> list[str]:
        """The attribute's values in this column, which it may share with other attributes."""
        return [record.get(column, "")]

    # The rest is for writing back.

    def check_export(self, lacked: Collection[str]) -> None:
        """Refuse an export that no update can be made from.

        `lacked` are its missing columns' keys.
        """

    def cautions(self) -> list[str]:
        """What an update takes for granted, since this export does not tell."""
        return []

    def check_product(self, record: Record, lacked: Collection[str]) -> None:
        """Raises `LeftOut` if no row can be written for it."""

    def field(self, names: Sequence[str], rule: Attribute) -> Field:
        """The shop's field with one of these names, or else a new one. May raise `LeftOut`."""
        raise NotImplementedError

    def fitted(self, record: Record, field: Field, values: list[str]) -> list[str]:
        """The values as the importer takes them. May raise `LeftOut`."""
        return values

    def update(self, record: Record, changes: Mapping[Field, list[str]]) -> list[Record]:
        """The product's rows, with the columns that the importer needs and those that change."""
        raise NotImplementedError


def first_named(wanted: Iterable[str], names: Iterable[str]) -> str | None:
    """The first of the `wanted` that is among `names`, as `names` spells it."""
    by_key = {field_key(name): name for name in reversed(list(names))}
    return next(filter(None, (by_key.get(field_key(name)) for name in wanted)), None)


def code(name: str) -> str:
    return re.sub(r"[\W_]+", "_", unaccented(name.casefold())).strip("_")


def parts(cell: str, between: str) -> list[str]:
    return [part for piece in re.split(between, cell) if (part := piece.strip())]


def is_private(name: str) -> bool:
    return bool(_PRIVATE.search(name.replace("_", " ")))


def non_empty(pairs: Iterable[tuple[str, list[str]]]) -> Values:
    return {name: values for name, values in pairs if values}


def check_separators(values: Iterable[str], marks: str) -> None:
    if any(re.search(marks, value) for value in values):
        raise LeftOut(HOLDS_SEPARATOR)


def in_googles_words(field: str, values: list[str]) -> list[str]:
    """Translate values for a Google field that takes only a few words, also in Shopify."""
    if not (words := _GOOGLES_WORDS.get(field)):
        return values

    def word_for(value: str) -> str:
        for word, others in words.items():
            if re.fullmatch(f"{word}|{others}", code(value)):
                return word
        raise LeftOut("Google has no word for it")

    googles = list(dict.fromkeys(map(word_for, values)))
    return ["unisex"] if field == "gender" and len(googles) > 1 else googles
