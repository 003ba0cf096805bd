"""What a person's row in the review queue makes of an attribute."""

from avepipe.cleaning.precedence import SELLER, Decision
from avepipe.core.answers import plain
from avepipe.io.exports import SEPARATOR, split_cell
from avepipe.io.review_files import ReviewRow


class Stale(Exception):
    """The row is about something that the warehouse does not hold, or no longer."""


def corrected_values(row: ReviewRow, title: str | None, standing: Decision | None) -> list[str]:
    """What the attribute is to hold. A row counts only if the person saw what is stored now."""

    def differs(column: str, stored: str) -> bool:
        return plain(row.seen.get(column) or stored) != plain(stored)

    if title is None:
        raise Stale("no such product")
    if differs("title", title):
        raise Stale("the title has changed")
    current = standing.values if standing else []
    shown = plain(row.seen.get("current_value", ""))
    is_sellers = standing and standing.source == SELLER and "current_value" in row.seen
    if is_sellers and row.seen.get("reason") and shown != plain(SEPARATOR.join(current)):
        raise Stale("the seller's value has changed")
    if row.correction:
        return split_cell(row.correction)
    if standing and standing.review and not standing.suggestion and not differs("suggestion", ""):
        return [] if row.decision == "accept" else current  # the model now finds nothing
    if not standing or not standing.suggestion or differs("suggestion", standing.suggestion):
        raise Stale("the model has no such suggestion; put your value under correction")
    if row.decision == "accept":
        return [standing.suggestion]
    return [value for value in current if value != standing.suggestion]
