"""Confidence, on made-up answers whose truth is planted."""

import random

import pytest
from avepipe.cleaning.agreement import learn_agreement
from avepipe.cleaning.calibration import Judged, calibrate
from avepipe.extractors.candidates import Proposer

from avepipe import Labelled, Product, Value
from avepipe.schema.rules import Rules
from avepipe.schema.schema import Schema
from avepipe.schema.spellings import learn_spellings


def answer(score, is_right, attribute="A", weight=1.0, value="x"):
    truth = {attribute: [value if is_right else "y"]}
    row = Labelled(Product("c", value), truth, weight=weight)
    return row, [Value(attribute, value, "title", 0, 1, score)]


def confidence_by(answers, learnt=()):
    known = Rules(Schema(), learn_spellings(learnt))
    agreement = learn_agreement(learnt, known)
    proposer = Proposer({}, known, agreement)

    def candidates(row, values):
        return proposer.candidates([row.product], [values])[0][values[0].attribute]

    judged = [
        Judged(candidates(row, [v]), [v.value in row.attributes[v.attribute]], row.weight)
        for row, (v,) in answers
    ]
    calibration = calibrate(judged, agreement)
    return lambda answer: next(calibration.with_confidence(candidates(*answer))).confidence


def test_values_above_a_confidence_are_right_that_often():
    rng = random.Random(0)

    def answers(count):  # a model that overrates itself
        scores = [rng.uniform(0.5, 1) for _ in range(count)]
        return [answer(score, rng.random() < score**3) for score in scores]

    confidence = confidence_by(answers(3_000))
    right = [a[0].attributes == {"A": ["x"]} for a in answers(10_000) if confidence(a) >= 0.8]
    assert sum(right) / len(right) == pytest.approx(0.8, abs=0.03)
    assert confidence_by(answers(5))(answer(1.0, True)) is None


def test_a_tail_of_wrong_values_is_not_carried_by_the_right_ones():
    sure, unsure = answer(0.99, True), answer(0.3, False)
    confidence = confidence_by([sure] * 190 + [unsure] * 10)
    assert confidence(unsure) < 0.5 < 0.9 < confidence(sure)


def test_a_score_below_all_that_were_judged_earns_no_more_than_itself():
    confidence = confidence_by([answer(0.99, True)] * 200)
    assert confidence(answer(0.48, True)) <= 0.48 < 0.9 < confidence(answer(0.99, True))


def test_a_rare_attribute_does_not_borrow_from_the_others():
    good = [answer(0.99, True, f"Good {number % 10}") for number in range(900)]
    poor = [answer(0.99, number % 4 > 0, "Poor") for number in range(24)]
    confidence = confidence_by(good + poor)
    assert confidence(poor[0]) < 0.8 < 0.9 < confidence(good[0])
    assert confidence(answer(0.99, True, "Never judged")) is None


def test_a_row_counts_for_as_many_products_as_it_stands_for():
    def confidence(weight):
        small = [answer(0.99, True)] * 800
        large = [answer(0.99, number % 4 > 0, weight=weight) for number in range(200)]
        return confidence_by(small + large)(small[0])

    assert confidence(weight=20) < 0.85 < 0.9 < confidence(weight=1)


def test_a_word_that_sellers_seldom_mean_is_less_sure():
    rows = [answer(0.99, True, value="Cotton")] * 300
    rows += [answer(0.99, number % 3 == 0, value="Steel") for number in range(90)]
    confidence = confidence_by(rows, learnt=[row for row, _ in rows])
    assert confidence(rows[-1]) < 0.5 < 0.9 < confidence(rows[0])
