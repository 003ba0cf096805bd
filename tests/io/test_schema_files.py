"""A schema as people write it, and as `avepipe schema` drafts it."""

import re

import pytest

from avepipe import InputError, Labelled, Product, load_config, load_schema
from avepipe.io.schema_files import schema_writer
from avepipe.training.drafting import draft_schema

SCHEMA = """
attributes:
  Brand: {description: The maker}
  Net weight: {unit: g}
  Pack: count
  Color:
    values: {Grey: [gray, charcoal], Red: [burgundy], Black: }
    multiple: true
  Gender: {values: [Men, Women], infer: true}
  Sugar free: yes-no
categories:
  Shoes: {attributes: [Brand, Color, Gender], also: [Boots]}
  Food: {attributes: [Brand, Net weight, Sugar free]}
  Food > Tea: {attributes: {Net weight: {unit: oz}}}
"""


def loaded(folder, text, name="s.yaml"):
    (folder / name).write_text(text)
    return load_schema(folder / name)


def test_a_category_inherits_its_ancestors_attributes_and_changes_their_rules(tmp_path):
    schema = loaded(tmp_path, SCHEMA)
    assert schema.wanted("Food > Tea > Green") == ["Brand", "Net weight", "Sugar free", "Pack"]
    assert [schema.rule(c, "net weight").unit for c in ("Food > Tea", "Food > Jam")] == ["oz", "g"]
    assert "Gender" in schema.wanted("Boots")


@pytest.mark.parametrize("name", ["out.yaml", "out.xlsx", "out.csv"])
def test_each_format_holds_the_same_schema(tmp_path, name):
    schema = loaded(tmp_path, SCHEMA)
    schema_writer(name)(tmp_path / name, schema, {"Brand": "a note"})
    assert load_schema(tmp_path / name).version == schema.version


def test_all_faults_are_reported_with_their_lines(tmp_path):
    text = SCHEMA.replace("unit: g", "unit: gramz").replace("multiple", "multipel")
    text = text.replace("[Brand, Color", "[Brnad, Color").replace("count", "{infer: true}")
    with pytest.raises(InputError) as error:
        loaded(tmp_path, text)
    faults = str(error.value).splitlines()[1:]
    assert [fault.split(":")[0].strip() for fault in faults] == [
        f"line {number}" for number in (4, 5, 8, 12)
    ]


def test_a_sheets_faults_name_their_rows(tmp_path):
    with pytest.raises(InputError, match=r"row 3: .*Pack.*cannot go with"):
        loaded(tmp_path, "attribute,kind,unit\nBrand,,\nPack,count,g\n", "s.csv")


def test_the_settings_that_it_replaces_point_to_it(tmp_path):
    (tmp_path / "c.yaml").write_text("normalize: {Pack: count}")
    with pytest.raises(InputError, match="now the schema's"):
        load_config(tmp_path / "c.yaml")


def test_a_draft_tells_the_kinds_of_value_apart():
    def row(n):
        color = ["Grey", "grey", "Red"][n % 3]
        given = {
            "Brand": f"Maker {n % 4}",
            "Color": color,
            "Fabric": ["90% Cotton / 10% Wool", "Wool"][n % 2],
            "Weight": f"{n + 1} oz",
            "Pack": f"Pack of {n + 1}",
            "Vegan": ["Yes", "No"][n % 2],
        }
        product = Product("Tops", f"Tee {color * (n % 2)} no.{n + 100}")
        return Labelled(product, {name: [v] for name, v in given.items()}, by_seller=True)

    schema, notes = draft_schema([row(n) for n in range(30)], {"Tops": 60}, infer=True)
    assert {n: a.model_dump(exclude_defaults=True) for n, a in schema.attributes.items()} == {
        "Brand": {},
        "Color": {"values": {"Grey": [], "Red": []}, "infer": True},
        "Fabric": {"values": {"Wool": [], "Cotton": []}, "infer": True, "multiple": True},
        "Weight": {"unit": "ounce", "infer": True},
        "Pack": {"count": True, "infer": True},
        "Vegan": {"yes_no": True, "infer": True},
    }
    assert notes["Color"] == "filled for 50%; the text states 50% of those"


def test_a_note_goes_by_the_products_that_its_sample_stands_for():
    def row(n, category, title, weight):
        product = Product(category, f"{title} no.{n}")
        return Labelled(product, {"Color": ["Red"]}, weight=weight, by_seller=True)

    large = [row(n, "Tops", "Red Tee", weight=600) for n in range(20)]
    small = [row(n, "Hats", "Cap", weight=1) for n in range(3_000)]
    _, notes = draft_schema(large + small, {"Tops": 12_000, "Hats": 3_000}, infer=False)
    filled, stated = map(int, re.findall(r"(\d+)%", notes["Color"]))
    assert filled == 100
    assert stated == pytest.approx(80, abs=7)
