"""A schema's rules for normalizing."""

import pytest
from helpers import rules
from hypothesis import given, settings
from hypothesis import strategies as st

from avepipe import InputError, load_config
from avepipe.text import units

CM, GRAMS = {"unit": "cm"}, {"unit": "g", "decimals": 0}
COLORS = {"values": {"Grey": ["gray", "charcoal"], "Red": None}}


def normalized(rule, value):
    return rules(a=rule).normalize("c", "A", value)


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
        ({"unit": "GB"}, "32/64 GB", None),
        ({"unit": "GB"}, "3/64 GB", None),
        ({"unit": "Mbps"}, "1.2 Gbps", "1200"),
        ({"unit": "Mbit/s"}, "450 Mbps", "450"),
        ({"unit": "Mbps"}, "50 MB/s", "400"),
        ({"unit": "kcal"}, "90 Calories", "90"),
        ({"unit": "gr"}, "2 kgs", "2000"),
        ({"unit": "dB"}, "38 dB", "38"),
        ({"unit": "degC"}, "−4 °F", "-20"),
        (GRAMS, "125 grs.", "125"),
        (GRAMS, "2 lb 3 oz", "992"),
        (GRAMS, "12 oz (340 g) Bag", "340"),
        (GRAMS, "1 lb 454 g", "454"),
        (GRAMS, "1 250 g", "1250"),
        (GRAMS, "6 330 g", None),
        (GRAMS, "4/12 oz", None),
        (GRAMS, "500 g / 1 kg", None),
        (GRAMS, "10³ g", None),
        (CM, "5'10\"", "177.8"),
        (CM, "8 pcs", None),
        (CM, "25 Nm", None),
        ("count", "8 Fluid Ounces", None),
        ("count", "5000 IU", None),
        ("count", "6 or more", None),
        ("count", "24 K-Cups", "24"),
        ("identifier", "007-ab 12", "007AB12"),
        (COLORS, "CHARCOAL", "Grey"),
        (COLORS, "Reddish", None),
    ],
)
def test_a_rule_gives_the_normal_form_or_nothing(rule, value, result):
    assert normalized(rule, value) == result


@pytest.mark.parametrize(
    ("rule", "message"),
    [({"unit": "cms2x"}, "bad unit"), ({"values": {"Red": ["ruby"], "Pink": ["Ruby"]}}, "both")],
)
def test_an_unsound_rule_is_named(rule, message):
    with pytest.raises(InputError, match=message):
        normalized(rule, "1")


@pytest.mark.parametrize("dimension", units.UNITS)
def test_every_spelling_gives_its_own_unit(dimension):
    for unit, listed in units.UNITS[dimension].items():
        spelled = [spelling.replace("_", " ") for spelling in units.expanded(listed)]
        assert units.dimension_of(unit) == dimension
        assert {normalized({"unit": unit}, f"7 {each}") for each in spelled} == {"7"}


@settings(max_examples=500, deadline=None)
@given(
    dimension=st.sampled_from(list(units.UNITS)),
    number=st.from_regex(r"[1-9][0-9]?(\.5| 1/2)?[ -]?", fullmatch=True),
    prefix=st.sampled_from(["", "", *"pnumcdkMGT"]),
    spelling=st.sampled_from(units.spellings(units.UNITS)) | st.text("abcgilmnprst", max_size=4),
    case=st.sampled_from([str, str.upper, str.title]),
)
def test_no_text_gives_an_amount_of_another_dimension(dimension, number, prefix, spelling, case):
    written = case(prefix + spelling.replace("_", " "))
    own = {each.replace("_", "") for each in map(str.casefold, units.spellings([dimension]))}
    if normalized({"unit": next(iter(units.UNITS[dimension]))}, number + written) is not None:
        # The last word may be one that says which way a length runs.
        assert {"".join(written.casefold().split()[:words]) for words in (1, 2, 3)} & own


def test_a_closed_lists_entries_are_text_as_typed(tmp_path):
    (tmp_path / "c.yaml").write_text(
        "placeholders: [No, 000]\n"
        "schema: {attributes: {a: {values: {010: , 10.50: [1:30], Yes: [on, null]}}}}"
    )
    config = load_config(tmp_path / "c.yaml")
    rule = config.schema["attributes"]["a"]
    results = [normalized(rule, value) for value in ("010", "1:30", "ON", "null", "8")]
    assert results == ["010", "10.50", "Yes", "Yes", None]
    assert config.placeholders == ["No", "000"]
