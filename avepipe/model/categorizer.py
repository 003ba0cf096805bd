"""A product's category, from its text."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from avepipe.core.products import Product, Value
from avepipe.extractors.tfidf import Hashes, Vocabulary, features_of, hashed, words_of
from avepipe.io.model_files import load_arrays, save_arrays
from avepipe.model.confidence import Confidence
from avepipe.model.folder import CATEGORIES_FILE
from avepipe.model.ranker import Ranker, load_ranker
from avepipe.schema.schema import CATEGORY

ARRAYS_FILE = "categories.safetensors"
ROWS_AT_ONCE = 1_000

Floats = NDArray[np.float64]


class CategoryClassifier(NamedTuple):
    names: list[str]
    vocabulary: Vocabulary
    weights: sparse.csr_array  # by category and feature
    biases: NDArray[np.float32]
    words: NDArray[np.int64]  # rising: each category's `word_hashes`

    def candidates(self, products: Sequence[Product]) -> pd.DataFrame:
        """Each product's likeliest `category`, and the share of its words `familiar` there."""
        rows: list[tuple[object, ...]] = []
        for start in range(0, len(products), ROWS_AT_ONCE):
            batch = products[start : start + ROWS_AT_ONCE]
            vectors = self.vocabulary.vectors(list(map(text_features, batch)))
            rows += map(
                self._candidate, batch, (self.weights @ vectors.T).toarray().T + self.biases
            )
        return pd.DataFrame(rows, columns=["category", "margin", "lead", "familiar"])

    def _candidate(self, product: Product, margins: NDArray[np.float32]) -> tuple[object, ...]:
        name = self.names[margins.argmax()]
        (second, best) = np.sort([-1, *margins])[-2:]
        words = np.array(word_hashes(name, product) or [-1])
        nearest = self.words[np.searchsorted(self.words, words).clip(max=len(self.words) - 1)]
        return name, best, best - second, (nearest == words).mean()


@dataclass(frozen=True)
class Categorizer:
    classifier: CategoryClassifier
    confidence: Callable[[pd.DataFrame], Floats]
    floors: dict[str, float]  # below one of these columns, a product is unlike any known category

    def predict(self, products: Sequence[Product]) -> list[Value]:
        """Each product's likeliest category. It has no confidence if the product is unlike all."""
        table = self.classifier.candidates(products)
        table["score"] = (np.tanh(table["margin"]) + 1) / 2
        confidence = self.confidence(table)
        is_like = (table[list(self.floors)] >= list(self.floors.values())).all(axis=1)
        confidences = [
            None if np.isnan(c) else c for c in np.where(is_like, confidence, np.nan).tolist()
        ]
        return [
            Value(CATEGORY, name, None, None, None, score, name, confidence)
            for name, score, confidence in zip(
                table["category"], table["score"], confidences, strict=True
            )
        ]


def word_hashes(category: str, product: Product) -> list[int]:
    return [hashed(f"{category}\t{w}") for w in set(words_of(product.title)) if not w.isdigit()]


def as_one_group(table: pd.DataFrame, ranks: Floats) -> pd.DataFrame:
    """Add the columns that `Confidence` reads. All categories are measured as one group."""
    return table.assign(rank=ranks, group=0, is_further=False)


def save_categorizer(
    folder: Path,
    classifier: CategoryClassifier,
    ranker: Ranker,
    confidence: Confidence,
    floors: dict[str, float],
) -> None:
    names, (hashes, rarities), weights, biases, words = classifier
    arrays = {"hashes": hashes, "rarities": rarities, "weights": weights, "biases": biases}
    save_arrays(folder / ARRAYS_FILE, arrays | {"words": words} | confidence._asdict())
    settings = {"names": names, "floors": floors, "ranker": ranker.save(folder, "categories")}
    (folder / CATEGORIES_FILE).write_text(json.dumps(settings))


def load_categorizer(folder: Path) -> Categorizer:
    classifier, settings, arrays = load_classifier(folder)
    ranker = load_ranker(folder, "categories", settings["ranker"])
    confidence = Confidence(**arrays)
    return Categorizer(
        classifier,
        lambda table: confidence.of(as_one_group(table, ranker.rank(table))),
        settings["floors"],
    )


def load_classifier(folder: Path) -> tuple[CategoryClassifier, dict[str, Any], dict[str, Any]]:
    """The classifier, and the other settings and arrays that are stored with it."""
    settings = json.loads((folder / CATEGORIES_FILE).read_bytes())
    arrays = load_arrays(folder / ARRAYS_FILE)
    vocabulary = Vocabulary(arrays.pop("hashes"), arrays.pop("rarities"))
    stored = [arrays.pop(name) for name in ("weights", "biases", "words")]
    return CategoryClassifier(settings["names"], vocabulary, *stored), settings, arrays


def text_features(product: Product) -> Hashes:
    """A product's features, less its keywords: a run needs the category before it reads those."""
    return features_of(replace(product, category="", keywords=None))
