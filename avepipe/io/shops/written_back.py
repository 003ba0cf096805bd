"""Values that an update wrote. When an export shows them again, they are still no seller's."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from avepipe.io.shops.shop import Values, squashed
from avepipe.text.keys import plain


class Written(NamedTuple):
    attribute: str
    field: str  # the shop's name for it
    value: str
    has_appeared: bool = False  # in an export, so it was imported
    is_squashed: bool = False  # as warehouse format 2 kept all three

    def is_of(self, *names: str) -> bool:
        return not {squashed(self.attribute), squashed(self.field)}.isdisjoint(map(squashed, names))


def same_value(value: str) -> str:
    """A shop may return a value escaped, or in the letter case of an option that it had."""
    return plain(value).casefold()


def echoes(values: Iterable[str], written: Sequence[Written]) -> dict[str, Written]:
    """Those of one field's values that are among the `written`, each as it has now appeared."""
    exact = {same_value(each.value): each for each in written if not each.is_squashed}
    # Once it has appeared, the exact value is known.
    is_known = any(each.has_appeared for each in written)
    loose = {squashed(each.value): each for each in written if each.is_squashed and not is_known}
    found = {value: exact.get(same_value(value)) or loose.get(squashed(value)) for value in values}
    return {value: Written(*each[:2], value, True) for value, each in found.items() if each}


def without_echoes(
    attributes: Mapping[str, list[str]], written: Sequence[Written]
) -> tuple[Values, set[Written]]:
    """The seller's own attributes, and the written values that appear for the first time.

    An attribute to which the shop has added a value is the seller's as a whole.
    """
    sellers, appeared = {}, set[Written]()
    for name, values in attributes.items():
        found = echoes(values, [each for each in written if each.is_of(name)])
        appeared.update(found.values())
        if not found.keys() >= set(values):
            sellers[name] = values
    return sellers, appeared - set(written)
