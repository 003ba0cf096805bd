"""Holding a value against the text around it, as a reader sees that."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from enum import Enum
from functools import lru_cache, partial

from avepipe.core.products import Product, Value
from avepipe.text.boundaries import Place, whole
from avepipe.text.claims import is_claimed, listed_as_absent
from avepipe.text.markup import ENTITY, as_shown, blank_markup
from avepipe.text.qualifiers import as_meant

Knows = Callable[[str, str], bool]  # whether training saw a value for an attribute


class Wording(Enum):
    VALUE = "Leather"
    CLAIM = "Gluten Free"
    ABSENT_THING = "Gluten, in Gluten and Dairy Free"


def vetted(product: Product, values: Sequence[Value], knows: Knows) -> list[Value]:
    """The values that are whole and not denied, some of them widened."""
    kept = []
    for value in values:
        given = getattr(product, value.field or "")
        place = vetted_place(given, value.place, value.attribute, knows, Wording.VALUE)
        if place == value.place:
            kept.append(value)
        elif place and not any(_grows_into(value, place, other) for other in values):
            kept.append(value._replace(value=given[slice(*place)], start=place[0], end=place[1]))
    return kept


@lru_cache(maxsize=2**15)  # most spans are phrases too, and each is vetted once
def vetted_place(
    given: str, place: Place, attribute: str, knows: Knows, wording: Wording
) -> Place | None:
    """Where the value stands as it is meant."""
    text, origins = as_shown(given)
    shown = _shown_place(place, origins)
    if wording == Wording.ABSENT_THING:
        meant = listed_as_absent(text, shown[0])
    elif wording == Wording.CLAIM:
        meant = shown if is_claimed(text, shown) else None
    else:
        is_known = partial(knows, attribute)
        uncut = whole(text, shown, is_known)
        meant = uncut and as_meant(text, uncut, attribute, is_known)
    if not meant or meant == shown:
        return meant and place
    start, end = _given_place(meant, origins, given)
    holds_a_tag = given[start:end] != blank_markup(given)[start:end]
    return None if holds_a_tag else (start, end)


def _grows_into(value: Value, widened: Place, other: Value) -> bool:
    """Whether it would take in part of another attribute's value."""
    if other.field != value.field or other.attribute == value.attribute:
        return False
    start, end = other.place
    gained = [(widened[0], value.place[0]), (value.place[1], widened[1])]
    return any(a < b and a < end and start < b for a, b in gained)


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
