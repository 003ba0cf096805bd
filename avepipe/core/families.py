"""Variants of one product, and holding them out together.

A model that has learnt one size of a shirt knows the others by heart. Judged on those, it would
seem far better than it is on a new shirt.
"""

import random
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, pairwise

from avepipe.core.labels import RANDOM, Labelled
from avepipe.core.markup import as_shown
from avepipe.core.products import Product

MOST_STYLES = 10  # a description that serves more unlike titles than this is boilerplate
_WORD = re.compile(r"[^\W_]+")


def families(labels: Sequence[Labelled]) -> dict[Product, int]:
    """A number for each product. Those with one description share it, and so do alike titles
    that differ only in their values."""
    from scipy.cluster.hierarchy import DisjointSet

    values: dict[Product, set[str]] = defaultdict(set)
    for row in labels:
        values[row.product].update(chain(*map(_words, chain(*row.attributes.values()))))
    titles = {product: _words(product.title) for product in values}
    by_title, by_description = defaultdict(list), defaultdict(list)
    for product in sorted(titles, key=titles.__getitem__):
        by_title[tuple(w for w in titles[product] if w not in values[product])].append(product)
        if description := _words(product.description or ""):
            by_description[description].append(product)

    def alike(group: list[Product]) -> Iterator[tuple[Product, Product]]:
        return (pair for pair in pairwise(group) if _are_alike(*map(titles.__getitem__, pair)))

    links = [pair for group in by_title.values() for pair in alike(group)]
    for group in by_description.values():
        styles = len(group) - len(pairs := list(alike(group)))
        links += pairs if styles > MOST_STYLES else pairwise(group)
    joined = DisjointSet(titles)
    for pair in links:
        joined.merge(*pair)
    numbers: dict[Product, int] = {}
    return {product: numbers.setdefault(joined[product], len(numbers)) for product in titles}


def each_family_once(labels: Sequence[Labelled], *, partial: bool) -> list[Labelled]:
    """A family's first row. With partial labels, also the first to give each other attribute."""
    family = families(labels)
    given: dict[int, set[str]] = {}
    once = []
    for row in labels:
        known = given.get(family[row.product])
        new = {name: v for name, v in row.attributes.items() if name not in (known or ())}
        if known is None or (partial and new):
            once.append(replace(row, attributes=new))
            given.setdefault(family[row.product], set()).update(new)
    return once


def held_out_share(labels: Sequence[Labelled]) -> float:
    """A tenth, or up to three where a tenth has under 100 values: too few to calibrate on.

    A large set spares up to a fifth, or 10,000 rows, which measures its rarer attributes too.
    """
    values = sum(bool(given) for row in labels for given in row.attributes.values()) or len(labels)
    return min(max(100 / values, 0.1, min(len(labels) / 100_000, 0.2, 10_000 / len(labels))), 0.3)


def hold_out(
    labels: Sequence[Labelled], share: float, seed: int
) -> tuple[list[Labelled], list[Labelled]]:
    """Split into rows to learn from and rows to judge by, evenly over the categories.

    A family stays on one side, and each category keeps a product to learn from. Where `label`
    has set rows aside, those are judged by, and the ones that it picked are not.
    """
    family = families(labels)
    fair = [row for row in labels if row.is_fair] or labels
    products = list(dict.fromkeys(row.product for row in fair if row.chosen != RANDOM))
    random.Random(seed).shuffle(products)
    products.sort(key=lambda product: product.category)
    aside = {family[row.product] for row in fair if row.chosen == RANDOM}
    others = (product for product in family if family[product] not in aside)
    kept = {product.category: family[product] for product in (*family, *others, *products[::-1])}
    order = enumerate(dict.fromkeys(family[product] for product in products))
    held = {number for place, number in order if int((place + 1) * share) > int(place * share)}
    held = (held | aside) - set(kept.values())
    return (
        [row for row in labels if family[row.product] not in held],
        [row for row in labels if family[row.product] in held],
    )


def _words(text: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(as_shown(text)[0].casefold()))


def _are_alike(one: Iterable[str], other: Iterable[str]) -> bool:
    """Where labels cover nearly every word, any two titles differ only in their values."""
    ones, others = set(one), set(other)
    return 2 * len(ones & others) >= max(len(ones), len(others))
