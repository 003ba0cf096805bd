"""From a model's score to the precision that held-out rows showed at that score.

A logistic regression first ranks values, since a score of 0.9 means more for one attribute than
for another, and more for a value that training has seen. A value's confidence is then a low
estimate of the share of right ones among its attribute's held-out values that rank as high.
"""

import math
from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from avepipe.cleaning.agreement import Agreement, learn_agreement
from avepipe.cleaning.spellings import Spellings
from avepipe.core.answers import by_attribute, is_right, value_key
from avepipe.core.labels import Labelled
from avepipe.core.names import name_key
from avepipe.core.products import Value

LEAST_ANSWERS = 20
LEAST_OWN_ANSWERS = 3  # of one attribute, or else nothing is known of it
CURVE_POINTS = 200
PRIOR_ANSWERS = 20  # what the other attributes' answers at the same rank are worth
OWN_SLOPE = 0.3  # scaled down, an attribute's own weight for the score needs more answers to grow
RARE = ""  # format 1 has one curve for all the attributes that lack their own
_SCORE, _KNOWN = " score", " known"  # no attribute's key starts with a space

Numbers = NDArray[np.float64]


class Answer(NamedTuple):
    attribute: str
    evidence: dict[str, float]
    is_right: bool
    weight: float


class Curve(BaseModel):
    ranks: list[float]  # rising
    precisions: list[float]  # of the values at or above each rank


class Calibration(BaseModel):
    """Empty if too little was held out. Values then have no confidence, and none is filled."""

    slope: float = 0.0
    known: float = 0.0
    offsets: dict[str, float] = {}  # the weights of all other evidence
    agreement: Agreement = {}
    curves: dict[str, Curve] = {}

    def evidence(self, rivals: Sequence[Value], spellings: Spellings) -> dict[str, float]:
        """What speaks for the first of one attribute's values."""
        best, attribute = rivals[0], name_key(rivals[0].attribute)
        log_odds = math.log((best.score + 1e-4) / (1 - best.score + 1e-4))
        is_known = spellings.knows(attribute, best.value)
        return {
            _SCORE: log_odds,
            _KNOWN: is_known,
            " agreement": self.agreement.get(attribute, {}).get(value_key(best.value), 0.0),
            " rival": rivals[1].score if len(rivals) > 1 else 0.0,
            " description": best.field == "description",
            attribute: 1.0,
            f"{_SCORE} of {attribute}": log_odds * OWN_SLOPE,
            f"{_KNOWN} of {attribute}": is_known,
        }

    def confidence(self, rivals: Sequence[Value], spellings: Spellings) -> float | None:
        if not (curve := self.curves.get(name_key(rivals[0].attribute)) or self.curves.get(RARE)):
            return None
        evidence = self.evidence(rivals, spellings)
        rank = self.slope * evidence.pop(_SCORE) + self.known * evidence.pop(_KNOWN)
        rank += sum(self.offsets.get(name, 0.0) * amount for name, amount in evidence.items())
        if step := bisect_right(curve.ranks, rank + 1e-3):  # stored ranks are rounded
            return curve.precisions[step - 1]
        return min(curve.precisions[0], rivals[0].score)  # lower than any that was judged


def calibrate(
    learnt: Sequence[Labelled],
    spellings: Spellings,
    held: Sequence[Labelled],
    found: Sequence[Sequence[Value]],
    *,
    partial: bool,
) -> Calibration:
    """The `spellings` are those of the `learnt` rows, none of which is like a `held` one."""
    calibration = Calibration(agreement=learn_agreement(learnt))
    answers = []
    for row, values in zip(held, found, strict=True):
        truth = row.truth
        answers += [
            Answer(
                key,
                calibration.evidence(rivals, spellings),
                is_right(rivals[0].value, truth.get(key, [])),
                row.weight,
            )
            for key, rivals in by_attribute(values).items()
            if key in truth or not partial
        ]
    if len(answers) < LEAST_ANSWERS:
        return Calibration()
    weights, ranks = _ranking(answers)
    calibration.slope, calibration.known = weights.pop(_SCORE), weights.pop(_KNOWN, 0.0)
    calibration.offsets, calibration.curves = weights, _curves(answers, ranks)
    return calibration


def _ranking(answers: Sequence[Answer]) -> tuple[dict[str, float], Numbers]:
    """The weight of each piece of evidence, and each answer's rank by them."""
    from sklearn.feature_extraction import DictVectorizer
    from sklearn.linear_model import LogisticRegression

    right = [answer.is_right for answer in answers]
    encoder = DictVectorizer()
    features = encoder.fit_transform(answer.evidence for answer in answers)
    names = encoder.feature_names_
    if len(set(right)) == 1:
        weights = {name: float(name == _SCORE) for name in names}
    else:
        fitted = LogisticRegression(C=0.5, max_iter=1_000).fit(features, right).coef_[0]
        weights = dict(zip(names, fitted.round(4).tolist(), strict=True))
        # Noise must not put low scores above high ones.
        weights[_SCORE] = max(weights[_SCORE], 0.01)
        for name in (name for name in names if name.startswith(f"{_SCORE} of ")):
            weights[name] = max(weights[name], (0.01 - weights[_SCORE]) / OWN_SLOPE)
    return weights, features @ np.array(list(weights.values()))


def _curves(answers: Sequence[Answer], ranks: Numbers) -> dict[str, Curve]:
    from sklearn.isotonic import IsotonicRegression

    attributes, _, right, weights = map(np.array, zip(*answers, strict=True))
    steps = np.unique(np.quantile(ranks, np.linspace(0, 1, CURVE_POINTS), method="lower"))
    # One right and one wrong answer are added, so that a few lucky ones promise little.
    above = (ranks >= steps[:, None]).sum(1)
    chances = (IsotonicRegression().fit(ranks, right).predict(steps) * above + 1) / (above + 2)
    curves = {}
    for name in np.unique(attributes).tolist():
        if (own := attributes == name).sum() >= LEAST_OWN_ANSWERS:
            precisions = _precisions(
                ranks[own] >= steps[:, None], right[own], weights[own], chances
            )
            curves[name] = Curve(
                ranks=steps.round(4).tolist(), precisions=precisions.round(4).tolist()
            )
    return curves


def _precisions(
    above: NDArray[np.bool_], right: NDArray[np.bool_], weights: Numbers, chances: Numbers
) -> Numbers:
    """At each step, the share of right ones among an attribute's answers above it.

    Few answers say little, so it leans to the chance of any one answer at that step.
    """
    total = np.maximum(above @ weights, 1e-9)
    count = total**2 / np.maximum(above @ weights**2, 1e-9)  # unequal weights tell less
    share = above @ (weights * right) / total
    leaning = (share * count + chances * PRIOR_ANSWERS) / (count + PRIOR_ANSWERS)
    precisions = np.maximum.accumulate(leaning)
    # Good values must not carry along a tail that is more often wrong than right.
    return np.where(chances < 0.5, np.minimum(chances, precisions), precisions)
