"""Reading a review queue that a person has filled in."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from avepipe.cleaning.filling import SELLER, Decision
from avepipe.cleaning.spellings import plain
from avepipe.config import Layout
from avepipe.errors import InputError, some_of
from avepipe.exports import SEPARATOR, split_cell, unguarded
from avepipe.products import name_key
from avepipe.sheets import is_sheet, read_records

REVIEW_COLUMNS = (
    "product_id", "category", "title", "attribute", "current_value", "suggestion", "confidence",
    "reason", "decision", "correction",
)  # fmt: skip
DECISIONS = {"": "", "accept": "accept", "yes": "accept", "reject": "reject", "no": "reject"}


class Verdict(NamedTuple):
    row: int
    product_id: str
    attribute: str
    decision: str
    correction: str
    seen: dict[str, str]  # the row's cells, as the person had them


class Stale(Exception):
    """The row is about something that the warehouse does not hold, or no longer."""


def read_verdicts(path: str | Path, layout: Layout) -> list[Verdict]:
    """The rows that have a decision or a correction."""
    verdicts: dict[tuple[str, str], Verdict] = {}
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
            new = Verdict(number, *names, decision, correction, cells)
            first = verdicts.setdefault((new.product_id, name_key(new.attribute)), new)
            if (first.decision, first.correction) != (decision, correction):
                raise InputError(f"{path}: rows {first.row} and {number} disagree. Keep one.")
    if not verdicts:
        raise InputError(
            f"No row of {path} has a decision or a correction. Fill some in, and save."
        )
    return list(verdicts.values())


def corrected_values(verdict: Verdict, title: str | None, standing: Decision | None) -> list[str]:
    """What the attribute is to hold. A verdict counts only if the person saw what is stored now."""

    def differs(column: str, stored: str) -> bool:
        return plain(verdict.seen.get(column) or stored) != plain(stored)

    if title is None:
        raise Stale("no such product")
    if differs("title", title):
        raise Stale("the title has changed")
    current = standing.values if standing else []
    shown = plain(verdict.seen.get("current_value", ""))
    is_sellers = standing and standing.source == SELLER and "current_value" in verdict.seen
    if is_sellers and verdict.seen.get("reason") and shown != plain(SEPARATOR.join(current)):
        raise Stale("the seller's value has changed")
    if verdict.correction:
        return split_cell(verdict.correction)
    if standing and standing.review and not standing.suggestion and not differs("suggestion", ""):
        return [] if verdict.decision == "accept" else current  # the model now finds nothing
    if not standing or not standing.suggestion or differs("suggestion", standing.suggestion):
        raise Stale("the model has no such suggestion; put your value under correction")
    if verdict.decision == "accept":
        return [standing.suggestion]
    return [value for value in current if value != standing.suggestion]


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
