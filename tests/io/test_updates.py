"""Updates, from an export and what a warehouse has. Each one passes through its importer."""

import zlib

import pytest
from helpers import rules
from importers import imported, load, save

from avepipe import InputError, Layout
from avepipe.io.shops import updates
from avepipe.io.shops.formats import SHOPS, Export
from avepipe.io.shops.shop import NOT_A_FILTER, TOO_MANY
from avepipe.io.shops.shopify import Shopify
from avepipe.io.shops.spelling import NO_ENTRY
from avepipe.io.shops.updates import Stored, write_update
from avepipe.io.shops.written_back import Written

COLOR, FIT = (f"{n} (product.metafields.custom.{n.lower()})" for n in ("Color", "Fit"))
PLAIN = {"Option1 Name": "Title", "Option1 Value": "Default Title"}


def shopify(handle, **cells):
    return {"Handle": handle, "Title": "Tee", "Vendor": handle, "Status": "draft"} | PLAIN | cells


def woo(number, *attributes, **cells):
    row = {"ID": number, "Type": "simple", "Name": "Tee", "Categories": "Tops"} | cells
    for slot, own in enumerate(attributes, start=1):
        kinds = ("name", "value(s)", "visible", "global")
        row |= {f"Attribute {slot} {kind}": cell for kind, cell in zip(kinds, own, strict=True)}
    return row


def magento(sku, pairs=""):
    return {"sku": sku, "product_type": "simple", "name": "Tee", "additional_attributes": pairs}


def stored(values, corrected=(), columns=(), written=()):
    lists = {name: [own] if isinstance(own, str) else own for name, own in values.items()}
    return Stored("c", zlib.crc32(b"Tee"), None, lists, [*corrected], [*columns], [*written])


@pytest.fixture
def update(tmp_path):
    """Returns the shop after the import, and the outcome."""

    def run(name, rows, products, **schema):
        export, out = (tmp_path / f"{stem}{SHOPS[name].suffix}" for stem in ("export", "update"))
        shop = save(export, rows)
        products = {id_: p if isinstance(p, Stored) else stored(p) for id_, p in products.items()}
        outcome = write_update(out, Export([export], name, Layout()), products, rules(**schema))
        run.file = load(out)
        return imported(name, shop, out), outcome

    return run


def test_shopify_keeps_variants_drafts_and_other_cells_and_creates_no_product(update):
    sized = {"Option1 Name": "Size", "Option1 Value": "S", "Option1 LinkedTo": "x", COLOR: "Moss"}
    rows = [shopify("a", **sized), {"Handle": "a", "Option1 Value": "M"}, {"Handle": "a"}]
    gained = {"a": {"Fit": "Slim", "Color": "Red"}, "b": {"Color": "Red"}, "gone": {"Fit": "Slim"}}
    shop, outcome = update("shopify", [*rows, shopify("b")], gained)
    assert [(row.get(COLOR), row.get(FIT)) for row in (shop[0], shop[3])] == [
        ("Moss", "Slim"), ("Red", "")
    ]  # fmt: skip
    assert outcome.left_out == {updates.HAS_ITS_OWN: 1, updates.NOT_IN_EXPORT: 1}
    assert list(outcome.to_create) == ["the metafield custom.fit (single_line_text_field)"]


def test_shopify_writes_no_product_whose_options_the_export_lacks(update):
    bare = {"Handle": "a", "Title": "Tee", "Vendor": "Pavio"}
    with pytest.raises(InputError, match="lacks Option1"):
        update("shopify", [bare], {"a": stored({"Fit": "Slim"}, columns=["option1"])})
    with pytest.raises(InputError, match="lacks Option1"):
        update("shopify", [bare, {"Handle": "a"}], {"a": {"Fit": "Slim"}})
    twins = [shopify("a"), {"Handle": "a", "Option1 Value": "Default Title"}, shopify("b")]
    gained = {"a": {"Fit": "Slim"}, "b": stored({"Fit": "Slim"}, columns=["option2"])}
    assert update("shopify", twins, gained)[1].products == 0


def test_a_column_that_the_export_lacks_is_not_written_unless_its_products_are_gone(update):
    gained = {"a": {"Color": "Red"}, "b": stored({}, columns=["customcolor"])}
    _, outcome = update("shopify", [shopify("a"), shopify("b")], gained)
    assert outcome.left_out == {updates.LACKS_COLUMN: 1}
    assert update("shopify", [shopify("a")], gained)[0][0][COLOR] == "Red"


def test_a_product_that_changed_or_is_given_twice_is_left_out(update):
    rows = [shopify("a", Title="Mug"), shopify("b"), shopify("b", Vendor="Other")]
    _, outcome = update("shopify", rows, {"a": {"Fit": "Slim"}, "b": {"Fit": "Slim"}})
    assert (outcome.products, outcome.left_out[updates.TEXT_CHANGED]) == (0, 1)


def test_shopifys_own_metafields_get_only_handles_that_the_export_has(update):
    column = "Färg (product.metafields.shopify.color-pattern)"
    rows = [shopify("a", **{column: "bla"}), shopify("b"), shopify("c")]
    rows.append(shopify("d", **{"Product Category": "Food"}))
    gained = {"b": {"Färg": "Blå"}, "c": {"Färg": "Grön"}, "d": {"Färg": "Blå"}}
    shop, outcome = update("shopify", rows, gained)
    assert [row[column] for row in shop] == ["bla", "bla", "", ""]
    assert (outcome.left_out[NO_ENTRY], outcome.to_create) == (1, {"entries of Färg": {"Grön"}})


def test_values_go_to_the_shops_own_fields(update):
    names = ("Gender", "gender"), ("Flavour", "flavour"), ("Cloth", "stuff"), ("Brand", "brand")
    columns = [f"{label} (product.metafields.custom.{key})" for label, key in names]
    row = shopify("a", **dict.fromkeys(["Google Shopping / Gender", *columns], ""))
    values = {"Gender": "Men", "Flavor": "Mint", "Material": "Wool", "Brand": "Pavio", "Cost": "9"}
    (after,), outcome = update("shopify", [row], {"a": values}, Material={"column": "custom.stuff"})
    assert after == row | dict(zip(columns, values.values(), strict=False))
    assert (outcome.left_out, outcome.to_create) == ({NOT_A_FILTER: 1}, {})
    _, outcome = update("shopify", [row], {"a": {"Fit": "Slim"}}, Fit={"column": "Status"})
    assert outcome.left_out == {NOT_A_FILTER: 1}


@pytest.mark.parametrize(
    ("rule", "shops", "value", "written"),
    [
        (None, "2.00", "-2.00", "-2.00"),
        (None, "6", "6'", "6'"),
        (None, "SLIM-FIT", "slim fit", "SLIM-FIT"),
        (None, "", "=1+1", ""),
        (None, "", "-1+cmd|x", ""),
        ({"unit": "mm"}, "", "10,000MM", "10000 mm"),
        ({"unit": "mm"}, "10k", "10k", "10000 mm"),
        ({"unit": "kg"}, "", "2,000 kg", ""),
        (None, "", "-5 to 40 °C", "-5 to 40 °C"),
        (None, "gid://shopify/Metaobject/1", "Blue", ""),
        ({"unit": "mm"}, "10 m", "10 m", "10000 mm"),
        ({"unit": "mm", "bare_unit": "mm"}, "98", "10 cm", "100"),
        ("count", "", "Pack of 12", "12"),
        ("yes-no", "", "Yes", "TRUE"),
        ("yes-no", "TRUE", "No", "FALSE"),
        ("yes-no", "ja", "Yes", "ja"),
        ({"values": {"Grey": ["gray"]}}, "Gray", "Grey", "Gray"),
        ({"values": {"Blue": ["navy"]}}, "Navy", "Blue", "Blue"),
    ],
)
def test_a_value_is_spelled_for_the_filter_and_never_changed(update, rule, shops, value, written):
    rows = [shopify("a", **{COLOR: shops}), shopify("b")]
    assert update("shopify", rows, {"b": {"Color": value}}, Color=rule)[0][1][COLOR] == written


def test_what_would_make_the_file_too_large_waits_for_the_next(update, monkeypatch):
    monkeypatch.setattr(Shopify, "most_bytes", 1_000)
    handles = [f"h{number}" for number in range(50)]
    _, outcome = update("shopify", [*map(shopify, handles)], {h: {"Fit": "Slim"} for h in handles})
    assert outcome.products == 50 - outcome.left_out[updates.TOO_LARGE] == len(update.file) < 50


def test_matrixify_gets_its_own_columns(update):
    lists = "Metafield: custom.gender [list.single_line_text_field]"
    material = "Metafield: custom.material [single_line_text_field]"
    width, care = "Metafield: custom.width [number_integer]", "Metafield: custom.care [json]"
    row = shopify("a", **{"Body HTML": "", lists: "", material: "Wool", width: "", care: ""})
    values = {"Gender": ["Men", "Women"], "Material": "Cotton", "Fit": "Slim"}
    values |= {"Width": "10 cm", "Care": "Wipe"}
    new = {lists: '["Men", "Women"]', "Metafield: custom.fit [single_line_text_field]": "Slim"}
    assert update("shopify", [row], {"a": values}, Width={"unit": "mm"})[0] == [
        row | new | {width: "100"}
    ]


RED, SEEN = Written("Color", "Color", "Red"), Written("Color", "Color", "Red", has_appeared=True)
WINE = Written("Color", "Color", "Wine", has_appeared=True, number=1)


@pytest.mark.parametrize(
    ("cell", "product", "after", "told"),
    [
        ("", stored({"Color": "Red"}, written=[RED]), "Red", []),
        ("red", stored({"Color": "Red"}, written=[RED]), "red", []),
        ("", stored({"Color": "Red"}, written=[RED, SEEN]), "", [updates.REJECTED]),
        ("", stored({"Color": "Wine"}, ["Color"], written=[RED, SEEN]), "Wine", []),
        ("Red", stored({"Color": "Wine"}, ["Color"], written=[RED]), "Wine", []),
        (
            "Red",
            stored({"Color": "Wine"}, ["Color"], written=[SEEN, WINE]),
            "Red",
            [updates.REJECTED],
        ),
        ("Wine", stored({"Color": "Red"}, ["Color"], written=[SEEN, WINE]), "Red", []),
        ("Red", stored({"Color": []}, ["Color"], written=[RED]), "", []),
        ("Red", stored({"Color": "Wine"}, written=[RED]), "Red", ["a: Color Red"]),
        ("Red", stored({}, written=[RED]), "Red", ["a: Color Red"]),
        ("Tan", stored({"Color": "Wine"}, ["Color"], written=[RED]), "Tan", [updates.HAS_ITS_OWN]),
    ],
)
def test_what_a_written_value_means_in_a_later_export(update, cell, product, after, told):
    (row,), outcome = update("shopify", [shopify("a", **{COLOR: cell})], {"a": product})
    assert (row[COLOR], [*+outcome.left_out, *outcome.withdrawn]) == (after, told)


def test_woocommerce_repeats_all_attributes_and_gives_variations_none(update):
    attributes = (
        ("Colour", r"Red\, Tan", "1", "1"),
        ("Shelf", "B12", "0", "0"),
        ("Fit", "", "1", "1"),
    )
    rows = [woo("1", *attributes, Brands=""), woo("2", Type="variation", Parent="id:1")]
    values = {"Color": "Blue", "Shelf": "A", "Fit": "Slim, tall", "Brand": "Pavio", "Type": "Polo"}
    values["A name that no slug can hold, by far"] = "x"
    (parent, _), outcome = update("woocommerce", rows, {"1": values, "2": {"Fit": "Slim"}})
    filled = ("Fit", r"Slim\, tall", "1", "1"), ("Product Type", "Polo", "1", "1")
    assert parent == woo("1", *attributes[:2], *filled, Brands="Pavio", Parent="")
    assert outcome.left_out.total() == 4


def test_a_local_attribute_does_not_make_its_reserved_name_global(update):
    rows = [woo("1", ("Type", "Polo", "1", "0")), woo("2")]
    assert update("woocommerce", rows, {"2": {"Type": "Henley"}})[0][1] == woo(
        "2", ("Product Type", "Henley", "1", "1")
    )


def test_a_woocommerce_shop_with_no_attributes_gets_its_first(update):
    gained = {"1": {"Fit": "Slim"}, "2": stored({"Fit": "Slim"}, columns=["attributes"])}
    (first, second), _ = update("woocommerce", [woo("1"), woo("2")], gained)
    assert (first, second) == (woo("1", ("Fit", "Slim", "1", "1")), woo("2"))


def test_magento_gets_options_as_it_spells_them_and_none_of_its_own_fields(update):
    rows = [magento("A", "material=Coolmax&trade;|Wool,color=Red,flavour=Mint"), magento("B")]
    values = {"Material": ["Coolmax™", "Silk"], "Color": ["Red", "Tan"], "Flavor": "Mint"}
    values |= {"Description": "Soft", "Cost": "4", "Sleeve Length": "Long"}
    (_, after), outcome = update("magento", rows, {"B": values})
    assert after == magento("B", "material=Coolmax&trade;|Silk,flavour=Mint,sleeve_length=Long")
    assert outcome.left_out == {NOT_A_FILTER: 2, TOO_MANY: 1}
    assert outcome.to_create["options of material"] == {"Silk"}
    with pytest.raises(InputError, match="lacks product_type"):
        update("magento", [{"sku": "B", "name": "Tee"}], {"B": values})


def test_google_keeps_its_details_and_gets_its_own_words(update):
    details = "General:Origin:Peru,Diet:Sugar free:No"
    rows = [{"id": id_, "title": "Tee", "product_detail": details} for id_ in "12"]
    first = {"Gender": "Men's", "Scale": "1:12", "Sugar free": "Yes", "Size type": "Slim"}
    (one, two), outcome = update("google", rows, {"1": first, "2": {"Colour": ["Red", "Tan"]}})
    assert (one["gender"], one["product_detail"]) == ("male", f'{details},:Scale:"1:12"')
    assert (two["color"], two["product_detail"]) == ("Red/Tan", details)
    assert outcome.left_out.total() == 2
