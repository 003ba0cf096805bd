"""Checking a sample: a few answers decide whether an attribute's waiting values are published."""

import math
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from avepipe.config import Section

LEAST_ANSWERS = {1_000: 50, 100: 20, 0: 10}  # if more values wait than each key
LEAST_WRONG_SPOT_CHECKS = 3
BAD_LUCK = 0.05  # the chance of so many wrong spot checks, below which the target is not believed


class Verdict(Section):
    """What people's answers say of one model's values for one attribute."""

    outcome: Literal["released", "failed", "withdrawn"]
    right: int
    checked: int

    @property
    def estimate(self) -> float:
        return round((self.right + 1) / (self.checked + 2), 9)

    def releases(self, target: float) -> bool:
        return self.outcome == "released" and self.estimate >= target

    def is_final(self, target: float) -> bool:
        """Whether no more answers are needed. A release reopens if the target is raised past it."""
        return self.outcome != "released" or self.releases(target)


Verdicts = dict[str, dict[str, Verdict]]  # by the attribute's key, and the model's version


class Sample(NamedTuple):
    attribute: str
    model_version: str
    stands_for: int  # values
    needed: list[int]  # answers that pass it, with none of them wrong, with one, and so on
    draw: list[tuple[str, bool | None]]  # products, and whether the value was right, if answered

    def verdict(self) -> Verdict | None:
        return judge([was_right for _, was_right in self.draw], self.needed)


def answers_needed(waiting: int, target: float) -> list[int]:
    """The answers that pass a sample with none wrong, with one wrong, and so on.

    One more wrong answer than the list allows for fails the sample.
    """
    least = next(count for above, count in LEAST_ANSWERS.items() if waiting > above)
    most_wrong = 4 if least == max(LEAST_ANSWERS.values()) else 2
    # The estimate (right + 1) / (answers + 2) must meet the target.
    sizes = ((wrong + 1) / (1 - target) - 2 for wrong in range(most_wrong + 1))
    return [max(least, math.ceil(round(size, 6))) for size in sizes]


def judge(answers: Sequence[bool | None], needed: Sequence[int]) -> Verdict | None:
    """A sample's verdict, or None while it is open. Answers after a gap do not count."""
    right = checked = 0
    for answer in answers[: needed[-1]]:
        if answer is None:
            break
        right = right + answer
        checked = checked + 1
        if checked - right == len(needed):
            return Verdict(outcome="failed", right=right, checked=checked)
    if checked < needed[checked - right]:
        return None
    return Verdict(outcome="released", right=right, checked=checked)


def judge_spot_checks(right: int, checked: int, target: float) -> Verdict | None:
    from scipy.stats import binom

    if checked - right < LEAST_WRONG_SPOT_CHECKS or binom.cdf(right, checked, target) >= BAD_LUCK:
        return None
    return Verdict(outcome="withdrawn", right=right, checked=checked)


def with_verdicts(old: Verdicts, new: Mapping[tuple[str, str], Verdict]) -> Verdicts:
    merged = {attribute: dict(by_model) for attribute, by_model in old.items()}
    for (attribute, model_version), verdict in new.items():
        merged.setdefault(attribute, {})[model_version] = verdict
    return merged


def attributes_that_are(outcome: str, verdicts: Verdicts) -> set[str]:
    return {
        attribute
        for attribute, by_model in verdicts.items()
        if any(verdict.outcome == outcome for verdict in by_model.values())
    }
