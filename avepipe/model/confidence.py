"""From a value's rank to its confidence: the share of right values among those ranked as high.

Training hands `fit_confidence` the answers that the model gave for labelled products whose family
it had not seen (see `training/cross_fitting.py`). From those it makes a table with a row for each
group and a column for each step of rank, and `Confidence.of` looks values up in that table.
A group is an attribute, or the Yes or the No of one.

1. `_chances` estimates how likely one answer is to be right, at each step.
2. `_precisions` counts how many of the answers at each step or above were right. A group with few
   answers borrows from the chances, and a margin for luck is taken off.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import expit

from avepipe.model.ranker import fit_logistic

# With fewer families than these, nothing is measured.
LEAST_ANSWERS = 20  # in all
LEAST_IN_GROUP = 3

BORROWED_ANSWERS = 20  # the chances count for this many answers, beside a group's own
MARGIN = 0.6  # standard errors, since a cut-off tends to fall where the sample was lucky
STEADYING_ANSWERS = 300  # a small group borrows from the others, so its own luck counts for less
GROUP_SLOPE = 0.2  # how much faster or slower than others' a group's chances may rise with rank
STEPS = np.arange(-4, 8, 0.1)  # of rank, which is in log-odds
Floats = NDArray[np.float64]


class Confidence(NamedTuple):
    groups: NDArray[np.int64]  # rising
    precisions: NDArray[np.float32]  # by group and step: of the answers that rank as high
    chances: NDArray[np.float32]  # by group and step: of one answer at that step

    def of(self, values: pd.DataFrame) -> Floats:
        """Look up rows with a `group`, a `rank` and `is_further`. An unmeasured group gives NaN.

        Only each cell's best value was measured, so a further one gets at most its own chance.
        """
        if not len(self.groups):
            return np.full(len(values), np.nan)
        row = np.searchsorted(self.groups, values["group"]) % len(self.groups)
        is_measured = self.groups[row] == values["group"]
        step = _steps(values["rank"])
        precision = self.precisions[row, step]
        chance = self.chances[row, step]
        confidence = np.where(values["is_further"], np.minimum(chance, precision), precision)
        return np.where(is_measured, confidence.astype(float).round(3), np.nan)


def unmeasured() -> Confidence:
    return Confidence(np.zeros(0, int), *np.zeros((2, 0, len(STEPS)), np.float32))


def answers_lacking(answers: pd.DataFrame) -> int:
    return max(LEAST_ANSWERS - len(answers.drop_duplicates(["group", "family"])), 0)


def fit_confidence(answers: pd.DataFrame) -> Confidence:
    """Measure each cell's best answer.

    Beside the columns that `Confidence.of` reads, an answer has `is_right`, its `family`, the
    number of the catalog's `products` that it stands for, and `is_random_sample`.
    """
    if answers_lacking(answers):
        return unmeasured()
    answers = answers[answers.groupby("group")["family"].transform("nunique") >= LEAST_IN_GROUP]
    if answers.empty:
        return unmeasured()
    groups, group_numbers = np.unique(answers["group"], return_inverse=True)
    chances = _chances(answers, group_numbers, len(groups))
    all_by_step = np.bincount(_steps(answers["rank"]), minlength=len(STEPS)).astype(float)
    precisions = [
        _precisions(group_answers, group_chances, all_by_step)
        for (_, group_answers), group_chances in zip(answers.groupby("group"), chances, strict=True)
    ]
    return Confidence(groups, np.array(precisions, np.float32), chances.astype(np.float32))


def _chances(answers: pd.DataFrame, group_numbers: NDArray[np.int64], count: int) -> Floats:
    """For each group and step, the chance that one answer is right.

    A logistic regression corrects the rank by a shift and a slope that all groups share, and by
    one of each for the group. Rows that are no random sample get a shift too, which is left out.
    """
    ranks = answers["rank"].to_numpy().clip(STEPS[0], STEPS[-1])
    shared = np.column_stack([np.ones(len(ranks)), GROUP_SLOPE * ranks])
    by_group = sparse.eye_array(count, format="csr")[group_numbers]
    is_harder = ~answers["is_random_sample"].to_numpy()[:, None]
    if is_harder.all():  # with nothing to compare them with, they stand for the catalog
        is_harder = ~is_harder
    columns = [shared, by_group, by_group * GROUP_SLOPE * ranks[:, None], is_harder]
    matrix = sparse.hstack([sparse.csr_array(column, dtype=float) for column in columns], "csr")
    weights = 1 / answers.groupby(["group", "family"])["rank"].transform("size").to_numpy()
    fitted = fit_logistic(matrix, answers["is_right"].to_numpy(float), weights, ranks)
    shifts, slopes = fitted[:2, None] + fitted[2:-1].reshape(2, count)
    chances: Floats = expit(shifts[:, None] + (1 + GROUP_SLOPE * slopes[:, None]).clip(0) * STEPS)
    return chances


def _precisions(answers: pd.DataFrame, chances: Floats, all_by_step: Floats) -> Floats:
    """At each step, the share of right ones among a group's answers that rank as high."""
    observed, count = _observed(answers)
    expected = _expected(answers, chances, all_by_step)
    precision = (count * observed + BORROWED_ANSWERS * expected) / (count + BORROWED_ANSWERS)

    # Both the group's answers and those that it borrows from may have been lucky.
    count_in_all = _at_or_above(all_by_step) + BORROWED_ANSWERS
    luck = (count + STEADYING_ANSWERS) ** -0.5 + count_in_all**-0.5
    precision -= MARGIN * np.sqrt(precision * (1 - precision)) * luck
    precision = np.maximum.accumulate(precision)  # a higher rank is never less sure

    # Good values must not carry a tail that is more often wrong than right, or was never judged.
    precision = np.where(chances < 0.5, np.minimum(chances, precision), precision)
    is_unjudged = np.arange(len(STEPS)) < _steps(answers["rank"]).min()
    return np.where(is_unjudged, np.minimum(expit(STEPS), precision), precision)


def _observed(answers: pd.DataFrame) -> tuple[Floats, Floats]:
    """At each step or above: the random rows' share of right answers, and their effective count."""
    steps = _steps(answers["rank"])

    def total(amounts: Floats) -> Floats:
        return _at_or_above(np.bincount(steps, amounts, len(STEPS))) + 1e-12

    weights = answers["products"].to_numpy() * answers["is_random_sample"].to_numpy()
    share = total(weights * answers["is_right"].to_numpy()) / total(weights)
    # Kish's effective sample size, by family: variants and uneven weights tell less.
    family_weights = pd.Series(weights).groupby(answers["family"].to_numpy()).transform("sum")
    return share, total(weights) ** 2 / total(weights * family_weights.to_numpy())


def _expected(answers: pd.DataFrame, chances: Floats, all_by_step: Floats) -> Floats:
    """At each step or above: the mean of the chances, weighted by where the answers lie."""
    products = answers["products"].to_numpy()
    group_shares = np.bincount(_steps(answers["rank"]), products, len(STEPS)) / products.sum()
    all_shares = all_by_step / all_by_step.sum()
    density = answers["family"].nunique() * group_shares + BORROWED_ANSWERS * all_shares + 1e-9
    return _at_or_above(density * chances) / _at_or_above(density)


def _at_or_above(by_step: NDArray[np.number]) -> Floats:
    sums: Floats = by_step[::-1].cumsum(dtype=float)[::-1]
    return sums


def _steps(ranks: pd.Series) -> NDArray[np.int64]:
    return (np.searchsorted(STEPS, ranks, "right") - 1).clip(min=0)
