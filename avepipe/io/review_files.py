"""Reading a review queue that a person has filled in."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from avepipe.config import Layout
from avepipe.core.names import name_key
from avepipe.errors import InputError, some_of
from avepipe.io.exports import unguarded
from avepipe.io.sheets import is_sheet, read_records

REVIEW_COLUMNS = (
    "product_id", "category", "title", "attribute", "current_value", "suggestion", "confidence",
    "reason", "decision", "correction", "source", "products", "context",
)  # fmt: skip
DECISIONS = {"": "", "accept": "accept", "yes": "accept", "reject": "reject", "no": "reject"}


class ReviewRow(NamedTuple):
    row: int
    product_id: str
    attribute: str
    decision: str
    correction: str
    seen: dict[str, str]  # the row's cells, as the person had them


def read_review(path: str | Path, layout: Layout) -> list[ReviewRow]:
    """The rows that have a decision or a correction."""
    reviewed: dict[tuple[str, str], ReviewRow] = {}
    for number, record in _records(path, layout):
        cells = {name_key(name): unguarded(cell) for name, cell in record.items()}
        if not ({"product_id", "attribute"} <= {*cells} and {"decision", "correction"} & {*cells}):
            raise InputError(
                f"{path} is not a review queue: it needs product_id, attribute, and decision or "
                f"correction. Its columns are {some_of(record)}. Start from `export --review`."
            )
        given, correction = (cells.get(name, "").strip() for name in ("decision", "correction"))
        if (decision := DECISIONS.get(given.lower())) is None:
            raise InputError(
                f"{path}, row {number}: the decision is {given!r}. Write accept or reject, or put "
                "the right value under correction."
            )
        if decision or correction:
            names = cells["product_id"].strip(), cells["attribute"].strip()
            new = ReviewRow(number, *names, decision, correction, cells)
            first = reviewed.setdefault((new.product_id, name_key(new.attribute)), new)
            if (first.decision, first.correction) != (decision, correction):
                raise InputError(f"{path}: rows {first.row} and {number} disagree. Keep one.")
    if not reviewed:
        raise InputError(
            f"No row of {path} has a decision or a correction. Fill some in, and save."
        )
    return list(reviewed.values())


def _records(path: str | Path, layout: Layout) -> Iterator[tuple[int, dict[str, str]]]:
    if is_sheet(path):
        return read_records(path, layout, REVIEW_COLUMNS)
    import pyarrow.parquet as pq

    try:
        rows = pq.read_table(Path(path).expanduser()).to_pylist()
    except (OSError, ValueError):
        raise InputError(
            f"Cannot read {path}. Give a .csv, .tsv, .xlsx or .parquet file."
        ) from None
    return enumerate(
        ({name: "" if cell is None else str(cell) for name, cell in row.items()} for row in rows), 1
    )
