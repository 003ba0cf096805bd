from helpers import rules

from avepipe.publishing.precedence import Policy, Suggestion
from avepipe.publishing.variants import within_family
from avepipe.text.placeholders import placeholder_test


def published(**members):
    """Each member has a seller's values, and under `found` the model's."""
    policy, decisions = Policy(0.9, placeholder_test(), rules()), {}
    for name, given in members.items():
        found = [Suggestion(n, v, v, 0.95, "v") for n, v in given.pop("found", {}).items()]
        decisions[name] = policy.decide("c", given.items(), found, [])
    family = within_family("parent", "parent", decisions)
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
