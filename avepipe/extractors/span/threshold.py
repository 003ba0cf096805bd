"""Choosing the score that a value must pass."""

from collections.abc import Sequence
from statistics import fmean

from avepipe.core.labels import Labelled
from avepipe.core.metrics import Evaluation, evaluate_values
from avepipe.core.products import Value

THRESHOLDS = [step / 20 for step in range(1, 20)]
# F1 is nearly level over them, so on a few held-out rows chance would choose. One that is further
# from the usual best must gain more: this many points of F1, for each unit of score.
USUAL, PULL = 0.1, 3


def above(found: Sequence[Sequence[Value]], threshold: float) -> list[list[Value]]:
    return [[value for value in values if value.score > threshold] for values in found]


def best_threshold(
    labels: Sequence[Labelled],
    found: Sequence[Sequence[Value]],
    choices: Sequence[float] = THRESHOLDS,
    *,
    partial: bool,
) -> tuple[float, Evaluation]:
    """By the mean of listed and strict F1."""
    scores = {t: evaluate_values(labels, above(found, t), partial=partial) for t in choices}

    def merit(threshold: float) -> float:
        evaluation = scores[threshold]
        return fmean([evaluation.listed.micro.f1, evaluation.f1]) - PULL * abs(threshold - USUAL)

    best = max(scores, key=merit)
    return best, scores[best]
