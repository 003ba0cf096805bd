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


@pytest.mark.parametrize(
    ("given", "known"),
    [
        ("Garden > Accessories", None),
        ("Accessories", None),
        ("Shop > Phones > Accessories", "Phones > Accessories"),
        ("Cases", "Phones > Cases"),
        ("Women > Tops > Tees", None),
        (r"All/Kitchen/Pots\/Pans/Lids", "Kitchen > Pots/Pans"),
        (r"Sale,Nuts\, Seeds > Raw", "Nuts, Seeds"),
    ],
)
def test_a_last_part_matches_only_if_no_other_contradicts_it(given, known):
    names = ["Phones > Accessories", "Bikes > Accessories", "Phones > Cases", "Men > Tops > Tees"]
    names += ["Kitchen > Pots/Pans", "Pans", "Nuts, Seeds", "Nuts"]
    assert Categories(names).find(given) == known
