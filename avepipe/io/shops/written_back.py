"""Values that an update wrote. When an export shows them again, they are still no seller's."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from avepipe.io.shops.shop import Values
from avepipe.text.keys import caseless, field_key


class Written(NamedTuple):
    attribute: str
    field: str  # the shop's name for it
    value: str
    has_appeared: bool = False  # in an export, so it was imported
    number: int = 0  # rises with each update that writes this attribute of this product
    holds_keys: bool = False  # as warehouse format 2 kept all three

    def is_of(self, *names: str) -> bool:
        return not {field_key(self.attribute), field_key(self.field)}.isdisjoint(
            map(field_key, names)
        )


def appeared_in(values: Iterable[str], written: Sequence[Written]) -> dict[str, Written]:
    """Those of one field's values that are among the `written`, each as it has now appeared."""
    latest_last = sorted(written, key=lambda each: each.number)
    exact = {caseless(each.value): each for each in latest_last if not each.holds_keys}
    # Once it has appeared, the exact value is known.
    is_known = any(each.has_appeared for each in written)
    loose = {field_key(each.value): each for each in written if each.holds_keys and not is_known}
    found = {value: exact.get(caseless(value)) or loose.get(field_key(value)) for value in values}
    return {
        value: Written(*each[:2], value, True, each.number) for value, each in found.items() if each
    }


def removed_by_merchant(
    cell: Sequence[str], written: Sequence[Written], key: Callable[[str], str]
) -> set[str]:
    """The `key`s of values that were there, and are gone though no update has replaced them."""
    latest = {
        key(each.value): each for each in sorted(written, key=lambda w: (w.number, w.has_appeared))
    }
    oldest_there = min((each.number for each in appeared_in(cell, written).values()), default=0)
    gone = {own: each for own, each in latest.items() if own not in map(key, cell)}
    return {own for own, each in gone.items() if each.has_appeared and each.number >= oldest_there}


def news_of(
    attribute: str, field: str, values: Iterable[str], written: Sequence[Written]
) -> list[Written]:
    """What to record of an update's values. One that is written again as it was is known."""
    own = [each for each in written if each.is_of(attribute, field)]
    last = max((each.number for each in own), default=0)
    latest = {each.value for each in own if each.number == last and not each.holds_keys}
    return [Written(attribute, field, v, False, last + 1) for v in values if v not in latest]


def without_written_back(
    attributes: Mapping[str, list[str]], written: Sequence[Written]
) -> tuple[Values, set[Written]]:
    """The seller's own attributes, and the written values that appear for the first time.

    An attribute to which the shop has added a value is the seller's as a whole.
    """
    sellers, appeared = {}, set[Written]()
    for name, values in attributes.items():
        found = appeared_in(values, [each for each in written if each.is_of(name)])
        appeared.update(found.values())
        if not found.keys() >= set(values):
            sellers[name] = values
    return sellers, appeared - set(written)
