"""Reading people's answers: a review queue that they have filled in, or their labels."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from avepipe.config import Layout
from avepipe.core.names import by_key, name_key
from avepipe.errors import InputError, some_of
from avepipe.io.exports import SOURCE_COLUMNS, join_cell, unguarded
from avepipe.io.label_files import read_labels
from avepipe.io.sheets import is_sheet, read_records, read_sheet
from avepipe.text.keys import text_hash

REVIEW_COLUMNS = (
    "product_id", "category", "title", "attribute", "current_value", "suggestion", "confidence",
    "reason", "decision", "correction", "source", "products", "context",
)  # fmt: skip
ANSWERED_AT = "answered_at"  # a further column, from the review page
DECISIONS = {"": "", "accept": "accept", "yes": "accept", "reject": "reject", "no": "reject"}
LABEL, UNLABELLED = "label", "left out of a label"  # in place of the queue's reasons
TELLS_APART = ("title", "current_value", "suggestion", ANSWERED_AT)  # one answer from the next
# For each file and cell, the hashes of its answers so far.
Applied = dict[str, dict[str, list[int]]]


class ReviewRow(NamedTuple):
    row: int
    product_id: str  # a label may have only its title
    attribute: str
    decision: str
    correction: str
    seen: dict[str, str]  # the row's cells, as the person had them


def read_answers(path: str | Path, layout: Layout, *, partial: bool = False) -> list[ReviewRow]:
    """Read an answered queue, or labels. What complete labels leave out is absent."""
    if str(path).lower().endswith(".jsonl"):
        return _label_rows(path, layout, partial)
    header = by_key(read_sheet(path, layout, REVIEW_COLUMNS).header) if is_sheet(path) else {}
    if "title" not in header or header.keys() & {"attribute", "decision", "correction"}:
        return read_review(path, layout)
    if SOURCE_COLUMNS[0] in header and "checked" not in header:
        raise InputError(
            f"{path} is an exported catalog, and does not say which rows a person has looked at. "
            "Add a column `checked`, with yes in those, or start from `export --review`."
        )
    return _label_rows(path, layout, partial)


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
        typed, correction = (cells.get(name, "").strip() for name in ("decision", "correction"))
        if (decision := DECISIONS.get(typed.lower())) is None:
            raise InputError(
                f"{path}, row {number}: the decision is {typed!r}. Write accept or reject, or put "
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


def _label_rows(path: str | Path, layout: Layout, partial: bool) -> list[ReviewRow]:
    labels = read_labels(path, layout, needs_listings=False)
    names = [] if partial else sorted(set(chain(*(label.attributes for label in labels))))
    rows = []
    for number, label in enumerate(labels, start=1):
        if label.checked:
            for name in dict.fromkeys([*label.attributes, *names]):
                reason = LABEL if name in label.attributes else UNLABELLED
                seen = {"title": label.product.title, "reason": reason}
                correction = join_cell(label.attributes.get(name, [])) or "-"
                rows.append(ReviewRow(number, label.product_id or "", name, "", correction, seen))
    if not rows:
        raise InputError(f"No row of {path} is checked. Correct some, and set `checked`.")
    return rows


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


@contextmanager
def new_answers(folder: Path, record: Path) -> Iterator[list[ReviewRow]]:
    """Yield the rows of a folder's `answers*.csv` that have not been applied.

    They count as applied once the block has succeeded. A later file overrules an earlier one.
    """
    applied: Applied = json.loads(record.read_text()) if record.exists() else {}
    known = {answer for cells in applied.values() for hashes in cells.values() for answer in hashes}
    due: dict[str, ReviewRow] = {}
    for file in sorted(folder.glob("answers*.csv"), key=lambda file: (file.stat().st_mtime, file)):
        earlier = applied.setdefault(file.name, {})
        for row in read_answers(file, Layout()):
            title = row.seen.get("title", "")
            cell = json.dumps([row.product_id or title, name_key(row.attribute)])
            said = [row.decision, row.correction, *map(row.seen.get, TELLS_APART)]
            answer = text_hash(json.dumps([cell, *said]))
            # A copy of an old answer says nothing new, but a file that goes back to one does.
            history = earlier.setdefault(cell, [])
            if history[-1:] != [answer]:
                if history or answer not in known:
                    due[cell] = row
                history.append(answer)
    yield list(due.values())
    if applied:
        (draft := record.with_name(f".{record.name}.draft")).write_text(json.dumps(applied))
        draft.replace(record)
