"""Shops' exports as they write them, without Spark."""

import json

import pytest

from avepipe import InputError, Layout
from avepipe.io.shops.formats import OURS, read_catalog_sheet
from avepipe.io.shops.imports import Gain, write_import


def read(folder, text, name="c.csv", **layout):
    (folder / name).write_text(text, encoding="utf-8")
    header, rows = read_catalog_sheet(folder / name, Layout(**layout), [])
    ours = [name.removeprefix(OURS) for name in header if name.startswith(OURS)]
    products = [dict(zip(ours, row.cells, strict=False)) for row in rows]
    return [p | {"attributes": json.loads(p["attributes"])} for p in products if p.get("title")]


def written(folder, product, shop, **values):
    gain = Gain(product["product_id"], product["shop_format"], product["shop_cells"], [], values)
    list(write_import(folder / "out", shop, [gain]))
    return (folder / "out").read_text().splitlines()


@pytest.mark.parametrize(
    ("handle", "body", "case"),
    [("Handle", "Body (HTML)", str), ("URL handle", "Description", str.capitalize)],
)
def test_shopify_options_are_read_by_their_names(tmp_path, handle, body, case):
    options = ",".join(case(f"Option{n} {kind}") for n in (1, 2) for kind in ("Name", "Value"))
    fields = "Fabric (product.metafields.shopify.fabric),Cost (product.metafields.custom.cost)"
    text = f"""{handle},Title,{body},Vendor,Type,{options},{fields}
mitt,Mitt,,Pavio,Gloves,Size,S,Color,Red,wool; silk,9
mitt,,,,,,M,,Red,,
hat,Hat,,,Hats,Color,Tan,,,,
wax,Wax,,,Care,Title,Default Title,,,,
"""
    mitt, hat, wax = read(tmp_path, text, attribute_columns={"Color": "Option1 Value"})
    assert mitt["attributes"] == {
        "Brand": ["Pavio"], "Size": ["S", "M"], "Color": ["Red"], "Fabric": ["wool", "silk"]
    }  # fmt: skip
    assert (hat["attributes"], wax["attributes"]) == ({"Color": ["Tan"]}, {"Color": []})


def test_woocommerce_commas_escapes_and_parents(tmp_path):
    text = r"""ID,SKU,Name,Categories,Description,Parent,Attribute 1 name,Attribute 1 value(s)
1,boot,Boot,Shoes,"Shaft is 8\" tall\nLeather",,Color,"Brown, Red\, White and Blue"
2,,Boot - Brown,,,boot,Color,Brown
3,,Boot - Red,,,id:1,Color,Red
"""
    parent, *variants = read(tmp_path, text)
    assert parent["description"] == 'Shaft is 8" tall\nLeather'
    assert parent["attributes"] == {"Color": ["Brown", "Red, White and Blue"]}
    assert [variant["parent_id"] for variant in variants] == ["1", "1"]
    assert written(tmp_path, parent, "woocommerce", Color=["Tan"], Fit=["Slim, tall"]) == [
        "ID,Attribute 1 name,Attribute 1 value(s),Attribute 2 name,Attribute 2 value(s),"
        "Attribute 2 visible,Attribute 2 global",
        r'1,Color,"Brown, Red\, White and Blue",Fit,"Slim\, tall",1,1',
    ]
    assert written(tmp_path, variants[0], "woocommerce", Fit=["Slim"]) == ["ID"]


def test_magento_views_dates_attributes_and_variations(tmp_path):
    text = """sku,store_view_code,name,updated_at,additional_attributes,configurable_variations
T-S,de,Hemd,,,
T-S,,Tee-S,"3/7/24, 2:05 PM","has_options=0,size=S,cost=4",
T,,Tee,,"material=Wool|Silk,care=Wash, then dry","sku=T-S,size=S|sku=T-M,size=M"
"""
    variant, parent = read(tmp_path, text)
    assert [variant[name] for name in ("title", "parent_id", "updated_at", "attributes")] == [
        "Tee-S", "T", "2024-03-07T14:05:00", {"size": ["S"]}
    ]  # fmt: skip
    assert parent["attributes"] == {"material": ["Wool", "Silk"], "care": ["Wash, then dry"]}


def test_a_google_feed_reads_alike_as_text_and_xml(tmp_path):
    fields = {"id": "1", "title": "Tee", "item_group_id": "g", "color": "Red/Tan", "size": ""}
    tags = "".join(f"<g:{name}>{cell}</g:{name}>" for name, cell in fields.items())
    xml = (
        f'<rss xmlns:g="http://base.google.com/ns/1.0"><channel><item>{tags}</item></channel></rss>'
    )
    (product,) = read(
        tmp_path, "\t".join(fields) + "\n" + "\t".join(fields.values()) + "\n", "c.tsv"
    )
    assert read(tmp_path, xml, "c.xml") == [product]
    assert product["attributes"] == {"color": ["Red", "Tan"]}
    gained = {"Color": ["Blue"], "Gender": ["Men's"], "Fit": ["Slim"], "Size": ["=1+1"]}
    assert written(tmp_path, product, "google", **gained) == [
        "id\tgender\tproduct_detail", "1\tmale\t:Fit:Slim"
    ]  # fmt: skip
    with pytest.raises(InputError, match="Cannot read the feed"):
        read(tmp_path, xml[:-9], "c.xml")
    with pytest.raises(InputError, match="not read from a Shopify export"):
        written(tmp_path, product, "shopify", Fit=["Slim"])


def test_an_update_leaves_alone_what_the_shop_has_under_any_name(tmp_path):
    text = "Handle,Title,Vendor,Fabric (product.metafields.custom.material)\ntee,Tee,,Wool\n"
    (tee,) = read(tmp_path, text)
    assert written(tmp_path, tee, "shopify", Material=["Silk"], Brand=["Pavio"]) == [
        "Handle,Title,Vendor", "tee,Tee,Pavio"
    ]  # fmt: skip
    (phone,) = read(tmp_path, "sku,name,color,additional_attributes\nP,Phone,Blue,supplier=Acme\n")
    gained = {
        "Color": ["Red"],
        "Supplier": ["Pavio"],
        "Weight": ["6 oz"],
        "Sleeve Length": ["Long"],
    }
    assert written(tmp_path, phone, "magento", **gained)[1:] == ["P,sleeve_length=Long"]


def test_an_update_takes_colour_for_color_and_fills_an_empty_slot(tmp_path):
    slots = ",".join(f"Attribute {n} {kind}" for n in (1, 2) for kind in ("name", "value(s)"))
    (boot,) = read(tmp_path, f"ID,Name,Categories,{slots}\n1,Boot,Shoes,Colour,Oxblood,Gender,\n")
    lines = written(tmp_path, boot, "woocommerce", Color=["Red"], Gender=["Men"])
    assert lines[1:] == ["1,Colour,Oxblood,Gender,Men,1,1"]


def test_shopify_takes_a_flavour_metafield_for_flavor(tmp_path):
    column = "Flavour (product.metafields.custom.flavour)"
    (tea,) = read(tmp_path, f"Handle,Title,Vendor,{column}\ntea,Mint Tea,Pavio,\n")
    lines = written(tmp_path, tea, "shopify", Flavor=["Mint"])
    assert lines == [f"Handle,Title,{column}", "tea,Mint Tea,Mint"]
