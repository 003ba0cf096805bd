"""Labelled products, and choosing what to learn from."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import NamedTuple

from avepipe.core.names import by_key, name_key
from avepipe.core.products import Product, read_texts
from avepipe.core.tokens import find_spans
from avepipe.errors import InputError

PICKED, RANDOM = "picked", "random"


@dataclass(frozen=True)
class Labelled:
    """A product and its right answers. An empty list says that the attribute is absent."""

    product: Product
    attributes: dict[str, list[str]]
    normalized: dict[str, list[str]] = field(default_factory=dict)
    weight: float = 1.0  # how many of a catalog's products it stands for
    by_seller: bool = False  # who may give values that the text does not state
    checked: bool = True  # or else a suggestion, which says nothing of what it leaves out
    chosen: str | None = None  # by `label`: PICKED or RANDOM
    chances: dict[str, float] = field(default_factory=dict)  # a teacher's, for each attribute

    @property
    def is_fair(self) -> bool:
        """Fit to measure precision by."""
        return self.checked and self.chosen != PICKED

    @property
    def truth(self) -> dict[str, list[str]]:
        """The right answers under each attribute's key."""
        return {name_key(name): values for name, values in self.attributes.items()}


class Unfound(NamedTuple):
    """Labelled values that their text does not hold as whole words, so no model can learn."""

    values: list[str]
    out_of: int

    @property
    def is_all(self) -> bool:
        return len(self.values) == self.out_of

    def fail_if_all(self) -> None:
        if self.is_all:
            raise InputError(
                "No labelled value stands in its product's title or description. "
                "Label values as the text spells them."
            )


def with_first_spellings(
    labels: Iterable[Labelled], known: Mapping[str, Sequence[str]] | None = None
) -> list[Labelled]:
    """Each category and attribute takes its `known` spelling, or else keeps its first."""
    categories, names = by_key(known or {}), by_key(chain(*(known or {}).values()))

    def renamed(given: Mapping[str, list[str]]) -> dict[str, list[str]]:
        merged: dict[str, list[str]] = {}
        for name, values in given.items():
            merged.setdefault(names.setdefault(name_key(name), name.strip()), []).extend(values)
        return merged

    def respelled(product: Product) -> Product:
        category = categories.setdefault(name_key(product.category), product.category.strip())
        return replace(product, category=category)

    return [
        replace(
            row,
            product=respelled(row.product),
            attributes=renamed(row.attributes),
            normalized=renamed(row.normalized),
        )
        for row in labels
    ]


def as_partial(labels: Sequence[Labelled]) -> list[Labelled]:
    """Complete labels with their absences spelled out, so that they can join partial ones."""
    known = attributes_by_category(labels)
    return [
        replace(
            row,
            attributes={name: [] for name in known.get(row.product.category, [])} | row.attributes,
        )
        if row.checked
        else row
        for row in labels
    ]


def combine(*sources: Sequence[Labelled]) -> list[Labelled]:
    """Partial labels as one set. Where two name a product's attribute, the later one wins."""
    combined: dict[Product, Labelled] = {}
    rows = with_first_spellings(chain(*sources))
    for row in (row for row in rows if row.checked):
        earlier = combined.get(row.product, row)
        combined[row.product] = replace(
            earlier,
            attributes=earlier.attributes | row.attributes,
            normalized=earlier.normalized | row.normalized,
            by_seller=earlier.by_seller and row.by_seller,
            chosen=row.chosen or earlier.chosen,
        )
    return [*combined.values(), *(row for row in rows if not row.checked)]


def attributes_by_category(labels: Iterable[Labelled]) -> dict[str, list[str]]:
    """The attributes that have a value somewhere in each category."""
    found: dict[str, set[str]] = {}
    for row in labels:
        for name, values in row.attributes.items():
            if values:
                found.setdefault(row.product.category, set()).add(name)
    return {category: sorted(names) for category, names in sorted(found.items())}


def unfound_values(labels: Iterable[Labelled]) -> Unfound:
    unfound, total = [], 0
    for row in labels:
        texts = read_texts(row.product)
        for value in chain(*row.attributes.values()):
            total += 1
            if not any(find_spans(text.tokens, value) for text in texts):
                unfound.append(value)
    return Unfound(unfound, total)


def without(
    attributes: Mapping[str, Sequence[str]], names: Collection[str]
) -> dict[str, list[str]]:
    """Each category's other attributes, if it has any."""
    names = set(names)
    kept = {category: [n for n in own if n not in names] for category, own in attributes.items()}
    return {category: own for category, own in kept.items() if own}
