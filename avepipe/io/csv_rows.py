"""The rows of a CSV or TSV file, perhaps gzipped."""

import codecs
import csv
import gzip
import io
import re
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from avepipe.config import Layout
from avepipe.errors import InputError

# What spreadsheet programs write. Given every code page, a detector misreads many short files.
ENCODINGS = [
    "ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "cp1250", "cp1251",
    "cp1253", "cp1254", "cp1255", "cp1256", "cp932", "cp949", "gb18030", "big5", "mac_roman",
]  # fmt: skip
WESTERN_ODDS = 2  # a few accents fit several code pages, and this one is the commonest
LEAST_CONFIDENCE = 0.005
ENCODING_SAMPLE = 2**23
HEADER_SAMPLE = 2**16
MAX_CELL = 2**24
DELIMITERS = ",;\t|"
_MEND_QUOTES = (
    "If this file never quotes its cells, give --no-quotes. Otherwise double the marks inside "
    "quoted cells, and check that the file is whole."
)


class Row(NamedTuple):
    number: int  # as a spreadsheet program shows it
    cells: list[str]
    line: int  # as a text editor does
    is_terminated: bool = True
    lacks: Sequence[str] = ()  # columns that it says nothing of, though it has cells for them


def csv_rows(path: Path, layout: Layout, as_header: Callable[[list[str]], int]) -> Iterator[Row]:
    """Read a text file's rows, with the delimiter under which `as_header` rates a row highest."""
    csv.field_size_limit(MAX_CELL)
    encoding = layout.encoding
    try:
        encoding = encoding or _encoding(path)
        # Windows puts a byte order mark before UTF-8, and a file that starts as ASCII may go on.
        codec = "utf-8-sig" if codecs.lookup(encoding).name in ("utf-8", "ascii") else encoding
        with io.TextIOWrapper(open_bytes(path), codec, newline="") as file:
            start = file.read(HEADER_SAMPLE)
            file.seek(0)
            delimiter = max(layout.delimiter or DELIMITERS, key=lambda d: _fit(start, d, as_header))
            # PHP leaves a quotation mark after a backslash undoubled.
            mended = (re.sub(r'\\"(?![",;\t\r\n]|$)', '""', line) for line in file)
            lines = mended if layout.format == "woocommerce" else file
            yield from _parsed(path, lines, delimiter, layout.quotes)
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise InputError(f"Cannot unpack {path}: {error}. Fetch it again, whole.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except (UnicodeError, LookupError) as error:
        raise InputError(
            f"Cannot read {path} as {encoding}: {error}. Name its encoding with --encoding."
        ) from None


def open_bytes(path: Path) -> Any:
    return gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")


def _fit(start: str, delimiter: str, as_header: Callable[[list[str]], int]) -> tuple[int, int]:
    """Rate a delimiter. If no row names a wanted column, the widest first row wins."""
    rows = [next(csv.reader([line], delimiter=delimiter)) for line in start.splitlines() if line]
    return max(map(as_header, rows), default=0), len(rows[0]) if rows else 0


def _parsed(path: Path, file: Iterable[str], delimiter: str, quotes: bool) -> Iterator[Row]:
    lines: list[str] = []  # those of the row that is being read

    def remembered() -> Iterator[str]:
        for line in file:
            lines.append(line)
            yield line

    quoting: Any = csv.QUOTE_MINIMAL if quotes else csv.QUOTE_NONE
    reader = csv.reader(remembered(), delimiter=delimiter, quoting=quoting, strict=True)
    line = 1
    try:
        for number, cells in enumerate(reader, start=1):
            if len(lines) > 1 and _are_rows(lines, delimiter, len(cells)):
                raise csv.Error(f"it runs on to line {reader.line_num}")
            # A line break in a cell is the same on every system.
            cells = [cell.replace("\r\n", "\n") for cell in cells]
            yield Row(number, cells, line, lines[-1].endswith(("\n", "\r", "\x1a")))
            line = reader.line_num + 1
            lines.clear()
    except csv.Error as error:  # where this row ends is unknown, so no later row can be trusted
        raise InputError(
            f"{path}, line {line}: a cell opens with a quotation mark and does not end with one "
            f"({error}). {_MEND_QUOTES}"
        ) from None


def _are_rows(lines: list[str], delimiter: str, width: int) -> bool:
    """Whether a cell holds whole rows, which a stray quotation mark has swallowed.

    Prose is not taken for rows, since a space follows its commas.
    """
    parts = re.compile(re.escape(delimiter) + "(?! )")
    are_whole = all(len(parts.split(line)) == width for line in lines if line.strip())
    return width > 2 and are_whole and bool(len(lines) > 2 or re.search(r'\d"', lines[-1]))


def _encoding(path: Path) -> str:
    from chardet import detect_all

    with open_bytes(path) as file:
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
