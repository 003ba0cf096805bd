"""A product as a sparse vector of TF-IDF weights. Features are known by their hashes."""

import re
import zlib
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from avepipe.core.products import Product
from avepipe.text.markup import as_shown

# The weights of the title's words, their parts, the description's words, its pairs, and keywords.
BLOCKS = (0.7, 0.7, 0.5, 0.5, 0.5)
DESCRIPTION_WORDS = 300
_WORD = re.compile(r"[^\W\d_]+|\d+")

Hashes = tuple[list[int], ...]  # for each block


class Vocabulary(NamedTuple):
    hashes: NDArray[np.int64]  # rising, with the block's number above the 32 bits of the hash
    weights: NDArray[np.float32]

    def vectors(self, products: Sequence[Hashes]) -> sparse.csr_array:
        """A row for each product. Each block is scaled to unit length, and then weighted."""
        row, hashes = _flattened(products)
        column = np.searchsorted(self.hashes, hashes).clip(max=len(self.hashes) - 1)
        is_known = self.hashes[column] == hashes
        row = row[is_known]
        column = column[is_known]
        block = hashes[is_known] >> 32
        group = row * len(BLOCKS) + block
        weights = self.weights[column]
        weights = weights * np.take(BLOCKS, block) / np.sqrt(np.bincount(group, weights**2))[group]
        places = row.astype(np.int32), column.astype(np.int32)
        return sparse.csr_array(
            (weights.astype(np.float32), places), (len(products), len(self.hashes))
        )


def learn_vocabulary(
    products: Sequence[Hashes], families: NDArray[np.int64] | None = None
) -> Vocabulary:
    """The features of two families or more. By default, each product is a family."""
    row, hashes = _flattened(products)
    family = row if families is None else families[row]
    distinct, column = np.unique(hashes, return_inverse=True)
    counts = np.bincount(np.unique(family * len(distinct) + column) % len(distinct))
    is_kept = counts >= min(2, counts.max())
    weights = 1 + np.log((2 + family.max()) / (1 + counts[is_kept]))
    return Vocabulary(distinct[is_kept], weights.astype(np.float32))


def words_of(text: str | None) -> list[str]:
    return _WORD.findall(as_shown(text or "")[0].casefold())


def hashed(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace"))


def features_of(product: Product) -> Hashes:
    title = words_of(product.title)
    # The first word is mostly the brand.
    words = {*title, *map(" ".join, pairwise(title)), f"#{product.category}", f"^{title[:1]}"}
    parts = set(chain.from_iterable(map(_parts, title)))
    # A line such as `Color: Red` is a shop's option, which a product with that gap would lack.
    tags = (line for line in (product.keywords or "").split("\n") if ":" not in line)
    keywords = list(map(hashed, set(words_of(" ".join(tags)))))
    return list(map(hashed, words)), list(parts), *_described(product.description), keywords


@lru_cache(maxsize=64)  # variants share a description
def _described(description: str | None) -> Hashes:
    words = words_of(description)[:DESCRIPTION_WORDS]
    return list(map(hashed, set(words))), list(map(hashed, set(map(" ".join, pairwise(words)))))


@lru_cache(maxsize=2**16)
def _parts(word: str) -> list[int]:
    edged = f"<{word}>"
    return [hashed(edged[at : at + 4]) for at in range(len(edged) - 3)]


def _flattened(products: Sequence[Hashes]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    blocks = list(chain.from_iterable(products))
    group = np.repeat(np.arange(len(blocks)), list(map(len, blocks)))
    hashes = np.fromiter(chain.from_iterable(blocks), np.int64, len(group))
    return group // len(BLOCKS), hashes | (group % len(BLOCKS)) << 32
