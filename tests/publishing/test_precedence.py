"""Spellings, filling and reviews, without Spark."""

import pytest
from helpers import rules

from avepipe import InputError, Labelled, Product, Training
from avepipe.config import Layout
from avepipe.io.review_files import ReviewRow, read_review
from avepipe.publishing.corrections import Standing, corrected_values
from avepipe.publishing.precedence import (
    DISAGREES,
    TEXT_CHANGED,
    UNSURE,
    Correction,
    Policy,
    Suggestion,
)
from avepipe.schema.schema import Schema
from avepipe.schema.spellings import commonest_spellings, learn_spellings
from avepipe.spark.sampling import even_quota
from avepipe.text.placeholders import placeholder_test
from avepipe.training.families import held_out_share
from avepipe.training.sellers import as_spans, real_values
from avepipe.training.training_set import training_set


def labelled(value, result=None):
    return Labelled(Product("c", value), {"A": [value]}, {"A": [result]} if result else {})


def test_spellings_fold_to_the_commonest_and_numbers_stay_apart():
    spellings = learn_spellings([labelled(v) for v in ("Slip-On", "Slip-On", "SLIP ON", "11/2")])
    results = [spellings.normalize("c", "a", value) for value in ("slipon", "1 1/2", "New")]
    assert results == ["Slip-On", "1 1/2", "New"]


def test_the_sellers_commonest_spelling_beats_that_of_the_titles():
    spellings = learn_spellings([labelled("polyester")] * 9)
    spellings.sellers = commonest_spellings({("A", "POLYESTER"): 2, ("a", "Polyester"): 2})
    assert spellings.normalize("c", "A", "polyester") == "Polyester"


def test_mappings_are_learned_and_extend_only_by_a_proven_habit():
    known = [labelled(f"{n}GB", f"{n} Gigabytes") for n in range(1, 8)]
    sizes = learn_spellings([*known, labelled("1TB", "1000 Gigabytes")])
    results = [sizes.normalize("c", "A", value) for value in ("2 gb", "64GB", "2TB")]
    assert results == ["2 Gigabytes", "64 Gigabytes", None]
    split = learn_spellings([labelled("Navy", "Blue"), labelled("navy", "Black")])
    assert split.normalize("c", "A", "Navy") is None


def test_sellers_values_become_labels_where_their_text_holds_them():
    rows = [
        Labelled(
            Product("Shoes", f"PAVIO Men's Clogs 10.5 no. {n}", "<p class='Red'>"),
            {"Brand": ["Pavio"], "Size": ["S", "10"], "Color": ["Red"], "Fit": ["N/A"]},
        )
        for n in range(5)
    ]
    rows.append(Labelled(Product("Shoes", "Boots"), {"Brand": ["Kestrov"]}))
    rows.append(Labelled(Product("Shoes", "Generic Boots"), {"Brand": ["Generic"]}))
    real = [real_values(row.attributes, placeholder_test()) for row in rows]
    rows = [Labelled(r.product, own, by_seller=True) for r, own in zip(rows, real, strict=True)]
    spans = as_spans(rows, rules())
    assert [row.attributes.get("Brand") for row in spans] == [["PAVIO"]] * 5 + [[], None]
    plans = training_set(rows, Schema(), Training(), partial=True).plans
    assert [(plan.attribute, plan.labelled, plan.stated, plan.is_learned) for plan in plans] == [
        ("Brand", 6, 5, True),
        ("Color", 5, 0, False),
        ("Size", 5, 0, False),
    ]


def test_a_small_shop_holds_out_enough_to_calibrate_on():
    shares = [held_out_share([labelled("x")] * count) for count in (150, 1_000, 5_000)]
    assert shares == [0.3, 0.2, 0.1]


def test_small_categories_give_all_and_large_ones_share_the_rest():
    assert even_quota([10, 1_000, 5_000], most=210) == 100
    assert even_quota([3, 3, 3], most=2) == 1


@pytest.mark.parametrize(
    ("seller", "confidence", "correction", "outcome"),
    [
        ([], 0.9, None, ("model", ["Red"], None)),
        ([], 0.8, None, (None, [], UNSURE)),
        ([], None, None, (None, [], UNSURE)),
        ([], 0.4, None, (None, [], None)),
        (["Blue"], 0.4, None, ("seller", ["Blue"], None)),
        (["Does Not Apply"], 0.9, None, ("model", ["Red"], None)),
        (["NA"], 1.0, None, ("seller", ["NA"], DISAGREES)),
        (["RED"], 0.5, None, ("seller", ["RED"], None)),
        (["Blue"], 1.0, (["Pink"], ["Blue"], True), ("person", ["Pink"], None)),
        (["Green"], 1.0, (["Pink"], ["Blue"], True), ("seller", ["Green"], DISAGREES)),
        ([], 0.5, (["Blue"], ["Blue"], True), (None, [], UNSURE)),
        ([], 1.0, ([], [], True), ("person", [], None)),
        ([], 1.0, (["Pink"], [], False), ("person", ["Pink"], TEXT_CHANGED)),
    ],
)
def test_precedence(seller, confidence, correction, outcome):
    policy = Policy(0.9, placeholder_test(), rules())
    suggestions = [Suggestion("Color", "Red", "Red", confidence, "v", score=0.6)]
    corrections = [Correction("COLOR", *correction)] if correction else []
    (decision,) = policy.decide("c", [("color", seller)], suggestions, corrections)
    assert (decision.source, decision.values, decision.review) == outcome


def test_sellers_entities_are_published_decoded():
    policy = Policy(0.9, placeholder_test(), rules())
    given = ["Marsh &amp; Vale", "Marsh & Vale", "Red&not Blue", "&nbsp;"]
    (decision,) = policy.decide("c", [("Brand", given)], [], [])
    assert decision.values == decision.normalized == ["Marsh & Vale", "Red&not Blue"]


def test_a_correction_is_reviewed_when_its_text_changes_and_the_model_finds_nothing():
    policy = Policy(0.9, placeholder_test(), rules())
    (decision,) = policy.decide("c", [], [], [Correction("Color", ["Pink"], [], same_text=False)])
    assert (decision.values, decision.review) == (["Pink"], TEXT_CHANGED)
    standing = Standing("Color", decision.source, decision.values, [], decision.review)
    accept, reject = (ReviewRow(2, "1", "Color", word, "", {}) for word in ("accept", "reject"))
    assert [corrected_values(v, "Boot", standing) for v in (accept, reject)] == [[], ["Pink"]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("product_id,title\n1,Wok", "not a review queue"),
        ("product_id,attribute,decision\n1,Brand,", "No row of .* has a decision"),
        ("product_id,attribute,decision\n1,Brand,Pavio", "row 2: the decision is 'Pavio'"),
        ("product_id,attribute,decision\n1,Brand,yes\n1,brand,no", "rows 2 and 3 disagree"),
    ],
)
def test_an_unclear_review_file_is_refused(tmp_path, text, message):
    (tmp_path / "r.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_review(tmp_path / "r.csv", Layout())
