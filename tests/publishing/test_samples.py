"""The rule by which a sample is judged, and what it releases."""

import random

import pytest
from helpers import rules

from avepipe.publishing.precedence import UNSURE, Correction, Policy, Suggestion
from avepipe.publishing.samples import Verdict, answers_needed, judge, judge_spot_checks
from avepipe.text.placeholders import placeholder_test


@pytest.mark.parametrize(
    ("waiting", "answers", "outcome"),
    [
        (100, [True] * 9, None),
        (100, [True] * 10, "released"),
        (101, [True] * 19, None),
        (101, [True] * 20, "released"),
        (100, [False, *[True] * 16], None),
        (100, [False, *[True] * 17], "released"),
        (100, [False, False, *[True] * 26], "released"),
        (100, [False, False, *[True] * 25, False], "failed"),
        (100, [*[True] * 5, None, *[True] * 20], None),
        (1_001, [*[False] * 4, *[True] * 45], None),
        (1_001, [*[False] * 4, *[True] * 46], "released"),
        (1_001, [False] * 5, "failed"),
    ],
)
def test_a_sample_is_settled_by_its_unbroken_run(waiting, answers, outcome):
    verdict = judge(answers, answers_needed(waiting, 0.9))
    assert (verdict and verdict.outcome) == outcome
    assert outcome != "released" or verdict.releases(0.9)


def is_released(rng, precision, waiting):
    """By a person who stops as soon as it is settled."""
    needed, answers = answers_needed(waiting, 0.9), []
    while not (verdict := judge(answers, needed)):
        answers.append(rng.random() < precision)
    return verdict.releases(0.9)


@pytest.mark.parametrize("waiting", [50, 500, 5_000])
def test_what_is_released_meets_the_target(waiting):
    rng = random.Random(0)
    precisions = [rng.uniform(0.6, 1) for _ in range(3_000)]
    released = [share for share in precisions if is_released(rng, share, waiting)]
    assert sum(released) / len(released) >= 0.9
    assert sum(share >= 0.95 for share in released) >= 0.9 * sum(s >= 0.95 for s in precisions)


def test_only_enough_wrong_spot_checks_withdraw():
    outcomes = [judge_spot_checks(*counts, 0.9) for counts in ((0, 2), (0, 3), (8, 12), (44, 50))]
    assert [bool(verdict) for verdict in outcomes] == [False, True, True, False]


def decide(outcome=None, confidence=None, score=0.8, model="v", corrected=None, target=0.9):
    verdicts = {"color": {"v": Verdict(outcome=outcome, right=10, checked=10)}} if outcome else {}
    found = [Suggestion("Color", "Red", "Red", confidence, model, score)]
    corrections = [] if corrected is None else [Correction("Color", corrected, [], True)]
    policy = Policy(target, placeholder_test(), rules(), verdicts)
    return policy.decide("c", [], found, corrections)[0]


def test_a_release_is_for_one_models_better_values():
    assert decide("released").filled[0].confidence == pytest.approx(11 / 12)
    assert decide("released", confidence=0.7).values == ["Red"]  # sellers' noise made it unsure
    for other in ({"score": 0.55}, {"model": "w"}, {"target": 0.95}):
        assert decide("released", **other).review == UNSURE
    assert (decide("failed").sampled_model, decide().sampled_model) == (None, "v")
    assert decide("withdrawn", confidence=0.99).review == UNSURE


def test_an_answer_says_whether_the_sampled_value_was_right():
    answers = (["red"], ["Red", "Tan"], ["Tan"], [])
    assert [decide(corrected=each).was_right for each in answers] == [True, True, False, False]
