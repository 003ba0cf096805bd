"""Fitting the categorizer. A category's margin is the mean of those of its path's levels."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from avepipe.cleaning.calibration import Judged, calibrate
from avepipe.core.categories import CategoryPath, path_of
from avepipe.core.families import held_out_share, hold_out
from avepipe.core.labels import Labelled
from avepipe.core.products import Product
from avepipe.core.steps import step
from avepipe.extractors.choice.categorizer import Categorizer, Judging, word_hashes
from avepipe.extractors.choice.features import features_of, learn_vocabulary
from avepipe.extractors.choice.svm import Linear, one_against_the_rest

UNLIKE = 0.05  # the share of rightly placed held-out products that each floor turns away
CLASSES_AT_ONCE, MOST_OTHERS = 100, 20_000  # these bound memory and time, with many categories


@step("learn the categories")
def train_categorizer(labels: Sequence[Labelled], seed: int) -> tuple[Categorizer, float | None]:
    """And the share of held-out products that it placed rightly."""
    learnt, held = hold_out(labels, held_out_share(labels), seed)
    candidates = _fit([row.product for row in learnt]).candidates([row.product for row in held])
    judged = [
        Judged([each], [each.value.value == row.product.category], row.weight)
        for each, row in zip(candidates, held, strict=True)
    ]
    categorizer = _fit([row.product for row in labels])
    categorizer.judging.calibration = calibrate(judged, {})
    if right := [each.candidates[0].evidence for each in judged if each.are_right[0]]:
        categorizer.judging.floors = {
            name: min(float(np.quantile([each[name] for each in right], UNLIKE)), most)
            for name, most in {" odds": 0.3, " familiar": 0.6}.items()
        }
    return categorizer, fmean(each.are_right[0] for each in judged) if judged else None


def _fit(products: Sequence[Product]) -> Categorizer:
    hashes = [features_of(replace(product, category="")) for product in products]
    vocabulary, _ = learn_vocabulary(hashes)
    rows, names = vocabulary.rows(hashes), sorted({product.category for product in products})
    paths = {name: path_of(name) for name in names}
    levels = range(1, max(map(len, paths.values())) + 1)
    weights, biases = sparse.csr_array((len(names), rows.shape[1])), np.zeros(len(names))
    for depth in levels:
        nodes: dict[CategoryPath, int] = {}
        numbers = {name: nodes.setdefault(path[:depth], len(nodes)) for name, path in paths.items()}
        own = _fit_level(rows, np.array([numbers[p.category] for p in products]), len(nodes))
        weights += own[0][list(numbers.values())] / len(levels)
        biases += own[1][list(numbers.values())] / len(levels)
    words = np.unique([-2, *(word for p in products for word in word_hashes(p.category, p))])
    return Categorizer(Judging(names=names), vocabulary, weights, biases.astype(np.float32), words)


def _fit_level(rows: sparse.csr_array, classes: NDArray[np.int64], count: int) -> Linear:
    fitted, rng = [], np.random.default_rng(0)
    importance = np.bincount(classes)[classes] ** -0.5  # or small categories would be drowned
    importance /= importance.mean()
    for first in range(0, count, CLASSES_AT_ONCE):
        own = np.arange(first, min(first + CLASSES_AT_ONCE, count))
        is_own = np.isin(classes, own)
        used = is_own | (rng.random(len(classes)) < MOST_OTHERS / len(classes))
        truth = np.column_stack([classes[used, None] == own, ~is_own[used]])
        weights, biases = one_against_the_rest(rows[used], truth, importance[used])
        fitted.append((weights[:-1], biases[:-1]))
    return sparse.vstack([w for w, _ in fitted], "csr"), np.concatenate([b for _, b in fitted])
