"""Fitting the categorizer. A category's margin is the mean of those of its path's levels."""

from collections.abc import Sequence
from itertools import compress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from avepipe.core.labels import Labelled
from avepipe.core.products import Product
from avepipe.core.steps import step
from avepipe.extractors.linear import Linear, one_against_the_rest
from avepipe.extractors.tfidf import learn_vocabulary
from avepipe.model.categorizer import (
    CategoryClassifier,
    as_one_group,
    save_categorizer,
    text_features,
    word_hashes,
)
from avepipe.model.confidence import fit_confidence
from avepipe.model.ranker import FOLDS, Features, fit_ranker
from avepipe.schema.categories import CategoryPath, path_of
from avepipe.training.families import families, held_out_share, hold_out

FEATURES = Features(
    {"margin": 1.0, "lead": 2.0, "familiar": 1.0}, -1.0, rising=("margin", "lead", "familiar")
)
HIGHEST_FLOORS = {"margin": 0.3, "familiar": 0.6}
UNLIKE = 0.05  # the share of rightly placed held-out products that each floor turns away
CLASSES_AT_ONCE, MOST_OTHERS = 100, 20_000  # these bound memory and time, with many categories


@step("learn the categories")
def train_categorizer(labels: Sequence[Labelled], seed: int, folder: Path) -> float | None:
    """Train and save the categorizer. Returns the share of held-out products placed rightly."""
    family = families(labels)
    is_held = hold_out(labels, family, held_out_share(labels), seed)
    held = list(compress(labels, is_held))
    products = [row.product for row in labels]
    table = _fit(list(compress(products, ~is_held))).candidates([row.product for row in held])
    table = table.assign(
        is_right=table["category"] == [row.product.category for row in held],
        products=[row.weight for row in held],
        weight=1.0,
        is_random_sample=True,
        family=family[is_held],
        fold=family[is_held] % FOLDS,
    )
    ranker, ranks = fit_ranker(table, FEATURES)
    right = table[table["is_right"]]
    floors = {
        name: min(float(right[name].quantile(UNLIKE)), most)
        for name, most in HIGHEST_FLOORS.items()
        if len(right)
    }
    confidence = fit_confidence(as_one_group(table, ranks))
    save_categorizer(folder, _fit(products), ranker, confidence, floors)
    return len(right) / len(table) if held else None


def _fit(products: Sequence[Product]) -> CategoryClassifier:
    hashes = list(map(text_features, products))
    vocabulary = learn_vocabulary(hashes)
    rows = vocabulary.vectors(hashes)
    names = sorted({product.category for product in products})
    paths = {name: path_of(name) for name in names}
    levels = range(1, max(map(len, paths.values())) + 1)
    weights = sparse.csr_array((len(names), rows.shape[1]))
    biases = np.zeros(len(names))
    for depth in levels:
        nodes: dict[CategoryPath, int] = {}
        numbers = {name: nodes.setdefault(path[:depth], len(nodes)) for name, path in paths.items()}
        level = _fit_level(rows, np.array([numbers[p.category] for p in products]), len(nodes))
        weights += level[0][list(numbers.values())] / len(levels)
        biases += level[1][list(numbers.values())] / len(levels)
    words = np.unique([-2, *(word for p in products for word in word_hashes(p.category, p))])
    return CategoryClassifier(names, vocabulary, weights, biases.astype(np.float32), words)


def _fit_level(rows: sparse.csr_array, classes: NDArray[np.int64], count: int) -> Linear:
    fitted = []
    rng = np.random.default_rng(0)
    importance = np.bincount(classes)[classes] ** -0.5  # or small categories would be drowned
    importance /= importance.mean()
    for first in range(0, count, CLASSES_AT_ONCE):
        batch = np.arange(first, min(first + CLASSES_AT_ONCE, count))
        is_own = np.isin(classes, batch)
        used = is_own | (rng.random(len(classes)) < MOST_OTHERS / len(classes))
        truth = np.column_stack([classes[used, None] == batch, ~is_own[used]])
        weights, biases = one_against_the_rest(rows[used], truth, importance[used])
        fitted.append((weights[:-1], biases[:-1]))
    return sparse.vstack([w for w, _ in fitted], "csr"), np.concatenate([b for _, b in fitted])
