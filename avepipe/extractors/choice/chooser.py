"""What a product's whole text says for each answer, stated or not."""

import json
import math
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel
from scipy import sparse
from scipy.special import softmax

from avepipe.cleaning.calibration import Evidence
from avepipe.core.products import Product
from avepipe.extractors.choice.arrays import load_arrays, save_arrays
from avepipe.extractors.choice.features import Vocabulary, features_of, hashed

CHOICES_FILE, ARRAYS_FILE = "choices.json", "choices.safetensors"
SHARPNESS = 4  # turns an SVM's margins into rough odds
LEAST_LIKENESS = 0.08
ROWS_AT_ONCE = 500  # bounds the table of likenesses
APPLIES = 0.45  # of the chance that sellers give an attribute for the products that have it
UNUSUAL = 0.15  # below that chance itself, even a stated value is not trusted
UNLISTED_CLASS = ""
_ARRAYS = ("weights", "biases", "titles", "answered", "answers")


class Choice(BaseModel):
    """An attribute's rows of the weights: whether it applies, and then one for each class."""

    first: int
    classes: list[str]  # by `value_key`
    usual: float | None  # how likely the attribute seems for products that have it; None if all may


Guessable = Mapping[str, Callable[[Sequence[str]], list[str]]]
Answers = dict[str, dict[str, Evidence]]  # of one product: attribute, then `value_key`


@dataclass(frozen=True)
class Chooser:
    choices: dict[str, Choice]
    vocabulary: Vocabulary
    weights: sparse.csr_array  # by class and feature
    biases: NDArray[np.float32]
    titles: sparse.csr_array  # by feature and training product
    answered: sparse.csr_array  # by training product and answer
    answers: NDArray[np.int64]  # their hashes

    def weigh(
        self,
        products: Sequence[Product],
        stated: Sequence[Mapping[str, Collection[str]]],
        guessable: Sequence[Guessable],
    ) -> list[Answers]:
        """The evidence for each stated answer, and for the best guesses where an attribute applies.

        `guessable` picks the guesses that the schema allows, out of the likeliest.
        """
        rows = self.vocabulary.rows(list(map(features_of, products)))
        results: list[Answers] = [
            {name: {key: {} for key in keys} for name, keys in own.items()} for own in stated
        ]
        asked = defaultdict(list)
        for number, (own, others) in enumerate(zip(stated, guessable, strict=True)):
            for name in (own.keys() | others.keys()) & self.choices.keys():
                asked[name].append(number)
        for name, numbers in asked.items():
            self._classify(name, rows, np.array(numbers), results, guessable)
        for start in range(0, len(products), ROWS_AT_ONCE):
            stop = start + ROWS_AT_ONCE
            self._consult_neighbours(rows[start:stop], results[start:stop])
        return results

    def _classify(
        self,
        name: str,
        rows: sparse.csr_array,
        numbers: NDArray[np.int64],
        results: list[Answers],
        guessable: Sequence[Guessable],
    ) -> None:
        choice = self.choices[name]
        chances = (self._margins(rows[numbers], choice.first, 1)[:, 0].clip(-1, 1) + 1) / 2
        applies = chances >= APPLIES * (choice.usual or 0)
        is_due = applies | np.array([name in results[number] for number in numbers.tolist()])
        margins = self._margins(rows[numbers[is_due]], choice.first + 1, len(choice.classes))
        shares = softmax(SHARPNESS * margins, axis=1)
        odds, best = (
            np.log((shares + 1e-4) / (1 - shares + 1e-4)),
            np.argsort(-margins)[:, :3].tolist(),
        )
        columns = {key: column for column, key in enumerate(choice.classes)}
        due = zip(
            numbers[is_due].tolist(),
            chances[is_due].tolist(),
            applies[is_due].tolist(),
            strict=True,
        )
        for row, (number, chance, does_apply) in enumerate(due):
            answers = results[number].setdefault(name, {})
            if does_apply and (pick := guessable[number].get(name)):
                answers |= {key: {} for key in pick([choice.classes[c] for c in best[row]])}
            for key, evidence in answers.items():
                column = columns.get(key, columns[UNLISTED_CLASS])
                kind = "" if key in columns else "unlisted "
                evidence |= {
                    f"{kind}margin": margins.item(row, column),
                    f"{kind}odds": odds.item(row, column),
                    f"{kind}class": 1,
                    "applies": chance,
                }
                if not does_apply and chance < UNUSUAL:
                    evidence["unusual"] = 1

    def _margins(self, rows: sparse.csr_array, first: int, count: int) -> NDArray[np.float32]:
        own = slice(first, first + count)
        margins: NDArray[np.float32] = (self.weights[own] @ rows.T).toarray().T + self.biases[own]
        return margins

    def _consult_neighbours(self, rows: sparse.csr_array, results: Sequence[Answers]) -> None:
        """Training products with much the same title, and those with nearly the very same."""
        likeness = rows @ self.titles
        likeness.data[likeness.data < LEAST_LIKENESS] = 0
        likeness.eliminate_zeros()
        for kind, power, scale in (("near", 2, 20), ("twins", 5, 50)):
            votes = likeness.power(power) @ self.answered
            keys, amounts = self.answers[votes.indices].tolist(), (votes.data * scale).tolist()
            for answers, (start, stop) in zip(
                results, pairwise(votes.indptr.tolist()), strict=True
            ):
                own = dict(zip(keys[start:stop], amounts[start:stop], strict=True))
                for name, key, evidence in (
                    (n, k, e) for n, a in answers.items() for k, e in a.items()
                ):
                    same, total = own.get(answer_hash(name, key), 0), own.get(answer_hash(name), 0)
                    evidence[f"{kind} for"] = math.log1p(same)
                    evidence[f"{kind} against"] = math.log1p(max(total - same, 0))
                    evidence[f"{kind} share"] = (2 * same - total) / (total + 0.5)

    def save(self, folder: Path) -> None:
        arrays = {name: getattr(self, name) for name in _ARRAYS}
        save_arrays(
            folder / ARRAYS_FILE,
            arrays | {"hashes": self.vocabulary.hashes, "rarities": self.vocabulary.weights},
        )
        choices = {name: choice.model_dump() for name, choice in self.choices.items()}
        (folder / CHOICES_FILE).write_text(json.dumps(choices))


def answer_hash(attribute: str, key: str = "") -> int:
    """With no key, of having any answer."""
    return hashed(f"{attribute}\t{key}")


def load_chooser(folder: Path) -> Chooser:
    arrays = load_arrays(folder / ARRAYS_FILE)
    choices = json.loads((folder / CHOICES_FILE).read_bytes())
    return Chooser(
        {name: Choice(**choice) for name, choice in choices.items()},
        Vocabulary(arrays.pop("hashes"), arrays.pop("rarities")),
        **arrays,
    )
