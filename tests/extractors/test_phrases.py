"""What a schema alone finds: lists, amounts, named lines and keywords, in the fixed order."""

import pytest
from helpers import phrase_model, said

from avepipe import Product

COLORS = {"values": ["Red", "Blue", "Green", "Black"], "also": ["Shade"]}


@pytest.fixture(scope="module")
def model():
    lengths = {"Width": {"unit": "cm"}, "Height": {"unit": "cm", "bare_unit": "cm"}}
    return phrase_model(Color=COLORS, Weight={"unit": "g"}, Pack="count", Maker=None, **lengths)


def test_lists_and_units_give_values_with_no_confidence(model):
    (values,) = model.extract([Product("c", "Fred's red tin, 9 cm, 1,5 kg (Pack of 2)")])
    assert {v.attribute: (v.value, v.confidence) for v in values} == {
        "Color": ("red", None), "Weight": ("1,5 kg", None), "Pack": ("Pack of 2", None)
    }  # fmt: skip


def test_a_named_line_beats_the_title_and_that_beats_keywords_and_the_description(model):
    assert said(model, "Color", "Red Tin", "Green inside.\nShade: Black", "blue") == ["Black"]
    assert said(model, "Color", "Red Tin", "Green inside.", "blue") == ["Red"]
    assert said(model, "Color", "Tin", "Green inside.", "sale\nblue") == ["Blue"]
    assert said(model, "Color", "Tin", "Green inside.") == ["Green"]
    assert said(model, "Color", "Red Tin", "Lid Color: Black") == ["Red"]


@pytest.mark.parametrize(
    "description",
    [
        "Maker: Orla & Sons\nWidth: 3 in\nHeight: 12",
        "Maker: Orla & Sons, Width: 3 in, Height: 12.",
        "<p><b>Maker:</b> Orla &amp; Sons</p><ul><li>Width: 3 in<li>Height:<br>12</ul>",
        "<tr><th>Maker</th><td>Orla & Sons</td><tr><td>Width<td>3 in<tr><td>Height<td>12</table>",
    ],
)
def test_lines_and_table_rows_give_new_values_and_tell_a_width_from_a_height(model, description):
    answers = [said(model, name, "Tin", description) for name in ("Maker", "Width", "Height")]
    assert answers == [["Orla & Sons"], ["7.62"], ["12"]]


def test_a_keyword_keeps_its_place_and_no_phrase_spans_two(model):
    keywords = "re\nd\nred-tin-2020\nShade_Green"
    ((value,),) = model.extract([Product("c", "Tin", None, keywords)])
    assert (value.field, keywords[value.start : value.end]) == ("keywords", "Green")


def test_no_colour_is_taken_from_a_known_brand():
    model = phrase_model(Color=COLORS, Brand={"values": ["Red Heron"]})
    assert said(model, "Color", "Red Heron Tin") == []
    assert said(model, "Color", "Red Heron Tin, Red") == ["Red"]


@pytest.mark.parametrize(
    ("description", "keywords", "heights"),
    [
        ("Heel: 3 in", None, ["76.2"]),
        ("A heel of 80 mm, and a 30 cm shaft", None, ["80"]),
        ("Lined with 3M™ fleece", "Size: 27 cm", []),
    ],
)
def test_which_length_is_an_attributes_own(description, keywords, heights):
    model = phrase_model(**{"Heel height": {"unit": "mm"}})
    assert said(model, "Heel height", "Boot", description, keywords) == heights


def test_a_name_inside_its_own_line_starts_no_other_value():
    model = phrase_model(Lacing={"values": ["Speed Zone"]})
    line = "<li>Lacing: Speed Zone for more Lacing Control</li>"
    assert said(model, "Lacing", "Boot", line) == ["Speed Zone"]
