"""A product's category, from its text."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel
from scipy import sparse

from avepipe.cleaning.calibration import Calibration, Candidate
from avepipe.core.products import Product, Value
from avepipe.core.schema import CATEGORY
from avepipe.extractors.choice.arrays import load_arrays, save_arrays
from avepipe.extractors.choice.features import Vocabulary, features_of, hashed, words_of
from avepipe.extractors.model import CATEGORIES_FILE

ARRAYS_FILE = "categories.safetensors"
ROWS_AT_ONCE = 1_000


class Judging(BaseModel):
    names: list[str]
    calibration: Calibration = Calibration()
    floors: dict[str, float] = {}  # with less evidence, a product is unlike any known category


@dataclass(frozen=True)
class Categorizer:
    judging: Judging
    vocabulary: Vocabulary
    weights: sparse.csr_array  # by category and feature
    biases: NDArray[np.float32]
    words: NDArray[np.int64]  # rising: each category's `word_hashes`

    def predict(self, products: Sequence[Product]) -> list[Value]:
        """The likeliest category of each. It has no confidence if a product is unlike all."""
        judging, values = self.judging, []
        for each in self.candidates(products):
            is_like = all(each.evidence[name] >= least for name, least in judging.floors.items())
            rated = next(judging.calibration.with_confidence([each]), None) if is_like else None
            values.append(rated or each.value)
        return values

    def candidates(self, products: Sequence[Product]) -> list[Candidate]:
        candidates: list[Candidate] = []
        for start in range(0, len(products), ROWS_AT_ONCE):
            some = products[start : start + ROWS_AT_ONCE]
            rows = self.vocabulary.rows([features_of(replace(p, category="")) for p in some])
            margins = (self.weights @ rows.T).toarray().T + self.biases
            candidates += map(self._candidate, some, margins)
        return candidates

    def save(self, folder: Path) -> None:
        arrays = {"weights": self.weights, "biases": self.biases, "words": self.words}
        known = {"hashes": self.vocabulary.hashes, "rarities": self.vocabulary.weights}
        save_arrays(folder / ARRAYS_FILE, arrays | known)
        (folder / CATEGORIES_FILE).write_bytes(self.judging.model_dump_json().encode())

    def _candidate(self, product: Product, margins: NDArray[np.float32]) -> Candidate:
        name, (second, best) = self.judging.names[margins.argmax()], np.sort([-1, *margins])[-2:]
        own = np.array(word_hashes(name, product) or [-1])
        nearest = self.words[np.searchsorted(self.words, own).clip(max=len(self.words) - 1)]
        evidence = {" odds": best, " lead": best - second, " familiar": (nearest == own).mean()}
        value = Value(CATEGORY, name, None, None, None, float(np.tanh(best) + 1) / 2, name)
        return Candidate(value, {key: float(amount) for key, amount in evidence.items()})


def word_hashes(category: str, product: Product) -> list[int]:
    return [hashed(f"{category}\t{w}") for w in set(words_of(product.title)) if not w.isdigit()]


def load_categorizer(folder: Path) -> Categorizer:
    arrays = load_arrays(folder / ARRAYS_FILE)
    judging = Judging.model_validate_json((folder / CATEGORIES_FILE).read_bytes())
    return Categorizer(judging, Vocabulary(arrays.pop("hashes"), arrays.pop("rarities")), **arrays)
