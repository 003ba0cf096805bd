"""For each attribute, a linear classifier from a product's whole text to its common answers."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from avepipe.extractors.linear import constant, one_against_the_rest

MOST_CLASSES = 200  # of an attribute
LEAST_COVERED = 0.3  # if its repeated answers cover less, as with brands, it gets no classifier
OTHER = 0  # the class of every answer that has none of its own
GUESSES = 2


class ValueClassifier(NamedTuple):
    """A row for each class. Those of an attribute lie together, and `OTHER` is their first."""

    attributes: NDArray[np.int64]
    answers: NDArray[np.uint64]  # rising within an attribute
    weights: sparse.csr_array  # by class and feature
    biases: NDArray[np.float32]

    def scored(
        self, vectors: sparse.csr_array, asked: pd.DataFrame, open_cells: pd.DataFrame
    ) -> pd.DataFrame:
        """The `margin` and `lead` of each asked answer, and of the best guesses for open cells."""
        to_score, to_guess = (cells.groupby("attribute").indices for cells in (asked, open_cells))
        asked_products = asked["product"].to_numpy()
        asked_answers = asked["answer"].to_numpy()
        open_products = open_cells["product"].to_numpy()
        none = np.zeros(0, int)
        parts = [(none, none, none.astype(np.uint64), none, none, none.astype(bool))]
        for attribute in np.intersect1d([*to_score, *to_guess], self.attributes).astype(int):
            classes = slice(*np.searchsorted(self.attributes, [attribute, attribute + 1]))
            rows = to_score.get(attribute, none)
            known = self.answers[classes]
            guessed = open_products[to_guess.get(attribute, none)]
            products = np.union1d(asked_products[rows], guessed)
            margins = (self.weights[classes] @ vectors[products].T).toarray().T
            margins += self.biases[classes]
            order = np.argsort(-margins[np.searchsorted(products, guessed), 1:], axis=1)
            best = 1 + order[:, :GUESSES]
            product = np.concatenate([asked_products[rows], guessed.repeat(best.shape[1])])
            answer = np.concatenate([asked_answers[rows], known[best.ravel()]])
            column = np.searchsorted(known, answer) % len(known)
            has_class = known[column] == answer
            row = np.searchsorted(products, product)
            margin = margins[row, column * has_class]
            second, first = np.partition(margins, -2, axis=1)[:, -2:][row].T
            lead = margin - np.where(margin == first, second, first)
            parts.append((product, np.full(len(row), attribute), answer, margin, lead, has_class))
        names = ("product", "attribute", "answer", "margin", "lead", "has_class")
        columns = map(np.concatenate, zip(*parts, strict=True))
        return pd.DataFrame(dict(zip(names, columns, strict=True)))


def fit_classifier(vectors: sparse.csr_array, labels: pd.DataFrame) -> ValueClassifier:
    """Fit a classifier for each attribute.

    `labels` has a row for each right `answer` of a `product` and `attribute`, and a `weight`.
    """
    attributes = [np.zeros(0, int)]
    answers = [np.zeros(0, np.uint64)]
    fitted = []
    for attribute, classes, rows in _classes(labels):
        products, first, row = np.unique(rows["product"], return_index=True, return_inverse=True)
        truth = np.zeros((len(products), len(classes)), bool)
        truth[row, pd.Index(classes).get_indexer(pd.Index(rows["answer"])).clip(min=0)] = True
        weights = rows["weight"].to_numpy()[first]
        fitted.append(one_against_the_rest(vectors[products], truth, weights))
        attributes.append(np.full(len(classes), attribute))
        answers.append(classes)
    coefficients, biases = zip(*fitted or [constant(vectors, [])], strict=True)
    return ValueClassifier(
        np.concatenate(attributes),
        np.concatenate(answers),
        sparse.vstack(coefficients, "csr", np.float32),
        np.concatenate(biases, dtype=np.float32),
    )


def _classes(labels: pd.DataFrame) -> Iterator[tuple[int, NDArray[np.uint64], pd.DataFrame]]:
    for attribute, rows in labels.groupby("attribute"):
        answers, counts = np.unique(rows["answer"], return_counts=True)
        common = np.argsort(-counts, kind="stable")[:MOST_CLASSES]
        repeated = common[counts[common] > 1]
        if counts[repeated].sum() >= LEAST_COVERED * len(rows):
            yield int(str(attribute)), np.sort(np.append(answers[repeated], np.uint64(OTHER))), rows
