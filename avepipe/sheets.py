"""Reading CSV, TSV and xlsx files as rows of text."""

import codecs
import csv
import re
import warnings
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime, time
from itertools import chain, islice
from pathlib import Path
from statistics import mode
from typing import Any, NamedTuple, get_args
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

from avepipe.config import CatalogColumn, Layout
from avepipe.errors import InputError, some_of
from avepipe.products import name_key

SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")
# What spreadsheet programs write. Given every code page, a detector misreads many short files.
ENCODINGS = [
    "ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "cp1250", "cp1251",
    "cp1253", "cp1254", "cp1255", "cp1256", "cp932", "cp949", "gb18030", "big5", "mac_roman",
]  # fmt: skip
WESTERN_ODDS = 2  # a few accents fit several code pages, and this one is the commonest
LEAST_CONFIDENCE = 0.005
ENCODING_SAMPLE = 2**23
DIALECT_SAMPLE = 2**16
MAX_CELL = 2**24
MAX_ROWS_ABOVE_HEADER = 50
TOO_WIDE = "more cells than the header"


class Row(NamedTuple):
    number: int  # as a spreadsheet program shows it
    cells: list[str]


class Sheet(NamedTuple):
    header: list[str]
    rows: Iterator[Row]  # as wide as the header, unless they have too many cells


def is_sheet(path: str | Path) -> bool:
    return str(path).lower().endswith(SUFFIXES)


def read_sheet(path: str | Path, layout: Layout, wanted: Collection[str]) -> Sheet:
    """The header is the row that names most of the `wanted` columns. Empty rows are passed over."""
    is_workbook = str(path).lower().endswith(".xlsx")
    cells = (_workbook_cells if is_workbook else _text_cells)(Path(path).expanduser(), layout)
    rows = (Row(n, row) for n, row in enumerate(cells, start=1) if any(map(str.strip, row)))
    rows = (row for row in rows if row.number >= (layout.header_row or 0))
    top = list(islice(rows, MAX_ROWS_ABOVE_HEADER))
    if not top:
        raise InputError(f"{path} has no header row. Check the file, and --header-row if given.")
    keys = set(map(name_key, wanted))
    matches = [len(keys & set(map(name_key, row.cells))) for row in top]
    place = 0 if layout.header_row else matches.index(max(matches))
    # A stray delimiter shifts a row, even if only empty cells are pushed out. Some programs end
    # every row with one, though, and a workbook's rows cannot shift.
    widths = sorted(len(row.cells) for row in top[place + 1 :])
    widest = max(len(top[place].cells), mode(widths or [0]))
    header = [name.strip() for name in _trimmed(top[place].cells)]
    for key in keys:
        if list(map(name_key, header)).count(key) > 1:
            raise InputError(f"{path} has two columns named {key!r}. Rename one of them.")
    body = (
        Row(number, _trimmed(row) if is_workbook or len(row) <= widest else row)
        for number, row in chain(top[place + 1 :], rows)
    )
    return Sheet(header, (Row(n, row + [""] * (len(header) - len(row))) for n, row in body))


def read_records(
    path: str | Path, layout: Layout, wanted: Collection[str]
) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row's number, and its cells by column name. For files that must be sound throughout."""
    header, rows = read_sheet(path, layout, wanted)
    keys = [name_key(name) for name in header]
    if twice := [key for key in keys if key and keys.count(key) > 1]:
        raise InputError(f"{path} has two columns named {twice[0]!r}. Rename one of them.")
    for number, cells in rows:
        if len(cells) > len(header):
            raise InputError(f"{path}, row {number}: {TOO_WIDE}. Quote cells that hold commas.")
        yield number, dict(zip(header, cells, strict=True))


def missing_column(path: object, header: Sequence[str], name: str, layout: Layout) -> InputError:
    """`name` is one of avepipe's columns, or else an attribute."""
    is_ours = name in get_args(CatalogColumn) and name not in layout.attribute_columns
    wanted = dict([*layout.columns.items(), *layout.attribute_columns.items()]).get(name, name)
    mends = [f"Name the right one with --{'' if is_ours else 'attribute-'}column {name}=NAME"]
    mends += ["or give --default-category NAME"] if name == "category" else []
    mends += ["or, if that is not the header, give --header-row N"] if is_sheet(str(path)) else []
    return InputError(
        f"{path} has no column {wanted!r}. Its columns are {some_of(filter(None, header), 100)}. "
        f"{', '.join(mends)}."
    )


def _trimmed(cells: list[str]) -> list[str]:
    while cells and not cells[-1].strip():
        cells.pop()
    return cells


def _encoding(path: Path) -> str:
    from chardet import detect_all

    with path.open("rb") as file:
        start = file.read(ENCODING_SAMPLE)
    guesses = detect_all(start, True, max_bytes=ENCODING_SAMPLE, include_encodings=ENCODINGS)
    odds = {"Windows-1252": WESTERN_ODDS}
    best = max(
        guesses, key=lambda guess: guess["confidence"] * odds.get(guess["encoding"] or "", 1)
    )
    if not best["encoding"] or best["confidence"] < LEAST_CONFIDENCE:
        raise InputError(
            f"Cannot tell the encoding of {path}: it may mix two, or not be text. "
            "Save it as CSV in UTF-8, or name its encoding with --encoding."
        )
    return best["encoding"]


def _text_cells(path: Path, layout: Layout) -> Iterator[list[str]]:
    from clevercsv import Detector

    csv.field_size_limit(MAX_CELL)
    encoding, line = layout.encoding, 1
    try:
        encoding = encoding or _encoding(path)
        # Windows puts a byte order mark before UTF-8, and a file that starts as ASCII may go on.
        codec = "utf-8-sig" if codecs.lookup(encoding).name in ("utf-8", "ascii") else encoding
        with path.open(encoding=codec, newline="") as file:
            start = file.read(DIALECT_SAMPLE).replace("\0", "")  # which the detector refuses
            dialect = Detector().detect(start, delimiters=list(",;\t|"))
            delimiter = layout.delimiter or (dialect and dialect.delimiter) or ","
            file.seek(0)
            quoting: Any = csv.QUOTE_MINIMAL if layout.quotes else csv.QUOTE_NONE
            reader = csv.reader(file, delimiter=delimiter, quoting=quoting, strict=True)
            for cells in reader:
                # A line break in a cell is the same on every system.
                yield [cell.replace("\r\n", "\n") for cell in cells]
                line = reader.line_num + 1
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except (UnicodeError, LookupError) as error:
        raise InputError(
            f"Cannot read {path} as {encoding}: {error}. Name its encoding with --encoding."
        ) from None
    except csv.Error as error:  # where this row ends is unknown, so no later row can be trusted
        raise InputError(
            f"{path}, line {line}: a cell opens with a quotation mark and does not end with one "
            f"({error}). If this file never quotes its cells, give --no-quotes. Otherwise double "
            "the marks inside quoted cells, and check that the file is whole."
        ) from None


def _workbook_cells(path: Path, layout: Layout) -> Iterator[list[str]]:
    import openpyxl

    try:
        with path.open("rb") as file:
            with warnings.catch_warnings(action="ignore"):  # about styles, which we do not read
                book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            sheet = _chosen_sheet(book, layout.sheet, path)
            sheet.reset_dimensions()  # some writers state too few rows
            yield from ([_cell_text(cell) for cell in row] for row in sheet.iter_rows())
    except (OSError, BadZipFile, KeyError, ParseError, ValueError) as error:
        raise InputError(
            f"Cannot read the workbook {path}: {getattr(error, 'strerror', None) or error}. "
            "Check the path, or save it again as .xlsx with no password."
        ) from None


def _chosen_sheet(book: Any, name: str | None, path: Path) -> Any:
    if name:
        fitting = [sheet for sheet in book.worksheets if name_key(sheet.title) == name_key(name)]
    else:
        shown = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        fitting = [sheet for sheet in shown if any(map(any, sheet.values))] or shown[:1]
    if len(fitting) != 1:
        raise InputError(
            f"{path} has the sheets {some_of(book.sheetnames)}. Choose one with --sheet NAME."
        )
    return fitting[0]


def _cell_text(cell: Any) -> str:
    from openpyxl.utils.escape import unescape

    match value := cell.value:
        case None:
            return ""
        case str():
            return "" if cell.data_type == "e" else unescape(value).replace("\r\n", "\n")
        case bool():
            return str(value).upper()
        case datetime():
            return (value.date() if value.time() == time() else value).isoformat()
        case int() | float():
            # Excel keeps 15 digits, and shows 7 as 007 under the format 000.
            zeros = len(cell.number_format) if re.fullmatch("0+", cell.number_format) else 0
            return f"{value:.15G}".zfill(zeros)
    return str(value)
