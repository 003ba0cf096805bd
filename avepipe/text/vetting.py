"""Holding a value against the text around it, as a reader sees that."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from enum import Enum
from functools import partial

from avepipe.core.products import Product, Value
from avepipe.text.boundaries import IsKnown, Place, whole
from avepipe.text.claims import is_claimed, listed_as_absent
from avepipe.text.markup import ENTITY, as_shown, blank_markup
from avepipe.text.qualifiers import as_meant


class Wording(Enum):
    VALUE = "Leather"
    CLAIM = "Gluten Free"
    ABSENT_THING = "Gluten, in Gluten and Dairy Free"


def vetted(
    product: Product, values: Sequence[Value], knows: Callable[[str, str], bool]
) -> list[Value]:
    """The values that are whole and not denied, some of them widened.

    `knows` tells whether training saw a value for an attribute.
    """
    kept = []
    for value in values:
        given = getattr(product, value.field or "")
        others = (
            other.place
            for other in values
            if other.field == value.field and other.attribute != value.attribute
        )
        is_known = partial(knows, value.attribute)
        place = vetted_place(given, value.place, value.attribute, is_known, others)
        if place == value.place:
            kept.append(value)
        elif place:
            kept.append(value._replace(value=given[slice(*place)], start=place[0], end=place[1]))
    return kept


def vetted_place(
    given: str,
    place: Place,
    attribute: str,
    is_known: IsKnown,
    others: Iterable[Place] = (),
    wording: Wording = Wording.VALUE,
) -> Place | None:
    """Where the value stands as it is meant. It may not grow into the `others`."""
    text, origins = as_shown(given)
    shown = _shown_place(place, origins)
    if wording == Wording.ABSENT_THING:
        meant = listed_as_absent(text, shown[0])
    elif wording == Wording.CLAIM:
        meant = shown if is_claimed(text, shown) else None
    else:
        uncut = whole(text, shown, (_shown_place(other, origins) for other in others), is_known)
        meant = uncut and as_meant(text, uncut, attribute, is_known)
    if not meant or meant == shown:
        return meant and place
    start, end = _given_place(meant, origins, given)
    holds_a_tag = given[start:end] != blank_markup(given)[start:end]
    return None if holds_a_tag else (start, end)


def _shown_place(place: Place, origins: list[int] | None) -> Place:
    if origins is None:
        return place
    return bisect_left(origins, place[0]), bisect_left(origins, place[1])


def _given_place(place: Place, origins: list[int] | None, given: str) -> Place:
    if origins is None:
        return place
    last = origins[place[1] - 1]
    entity = ENTITY.match(given, last)
    return origins[place[0]], entity.end() if entity else last + 1
