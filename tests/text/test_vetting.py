"""What becomes of an extractor's answer, marked here by [brackets], in its text."""

import re

import pytest

from avepipe import Labelled, Product, Value
from avepipe.schema.spellings import learn_spellings
from avepipe.text.vetting import vetted


def finished(marked, *attributes, known=()):
    title, answers = re.sub(r"[\[\]]", "", marked), []
    for number, match in enumerate(re.finditer(r"\[(.*?)\]", marked)):
        start = match.start() - 2 * number
        answers.append(
            Value(attributes[number], match[1], "title", start, start + len(match[1]), 1)
        )
    spellings = learn_spellings([Labelled(Product("c", "t"), {attributes[0]: list(known)})])
    values = vetted(Product("c", title), answers, spellings.knows)
    assert all(title[value.start : value.end] == value.value for value in values)
    return [value.value for value in values]


@pytest.mark.parametrize(
    ("marked", "whole"),
    [
        ("Rice-Basmati-2,[5 kg], 40 Cups", "2,5 kg"),
        ("Lip Balm .[15 oz] (Pack of 4)", ".15 oz"),
        ("Flour 2 [1/2 lb]", "2 1/2 lb"),
        ("Flour 2-1/[2 lb]", "2-1/2 lb"),
        ("Whey 1 [250 g]", "1 250 g"),
        ("Power Bank 10,[000 mAh]", "10,000 mAh"),
        ("Oats 2 lb [3 oz]", "2 lb 3 oz"),
        ("Oats [2 lb] 3 oz", "2 lb 3 oz"),
        ("Ladder 6&#39; [2&quot;]", "6&#39; 2&quot;"),
        ("Tee 3[/4 sleeve]", "3/4 sleeve"),
        ("Boot, [Size 10].5", "Size 10.5"),
        ("L'[Avenue] Cream", "L'Avenue"),
        ("[Marlow]'s Granola", "Marlow's"),
        ("Water 12×0,[5 L]", None),
        ("Water [330ml] x 24", None),
        ("Water 6 [330 ml]", None),
        ("Dog Food for 5-[7 kg]", None),
        ("Dryer 110/[220V]", None),
        ("Runner 574,[9 M US]", None),
        ("Rice [2],5 kg", None),
        ("Rice [12] oz", None),
        ("That'[s] the tee", None),
        ("That&rsquo;[s] the tee", None),
        ("[Don]'t Stop Tee", None),
    ],
)
def test_a_cut_value_is_made_whole_or_dropped(marked, whole):
    assert finished(marked, "Size") == ([whole] if whole else [])


@pytest.mark.parametrize(
    "marked",
    [
        "Lotion SPF 50 [100 ml]",
        "Vitamin B12 [500 mcg]",
        "Soap, Pack of 2-[12 oz]",
        "Loafer,Black,[10 M US]",
        "Loafer, [10] M US",
        "Cream 50ml/[1.7 oz]",
        "Sheet [8-1/2] x 11",
        "Drive [431933-001] HP",
        "Tea, Net Wt.[12 oz]",
    ],
)
def test_a_whole_value_beside_another_number_stays(marked):
    assert finished(marked, "Size") == re.findall(r"\[(.*)\]", marked)


def test_a_value_does_not_grow_into_another():
    assert finished("Rice [2] [1/2 lb]", "Pack", "Weight") == []


def test_labels_may_leave_out_a_unit_or_a_possessive():
    assert finished("[Men]'s Boot", "Gender", known=["Men"]) == ["Men"]
    assert finished("Laptop [15.6] inch", "Screen", known=["15.6"]) == ["15.6"]
    assert finished("Rice 2,[5 kg]", "Weight", known=["5 kg"]) == ["2,5 kg"]


@pytest.mark.parametrize(
    ("attribute", "marked", "meant"),
    [
        ("Material", "Imitation [Leather] Belt", "Imitation Leather"),
        ("Upper", "Vegan-[Suede] Boot", "Vegan-Suede"),
        ("Material", "[Wood] Effect Shelf", "Wood Effect"),
        ("Material", "Faux Patent [Leather] Pump", None),
        ("Material", "Faux <b>[Leather]</b> Pump", None),
        ("Material", "Non-[Leather] Oxford", None),
        ("Caffeine", "Coffee, Not [Decaffeinated]", None),
        ("Caffeine", "Coffee that isn't [Decaf]", None),
        ("Caffeine", "Coffee, no longer [Decaf]", None),
        ("Caffeine", 'Coffee (Not "[Decaf]")', None),
        ("Caffeine", "Coffee, NOT: [Decaf]", None),
        ("Scent", "Shampoo without [Coconut]", None),
        ("Scent", "Shampoo without Lime or [Coconut]", None),
        ("Scent", "Shampoo, free of Lime, Mint and [Coconut]", None),
        ("Scent", "Shampoo, [Coconut]-Free", None),
        ("Scent", "Shampoo, [Coconut Free]", None),
        ("Flavor", "Granola, [No Honey]", None),
        ("Claim", "Granola, Not [Gluten Free]", None),
        ("Brand", "[Dentiq] Compatible Brush Heads", None),
        ("Brand", "[Dentiq] Compatible¹ Brush Heads", None),
        ("Accessory", "[Charger] not included²", None),
        ("Brand", "[Dentiq] Sonic Compatible Brush Heads", None),
        ("Brand", "Brush Heads Compatible with [Dentiq]", None),
        ("Brand", "Brush Heads Compatible with Orla, [Dentiq] and Sonara", None),
        ("Brand", "Fits Orla [Dentiq] Brushes", None),
        ("Brand", "Insoles for [Pavio] Clogs", None),
        ("Brand", "[For Pavio] Clogs, Insoles", None),
        ("Brand", "[Mokaro] Style Dark Roast", None),
        ("Manufacturer", "Compare to [Nutrelle] Tablets", None),
        ("Allergens", "Bar, [Gluten] Free", None),
        ("Allergens", "Bar, Gluten Free, No [Peanut]", None),
        ("Allergens", "Bar, [Nut], Gluten and Dairy Free", None),
        ("Allergens", "Bar. [Peanut]: No", None),
        ("Compatible Devices", "Case for Orla 14 (Not [Orla 15])", None),
        ("Compatible Devices", "Case, does not fit Orla 14 Pro or [Orla 15]", None),
        ("Compatible Devices", "Case for [Orla 14] (Not Orla 15)", "Orla 14"),
        ("Coffee Maker Type", "Filters for [Drip] Style Brewers", "Drip"),
        ("Free from", "[Peanut] Butter Cups", None),
        ("Free from", "Cups without [Peanut]", "Peanut"),
        ("Color", "Bottle. Also comes in green and [red].", None),
        ("Color", "Also comes in green. This one is [red].", "red"),
        ("Color", "No Show Socks, [Black] and White", "Black"),
        ("Color", "<td>No</td><td>[Black]</td>", "Black"),
        ("Color", "Glasses with [Amber] Lenses", None),
        ("Color", "Mat Cleaner, [Green] Tea", None),
        ("Flavor", "[Vanilla], Gluten and Dairy Free", "Vanilla"),
        ("Size", "Tee, XX-[Large]", "XX-Large"),
        ("Size", "Tee, Extra [Large]", "Extra Large"),
        ("Size", "H&[M] Tee", None),
        ("Size", "U.[S]. Made Tee", None),
        ("Size", "Orion Tee-[M]-Red", "M"),
        ("Gender", "X-[Men] Poster", None),
        ("Claim", "Gum, [Sugar Free]", "Sugar Free"),
        ("Claim", "[Non-GMO] Oats", "Non-GMO"),
        ("Free from", "[Gluten] Free Oats", "Gluten"),
        ("Gender", "Shampoo for [Men]", "Men"),
        ("Fits", "Brush Heads Compatible with [Dentiq]", "Dentiq"),
        ("Compatible Brand", "Case for [Dentiq]", "Dentiq"),
        ("Brand", "[Pavio] Free Run Shoe", "Pavio"),
        ("Brand", "[Sonara] Compatible with Dentiq", "Sonara"),
        ("Brand", "Heads Compatible with Dentiq by [Sonara]", "Sonara"),
        ("Scent", "Lotion, [Fragrance Free]", "Fragrance Free"),
        ("Flavor", "Vegan [Vanilla] Shake", "Vanilla"),
        ("Flavor", "Sugar Free [Vanilla] Syrup", "Vanilla"),
        ("Color", "Faux [Black] Fur, Free Shipping", "Black"),
    ],
)
def test_a_reversed_value_is_taken_whole_or_dropped(attribute, marked, meant):
    assert finished(marked, attribute) == ([meant] if meant else [])
