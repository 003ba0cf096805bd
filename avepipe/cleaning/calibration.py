"""From the evidence for a value to the precision that held-out rows showed for such evidence.

A logistic regression first ranks values, since a score of 0.9 means more for one attribute than
for another, and more for a value that training has seen. A value's confidence is then a low
estimate of the share of right ones among its attribute's held-out values that rank as high.
"""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import repeat
from operator import mul
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, model_validator

from avepipe.cleaning.agreement import Agreement
from avepipe.core.names import name_key
from avepipe.core.products import Value

LEAST_ANSWERS = 20
LEAST_OWN_ANSWERS = 3  # of one attribute, or else nothing is known of it
CURVE_POINTS = 200
PRIOR_ANSWERS = 20  # what the other attributes' answers at the same rank are worth
SLACK = 0.035  # by which a list may fall short, where all lists together do not
OWN_SLOPE = 0.3  # scaled down, an attribute's own weight for the score needs more answers to grow
LEAST_CHANCE = 0.25  # a value below it lowers F1, and wastes a reviewer's time
SCORE, KNOWN = " score", " known"  # no attribute's key starts with a space
RARE = ""  # format 1 has one curve for all the attributes that lack their own

Evidence = dict[str, float]
Numbers = NDArray[np.float64]


class Candidate(NamedTuple):
    value: Value
    evidence: Evidence
    is_weighed: bool = False  # by more than a span's score, whose place its chance then takes
    is_multiple: bool = False
    is_unlisted: bool = False
    is_chosen: bool = False  # among a list's entries, or an attribute's few common values
    is_unusual: bool = False  # for such a product, so that no held-out row speaks for it


class Judged(NamedTuple):
    candidates: Sequence[Candidate]  # for one attribute of a held-out product
    are_right: Sequence[bool]
    weight: float


class Curve(BaseModel):
    ranks: list[float]  # rising
    precisions: list[float]  # of the values at or above each rank


class Calibration(BaseModel):
    """Empty if too little was held out. Values then have no confidence, and none is filled."""

    offsets: Evidence = {}  # the weight of each piece of evidence
    bias: float = 0.0
    agreement: Agreement = {}
    curves: dict[str, Curve] = {}
    lacking: int = 0  # how many more held-out answers it needed

    @model_validator(mode="before")
    @classmethod
    def _from_format_1(cls, fields: dict[str, Any]) -> dict[str, Any]:
        if "slope" in fields:
            fields["offsets"] |= {SCORE: fields["slope"], KNOWN: fields["known"]}
        return fields

    def ranked(self, candidates: Sequence[Candidate]) -> Iterator[tuple[int, Value, float, str]]:
        """One attribute's values that are worth giving: each one's number, itself, rank and curve.

        Further values have a curve of their own, so that the best do not carry them.
        """
        ranks = [
            sum(map(mul, map(self.offsets.get, each.evidence, repeat(0.0)), each.evidence.values()))
            for each in candidates
        ]
        values = [
            each.value._replace(score=_chance(rank + self.bias))
            if each.is_weighed and self.offsets
            else each.value
            for each, rank in zip(candidates, ranks, strict=True)
        ]
        is_first = True
        for number in sorted(range(len(values)), key=lambda n: (-values[n].score, values[n].value)):
            each, value = candidates[number], values[number]
            if each.is_weighed and value.score < LEAST_CHANCE:
                continue
            further = "" if is_first or each.is_multiple else "\tfurther"
            yield number, value, ranks[number], name_key(value.attribute) + further
            is_first &= each.is_unlisted

    def with_confidence(self, candidates: Sequence[Candidate]) -> Iterator[Value]:
        for number, value, rank, name in self.ranked(candidates):
            curve = self.curves.get(name) or ("\t" not in name and self.curves.get(RARE))
            if not curve or candidates[number].is_unusual:
                yield value
            elif place := bisect_right(curve.ranks, rank + 1e-3):  # stored ranks are rounded
                yield value._replace(confidence=curve.precisions[place - 1])
            else:  # lower than any that was judged
                yield value._replace(confidence=min(curve.precisions[0], value.score))


def log_odds(chance: float) -> float:
    return math.log((chance + 1e-4) / (1 - chance + 1e-4))


def calibrate(judged: Sequence[Judged], agreement: Agreement) -> Calibration:
    if len(judged) < LEAST_ANSWERS:
        return Calibration(lacking=LEAST_ANSWERS - len(judged))
    calibration = _ranking(judged)
    answers = [
        (curve, rank, each.are_right[number], each.weight, each.candidates[number].is_chosen)
        for each in judged
        for number, _, rank, curve in calibration.ranked(each.candidates)
    ]
    calibration.agreement, calibration.curves = agreement, _curves(answers) if answers else {}
    return calibration


def _chance(rank: float) -> float:
    return (1 + math.tanh(rank / 2)) / 2


def _ranking(judged: Sequence[Judged]) -> Calibration:
    from sklearn.feature_extraction import DictVectorizer
    from sklearn.linear_model import LogisticRegression

    right = [is_right for each in judged for is_right in each.are_right]
    encoder = DictVectorizer()
    features = encoder.fit_transform(c.evidence for each in judged for c in each.candidates)
    if len(set(right)) == 1:
        weights = {name: float(name.endswith((SCORE, " odds"))) for name in encoder.feature_names_}
        return Calibration(offsets=weights, bias=5 if right[0] else -5)
    fitted = LogisticRegression(C=0.5, solver="newton-cg").fit(features, right)
    weights = dict(zip(encoder.feature_names_, fitted.coef_[0].round(4).tolist(), strict=True))
    # Noise must not put low scores above high ones.
    weights[SCORE] = max(weights.get(SCORE, 0), 0.01)
    for name in (name for name in weights if name.startswith(f"{SCORE} of ")):
        weights[name] = max(weights[name], (0.01 - weights[SCORE]) / OWN_SLOPE)
    return Calibration(offsets=weights, bias=round(fitted.intercept_[0], 4))


def _curves(answers: Sequence[tuple[str, float, bool, float, bool]]) -> dict[str, Curve]:
    from sklearn.isotonic import IsotonicRegression

    names, *columns = zip(*answers, strict=True)
    ranks, right, weights, is_chosen = map(np.array, columns)
    steps = np.unique(np.quantile(ranks, np.linspace(0, 1, CURVE_POINTS), method="lower"))
    # One right and one wrong answer are added, so that a few lucky ones promise little.
    above = len(ranks) - np.searchsorted(np.sort(ranks), steps)
    chances = (IsotonicRegression().fit(ranks, right).predict(steps) * above + 1) / (above + 2)
    groups, curves = defaultdict(list), {}
    for number, name in enumerate(names):
        groups[name].append(number)

    def precisions_of(some: Any) -> Numbers:
        return _precisions(ranks[some] >= steps[:, None], right[some], weights[some], chances)

    pooled = precisions_of(is_chosen & np.array(["\t" not in name for name in names]))
    for name, own in sorted(groups.items()):
        if len(own) >= LEAST_OWN_ANSWERS:
            precisions = precisions_of(own)
            if "\t" not in name and is_chosen[own].all():
                precisions = precisions.clip(min=np.minimum(pooled, precisions + SLACK))
            precisions = precisions.round(3)
            rises = np.diff(precisions, prepend=-1) != 0
            curves[name] = Curve(
                ranks=steps[rises].round(4).tolist(), precisions=precisions[rises].tolist()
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
