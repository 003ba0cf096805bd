"""Confidence and ranking, on made-up answers whose truth is planted."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

from avepipe.model.confidence import fit_confidence
from avepipe.model.ranker import Features, fit_ranker, load_ranker


def answers(count, score, right, group=0, **columns):
    """`right` is the share of them, or says it of each."""
    is_right = np.arange(count) < right * count if np.isscalar(right) else right
    given = {"rank": logit(score), "group": group, "is_right": is_right, "is_further": False}
    return pd.DataFrame(given | {"products": 1.0, "is_random_sample": True} | columns)


def fitted(*groups):
    table = pd.concat(groups, ignore_index=True)
    return fit_confidence(table if "family" in table else table.assign(family=table.index))


def at(confidence, score, group=0, **columns):
    return confidence.of(answers(1, score, 1, group, **columns))[0]


def test_values_above_a_confidence_are_right_that_often():
    rng = np.random.default_rng(0)

    def overrated(count):
        scores = rng.uniform(0.5, 1, count)
        return answers(count, scores, rng.random(count) < scores**3)

    confidence, new = fitted(overrated(3_000)), overrated(10_000)
    assert new["is_right"][confidence.of(new) >= 0.8].mean() == pytest.approx(0.8, abs=0.03)
    assert np.isnan(at(fitted(overrated(5)), 0.99))


@pytest.mark.parametrize("count", [60, 300, 3_000])
def test_an_attribute_that_falls_short_is_not_lifted_over_the_target_by_better_ones(count):
    good = [answers(500, 0.95, 0.98, group) for group in range(1, 9)]
    confidence = fitted(answers(count, 0.95, 0.87), *good)
    assert at(confidence, 0.95) < 0.9 < at(confidence, 0.95, 1)


def test_a_tail_of_wrong_values_is_not_carried_by_the_right_ones():
    confidence = fitted(answers(190, 0.99, 1), answers(10, 0.3, 0))
    assert at(confidence, 0.3) < 0.5 < 0.9 < at(confidence, 0.99)


def test_a_score_below_all_that_were_judged_earns_no_more_than_itself():
    confidence = fitted(answers(200, 0.99, 1))
    assert at(confidence, 0.48) <= 0.48 < 0.9 < at(confidence, 0.99)


def test_an_attribute_with_few_answers_borrows_from_the_others_unless_its_own_are_poor():
    good = [answers(90, 0.99, 1, group) for group in range(2, 12)]
    confidence = fitted(answers(24, 0.99, 0.75), answers(4, 0.99, 1, 1), *good)
    assert at(confidence, 0.99) < 0.8 < 0.9 < at(confidence, 0.99, 1)
    assert np.isnan(at(confidence, 0.99, group=99))


def test_a_row_counts_for_as_many_products_as_it_stands_for():
    def confidence(products):
        return at(fitted(answers(800, 0.99, 1), answers(200, 0.99, 0.75, products=products)), 0.99)

    assert confidence(products=20) < 0.85 < 0.9 < confidence(products=1)


def test_variants_do_not_vouch_for_each_other():
    def confidence(families):
        return at(fitted(answers(200, 0.7, 1, family=np.arange(200) % families)), 0.7)

    assert np.isnan(confidence(families=5))
    assert confidence(families=20) < confidence(families=200)


def test_picked_rows_measure_but_are_not_taken_for_a_random_sample():
    picked = answers(180, 0.97, 0.98, is_random_sample=False)
    assert at(fitted(picked), 0.97) > 0.9
    corrections = answers(150, 0.95, 0, is_random_sample=False)
    assert at(fitted(answers(600, 0.95, 0.96), corrections), 0.95) > 0.9


def test_a_further_value_must_meet_the_target_by_itself():
    confidence = fitted(answers(900, 0.99, 0.99), answers(100, 0.7, 0.7))
    assert at(confidence, 0.7, is_further=True) < 0.8 < 0.9 < at(confidence, 0.7)


def test_a_ranker_learns_out_of_fold_and_reloads(tmp_path):
    rng, count = np.random.default_rng(0), 6_000
    table = pd.DataFrame({"a": rng.normal(size=count), "b": rng.normal(size=count)})
    odds = table["a"] + 4 * (table["b"].abs() < 0.5) - 2
    table = table.assign(is_right=rng.random(count) < expit(odds), weight=1.0, family=table.index)
    # It names each row, so a ranker that judged its own rows would seem to gain from it.
    table = table.assign(fold=table.index % 5, name=rng.random(count))
    ranker, ranks = fit_ranker(table, Features({"a": 0.0}, 0.0, rising=["a"], free=["b", "name"]))
    assert np.corrcoef(ranks, odds)[0, 1] > 0.95
    assert abs(np.corrcoef(ranks - odds, table["is_right"] - expit(odds))[0, 1]) < 0.05
    reloaded = load_ranker(tmp_path, "r", ranker.save(tmp_path, "r"))
    assert (reloaded.rank(table) == ranker.rank(table)).all()
    with pytest.raises(KeyError, match="'b'"):
        ranker.rank(table.rename(columns={"b": "B"}))
