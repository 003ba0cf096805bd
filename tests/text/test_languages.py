"""Claims, denials and word forms in each language, through a model of a schema alone."""

import pytest
from helpers import phrase_model, rules, said

NUT = ["Haselnuss", "noisette", "avellana", "avelã", "nocciola", "hazelnoot", "orzech", "фундук"]
LEATHER = ["Leder", "cuir", "piel", "couro", "pelle", "leer", "skóra", "кожа", "шкіра"]
BLACK = ["schwarz", "noir", "negro", "preto", "nero", "zwart", "czarny", "черный", "чорний"]


@pytest.fixture(scope="module")
def model():
    return phrase_model(
        Flavor={"values": {"Hazelnut": NUT}},
        Material={"values": {"Leather": LEATHER, "Wool": ["lã"], "Cotton": ["algodón"]}},
        Color={"values": {"Black": BLACK, "Green": ["grün"]}},
        Gender={"values": {"Men": ["men's"], "Women": ["women's"], "Unisex": None}},
        Size={"values": {"L": ["large"], "XL": ["x-large"]}},
        Vegan="yes-no",
        **{"Gluten free": "yes-no", "Sugar free": "yes-no"},
    )


@pytest.mark.parametrize(
    ("attribute", "text", "answers"),
    [
        ("Gluten free", "Oat Bar. Gluten Free: No", ["No"]),
        ("Gluten free", "<ul><li>Vegan: No</li><li>Gluten Free: Yes</li></ul>", ["Yes"]),
        ("Gluten free", "<tr><td>Gluten Free</td><td>No</td></tr>", ["No"]),
        ("Gluten free", "Gluten free: ask us", []),
        ("Gluten free", "Oat Bar, Not Certified Gluten Free", []),
        ("Gluten free", "Oat Bar, also available gluten free", []),
        ("Gluten free", "Oat Bar, Gluten and Dairy Free", ["Yes"]),
        ("Gluten free", "Oat Bar, free from soy, gluten and milk", ["Yes"]),
        ("Gluten free", "Oat Bar, not gluten or dairy free", []),
        ("Gluten free", "Oat Bar, contains gluten", ["No"]),
        ("Gluten free", "Haferriegel, glutenfrei", ["Yes"]),
        ("Gluten free", "Haferriegel, nicht glutenfrei", ["No"]),
        ("Gluten free", "Barre sans gluten", ["Yes"]),
        ("Sugar free", "Juice, No Sugar Added", []),
        ("Sugar free", "Jus sans sugar ajouté", []),
        ("Sugar free", "Mints with Sugar Alcohols", []),
        ("Vegan", "Fudge, Not Suitable for a Vegan Diet", []),
        ("Vegan", "Fudge, Kosher: Yes, Vegan: No", ["No"]),
        ("Vegan", "Fudge. Vegan? No.", []),
        ("Vegan", "Bonbons, nicht vegan", ["No"]),
        ("Vegan", "Drop. Vegan: nee", ["No"]),
        ("Vegan", "Vegan Fudge", ["Yes"]),
    ],
)
def test_a_claim_is_never_reversed(model, attribute, text, answers):
    assert said(model, attribute, "Snack", text) == answers


@pytest.mark.parametrize(
    ("denied", "stated"),
    [
        ("Riegel ohne Haselnuss", "Riegel mit Haselnuss"),
        ("Riegel, Haselnuss-frei", "Haselnuss-Riegel"),
        ("Barre sans cannelle ni noisette", "Barre à la noisette"),
        ("Barrita sin avellana", "Barrita con avellana"),
        ("Barra sem avelã", "Barra com recheio no avelã"),
        ("Barretta senza nocciola", "Barretta alla nocciola"),
        ("Reep zonder hazelnoot", "Reep met hazelnoot"),
        ("Baton bez orzechów", "Baton z orzechami"),
        ("Батончик без фундука", "Батончик с фундуком"),
        ("Батончик не містить фундука", "Батончик з фундуком"),
        ("Sweet Sin Hazelnut", "Sweet Sin Hazelnut with a Soft Centre"),
    ],
)
def test_a_denied_value_is_withheld_in_every_language(model, denied, stated):
    assert (said(model, "Flavor", denied), said(model, "Flavor", stated)) == ([], ["Hazelnut"])


@pytest.mark.parametrize(
    "title",
    [
        "Gürtel in Leder-Optik", "Ceinture effet cuir", "Cinturón de piel sintética",
        "Cinto de couro ecológico", "Cintura in finta pelle", "Riem van imitatie leer",
        "Pasek ze sztucznej skóry", "Ремень из искусственной кожи", "Ремінь зі штучної шкіри",
    ],
)  # fmt: skip
def test_an_imitation_is_not_the_material(model, title):
    assert said(model, "Material", title) == []


@pytest.mark.parametrize(
    "title",
    [
        "schwarze Tasche", "Sacoche noire", "Mochila negra", "Bolsa preta", "Borsa nera",
        "zwarte tas", "czarna torba", "чёрная сумка", "чорна сумка",
    ],
)  # fmt: skip
def test_an_entry_matches_its_inflected_forms(model, title):
    assert said(model, "Color", title) == ["Black"]


def test_an_entry_matches_without_its_accents_unless_it_is_very_short(model):
    assert said(model, "Color", "Tasche, gruen") == said(model, "Color", "GRUN") == ["Green"]
    assert said(model, "Material", "BOLSO DE ALGODON") == ["Cotton"]
    assert said(model, "Material", "Sac fait à la main") == []


def test_an_english_list_is_not_inflected():
    model = phrase_model(Size={"values": ["Small"]}, Color={"values": ["Silver"]})
    assert said(model, "Size", "A smaller Silva") == said(model, "Color", "A smaller Silva") == []


@pytest.mark.parametrize(
    ("attribute", "title", "answers"),
    [
        ("Gender", "Tee for Men and Women", []),
        ("Gender", "Men's/Women's Tee", []),
        ("Gender", "Unisex Tee for Men & Women", ["Unisex"]),
        ("Gender", "Women's Tee - Men's Fit", ["Men"]),
        ("Size", "Tee, XX-Large", []),
        ("Size", "Tee, Extra Large", []),
        ("Size", "Tee, 2XL", []),
        ("Size", "Tee, X-Large", ["XL"]),
    ],
)
def test_neither_a_rival_nor_part_of_a_phrase_is_a_value(model, attribute, title, answers):
    assert said(model, attribute, title) == answers


@pytest.mark.parametrize(
    ("rule", "value", "normalized"),
    [
        ({"unit": "g"}, "1,5 quilos", "1500"),
        ({"unit": "g"}, "200 грамів", "200"),
        ({"unit": "cm"}, "3 mètres", "300"),
        ({"unit": "cm"}, "30 centimetros", "30"),
        ({"unit": "l"}, "5 litrów", "5"),
        ("count", "Dreierpack", "3"),
        ("count", "confezione da sei", "6"),
        ("count", "16 sachets de 2 g", "16"),
        ("count", "bis zu 12", None),
        ("count", "10 x 12 cm", None),
        ("yes-no", "Tak", "Yes"),
        ("yes-no", "нет", "No"),
    ],
)
def test_units_counts_and_answers_are_read(rule, value, normalized):
    assert rules(a=rule).normalize("c", "a", value) == normalized
