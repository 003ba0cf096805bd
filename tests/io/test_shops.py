"""Shops' exports as they write them, without Spark."""

import json

import pytest
from helpers import rules

from avepipe import InputError, Layout
from avepipe.io.shops.formats import OURS, read_catalog_sheet
from avepipe.schema.categories import Categories


def read(folder, text, name="c.csv", **layout):
    (folder / name).write_text(text, encoding="utf-8")
    header, rows = read_catalog_sheet(folder / name, Layout(**layout), [])
    ours = [name.removeprefix(OURS) for name in header if name.startswith(OURS)]
    products = [dict(zip(ours, row.cells, strict=False)) for row in rows]
    return [p | {"attributes": json.loads(p["attributes"])} for p in products if p.get("title")]


@pytest.mark.parametrize(
    ("handle", "body", "case"),
    [("Handle", "Body (HTML)", str), ("URL handle", "Description", str.capitalize)],
)
def test_shopify_options_are_read_by_their_names(tmp_path, handle, body, case):
    options = ",".join(case(f"Option{n} {kind}") for n in (1, 2) for kind in ("Name", "Value"))
    fields = "Fabric (product.metafields.shopify.fabric),Cost (product.metafields.custom.cost)"
    text = f"""{handle},Title,{body},Vendor,Type,{options},{fields}
mitt,Mitt,,Pavio,Gloves,Size,S,Color,Red,wool; silk,SECRET
mitt,,,,,,M,,Red,,
hat,Hat,,,Hats,Color,Tan,,,,
wax,Wax,,,Care,Title,Default Title,,,,
"""
    mitt, hat, wax = read(tmp_path, text, attribute_columns={"Color": "Option1 Value"})
    assert mitt["attributes"] == {
        "Brand": ["Pavio"], "Size": ["S", "M"], "Color": ["Red"], "Fabric": ["wool", "silk"]
    }  # fmt: skip
    assert (hat["attributes"], wax["attributes"]) == ({"Color": ["Tan"]}, {})
    assert "SECRET" not in str(mitt)


def test_matrixify_repeats_a_title_and_has_metafields_of_its_own(tmp_path):
    fields = "Metafield: title_tag [string],Metafield: custom.fit [list.single_line_text_field]"
    text = f"""ID,Handle,Title,Body HTML,Vendor,Option1 Name,Option1 Value,{fields}
1,cap,Cap,Warm,Pavio,Size,S,Buy,"[""Snug"",""Deep""]"
1,cap,Cap,,Pavio,Size,M,,
"""
    (cap,) = read(tmp_path, text)
    assert cap["description"] == "Warm"
    assert cap["attributes"] == {"Brand": ["Pavio"], "fit": ["Snug", "Deep"], "Size": ["S", "M"]}


def test_one_vendor_for_all_is_no_brand_where_the_shop_has_a_field_for_that(tmp_path):
    text = "Handle,Title,Vendor,Brand (product.metafields.custom.brand)\na,A,Shop,\nb,B,{},Pavio\n"
    assert [p["attributes"] for p in read(tmp_path, text.format("Shop"))] == [
        {}, {"Brand": ["Pavio"]}
    ]  # fmt: skip
    assert read(tmp_path, text.format("Other"))[0]["attributes"] == {"Brand": ["Shop"]}


def test_a_handle_is_read_as_its_entry():
    colours = rules(Färg={"values": ["Blå", "Mörk grå"]})
    assert [colours.normalize("c", "Färg", v) for v in ("bla", "mork-gra")] == ["Blå", "Mörk grå"]


def test_a_product_with_thousands_of_variants_is_read_once(tmp_path):
    variants = "".join(f"rope,Rope,Pavio,,{number} cm\n" for number in range(1, 2_048))
    header = "Handle,Title,Vendor,Option1 Name,Option1 Value\n"
    (rope,) = read(tmp_path, f"{header}rope,Rope,Pavio,Length,0 cm\n{variants}")
    assert len(rope["attributes"]["Length"]) == 2_048


def test_woocommerce_commas_escapes_and_parents(tmp_path):
    text = r"""ID,SKU,Name,Categories,Description,Parent,Attribute 1 name,Attribute 1 value(s)
1,boot,Boot,"Boots\, Clogs","Shaft is 8\" tall\nLeather",,Color,"Brown, Red\, White and Blue"
2,,Boot - Brown,,,boot,Color,Brown
3,,Boot - Red,,,id:1,Color,Red
"""
    parent, *variants = read(tmp_path, text)
    assert parent["description"] == 'Shaft is 8" tall\nLeather'
    assert parent["attributes"] == {"Color": ["Brown", "Red, White and Blue"]}
    assert [variant["parent_id"] for variant in variants] == ["1", "1"]
    assert Categories(["Boots", "Boots, Clogs"]).find(parent["category"]) == "Boots, Clogs"


@pytest.mark.parametrize(
    ("start", "slot"),
    [
        (
            "Name,Categories,Brands",
            "Attribute {0} name,Attribute {0} value(s),Attribute {0} visible",
        ),
        (
            "NAME,CATEGORIES,BRANDS",
            "ATTRIBUTE {0} NAME,ATTRIBUTE {0} VALUE(S),ATTRIBUTE {0} VISIBLE",
        ),
        ("Name,Kategorien,Marken", "Attribut {0} Name,Attribut {0} Wert(e),Attribut {0} Sichtbar"),
        (
            "Nom,Catégories,Marques",
            "Nom de l’attribut {0},Valeur(s) de l’attribut {0} ,Attribut {0} visible",
        ),
        (
            "Nombre,Categorías,Marcas",
            "Nombre del atributo {0},Valor(es) del atributo {0},Atributo visible {0}",
        ),
        (
            "Nome,Categorias,Marcas",
            "Nome do atributo {0},Valores do atributo {0},Visibilidade do atributo {0}",
        ),
    ],
)
def test_woocommerce_in_each_language_and_without_what_it_hides(tmp_path, start, slot):
    header = f"ID,{start},{slot.format(1)},{slot.format(2)}"
    (hat,) = read(tmp_path, f"{header}\n7,Hat,Hats,Pavio,Fit,Snug,1,Shelf,B12,0\n")
    assert (hat["title"], hat["category"]) == ("Hat", "Hats")
    assert hat["attributes"] == {"Brand": ["Pavio"], "Fit": ["Snug"]}


@pytest.mark.parametrize("case", [str, str.upper])
def test_magento_views_dates_attributes_and_variations(tmp_path, case):
    header = "sku,store_view_code,name,updated_at,additional_attributes,configurable_variations"
    text = f"""{case(header)}
T-S,de,Hemd,,,
T-S,,Tee-S,"3/7/24, 2:05 PM","has_options=0,size=S,cost=4"
T,,Tee,,"material=Wool|Silk,care=Wash, then dry","sku=T-S,size=S|sku=T-M,size=M"
"""
    variant, parent = read(tmp_path, text)
    assert [variant[name] for name in ("title", "parent_id", "updated_at", "attributes")] == [
        "Tee-S", "T", "2024-03-07T14:05:00", {"size": ["S"]}
    ]  # fmt: skip
    assert parent["attributes"] == {"material": ["Wool", "Silk"], "care": ["Wash, then dry"]}
    day_first = read(tmp_path, text + 'U,,Cap,"24/7/24, 1:00 am",,\n')
    assert day_first[0]["updated_at"] == "2024-07-03T14:05:00"


def test_a_google_feed_reads_alike_as_text_and_xml(tmp_path):
    fields = [("id", "1"), ("title", "Tee"), ("item_group_id", "g"), ("color", "Red/Tan")]
    fields += [("size", ""), ("size_type", "big"), ("size_type", "tall")]
    tags = "".join(f"<g:{name}>{cell}</g:{name}>" for name, cell in fields)
    xml = (
        f'<rss xmlns:g="http://base.google.com/ns/1.0"><channel><item>{tags}</item></channel></rss>'
    )
    text = "".join("\t".join(row) + "\n" for row in zip(*fields, strict=True))
    (product,) = read(tmp_path, text, "c.tsv")
    assert read(tmp_path, xml, "c.xml") == [product]
    assert product["attributes"] == {"color": ["Red", "Tan"], "size_type": ["big", "tall"]}
    with pytest.raises(InputError, match="Cannot read the feed"):
        read(tmp_path, xml[:-9], "c.xml")


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("product_detail", 'Care:Wash:Cold, by hand,:Scale:"1:12"'),
        ("product_detail\tProduct Detail", 'Care:Wash:"Cold, by hand"\t:Scale:"1:12"'),
        (
            "product_detail(attribute_value:attribute_name)",
            '"""Cold, by hand"":Wash,""1:12"":Scale"',
        ),
    ],
)
def test_googles_details_in_each_form(tmp_path, header, cells):
    (doll,) = read(tmp_path, f"id\ttitle\t{header}\n1\tDoll\t{cells}\n", "c.tsv")
    assert doll["attributes"] == {"Wash": ["Cold, by hand"], "Scale": ["1:12"]}
