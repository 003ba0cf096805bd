"""What each shop system's module provides. `formats.py` lists them."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from avepipe.io.exports import KEYWORD_BREAK
from avepipe.io.sheets import places_of

Record = dict[str, str]  # a row's cells, by the file's own column names
Values = dict[str, list[str]]  # by attribute
# A shop's own fields may hold what is nobody's business, and no search filter.
_PRIVATE = re.compile(
    r"\b(cost|price|margin|supplier|e-?mail|private|(internal|admin|staff) note)s?\b|^notes?$",
    re.IGNORECASE,
)
_WORDS = {
    "gender": {
        "male": "m[ae]n_?s?|boys?",
        "female": "wom[ae]n_?s?|girls?|ladies",
        "unisex": "unisex.*",
    },
    "age_group": dict.fromkeys(["newborn", "infant", "toddler", "kids", "adult"], ""),
}


class Listing(NamedTuple):
    """What a row says beyond its plain columns."""

    cells: dict[str, str]  # of avepipe's columns
    attributes: dict[str, Values]  # all that the shop has, by the row's columns or groups of them
    kept: list[Record]  # the cells that an import must give back, or else lose


class Update(NamedTuple):
    rows: list[Record]
    needed: list[str]  # columns; the rows' other cells are written only if the file has the column
    written: Values  # under the names that they will come back with
    exported: list[str] | None = None  # its export's columns of values, if a blank cell erases


class Shop:
    """One instance reads one file."""

    name: str
    suffix = ".csv"
    columns: Mapping[str, Sequence[str]]  # avepipe's, and their names in the shop's files
    tags: Sequence[str] = ()  # the columns of keywords
    needs_export = True  # whether an update is safe only with the cells of the shop's own export

    def __init__(self, header: Sequence[str]) -> None:
        self.header = header
        found = {ours: self.column(*names) for ours, names in self.columns.items()}
        self.mapped = {ours: name for ours, name in found.items() if name}
        self.keyword_columns = list(filter(None, map(self.column, self.tags)))

    def column(self, *names: str) -> str | None:
        """The file's spelling of the first of these that it has."""
        places = (place for name in names for place in places_of(name, self.header))
        return next((self.header[place] for place in places), None)

    def is_recognized(self) -> bool:
        raise NotImplementedError

    def survey(self, records: Iterable[Record]) -> None:
        """A first pass, for what one row says of another."""

    def unescaped(self, record: Record) -> Record:
        return record

    def listing(self, record: Record) -> Listing:
        raise NotImplementedError

    def keywords(self, record: Record) -> list[str]:
        """Its tags, and whatever else the shop knows it by."""
        cells = (record.get(column, "") for column in self.keyword_columns)
        return [keyword for cell in cells for keyword in parts(cell, KEYWORD_BREAK)]

    def values(self, record: Record, column: str, attribute: str) -> list[str]:
        """Of a column that the user maps to an attribute."""
        return [record.get(column, "")]

    @classmethod
    def update(cls, product_id: str, kept: list[Record], gained: Values) -> Update:
        raise NotImplementedError


def squashed(name: str) -> str:
    """Equal for `Sleeve Length` and `sleeve_length`, as a name comes back from a shop."""
    return re.sub(r"[\W_]+", "", name.lower()).replace("colour", "color")


def code(name: str, mark: str = "_") -> str:
    return re.sub(r"[\W_]+", mark, name.lower()).strip(mark)


def parts(cell: str, between: str) -> list[str]:
    return [part for each in re.split(between, cell) if (part := each.strip())]


def is_private(name: str) -> bool:
    return bool(_PRIVATE.search(name.replace("_", " ")))


def given(pairs: Iterable[tuple[str, list[str]]]) -> Values:
    return {name: own for name, own in pairs if own}


def in_googles_words(field: str, values: list[str]) -> list[str]:
    """Gender and age group take only a few. Shopify's columns for Google do too."""
    if not (words := _WORDS.get(field)):
        return values
    found = {w for w, more in words.items() for v in values if re.fullmatch(f"{w}|{more}", code(v))}
    return list(found) if len(found) < 2 else ["unisex"] * (field == "gender")


def without(gained: Values, marks: str) -> Iterator[tuple[str, list[str]]]:
    """The attributes whose values hold nothing that the importer would take for a separator."""
    return ((name, own) for name, own in gained.items() if not re.search(marks, " ".join(own)))
