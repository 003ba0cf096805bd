import pytest

from avepipe.schema.categories import Categories, main_category

KNOWN = Categories(["Shoes", "Food", "Food > Tea", "Arts, Crafts"], [["Shoes", "Footwear"]])


@pytest.mark.parametrize(
    ("given", "known"),
    [
        (" SHOES", "Shoes"),
        ("Shoes > Sneakers", "Shoes"),
        ("Food/Tea/Green", "Food > Tea"),
        ("Food &gt; Jam", "Food"),
        ("Default Category/Men/Shoes", "Shoes"),
        ("Footwear > Boots", "Shoes"),
        ("Sale,Food,Food > Tea", "Food > Tea"),
        ("Arts, Crafts > Glue", "Arts, Crafts"),
        ("Garden", None),
        ("Snowshoes", None),
    ],
)
def test_a_category_is_read_as_the_most_specific_known_one(given, known):
    assert KNOWN.find(given) == known


def test_training_takes_the_deepest_of_several_listings():
    assert main_category("All/Sale,All/Men/Tops,All") == "All/Men/Tops"
    assert main_category("Arts, Crafts") == "Arts, Crafts"


def test_an_accent_matches_however_it_is_stored():
    assert Categories(["Caf\u00e9"]).find("Cafe\u0301") == "Caf\u00e9"
