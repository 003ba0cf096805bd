"""Normalizing, calibrating and filling, without Spark."""

import random

import pytest

from avepipe import InputError, Labelled, Product, Value
from avepipe.cleaning.calibration import calibrate
from avepipe.cleaning.filling import DISAGREES, TEXT_CHANGED, UNSURE, Correction, Policy, Suggestion
from avepipe.cleaning.normalize import normalizer
from avepipe.cleaning.placeholders import placeholder_test
from avepipe.cleaning.reviews import read_verdicts
from avepipe.cleaning.sellers import seller_labels
from avepipe.cleaning.spellings import Spellings, learn_spellings
from avepipe.config import Cleaning, Layout
from avepipe.labels import held_out_share
from avepipe.spark.sampling import quota

CM, GRAMS = {"unit": "cm"}, {"unit": "g", "decimals": 0}
COLORS = {"values": {"Grey": ["gray", "charcoal"], "Red": None}}


def normalized(rule, value):
    return normalizer(Cleaning(normalize={"a": rule}).normalize, Spellings())("c", "A", value)


@pytest.mark.parametrize(
    ("rule", "value", "result"),
    [
        (CM, '8-1/2"', "21.59"),
        (CM, "8½ in.", "21.59"),
        (CM, "12&quot;", "30.48"),
        (CM, "1,5 m", "150"),
        (CM, "1.250,5 mm", "125.05"),
        (CM, "1,500 mm", None),
        (CM | {"decimal_mark": "."}, "1,500 mm", "150"),
        (CM, "12", None),
        (CM | {"bare_unit": "inch"}, "12", "30.48"),
        (CM, "10-12 cm", None),
        (CM, "10 x 12 cm", None),
        (CM, "3 kg", None),
        (GRAMS, "12 OZ", "340"),
        (GRAMS, "2-Pound", "907"),
        ({"unit": "GB"}, "2 tb", "2000"),
        ({"unit": "ml"}, "750 ML", "750"),
        ("count", "Pack of 12", "12"),
        ("count", "2,800/Box", "2800"),
        ("count", "Twin Pack", "2"),
        ("count", "2 x 12", None),
        ("count", "1.5", None),
        ("count", "Variety Pack, Qty 12", "12"),
        ("count", "12 oz", None),
        ("count", "up to 12", None),
        ("count", "thirteen dozen", None),
        (GRAMS, "12 ct", None),
        ({"unit": "percent"}, "5%", "5"),
        ("identifier", "007-ab 12", "007AB12"),
        (COLORS, "CHARCOAL", "Grey"),
        (COLORS, "Reddish", None),
    ],
)
def test_a_rule_gives_the_normal_form_or_nothing(rule, value, result):
    assert normalized(rule, value) == result


@pytest.mark.parametrize(
    ("rule", "message"),
    [({"unit": "cms2x"}, "Bad unit"), ({"values": {"Red": ["ruby"], "Pink": ["Ruby"]}}, "both")],
)
def test_an_unsound_rule_is_named(rule, message):
    with pytest.raises(InputError, match=message):
        normalized(rule, "1")


def labelled(value, result=None):
    return Labelled(Product("c", value), {"A": [value]}, {"A": [result]} if result else {})


def test_spellings_fold_to_the_commonest_and_numbers_stay_apart():
    spellings = learn_spellings([labelled(v) for v in ("Slip-On", "Slip-On", "SLIP ON", "11/2")])
    results = [spellings.normalize("c", "a", value) for value in ("slipon", "1 1/2", "New")]
    assert results == ["Slip-On", "1 1/2", "New"]


def test_mappings_are_learned_and_extend_only_by_a_proven_habit():
    known = [labelled(f"{n}GB", f"{n} Gigabytes") for n in range(1, 8)]
    sizes = learn_spellings([*known, labelled("1TB", "1000 Gigabytes")])
    results = [sizes.normalize("c", "A", value) for value in ("2 gb", "64GB", "2TB")]
    assert results == ["2 Gigabytes", "64 Gigabytes", None]
    split = learn_spellings([labelled("Navy", "Blue"), labelled("navy", "Black")])
    assert split.normalize("c", "A", "Navy") is None


def test_values_above_a_confidence_are_right_that_often():
    rng = random.Random(0)

    def answers(count):  # a model that overrates itself
        scores = [rng.uniform(0.5, 1) for _ in range(count)]
        rows = [labelled("x" if rng.random() < score**3 else "y") for score in scores]
        return rows, [[Value("A", "x", "title", 0, 1, score)] for score in scores]

    calibration = calibrate(*answers(3_000), Spellings(), partial=False)
    right = [
        row.attributes == {"A": ["x"]}
        for row, (value,) in zip(*answers(10_000), strict=True)
        if calibration.confidence(value, is_known=False) >= 0.8
    ]
    assert sum(right) / len(right) == pytest.approx(0.8, abs=0.03)
    too_few = calibrate(*answers(5), Spellings(), partial=False)
    assert too_few.confidence(Value("A", "x", "title", 0, 1, 1.0), is_known=True) is None


def test_a_tail_of_wrong_values_is_not_carried_by_the_right_ones():
    rows = [labelled("x")] * 190 + [labelled("y")] * 10
    sure, unsure = (Value("A", "x", "title", 0, 1, score) for score in (0.99, 0.3))
    calibration = calibrate(rows, [[sure]] * 190 + [[unsure]] * 10, Spellings(), partial=False)
    assert calibration.confidence(unsure, False) < 0.5 < 0.9 < calibration.confidence(sure, False)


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
    labels, carried = seller_labels(rows, placeholder_test(), least_share=0.15)
    assert [row.attributes for row in labels] == [{"Brand": ["PAVIO"]}] * 5 + [{"Brand": []}]
    assert carried == [("Brand", 6, 5, True), ("Size", 5, 0, False), ("Color", 5, 0, False)]


def test_a_small_shop_holds_out_enough_to_calibrate_on():
    shares = [held_out_share([labelled("x")] * count) for count in (150, 500, 5_000)]
    assert shares == [0.3, 0.2, 0.1]


def test_small_categories_give_all_and_large_ones_share_the_rest():
    assert quota([10, 1_000, 5_000], most=210) == 100
    assert quota([3, 3, 3], most=2) == 1


@pytest.mark.parametrize(
    ("seller", "confidence", "correction", "outcome"),
    [
        ([], 0.9, None, ("model", ["Red"], None)),
        ([], 0.8, None, (None, [], UNSURE)),
        ([], None, None, (None, [], UNSURE)),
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
def test_whose_word_stands(seller, confidence, correction, outcome):
    policy = Policy(0.9, placeholder_test(), normalizer({}, Spellings()))
    suggestions = [Suggestion("Color", "Red", "Red", confidence, "v")]
    corrections = [Correction("COLOR", *correction)] if correction else []
    (decision,) = policy.decide("c", [("color", seller)], suggestions, corrections)
    assert (decision.source, decision.values, decision.review) == outcome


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
        read_verdicts(tmp_path / "r.csv", Layout())
