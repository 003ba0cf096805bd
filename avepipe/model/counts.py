"""What the labels say by counting: how common an answer is, and how often a mention is right.

`Cotton` in a title is nearly always the material, but `Black` before `Diamond` is no colour.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import logit

from avepipe.model.listings import TITLE, row_hashes
from avepipe.text.keys import text_hash

PRIOR_CASES = 2  # what the broader cue's rate is worth
CONTEXT = ("word_before", "words_before", "word_after", "words_after")

Keys = NDArray[np.uint64]
Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Counts:
    """How often each cue was seen in the labels, and how often it was right.

    A family counts once.
    """

    keys: Keys
    cases: NDArray[np.float32]
    right: NDArray[np.float32]

    def of_mentions(self, mentions: pd.DataFrame, groups: pd.DataFrame) -> dict[str, Floats]:
        """Each mention's log-odds of being right by its attribute, and what finer cues add."""
        rates: dict[str | None, Floats] = {None: np.full(len(mentions), 0.5)}
        columns = {}
        for name, (broader, keys) in _mention_cues(mentions, groups).items():
            cases, right = self._at(name, keys)
            rates[name] = (right + PRIOR_CASES * rates[broader]) / (cases + PRIOR_CASES)
            columns[f"{name}_odds"] = _odds(rates[name]) - _odds(rates[broader])
        columns["mention_odds"] = _odds(rates["value"])
        columns["context_odds"] = np.sum([columns[f"{name}_odds"] for name in CONTEXT], axis=0)
        return columns

    def of_answers(self, candidates: pd.DataFrame, groups: pd.DataFrame) -> dict[str, Floats]:
        cues = _answer_cues(candidates, groups)
        uses, uses_here = (self._at(name, cues[name])[0] for name in ("answer", "category_answer"))
        labels, new = self._at("labels", cues["labels"])
        labels_here, _ = self._at("category_labels", cues["category_labels"])
        share = uses / (labels + 1)
        alike, labels_alike = (
            self._at(n, cues[n])[0] for n in ("opening_answer", "opening_labels")
        )
        return {
            "same_opening_for": alike,
            "same_opening_against": labels_alike - alike,
            "uses": uses,
            "share": share,
            "share_in_category": (uses_here + PRIOR_CASES * share) / (labels_here + PRIOR_CASES),
            "labels": labels,
            "labels_in_category": labels_here,
            "new_share": new / (labels + 1),
        }

    def of_cells(self, cells: pd.DataFrame, groups: pd.DataFrame) -> tuple[Floats, Floats]:
        """How many of the category's products have the attribute, and how many are labelled."""
        category = groups["category"].to_numpy()[cells["product"]]
        having, _ = self._at("category_labels", row_hashes(cells["attribute"], category))
        return having, self._at("category", category)[0]

    def _at(self, cue: str, keys: Keys) -> tuple[Floats, Floats]:
        places = self._index.get_indexer(pd.Index(row_hashes(text_hash(cue), keys)))
        return self._padded[0][places], self._padded[1][places]

    @cached_property
    def _index(self) -> pd.Index:
        return pd.Index(self.keys)

    @cached_property
    def _padded(self) -> tuple[Floats, Floats]:
        """The counts with a zero at the end, which the place -1 of an unknown key finds."""
        return np.append(self.cases, 0.0), np.append(self.right, 0.0)


def fit_counts(mentions: pd.DataFrame, labels: pd.DataFrame, groups: pd.DataFrame) -> Counts:
    """Count the right answers, and the mentions with `is_right`. Both have a `weight`."""
    is_new = labels.groupby("answer")["family"].transform("nunique") == 1
    products = labels.drop_duplicates("family").assign(weight=1.0)
    cues = [
        *(
            (name, keys, mentions, mentions["is_right"])
            for name, (_, keys) in _mention_cues(mentions, groups).items()
        ),
        *((name, keys, labels, is_new) for name, keys in _answer_cues(labels, groups).items()),
        (
            "category",
            groups["category"].to_numpy()[products["product"]],
            products,
            pd.Series(0, products.index),
        ),
    ]
    counted = []
    for name, keys, rows, is_right in cues:
        numbers, distinct = pd.factorize(row_hashes(text_hash(name), keys))
        weight = rows["weight"].to_numpy()
        sums = (np.bincount(numbers, weight * share) for share in (1, is_right.to_numpy()))
        counted.append((distinct, *(total.astype(np.float32) for total in sums)))
    return Counts(*map(np.concatenate, zip(*counted, strict=True)))


def _mention_cues(
    mentions: pd.DataFrame, groups: pd.DataFrame
) -> dict[str, tuple[str | None, Keys]]:
    """For each cue: the broader cue that it falls back on, and its key for each mention."""
    attribute = row_hashes(mentions["attribute"], mentions["field"], mentions["proposer"])
    value = row_hashes(mentions["answer"], mentions["field"] == TITLE, mentions["in_own_phrase"])
    before = mentions["word_before"]
    after = mentions["word_after"]
    return {
        "attribute": (None, attribute),
        "value": ("attribute", value),
        "value_in_category": (
            "value",
            row_hashes(value, groups["category"].to_numpy()[mentions["product"]]),
        ),
        "attribute_in_category": (
            "attribute",
            row_hashes(attribute, groups["category"].to_numpy()[mentions["product"]]),
        ),
        "opening": (
            "attribute",
            row_hashes(attribute, groups["opening"].to_numpy()[mentions["product"]]),
        ),
        "between": ("attribute", row_hashes(attribute, before, after)),
        "value_before": ("value", row_hashes(value, before)),
        "value_after": ("value", row_hashes(value, after)),
        "word_before": ("attribute", row_hashes(attribute, before)),
        "words_before": ("word_before", row_hashes(attribute, before, mentions["second_before"])),
        "word_after": ("attribute", row_hashes(attribute, after)),
        "words_after": ("word_after", row_hashes(attribute, after, mentions["second_after"])),
    }


def _answer_cues(answers: pd.DataFrame, groups: pd.DataFrame) -> dict[str, Keys]:
    category = groups["category"].to_numpy()[answers["product"]]
    opening = groups["opening"].to_numpy()[answers["product"]]
    return {
        "answer": row_hashes(answers["answer"]),
        "category_answer": row_hashes(answers["answer"], category),
        "opening_answer": row_hashes(answers["answer"], opening),
        "opening_labels": row_hashes(answers["attribute"], opening),
        "labels": row_hashes(answers["attribute"]),
        "category_labels": row_hashes(answers["attribute"], category),
    }


def _odds(rates: Floats) -> Floats:
    odds: Floats = logit(rates.clip(1e-4, 1 - 1e-4))
    return odds
