"""Holding an extractor's values against the text around them, as a reader sees it."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import partial

from avepipe.cleaning.boundaries import Place, whole
from avepipe.cleaning.qualifiers import as_meant
from avepipe.cleaning.spellings import Spellings
from avepipe.core.markup import ENTITY, as_shown, blank_markup
from avepipe.core.products import Product, Value, select_values


def vetted(product: Product, values: Sequence[Value], spellings: Spellings) -> list[Value]:
    """The values that are whole and not denied, some of them widened. Best first."""
    kept = [value for value in vet_each(product, values, spellings) if value]
    return kept if kept == values else select_values(kept)


def vet_each(product: Product, values: Sequence[Value], spellings: Spellings) -> list[Value | None]:
    """Each value as it is meant, or None."""
    results: dict[Value, Value] = {}
    for field in dict.fromkeys(value.field for value in values):
        own = [value for value in values if value.field == field]
        results |= _vetted_in(getattr(product, field or ""), own, spellings)
    return [results.get(value) for value in values]


def _vetted_in(given: str, values: Sequence[Value], spellings: Spellings) -> dict[Value, Value]:
    text, origins = as_shown(given)
    places = [_shown_place(value, origins) for value in values]
    kept = {}
    for value, place in zip(values, places, strict=True):
        is_known = partial(spellings.knows, value.attribute)
        others = (p for v, p in zip(values, places, strict=True) if v.attribute != value.attribute)
        uncut = whole(text, place, others, is_known)
        meant = uncut and as_meant(text, uncut, value.attribute, is_known)
        if meant == place:
            kept[value] = value
        elif meant:
            start, end = _given_place(meant, origins, given)
            if given[start:end] == blank_markup(given)[start:end]:  # no value holds a tag
                kept[value] = value._replace(value=given[start:end], start=start, end=end)
    return kept


def _shown_place(value: Value, origins: list[int] | None) -> Place:
    if origins is None:
        return value.place
    return bisect_left(origins, value.place[0]), bisect_left(origins, value.place[1])


def _given_place(place: Place, origins: list[int] | None, given: str) -> Place:
    if origins is None:
        return place
    last = origins[place[1] - 1]
    entity = ENTITY.match(given, last)
    return origins[place[0]], entity.end() if entity else last + 1
