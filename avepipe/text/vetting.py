"""Holding a value against the text around it, as a reader sees that."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from enum import StrEnum
from functools import lru_cache, partial

from avepipe.core.products import Product, Value
from avepipe.text.boundaries import Place, whole_place
from avepipe.text.claims import is_claimed, listed_as_absent
from avepipe.text.markup import ENTITY, as_shown, blank_markup
from avepipe.text.qualifiers import as_meant

Knows = Callable[[str, str], bool]  # whether training saw a value for an attribute


class Wording(StrEnum):
    VALUE = "Leather"
    CLAIM = "Gluten Free"
    ABSENT_THING = "Gluten, in Gluten and Dairy Free"


def vetted(product: Product, values: Sequence[Value], knows: Knows) -> list[Value]:
    """The values that are whole and not denied, some of them widened."""
    kept = []
    for value in values:
        raw = getattr(product, value.field or "")
        found = value.place
        place = vetted_place(raw, found, value.attribute, knows, Wording.VALUE)
        if place == found:
            kept.append(value)
        elif place and not any(_grows_into(value, place, other) for other in values):
            kept.append(value._replace(value=raw[slice(*place)], start=place[0], end=place[1]))
    return kept


@lru_cache(maxsize=2**15)  # most spans are phrases too, and each is vetted once
def vetted_place(
    raw: str, place: Place, attribute: str, knows: Knows, wording: Wording
) -> Place | None:
    """The value's place, widened to what the text means by it.

    None if the text does not mean it.
    """
    text, origins = as_shown(raw)
    shown = _shown_place(place, origins)
    if wording == Wording.ABSENT_THING:
        meant = listed_as_absent(text, shown[0])
    elif wording == Wording.CLAIM:
        meant = shown if is_claimed(text, shown) else None
    else:
        is_known = partial(knows, attribute)
        uncut = whole_place(text, shown, is_known)
        meant = uncut and as_meant(text, uncut, attribute, is_known)
    if not meant or meant == shown:
        return meant and place
    start, end = _raw_place(meant, origins, raw)
    holds_a_tag = raw[start:end] != blank_markup(raw)[start:end]
    return None if holds_a_tag else (start, end)


def _grows_into(value: Value, widened: Place, other: Value) -> bool:
    """Whether widening the value would take in part of another attribute's value."""
    if other.field != value.field or other.attribute == value.attribute:
        return False
    start, end = other.place
    gained = [(widened[0], value.place[0]), (value.place[1], widened[1])]
    return any(a < b and a < end and start < b for a, b in gained)


def _shown_place(place: Place, origins: list[int] | None) -> Place:
    if origins is None:
        return place
    return bisect_left(origins, place[0]), bisect_left(origins, place[1])


def _raw_place(place: Place, origins: list[int] | None, raw: str) -> Place:
    if origins is None:
        return place
    last = origins[place[1] - 1]
    entity = ENTITY.match(raw, last)
    return origins[place[0]], entity.end() if entity else last + 1
