"""From a model's score to the precision that held-out rows showed at that score.

A logistic regression first ranks values, since a score of 0.9 means more for one attribute than
for another, and more for a value that training has seen. A value's confidence is then the share of
right ones among all the held-out values that rank as high.
"""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from avepipe.cleaning.spellings import Spellings, value_key
from avepipe.labels import Labelled
from avepipe.products import Value, best_values, name_key

LEAST_ANSWERS = 20
OWN_CURVE_ANSWERS = 100  # an attribute with fewer is judged together with the other rare ones
CURVE_POINTS = 200
RARE = ""


class Answer(NamedTuple):
    attribute: str
    log_odds: float
    is_known: bool
    is_right: bool


class Curve(BaseModel):
    ranks: list[float]  # rising
    precisions: list[float]  # of the values at or above each rank


class Calibration(BaseModel):
    """Empty if too little was held out. Values then have no confidence, and none is filled."""

    slope: float = 0.0
    known: float = 0.0
    offsets: dict[str, float] = {}
    curves: dict[str, Curve] = {}

    def rank(self, attribute: str, log_odds: float, is_known: bool) -> float:
        return self.slope * log_odds + self.known * is_known + self.offsets.get(attribute, 0.0)

    def confidence(self, value: Value, is_known: bool) -> float | None:
        attribute = name_key(value.attribute)
        if not (curve := self.curves.get(attribute) or self.curves.get(RARE)):
            return None
        rank = self.rank(attribute, _log_odds(value.score), is_known)
        return curve.precisions[max(bisect_right(curve.ranks, rank) - 1, 0)]


def calibrate(
    held: Sequence[Labelled], found: Sequence[Sequence[Value]], learnt: Spellings, *, partial: bool
) -> Calibration:
    """`learnt` must not have seen the held-out rows."""
    answers = []
    for row, values in zip(held, found, strict=True):
        truth = {name_key(name): given for name, given in row.attributes.items()}
        for key, value in best_values(values).items():
            if key in truth or not partial:
                is_right = value_key(value.value) in map(value_key, truth.get(key, []))
                is_known = learnt.knows(key, value.value)
                answers.append(Answer(key, _log_odds(value.score), is_known, is_right))
    if len(answers) < LEAST_ANSWERS:
        return Calibration()
    calibration = _ranking(answers)
    counts = Counter(answer.attribute for answer in answers)
    groups = {
        name: [answer for answer in answers if answer.attribute == name]
        for name, count in sorted(counts.items())
        if count >= OWN_CURVE_ANSWERS
    }
    rare = [answer for answer in answers if answer.attribute not in groups]
    for name, group in (groups | {RARE: rare} if rare else groups).items():
        ranks = np.array([calibration.rank(*answer[:3]) for answer in group])
        calibration.curves[name] = _curve(ranks, np.array([answer.is_right for answer in group]))
    return calibration


def _ranking(answers: Sequence[Answer]) -> Calibration:
    from sklearn.feature_extraction import DictVectorizer
    from sklearn.linear_model import LogisticRegression

    right = [answer.is_right for answer in answers]
    if len(set(right)) == 1:
        return Calibration(slope=1.0)
    encoder = DictVectorizer()
    features = encoder.fit_transform(
        {"slope": a.log_odds, "known": a.is_known, "of": a.attribute} for a in answers
    )
    fitted = LogisticRegression(C=0.5, max_iter=1_000).fit(features, right).coef_[0]
    weights = dict(zip(encoder.feature_names_, fitted.round(4).tolist(), strict=True))
    return Calibration(
        slope=max(weights.pop("slope"), 0.01),  # noise must not put low scores above high ones
        known=weights.pop("known"),
        offsets={name.removeprefix("of="): weight for name, weight in weights.items()},
    )


def _curve(ranks: NDArray[np.float64], right: NDArray[np.bool_]) -> Curve:
    from sklearn.isotonic import IsotonicRegression

    isotonic = IsotonicRegression().fit(ranks, right)
    chances = isotonic.predict(ranks)
    steps = np.unique(np.quantile(ranks, np.linspace(0, 1, CURVE_POINTS), method="lower"))
    above = ranks >= steps[:, None]
    # One right and one wrong answer are added, so that a few lucky ones promise little.
    precisions = np.maximum.accumulate((above @ chances + 1) / (above.sum(1) + 2))
    # Good values must not carry along a tail that is more often wrong than right.
    own = isotonic.predict(steps)
    precisions = np.where(own < 0.5, np.minimum(own, precisions), precisions)
    return Curve(ranks=steps.round(4).tolist(), precisions=precisions.round(4).tolist())


def _log_odds(score: float) -> float:
    return math.log((score + 1e-4) / (1 - score + 1e-4))
