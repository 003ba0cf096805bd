"""Labelled products: reading them, and choosing what to learn from."""

import random
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from avepipe.errors import InputError, describe_faults, some_of
from avepipe.files import read_text
from avepipe.products import Product, name_key, read_texts
from avepipe.tokens import find_spans


@dataclass(frozen=True)
class Labelled:
    """A product and its right answers. An empty list says that the attribute is absent."""

    product: Product
    attributes: dict[str, list[str]]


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


class _Row(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    category: str = Field(pattern=r"\S")
    title: str = Field(pattern=r"\S")
    description: str | None = None
    attributes: dict[str, list[str] | str | None]


def read_labels(path: str | Path) -> list[Labelled]:
    """Read a JSON Lines file. Each category and attribute keeps the first spelling of its name."""
    categories: dict[str, str] = {}
    names: dict[str, str] = {}
    labels = []
    for number, line in enumerate(read_text(path, "labels").split("\n"), start=1):
        if not line.strip():
            continue
        try:
            row = _Row.model_validate_json(line)
            category = categories.setdefault(name_key(row.category), row.category.strip())
            product = Product(category, row.title, row.description)
        except ValidationError as error:
            raise InputError(
                f"{path}, line {number}: {describe_faults(error)}. "
                "Each line must be a JSON object with category, title and attributes."
            ) from None
        except InputError as error:
            raise InputError(f"{path}, line {number}: {error}") from None
        attributes: dict[str, list[str]] = {}
        for name, given in row.attributes.items():
            values = [given] if isinstance(given, str) else given or []
            known = attributes.setdefault(names.setdefault(name_key(name), name.strip()), [])
            known.extend(value.strip() for value in values if value.strip())
        labels.append(Labelled(product, attributes))
    if not labels:
        raise InputError(f"{path} holds no labels. Give it one labelled product a line.")
    return labels


def attributes_by_category(labels: Iterable[Labelled]) -> dict[str, list[str]]:
    """The attributes that have a value somewhere in each category."""
    found: dict[str, set[str]] = {}
    for row in labels:
        for name, values in row.attributes.items():
            if values:
                found.setdefault(row.product.category, set()).add(name)
    return {category: sorted(names) for category, names in sorted(found.items())}


def narrow(labels: Sequence[Labelled], chosen: Mapping[str, Iterable[str]]) -> list[Labelled]:
    """Keep only the chosen attributes in the categories that `chosen` names."""
    known = {name_key(key): names for key, names in attributes_by_category(labels).items()}
    kept = {name_key(category): set(map(name_key, names)) for category, names in chosen.items()}
    for category, names in kept.items():
        if missing := names - set(map(name_key, known.get(category, []))):
            raise InputError(
                f"training.attributes names {some_of(sorted(missing))} in {category!r}, but no "
                "label gives a value for that. Mend the name, or label some."
            )

    def narrowed(row: Labelled) -> Labelled:
        if (names := kept.get(name_key(row.product.category))) is None:
            return row
        return Labelled(
            row.product, {n: v for n, v in row.attributes.items() if name_key(n) in names}
        )

    return [narrowed(row) for row in labels]


def unfound_values(labels: Iterable[Labelled]) -> Unfound:
    unfound, total = [], 0
    for row in labels:
        texts = read_texts(row.product)
        for value in chain(*row.attributes.values()):
            total += 1
            if not any(find_spans(text.tokens, value) for text in texts):
                unfound.append(value)
    return Unfound(unfound, total)


def hold_out(
    labels: Sequence[Labelled], share: float, seed: int
) -> tuple[list[Labelled], list[Labelled]]:
    """Split into rows to learn from and rows to judge by, evenly over the categories.

    Copies of a product stay on one side, and each category keeps a product to learn from.
    """
    products = list(dict.fromkeys(row.product for row in labels))
    random.Random(seed).shuffle(products)
    products.sort(key=lambda product: product.category)
    held = {
        product
        for place, product in enumerate(products)
        if int((place + 1) * share) > int(place * share)
        and product.category == products[place - 1].category
    }
    return (
        [row for row in labels if row.product not in held],
        [row for row in labels if row.product in held],
    )
