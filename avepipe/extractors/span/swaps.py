"""New training rows from old ones, by swapping values between products of a category.

A model that meets each brand in many titles learns where brands stand, not only which exist.
"""

import random
from collections.abc import Mapping, Sequence
from dataclasses import replace

from avepipe.core.labels import Labelled
from avepipe.core.products import MAX_LENGTHS
from avepipe.text.texts import Text, read_texts
from avepipe.text.tokens import best_spans

Place = tuple[str, int, int]  # field, start, end


def swap_values(labels: Sequence[Labelled], share: float, rng: random.Random) -> list[Labelled]:
    """The same rows, with `share` of their values replaced by another of the same attribute."""
    seen: dict[tuple[str, str], set[str]] = {}
    for row in labels:
        for name, values in row.attributes.items():
            seen.setdefault((row.product.category, name), set()).update(values)
    # Drawn evenly from distinct values, so that rare ones are met as often as common ones.
    pools = {key: sorted(values) for key, values in seen.items()}
    return [_swapped(row, pools, share, rng) for row in labels]


def _swapped(
    row: Labelled, pools: Mapping[tuple[str, str], list[str]], share: float, rng: random.Random
) -> Labelled:
    texts = read_texts(row.product)
    places = {
        (name, number): _places(texts, value)
        for name, values in row.attributes.items()
        for number, value in enumerate(values)
    }
    everywhere = [place for occurrences in places.values() for place in occurrences]
    attributes = {name: list(values) for name, values in row.attributes.items()}
    edits = []
    for (name, number), value_places in places.items():
        stands_alone = all(
            sum(_overlap(one, other) for other in everywhere) == 1 for one in value_places
        )
        if value_places and stands_alone and rng.random() < share:
            attributes[name][number] = rng.choice(pools[row.product.category, name])
            edits += [(place, attributes[name][number]) for place in value_places]

    fields = {text.field: text.raw for text in texts}
    for (field, start, end), value in sorted(edits, reverse=True):
        fields[field] = fields[field][:start] + value + fields[field][end:]
    if any(len(text) > MAX_LENGTHS[field] for field, text in fields.items()):
        return row
    return replace(row, product=replace(row.product, **fields), attributes=attributes)


def _places(texts: Sequence[Text], value: str) -> list[Place]:
    return [
        (text.field, text.tokens[first].start, text.tokens[last].end)
        for text in texts
        for first, last in best_spans(text.tokens, value)
    ]


def _overlap(one: Place, other: Place) -> bool:
    return one[0] == other[0] and one[1] < other[2] and other[1] < one[2]
