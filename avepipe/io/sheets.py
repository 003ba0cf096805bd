"""A CSV, TSV or xlsx file as a header and rows of text."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest
from pathlib import Path
from statistics import mode
from typing import NamedTuple, get_args

from avepipe.config import SHEET_SUFFIXES, CatalogColumn, Layout
from avepipe.core.names import name_key
from avepipe.errors import InputError, some_of
from avepipe.io.csv_rows import Row, csv_rows
from avepipe.io.workbook_rows import Number, workbook_rows
from avepipe.text.keys import column_key

MAX_ROWS_ABOVE_HEADER = 50
TOO_WIDE = "more cells than the header"


class Sheet(NamedTuple):
    header: list[str]
    rows: Iterator[Row]  # a text file's may have fewer cells than the header, and any may have more


def is_sheet(path: str | Path) -> bool:
    return str(path).lower().endswith(SHEET_SUFFIXES)


def places_of(column: str, header: Sequence[str]) -> list[int]:
    """Where the header has that name, or else one like it: `Product Id` for `product_id`."""
    same = [place for place, name in enumerate(header) if name_key(name) == name_key(column)]
    alike = (place for place, name in enumerate(header) if column_key(name) == column_key(column))
    return same or (list(alike) if column_key(column) else [])


def read_sheet(path: str | Path, layout: Layout, wanted: Collection[str]) -> Sheet:
    """The header is the row that names most of the `wanted` columns. Empty rows are passed over."""
    keys = set(map(column_key, wanted))

    def as_header(cells: list[str]) -> int:
        return len(keys & set(map(column_key, cells)))

    rows = file_rows(Path(path).expanduser(), layout, as_header)
    first = layout.header_row or 0
    rows = (row for row in rows if row.number >= first and any(map(str.strip, row.cells)))
    top = list(islice(rows, MAX_ROWS_ABOVE_HEADER))
    if not top:
        raise InputError(f"{path} has no header row. Check the file, and --header-row if given.")
    matches = [as_header(row.cells) for row in top]
    place = 0 if layout.header_row else matches.index(max(matches))
    # A stray delimiter shifts a row, even if only empty cells are pushed out. Some programs end
    # every row with one, though.
    widths = sorted(len(row.cells) for row in top[place + 1 :])
    widest = max(len(top[place].cells), mode(widths or [0]))
    header = [name.strip() for name in _trimmed(top[place].cells, 0)]
    body = _without_repeats_of(header, chain(top[place + 1 :], rows))
    header = _named_as(wanted, header, path)
    if str(path).lower().endswith(".xlsx"):
        return Sheet(header, _workbook_body(body, header, layout))
    return Sheet(header, _text_body(body, len(header), widest, path))


def file_rows(path: Path, layout: Layout, as_header: Callable[[list[str]], int]) -> Iterator[Row]:
    is_workbook = path.suffix.lower() == ".xlsx"
    return workbook_rows(path, layout) if is_workbook else csv_rows(path, layout, as_header)


def read_records(
    path: str | Path, layout: Layout, wanted: Collection[str]
) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row's number, and its cells by column name. A malformed row is an error."""
    header, rows = read_sheet(path, layout, wanted)
    keys = [name_key(name) for name in header]
    if twice := [key for key in keys if key and keys.count(key) > 1]:
        raise InputError(f"{path} has two columns named {twice[0]!r}. Rename one of them.")
    for number, cells, *_ in rows:
        if len(cells) > len(header):
            raise InputError(f"{path}, row {number}: {TOO_WIDE}. Quote cells that hold commas.")
        yield number, dict(zip_longest(header, cells, fillvalue=""))


def missing_column(path: object, header: Sequence[str], name: str, layout: Layout) -> InputError:
    """The error for a column that the header lacks. `name` is avepipe's column, or an attribute."""
    is_ours = name in get_args(CatalogColumn) and name not in layout.attribute_columns
    wanted = dict([*layout.columns.items(), *layout.attribute_columns.items()]).get(name, name)
    mends = [f"Name the right one with --{'' if is_ours else 'attribute-'}column {name}=NAME"]
    if name == "category":
        mends.append("or give --default-category NAME")
    if is_sheet(str(path)):
        mends.append("or, if that is not the header, give --header-row N")
    return InputError(
        f"{path} has no column {wanted!r}. Its columns are {some_of(filter(None, header), 100)}. "
        f"{', '.join(mends)}."
    )


def _named_as(wanted: Collection[str], header: list[str], path: object) -> list[str]:
    named = list(header)
    keys = set(map(name_key, wanted))
    for column in wanted:
        if len(places := places_of(column, header)) > 1:
            raise InputError(f"{path} has two columns named {name_key(column)!r}. Rename one.")
        if places and name_key(header[places[0]]) not in keys:
            named[places[0]] = column
    return named


def _without_repeats_of(header: list[str], rows: Iterable[Row]) -> Iterator[Row]:
    """Drop the repeats of the header, which joined files have."""
    keys = [column_key(name).strip('"') for name in header]
    for row in rows:
        cells = (column_key(cell).strip('"') for cell in chain(row.cells, [""] * len(keys)))
        if len(keys) < 2 or any(key != cell for key, cell in zip(keys, cells, strict=False)):
            yield row


def _text_body(rows: Iterable[Row], width: int, widest: int, path: object) -> Iterator[Row]:
    for row in rows:
        if len(row.cells) < width and not row.is_terminated:
            raise InputError(
                f"{path} was cut off: its last row, on line {row.line}, has {len(row.cells)} of "
                f"{width} cells and no line break. Fetch it again, or if it is whole, end the line."
            )
        yield row._replace(cells=_trimmed(row.cells, width)) if len(row.cells) <= widest else row


def _workbook_body(rows: Iterable[Row], header: list[str], layout: Layout) -> Iterator[Row]:
    """A workbook's rows cannot shift, or be cut short."""
    names = [layout.columns.get("product_id", ""), layout.columns.get("updated_at", "")]
    exact = [
        place for name in ("product_id", "updated_at", *names) for place in places_of(name, header)
    ]
    for row in rows:
        cells = _trimmed(row.cells + [""] * len(header), len(header))
        for place in exact:
            if isinstance(cell := cells[place], Number):
                cells[place] = cell.stored
        yield row._replace(cells=list(map(str, cells)))


def _trimmed(cells: list[str], least: int) -> list[str]:
    while len(cells) > least and not cells[-1].strip():
        cells.pop()
    return cells
