"""Labelled products, and choosing what to learn from."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

from avepipe.core.names import by_key, name_key
from avepipe.core.products import Product

PICKED, RANDOM = "picked", "random"  # how `label` chose a row
CORRECTED = "corrected"


@dataclass(frozen=True)
class Labelled:
    """A product and its right answers. An empty list says that the attribute is absent."""

    product: Product
    attributes: dict[str, list[str]]
    normalized: dict[str, list[str]] = field(default_factory=dict)
    weight: float = 1.0  # how many of a catalog's products it stands for
    by_seller: bool = False  # a seller may give values that the text does not state
    checked: bool = True  # if not, what the row leaves out is unknown
    chosen: str | None = None  # PICKED, RANDOM or CORRECTED
    chances: dict[str, float] = field(default_factory=dict)  # a teacher's, for each attribute
    product_id: str | None = None
    parent_id: str | None = None

    @property
    def is_random_sample(self) -> bool:
        """Whether it stands for the catalog. Picked rows and corrections are harder than most."""
        return self.checked and self.chosen not in (PICKED, CORRECTED)

    @property
    def truth(self) -> dict[str, list[str]]:
        """The right answers under each attribute's key."""
        return {name_key(name): values for name, values in self.attributes.items()}


def with_first_spellings(
    labels: Iterable[Labelled], known: Mapping[str, Sequence[str]] | None = None
) -> list[Labelled]:
    """Each category and attribute takes its `known` spelling, or else keeps its first."""
    categories = by_key(known or {})
    names = by_key(chain(*(known or {}).values()))

    def renamed(attributes: Mapping[str, list[str]]) -> dict[str, list[str]]:
        merged: dict[str, list[str]] = {}
        for name, values in attributes.items():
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


def attributes_by_category(labels: Iterable[Labelled]) -> dict[str, list[str]]:
    """The attributes that have a value somewhere in each category."""
    by_category: dict[str, set[str]] = {}
    for row in labels:
        for name, values in row.attributes.items():
            if values:
                by_category.setdefault(row.product.category, set()).add(name)
    return {category: sorted(names) for category, names in sorted(by_category.items())}


def without_attributes(
    attributes: Mapping[str, Sequence[str]], names: Collection[str]
) -> dict[str, list[str]]:
    """Each category's attributes, less these. A category with none left is dropped."""
    names = set(names)
    kept = {
        category: [n for n in all_names if n not in names]
        for category, all_names in attributes.items()
    }
    return {category: others for category, others in kept.items() if others}
