import pytest

from avepipe import Labelled, Product, Value
from avepipe.training.metrics import evaluate_values

LABELS = [
    Labelled(Product("c", "t"), {"Brand": ["Pavio", "PV"], "Color": ["Tan"], "Size": []}),
    Labelled(Product("c", "t"), {"Brand": ["Brisko"]}),
]
FOUND = [
    [("Brand", "PV", 0.9), ("Brand", "wrong", 0.8), ("Color", "tan", 0.9), ("Size", "9", 0.9)],
    [("brand", "Brisko", 0.9), ("Color", "Red", 0.9)],
]
VALUES = [[Value(name, text, "title", 0, 1, score) for name, text, score in row] for row in FOUND]


def test_listed_forgives_unlisted_attributes_and_strict_does_not():
    scores = evaluate_values(LABELS, VALUES)
    listed, strict = scores.listed.micro, scores.strict.micro
    assert (listed.precision, listed.recall) == pytest.approx((100 * 2 / 4, 100 * 2 / 3))
    assert (listed.f1, strict.f1) == pytest.approx((100 * 4 / 7, 100 * 4 / 8))
    assert scores.listed.attributes["Color"].f1 == 0
    assert scores.listed.macro.f1 == 50  # Brand and Color: Size has no labelled value
    assert scores.values_per_product == 2.5


def test_partial_labels_have_no_strict_score():
    assert evaluate_values(LABELS, VALUES, partial=True).strict is None
