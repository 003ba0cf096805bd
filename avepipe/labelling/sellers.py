"""Partial labels from the values that sellers filled in."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

from avepipe.core.labels import Labelled
from avepipe.core.names import name_key
from avepipe.core.products import read_texts
from avepipe.core.tokens import find_spans, stands_free

LEAST_FOUND = 5


class AttributeCounts(NamedTuple):
    """Of the products whose seller gave an attribute, how many have the value in their text."""

    attribute: str
    given: int
    found: int
    kept: bool


def seller_labels(
    listed: Sequence[Labelled],
    is_placeholder: Callable[[str], bool],
    least_share: float,
    always: Collection[str] = (),
) -> tuple[list[Labelled], list[AttributeCounts]]:
    """Values are respelled as the text has them. One that the text lacks makes it absent there.

    So the model learns to say "none", and an answer that differs from the seller counts as wrong.
    """
    rows = [_located(row, is_placeholder) for row in listed]
    given = Counter(name for row in rows for name in row.attributes)
    found = Counter(name for row in rows for name, values in row.attributes.items() if values)
    wanted = set(map(name_key, always))
    report = [
        AttributeCounts(
            name,
            count,
            found[name],
            name_key(name) in wanted or found[name] >= max(LEAST_FOUND, least_share * count),
        )
        for name, count in given.most_common()
    ]
    kept = {attribute_counts.attribute for attribute_counts in report if attribute_counts.kept}
    narrowed = (
        replace(row, attributes={n: v for n, v in row.attributes.items() if n in kept})
        for row in rows
    )
    return [row for row in narrowed if row.attributes], report


def _located(row: Labelled, is_placeholder: Callable[[str], bool]) -> Labelled:
    texts = read_texts(row.product)
    attributes = {}
    for name, values in row.attributes.items():
        if real := [value for value in values if not is_placeholder(value)]:
            spelled = (
                text.value(name, *span, 1.0)
                for value in real
                for text in texts
                for span in find_spans(text.tokens, value)
                if stands_free(text.tokens, span)
            )
            attributes[name] = list(dict.fromkeys(found.value for found in spelled if found))
    return replace(row, attributes=attributes)
