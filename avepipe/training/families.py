"""Variants of one product, and holding them out together.

A model that has learned one size of a shirt knows the others by heart. Judged on those, it would
seem far better than it is on a new shirt.
"""

import random
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, pairwise

import numpy as np
from numpy.typing import NDArray

from avepipe.core.labels import RANDOM, Labelled
from avepipe.core.products import Product
from avepipe.text.markup import as_shown

WANTED_VALUES = 200  # held out
MOST_STYLES = 10  # a description that serves more unlike titles than this is boilerplate
_WORD = re.compile(r"[^\W_]+")


def families(labels: Sequence[Labelled]) -> NDArray[np.int64]:
    """A family number for each row.

    Rows are one family if they share a parent or a description, or if their titles are alike and
    differ only in their values.
    """
    from scipy.cluster.hierarchy import DisjointSet

    values: dict[Product, set[str]] = defaultdict(set)
    for row in labels:
        values[row.product].update(chain(*map(_words, chain(*row.attributes.values()))))
    titles = {product: _words(product.title) for product in values}
    by_title = defaultdict(list)
    by_description = defaultdict(list)
    by_id = defaultdict(list)
    for product in sorted(titles, key=titles.__getitem__):
        by_title[tuple(w for w in titles[product] if w not in values[product])].append(product)
        if description := _words(product.description or ""):
            by_description[description].append(product)
    for row in labels:
        for product_id in filter(None, (row.product_id, row.parent_id)):
            by_id[product_id].append(row.product)

    def alike(group: list[Product]) -> Iterator[tuple[Product, Product]]:
        return (pair for pair in pairwise(group) if _are_alike(*map(titles.__getitem__, pair)))

    links = [pair for group in by_title.values() for pair in alike(group)]
    links += chain(*map(pairwise, by_id.values()))
    for group in by_description.values():
        styles = len(group) - len(pairs := list(alike(group)))
        links += pairs if styles > MOST_STYLES else pairwise(group)
    joined = DisjointSet(titles)
    for pair in links:
        joined.merge(*pair)
    numbers: dict[Product, int] = {}
    return np.array([numbers.setdefault(joined[row.product], len(numbers)) for row in labels], int)


def folds(family: NDArray[np.int64], count: int, seed: int) -> NDArray[np.int64]:
    """A fold number for each row, the same for a whole family."""
    shuffled = np.random.default_rng(seed).permutation(family.max(initial=0) + 1)
    numbers: NDArray[np.int64] = shuffled[family] % count
    return numbers


def each_family_once(
    labels: Sequence[Labelled], family: NDArray[np.int64], *, partial: bool
) -> dict[int, Labelled]:
    """Each family's first row, by its number. With partial labels, the first for each attribute."""
    names_by_family: dict[int, set[str]] = {}
    once = {}
    for number, row in enumerate(labels):
        known = names_by_family.get(family[number])
        new = {name: values for name, values in row.attributes.items() if name not in (known or ())}
        if known is None or (partial and new):
            once[number] = replace(row, attributes=new)
            names_by_family.setdefault(family[number], set()).update(new)
    return once


def held_out_share(labels: Sequence[Labelled]) -> float:
    """A tenth of the rows, or up to three tenths if a tenth has too few values to measure by.

    A large set spares up to a fifth, or 10,000 rows, which measures its rarer attributes too.
    """
    rows = len(labels)
    values = sum(bool(answers) for row in labels for answers in row.attributes.values())
    for_few_values = min(WANTED_VALUES / (values or rows), 0.3)
    for_many_rows = min(rows / 100_000, 0.2, 10_000 / rows)
    return max(0.1, for_few_values, for_many_rows)


def hold_out(
    labels: Sequence[Labelled], family: NDArray[np.int64], share: float, seed: int
) -> NDArray[np.bool_]:
    """Which rows to judge by and not learn from, taken evenly from the categories.

    A family stays on one side, and each category keeps a family to learn from. The rows that
    `label` drew at random are all held out, and other checked ones make up the share.
    """
    rows = [number for number, row in enumerate(labels) if row.checked] or [*range(len(labels))]
    random.Random(seed).shuffle(rows)
    rows.sort(key=lambda number: labels[number].product.category)
    held = {family[number] for number in rows if labels[number].chosen == RANDOM}
    others = list(dict.fromkeys(family[number] for number in rows if family[number] not in held))
    share = max(share * (len(others) + len(held)) - len(held), 0) / max(len(others), 1)
    held |= {
        candidate for n, candidate in enumerate(others) if int((n + 1) * share) > int(n * share)
    }
    # Of each category's families, one that is not held out, or else any.
    kept = {
        row.product.category: number
        for row, number in sorted(zip(labels, family, strict=True), key=lambda r: r[1] not in held)
    }
    return np.isin(family, list(held - set(kept.values())))


def _words(text: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(as_shown(text)[0].casefold()))


def _are_alike(one: Iterable[str], other: Iterable[str]) -> bool:
    """Whether two titles share half their words.

    Without this, fully labelled titles would all match.
    """
    ones = set(one)
    others = set(other)
    return 2 * len(ones & others) >= max(len(ones), len(others))
