"""The review queue as one HTML file, which saves its answers as a queue would hold them."""

import base64
import hashlib
from collections.abc import Mapping, Sequence
from importlib.resources import files
from typing import Any

from avepipe.core.products import FIELDS
from avepipe.io.review_files import ANSWERED_AT, REVIEW_COLUMNS
from avepipe.publishing.samples import Sample
from avepipe.report.page import templates
from avepipe.schema.schema import Schema
from avepipe.text.markup import excerpt

MOST_QUESTIONS = 4_000
REACH = 900  # characters of a text, on each side of the value


def render_review(
    rows: Sequence[Mapping[str, Any]], samples: Sequence[Sample], schema: Schema, warehouse: str
) -> str:
    """The page. A browser keeps the answers for each `warehouse` apart."""
    lists: dict[tuple[str, ...], int] = {}  # most questions share one

    def question(row: Mapping[str, Any]) -> dict[str, Any]:
        rule = schema.rule(row["category"], row["attribute"])
        entries = ("Yes", "No") if rule.yes_no else tuple(rule.values or ())
        # An attribute has as many marks as it is suggested values.
        spans = row.get("spans", [])[: row.get("suggestion", "").count(" | ") + 1]
        places = {f: [(s["start"], s["end"]) for s in spans if s["field"] == f] for f in FIELDS}
        return {
            "row": {name: row.get(name, "") for name in REVIEW_COLUMNS},
            "texts": {name: _pieces(row.get(name, ""), places[name]) for name in FIELDS},
            "list": lists.setdefault(entries, len(lists)),
            "multiple": rule.multiple,
            "model": row.get("sampled_model"),
        }

    data = {
        "warehouse": hashlib.sha256(warehouse.encode()).hexdigest()[:16],
        "columns": [*REVIEW_COLUMNS, ANSWERED_AT],
        "questions": list(map(question, rows)),
        "lists": list(lists),
        "samples": [sample._asdict() for sample in samples],
    }
    script = files("avepipe.report").joinpath("review.js").read_text(encoding="utf-8")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return templates().get_template("review.html").render(data=data, script=script, digest=digest)


def _pieces(text: str, places: Sequence[tuple[int, int]]) -> list[str]:
    first, *rest = excerpt(text, places, REACH)
    return [first.lstrip(), *rest]
