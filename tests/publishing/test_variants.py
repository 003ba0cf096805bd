import pytest
from helpers import row, rules, table

from avepipe.publishing.precedence import Correction, Policy, Suggestion
from avepipe.publishing.variants import within_family
from avepipe.text.placeholders import placeholder_test
from avepipe.warehouse.decisions import LARGEST_FAMILY


def published(titles=None, **members):
    """Each member has a seller's values, and under `found` the model's."""
    policy, decisions = Policy(0.9, placeholder_test(), rules()), {}
    for name, given in members.items():
        found = [Suggestion(n, v, v, 0.95, "v") for n, v in given.pop("found", {}).items()]
        decisions[name] = policy.decide("c", given.items(), found, [])
    family = within_family("parent", "parent", decisions, titles)
    return {name: {d.attribute: d.values for d in own} for name, own in family.items()}


def test_a_variant_takes_what_does_not_vary():
    family = published(
        parent={"Fabric": ["Wool", "Silk"], "Color": ["Red"]}, s={"Size": ["S"]}, m={}
    )
    assert family["m"] == {"Fabric": ["Wool", "Silk"], "Color": ["Red"]}


def test_no_variants_value_reaches_a_sibling_or_the_parent():
    family = published(
        parent={"Size": ["S", "M"], "Logo": ["Yes", "No"], "found": {"Color": "Grey"}},
        red={"Color": ["Red"], "Logo": ["Yes"], "found": {"Fit": "Slim"}},
        tan={"found": {"Color": "Tan"}},
        bare={},
    )
    assert (family["bare"], family["tan"]) == ({}, {"Color": ["Tan"]})
    assert "Color" not in family["parent"]


def test_a_parents_colour_gives_way_to_a_variants_own():
    family = published(parent={"Color": ["Black"]}, red={"found": {"Color": "Red"}}, bare={})
    assert (family["red"], family["bare"]) == ({"Color": ["Red"]}, {})


@pytest.mark.parametrize("name", ["Gender", "Zielgruppe"])
def test_a_parent_never_overrules_its_variants_own_text(name):
    family = published(parent={name: ["Men's"]}, hers={"found": {name: "Women's"}})
    assert family["hers"] == {name: ["Women's"]}


def test_a_variant_takes_only_those_of_its_parents_values_that_its_title_names():
    titles = {"parent": "Orla Phone", "small": "Orla Phone 64 GB", "bare": "Orla Phone, Red"}
    family = published(titles, parent={"Storage": ["64 GB", "128 GB"]}, small={}, bare={})
    assert (family["small"], family["bare"]) == ({"Storage": ["64 GB"]}, {})


def test_what_the_parents_text_says_too_is_no_variants_own_word():
    shared = {"Fabric": "Wool"}
    family = published(parent={"Fabric": ["Wool", "Silk"], "found": shared}, s={"found": shared})
    assert family["s"] == {"Fabric": ["Wool", "Silk"]}


def test_a_variants_title_counts_though_the_parents_text_says_the_same():
    hers, titles = {"Gender": "Women's"}, {"parent": "Boot", "hers": "Boot Women's"}
    family = published(titles, parent={"Gender": ["Men's"], "found": hers}, hers={"found": hers})
    assert family["hers"] == {"Gender": ["Women's"]}
    titles = dict.fromkeys(["parent", "small"], "Phone 64 GB")
    family = published(titles, parent={"Storage": ["64 GB", "128 GB"]}, small={})
    assert family["small"] == {"Storage": ["64 GB"]}


def test_variants_take_a_confirmed_value_as_the_sellers():
    policy, kept = (
        Policy(0.9, placeholder_test(), rules()),
        Correction("Fit", ["Slim"], ["Slim"], True),
    )
    decisions = {"parent": policy.decide("c", [("Fit", ["Slim"])], [], [kept]), "s": []}
    family = within_family("parent", "parent", decisions)
    assert [own.source for (own,) in family.values()] == ["person", "seller"]


def test_every_variant_of_a_very_large_family_inherits(night, tmp_path):
    rows = [row(f"v{n}", "Hose", parent_id="p") for n in range(LARGEST_FAMILY + 2)]
    night([row("p", "Hose", attributes={"Care": "Wipe"}), *rows])
    care = [
        r["product_id"]
        for r in table(tmp_path / "w", "enriched_catalog")
        if r["attribute"] == "Care"
    ]
    assert len(care) == len(set(care)) == LARGEST_FAMILY + 3
