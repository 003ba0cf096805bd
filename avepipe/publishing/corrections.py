"""What a person's row in the review queue makes of an attribute."""

from collections.abc import Sequence
from typing import NamedTuple

from avepipe.core.products import SELLER
from avepipe.io.exports import SEPARATOR, join_cell, split_cell
from avepipe.io.review_files import ReviewRow
from avepipe.publishing.precedence import SPOT_CHECK, UNLISTED
from avepipe.text.keys import plain


class Standing(NamedTuple):
    """What is published and suggested for a product's attribute now."""

    attribute: str
    source: str | None
    values: list[str]
    suggested: list[str]
    review: str | None
    is_multiple: bool = False
    shown: Sequence[str] = ()  # the suggestion as a queue has it, if that differs

    def suggests(self, cell: str) -> bool:
        return plain(cell) in (
            plain(SEPARATOR.join(values))
            for values in (self.suggested, self.shown or self.suggested)
        )


class Stale(Exception):
    """The row is about something that the warehouse does not hold, or no longer."""


def corrected_values(row: ReviewRow, title: str | None, standing: Standing | None) -> list[str]:
    """What the attribute is to hold. A row counts only if the person saw what is stored now."""

    def differs(column: str, stored: str) -> bool:
        return plain(row.seen.get(column) or stored) != plain(stored)

    if title is None:
        raise Stale("no such product")
    if differs("title", title):
        raise Stale("the title has changed")
    current = standing.values if standing else []
    suggestion = join_cell(standing.suggested) if standing else None
    shown = plain(row.seen.get("current_value", ""))
    is_sellers = standing and standing.source == SELLER and "current_value" in row.seen
    if is_sellers and row.seen.get("reason") and shown != plain(SEPARATOR.join(current)):
        raise Stale("the seller's value has changed")
    # An unlisted value is asked about by itself, so the answer leaves listed ones as they are.
    kept = current if standing and standing.review == UNLISTED and standing.is_multiple else []
    if row.correction:
        return list(dict.fromkeys(kept + split_cell(row.correction)))
    if standing and standing.review and not suggestion and not differs("suggestion", ""):
        return [] if row.decision == "accept" else current  # the model now finds nothing
    if not (
        standing and suggestion and standing.suggests(row.seen.get("suggestion") or suggestion)
    ):
        raise Stale("the model has no such suggestion; put your value under correction")
    if row.decision == "accept":
        return list(dict.fromkeys(kept + standing.suggested))
    wrong = standing.suggested if row.seen.get("reason") == SPOT_CHECK else [suggestion]
    return [value for value in current if value not in wrong]
