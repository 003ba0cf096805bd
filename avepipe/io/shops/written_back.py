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
        own_keys = {field_key(self.attribute), field_key(self.field)}
        return any(field_key(name) in own_keys for name in names)


def appeared_in(values: Iterable[str], written: Sequence[Written]) -> dict[str, Written]:
    """Those of a field's values that avepipe wrote, each with its record marked as appeared."""
    latest_last = sorted(written, key=lambda entry: entry.number)
    exact = {caseless(entry.value): entry for entry in latest_last if not entry.holds_keys}
    # Once it has appeared, the exact value is known.
    is_known = any(entry.has_appeared for entry in written)
    loose = {
        field_key(entry.value): entry for entry in written if entry.holds_keys and not is_known
    }
    entries = {value: exact.get(caseless(value)) or loose.get(field_key(value)) for value in values}
    return {
        value: Written(*entry[:2], value, True, entry.number)
        for value, entry in entries.items()
        if entry
    }


def removed_by_merchant(
    cell: Sequence[str], written: Sequence[Written], key: Callable[[str], str]
) -> set[str]:
    """The `key`s of values that were there, and are gone though no update has replaced them."""
    latest = {
        key(entry.value): entry
        for entry in sorted(written, key=lambda w: (w.number, w.has_appeared))
    }
    oldest_there = min((entry.number for entry in appeared_in(cell, written).values()), default=0)
    gone = {value: entry for value, entry in latest.items() if value not in map(key, cell)}
    return {
        value
        for value, entry in gone.items()
        if entry.has_appeared and entry.number >= oldest_there
    }


def news_of(
    attribute: str, field: str, values: Iterable[str], written: Sequence[Written]
) -> list[Written]:
    """The records to add for an update's values. A value that is written again needs none."""
    earlier = [entry for entry in written if entry.is_of(attribute, field)]
    last = max((entry.number for entry in earlier), default=0)
    latest = {entry.value for entry in earlier if entry.number == last and not entry.holds_keys}
    return [Written(attribute, field, v, False, last + 1) for v in values if v not in latest]


def without_written_back(
    attributes: Mapping[str, list[str]], written: Sequence[Written]
) -> tuple[Values, set[Written]]:
    """The seller's own attributes, and the written values that appear for the first time.

    An attribute to which the shop has added a value is the seller's as a whole.
    """
    sellers = {}
    appeared = set[Written]()
    for name, values in attributes.items():
        ours = appeared_in(values, [entry for entry in written if entry.is_of(name)])
        appeared.update(ours.values())
        if not ours.keys() >= set(values):
            sellers[name] = values
    return sellers, appeared - set(written)
