"""The `answers*.csv` in a folder, and which of their rows have been applied."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from avepipe.config import Layout
from avepipe.core.names import name_key
from avepipe.io.review_files import ANSWERED_AT, ReviewRow, read_answers
from avepipe.text.keys import text_hash

TELLS_APART = ("title", "current_value", "suggestion", ANSWERED_AT)  # one answer from the next
# For each file and cell, the hashes of its answers so far.
Applied = dict[str, dict[str, list[int]]]


@contextmanager
def new_answers(folder: Path, record: Path) -> Iterator[list[ReviewRow]]:
    """They count as applied once the block has succeeded. A later file overrules an earlier one."""
    applied: Applied = json.loads(record.read_text()) if record.exists() else {}
    known = {answer for cells in applied.values() for own in cells.values() for answer in own}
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
