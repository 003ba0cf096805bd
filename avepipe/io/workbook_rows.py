"""The rows of an xlsx workbook, as text."""

import re
import warnings
from collections.abc import Iterator
from datetime import datetime, time
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

from avepipe.config import Layout
from avepipe.core.names import name_key
from avepipe.errors import InputError, some_of
from avepipe.io.csv_rows import Row

_LITERAL = r'(?:"[^"]*"|\\.|[_*].|\[[^\]]*\]|[^"\\\[0#?@;/_*.,])*'
_FORMAT = re.compile(
    rf"({_LITERAL})(?:General|(?P<whole>[#0,]*[#0])(?:\.(?P<zeros>0*)(?P<more>#*))?)({_LITERAL})"
)


class Number(str):
    """A number as its cell shows it, such as `95%`. Ids and dates use what is `stored`."""

    stored: str


def workbook_rows(path: Path, layout: Layout) -> Iterator[Row]:
    import openpyxl

    try:
        with path.open("rb") as file:
            with warnings.catch_warnings(action="ignore"):  # about styles, which we do not read
                book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            sheet = _chosen_sheet(book, layout.sheet, path)
            sheet.reset_dimensions()  # some writers state too few rows
            for number, row in enumerate(sheet.iter_rows(), start=1):
                yield Row(number, [_cell_text(cell) for cell in row], number)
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
            # Excel keeps 15 digits. The format 000 is how it keeps an id's leading zeros.
            zeros = len(cell.number_format) if re.fullmatch("0+", cell.number_format) else 0
            number = Number(_shown(Decimal(f"{value:.15G}"), cell.number_format))
            number.stored = f"{value:.15G}".zfill(zeros)
            return number
    return str(value)


def _shown(number: Decimal, number_format: str) -> str:
    """The number as its format shows it. Fractions and exponents give the bare number."""
    if not (parts := _FORMAT.fullmatch(number_format.split(";")[0])):
        return f"{number:G}"
    if "%" in re.sub(r'"[^"]*"|\\.', "", parts[0]):
        number = Decimal(f"{(number * 100).normalize():f}")
    digits = f"{abs(number):G}"
    if parts["whole"] and abs(number) < 1e15:
        least = len(parts["zeros"] or "")
        optional = len(parts["more"] or "")
        rounded = Decimal(f"{abs(number):f}").scaleb(least + optional).to_integral(ROUND_HALF_UP)
        grouping = "," if "," in parts["whole"] else ""
        digits = f"{rounded.scaleb(-least - optional):{grouping}.{least + optional}f}"
        whole, _, decimals = digits.partition(".")
        decimals = decimals.rstrip("0").ljust(least, "0")
        digits = whole.zfill(parts["whole"].count("0")) + (f".{decimals}" if decimals else "")
    sign = "-" if number < 0 else ""
    return (sign + _literal(parts[1]) + digits + _literal(parts[5])).strip()


def _literal(text: str) -> str:
    """What a number format shows around the digits: quoted or escaped text, and currency signs."""
    pattern = r'"([^"]*)"|\\(.)|\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]|[_*].'
    return re.sub(pattern, lambda match: match[1] or match[2] or match[3] or "", text)
