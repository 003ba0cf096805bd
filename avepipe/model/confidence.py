"""From a value's rank to its confidence: the share of right ones among those that rank as high.

It is measured on answers that neither the proposers nor the ranker had seen, group by group. A
group is an attribute, or the Yes or the No of one.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import expit

from avepipe.model.ranker import fit_logistic

LEAST_ANSWERS = 20  # in all, and
LEAST_IN_GROUP = 3  # of one group, or else nothing is known of it; a family counts once
BORROWED_ANSWERS = 20  # what a group's chances are worth, beside its own share of right answers
MARGIN = 0.6  # standard errors, since a cut-off tends to fall where the sample was lucky
STEADYING_ANSWERS = 300  # a small group leans on the others, so its own luck counts for less
GROUP_SLOPE = 0.2  # how far a group's chances may rise faster or slower with rank than others'
STEPS = np.arange(-4, 8, 0.1)  # of rank

Floats = NDArray[np.float64]


class Confidence(NamedTuple):
    groups: NDArray[np.int64]  # rising
    precisions: NDArray[np.float32]  # by group and step: of the answers that rank as high
    chances: NDArray[np.float32]  # the same, of one answer at that step

    def of(self, values: pd.DataFrame) -> Floats:
        """For rows with a `group`, a `rank` and `is_further`. NaN where it was not measured.

        A cell is right only if all of its values are, so a further value gets its own chance.
        """
        if not len(self.groups):
            return np.full(len(values), np.nan)
        row = np.searchsorted(self.groups, values["group"]) % len(self.groups)
        step = _steps(values["rank"])
        precision, chance = self.precisions[row, step], self.chances[row, step]
        confidence = np.where(values["is_further"], np.minimum(chance, precision), precision)
        return np.where(
            self.groups[row] == values["group"], confidence.astype(float).round(3), np.nan
        )


def unmeasured() -> Confidence:
    return Confidence(np.zeros(0, int), *np.zeros((2, 0, len(STEPS)), np.float32))


def answers_lacking(answers: pd.DataFrame) -> int:
    return max(LEAST_ANSWERS - len(answers.drop_duplicates(["group", "family"])), 0)


def fit_confidence(answers: pd.DataFrame) -> Confidence:
    """From each cell's best answer, with the columns that `Confidence.of` reads, and these:

    `is_right`, its `family`, the `products` that it stands for, and `is_random_sample`.
    """
    families = answers.groupby("group")["family"].transform("nunique")
    if answers_lacking(answers) or (answers := answers[families >= LEAST_IN_GROUP]).empty:
        return unmeasured()
    groups, numbers = np.unique(answers["group"], return_inverse=True)
    chances = _chances(answers, numbers, len(groups))
    spread = np.bincount(_steps(answers["rank"]), minlength=len(STEPS)).astype(float)
    precisions = [
        _precisions(own, own_chances, spread)
        for (_, own), own_chances in zip(answers.groupby("group"), chances, strict=True)
    ]
    return Confidence(groups, np.array(precisions, np.float32), chances.astype(np.float32))


def _chances(answers: pd.DataFrame, groups: NDArray[np.int64], count: int) -> Floats:
    """For each group and step, the chance that one answer is right. Groups borrow from each other.

    Rows that are no random sample may be wrong more often, and the chances leave that out.
    """
    ranks = answers["rank"].to_numpy().clip(STEPS[0], STEPS[-1])
    by_group = sparse.eye_array(count, format="csr")[groups]
    shared = np.column_stack([np.ones(len(ranks)), GROUP_SLOPE * ranks])
    is_harder = ~answers["is_random_sample"].to_numpy()[:, None]
    is_harder &= not is_harder.all()  # with nothing to compare them with, they stand for all
    columns = [shared, by_group, by_group * GROUP_SLOPE * ranks[:, None], is_harder]
    weights = 1 / answers.groupby(["group", "family"])["rank"].transform("size").to_numpy()
    matrix = sparse.hstack([sparse.csr_array(column, dtype=float) for column in columns], "csr")
    fitted = fit_logistic(matrix, answers["is_right"].to_numpy(float), weights, ranks)
    shifts, slopes = fitted[:2, None] + fitted[2:-1].reshape(2, count)
    chances: Floats = expit(shifts[:, None] + (1 + GROUP_SLOPE * slopes[:, None]).clip(0) * STEPS)
    return chances


def _precisions(answers: pd.DataFrame, chances: Floats, spread: Floats) -> Floats:
    """At each step, the share of right ones among a group's answers that rank as high.

    `spread` is the number of all groups' answers at each step.
    """
    steps, products = _steps(answers["rank"]), answers["products"].to_numpy()

    def above(amounts: Floats) -> Floats:
        sums: Floats = np.bincount(steps, amounts, len(STEPS))[::-1].cumsum()[::-1] + 1e-12
        return sums

    families = answers["family"].nunique()
    density = (
        families * np.bincount(steps, products, len(STEPS)) / products.sum()
        + BORROWED_ANSWERS * spread / spread.sum()
        + 1e-9
    )
    expected = (density * chances)[::-1].cumsum()[::-1] / density[::-1].cumsum()[::-1]
    sampled = products * answers["is_random_sample"].to_numpy()
    share = above(sampled * answers["is_right"].to_numpy()) / above(sampled)
    # Variants, and rows of unequal weight, tell less than their number.
    of_family = pd.Series(sampled).groupby(answers["family"].to_numpy()).transform("sum")
    count = above(sampled) ** 2 / above(sampled * of_family.to_numpy())
    precision = (count * share + BORROWED_ANSWERS * expected) / (count + BORROWED_ANSWERS)
    in_all = spread[::-1].cumsum()[::-1] + BORROWED_ANSWERS
    luck = (count + STEADYING_ANSWERS) ** -0.5 + in_all**-0.5
    precision -= MARGIN * np.sqrt(precision * (1 - precision)) * luck
    precision = np.maximum.accumulate(precision)
    # Good values must not carry a tail that is more often wrong than right, or was never judged.
    precision = np.where(chances < 0.5, np.minimum(chances, precision), precision)
    is_unjudged = np.arange(len(STEPS)) < steps.min()
    return np.where(is_unjudged, np.minimum(expit(STEPS), precision), precision)


def _steps(ranks: pd.Series) -> NDArray[np.int64]:
    return (np.searchsorted(STEPS, ranks, "right") - 1).clip(min=0)
