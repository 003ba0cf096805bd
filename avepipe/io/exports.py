"""Writing rows as CSV, TSV, xlsx or Parquet, so that a spreadsheet takes text as text."""

import csv
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, get_args

from avepipe.config import CatalogColumn
from avepipe.errors import InputError

Cells = Sequence[str | float | None]
Writer = Callable[[Path, Sequence[str], Iterable[Cells]], None]

MAX_XLSX_ROWS = 1_048_575
MAX_XLSX_CELL = 32_767
MOST_DROPDOWNS = 5_000  # rows with one of their own
ROWS_PER_GROUP = 10_000
NUMERIC_COLUMNS = ("confidence",)
SOURCE_COLUMNS = ("filled_by_model", "corrected", "inferred")
RESERVED = {
    *get_args(CatalogColumn), *SOURCE_COLUMNS, *NUMERIC_COLUMNS, "checked", "chosen"
}  # fmt: skip
NORMALIZED, ATTRIBUTE = " (normalized)", " (attribute)"
WIDTHS = {"title": 60, "description": 60, "context": 60}
SEPARATOR = " | "  # between the values of one cell
SPLIT_AT = r"\s*\|\s*"  # in a cell that is read, by Python or by Spark
KEYWORD_BREAK = r"\s*(?:[;|]|(?<!\d),|,(?!\d))\s*"  # between the keywords of one cell
# What a spreadsheet would run. Quotes before it are counted in, so that guarding can be undone.
_FORMULA = re.compile(r"'*[\t\r\n]|'*\s*[=+\-@]")


def writer_for(out: str | Path, choices: Mapping[str, Sequence[str]] | None = None) -> Writer:
    """The function that writes this kind of file. In a workbook, `choices` become dropdowns.

    Under the key `column<tab>name`, only in the rows whose `attribute` is that name.
    """
    workbook = partial(_xlsx, choices=choices or {})
    writers: dict[str, Writer] = {".csv": _csv, ".tsv": _csv, ".xlsx": workbook}
    writers[".parquet"] = write_parquet
    if not (writer := writers.get(Path(out).suffix.lower())):
        raise InputError(f"Cannot tell the format of {out}. End it in {', '.join(writers)}.")
    return writer


def check_fits(out: str | Path, rows: int) -> None:
    if Path(out).suffix.lower() == ".xlsx" and rows > MAX_XLSX_ROWS:
        raise InputError(f"{rows:,} rows are more than a workbook holds. Use .csv or .parquet.")


def column_name(attribute: str) -> str:
    return attribute + ATTRIBUTE if attribute.lower() in RESERVED else attribute


def join_cell(values: Iterable[str | None]) -> str | None:
    return SEPARATOR.join(value for value in values if value) or None


def split_cell(cell: str) -> list[str]:
    """A cell's values, which are separated by |. A lone dash means that there is none."""
    return [value for value in re.split(SPLIT_AT, cell.strip()) if value not in ("", "-")]


def is_formula(cell: str) -> bool:
    return bool(_FORMULA.match(cell))


def unguarded(cell: str) -> str:
    """Take off the quote with which an export guards a cell against being run as a formula."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _guarded(cell: str | float | None) -> str | float | None:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def _csv(path: Path, header: Sequence[str], rows: Iterable[Cells]) -> None:
    # Excel needs the byte order mark to read UTF-8.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        delimiter = "\t" if path.suffix.lower() == ".tsv" else ","
        writer = csv.writer(file, delimiter=delimiter, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerows(map(_guarded, row) for row in chain([header], rows))


def _xlsx(
    path: Path, header: Sequence[str], rows: Iterable[Cells], choices: Mapping[str, Sequence[str]]
) -> None:
    from xlsxwriter import Workbook

    with Workbook(path, {"constant_memory": True, "use_zip64": True}) as book:
        sheet = book.add_worksheet()
        # Empty cells are text too, so that a typed 007 or 1/2 stays as typed.
        text = book.add_format({"num_format": "@"})
        bold = book.add_format({"bold": True})
        number = book.add_format({"num_format": "0.00"})
        for column, name in enumerate(header):
            sheet.set_column(column, column, WIDTHS.get(name, 18), text)
        sheet.freeze_panes(1, 1)
        lines: dict[object, list[int]] = defaultdict(list)  # by attribute
        for line, row in enumerate(chain([header], rows)):
            if "attribute" in header and line <= MOST_DROPDOWNS:
                lines[row[header.index("attribute")]].append(line)
            for column, cell in enumerate(row):
                if isinstance(cell, float):
                    sheet.write_number(line, column, cell, number)
                elif cell and sheet.write_string(line, column, cell, text if line else bold):
                    raise InputError(
                        f"The {header[column]} of {row[0]} is past what a workbook holds: 32,767 "
                        "characters a cell and 16,384 columns. Use .csv or .parquet."
                    )
        sheet.autofilter(0, 0, line, len(header) - 1)
        for key, source in _list_sources(book, choices if line else {}):
            name, _, attribute = key.partition("\t")
            column = header.index(name)
            # A cell may hold something else too, such as several entries.
            rule = {"validate": "list", "source": source, "show_error": False}
            for first, last in [(n, n) for n in lines[attribute]] if attribute else [(1, line)]:
                sheet.data_validation(first, column, last, column, dict(rule))


def _list_sources(book: Any, choices: Mapping[str, Sequence[str]]) -> Iterator[tuple[str, str]]:
    if choices:
        lists = book.add_worksheet("Lists")
        first = 1
        lists.hide()
    for key, entries in choices.items():
        for line, entry in enumerate(entries, start=first - 1):
            lists.write_string(line, 0, entry)
        yield key, f"=Lists!$A${first}:$A${first + len(entries) - 1}"
        first += len(entries)


def write_parquet(path: Path, header: Sequence[str], rows: Iterable[Cells]) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    schema = pa.schema((n, pa.float64() if n in NUMERIC_COLUMNS else pa.string()) for n in header)
    rest = iter(rows)
    with pq.ParquetWriter(path, schema) as writer:
        while batch := list(islice(rest, ROWS_PER_GROUP)):
            writer.write_batch(pa.record_batch(list(zip(*batch, strict=True)), schema))
