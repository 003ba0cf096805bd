"""How far a denial reaches, and what it leaves standing."""

import pytest
from helpers import phrase_model, said

THINGS = {"values": {"Milk": ["melk"], "Peanut": ["pinda"], "Gluten": None}, "multiple": True}
PHONES = {"values": ["iPhone 14", "iPhone 15", "Galaxy S23"], "multiple": True}
CLAIMS = ["Waterproof", "Vegan", "Gluten free", "Milk free", "Sugar free", "Batteries included"]


@pytest.fixture(scope="module")
def model():
    return phrase_model(
        Allergens=THINGS,
        Fits=PHONES,
        Gender={"values": {"Men": ["Herren"], "Women": ["Damen"]}},
        Material={"values": {"Cotton": ["coton"], "Marble": None, "Wood": None}},
        Brand={"values": ["Dyson", "Bosch", "Nivea"]},
        Size={"values": ["S", "M", "XL"]},
        Pack="count",
        **{"Free from": THINGS},
        **dict.fromkeys(CLAIMS, "yes-no"),
    )


@pytest.mark.parametrize(
    ("attribute", "text"),
    [
        ("Waterproof", "Not Windproof/Waterproof"),
        ("Waterproof", "We cannot guarantee that this coat is waterproof."),
        ("Waterproof", "It is not meant to be waterproof"),
        ("Waterproof", "Waterproof version also available"),
        ("Waterproof", "Waterproof? Unfortunately not."),
        ("Sugar free", "Almost sugar free jam"),
        ("Gluten free", "Gluten Free\nNo"),
        ("Gluten free", "Auch glutenfrei erhältlich"),
        ("Gluten free", "N'est pas garanti sans gluten"),
        ("Milk free", "Contains milk and gluten free oats"),
        ("Vegan", "Neither vegan nor organic"),
    ],
)
def test_a_denied_or_doubted_claim_is_not_a_yes(model, attribute, text):
    assert "Yes" not in said(model, attribute, "Thing", text)


@pytest.mark.parametrize(
    ("attribute", "text", "answers"),
    [
        ("Waterproof", "Not cheap but waterproof", ["Yes"]),
        ("Waterproof", "It does not fade. Waterproof.", ["Yes"]),
        ("Waterproof", "Non slip waterproof mat", ["Yes"]),
        ("Vegan", "Vegan and Gluten Free Cookies", ["Yes"]),
        ("Gluten free", "Barre sans lactose ni gluten", ["Yes"]),
        ("Batteries included", "Batteries not included", ["No"]),
        ("Milk free", "Free from artificial colours, contains milk", ["No"]),
        ("Free from", "Free from artificial colours, contains milk", []),
        ("Free from", "Gluten Free: No", []),
        ("Free from", "Not free from gluten", []),
        ("Allergens", "Bevat geen melk of pinda", []),
        ("Allergens", "No traces of peanut", []),
        ("Allergens", "Free from:<ul><li>Milk</li><li>Peanut</li></ul>", []),
        ("Material", "Robe sans manches en coton", ["Cotton"]),
        ("Fits", "For iPhone 14. Not compatible with Samsung Galaxy S23", ["iPhone 14"]),
        ("Fits", "Incompatible with iPhone 15", []),
        ("Fits", "iPhone 15 is not supported", []),
        ("Fits", "For iPhone 14 Plus, Galaxy S23+", []),
        ("Fits", "For iPhone 14. Not for iPhone 15, Galaxy S23", ["iPhone 14"]),
        ("Fits", "Not for iPhone 15, fits Galaxy S23", ["Galaxy S23"]),
        ("Fits", "Case, No Magnet, Galaxy S23", ["Galaxy S23"]),
        ("Fits", "For iPhone 14 Plus, Galaxy S23", ["Galaxy S23"]),
        ("Gluten free", "Kekse, gluten- und laktosefrei", ["Yes"]),
        ("Allergens", "Kekse, gluten- und laktosefrei", []),
        ("Allergens", "Coconut Milk with Peanut", ["Peanut"]),
        ("Material", "Marble Print Mat, wood grain finish", []),
        ("Material", "Cotton Print Dress", ["Cotton"]),
        ("Brand", "Filtre pour aspirateur Dyson", []),
        ("Brand", "Filtr do odkurzacza Bosch", []),
        ("Brand", "Crème pour mains Nivea", ["Nivea"]),
        ("Size", "Shirt 2 XL", []),
        ("Size", "Cable 2 M for Galaxy S Pen", []),
        ("Size", "Size XL. The model is wearing size M.", ["XL"]),
        ("Gender", "Socks for Men Women", []),
        ("Gender", "Socks for Men and for Women", []),
        ("Gender", "Damen- und Herren-Socken", []),
        ("Pack", "Serviettes 1 000 pièces", []),
        ("Pack", "Holds up to 12 pcs", []),
    ],
)
def test_a_denial_takes_only_what_it_reaches(model, attribute, text, answers):
    assert said(model, attribute, "Thing", text) == answers


def test_a_limit_is_no_weight_and_a_network_is_no_gram():
    weight, capacity = (phrase_model(**{n: {"unit": "g"}}) for n in ("Weight", "Load capacity"))
    assert said(weight, "Weight", "Phone 5G", "Carries up to 2 kg") == []
    assert said(capacity, "Load capacity", "Hook", "Carries up to 2 kg") == ["2000"]


@pytest.mark.parametrize(
    ("description", "colors", "sugar_free"),
    [
        ("A sugar free version is also available.", [], []),
        ("Sugar free also available", [], []),
        ("Looking for a sugar free option? Try our tea.", [], []),
        ("It is black. A red one is also available.", ["Black"], []),
        ("Black, red also available", ["Black"], []),
        ("Sugar free and black (also available in red)", ["Black"], ["Yes"]),
    ],
)
def test_another_product_may_be_named_before_also_available(description, colors, sugar_free):
    model = phrase_model(Color={"values": ["Black", "Red"]}, **{"Sugar free": "yes-no"})
    assert said(model, "Color", "Marlo Cola", description) == colors
    assert said(model, "Sugar free", "Marlo Cola", description) == sugar_free
