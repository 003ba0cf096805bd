"""Closed lists, several values, yes or no, and inferred values, from training to the export."""

import csv
import json
import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace

import pytest
from helpers import LOAFER, TINY, cli, phrase_model, row, rules, table

import avepipe
from avepipe import Product
from avepipe.core.products import Value
from avepipe.publishing.precedence import UNLISTED, Policy, Suggestion
from avepipe.sample import write_sample
from avepipe.spark.inference import open_model
from avepipe.text.placeholders import placeholder_test

BLEND = "Pavio Men's Fjord Waterproof Clogs (Navy/White, UK 6)"


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    write_sample(folder := tmp_path_factory.mktemp("sample"), products=5)
    return folder


@pytest.fixture(scope="module")
def trained(sample, encoder):
    schema = json.loads(avepipe.load_schema(sample / "schema.yaml").as_json)
    schema["attributes"]["Heel"] = {}
    labels = avepipe.read_labels(sample / "labels.jsonl")
    shoes = [each for each in labels if each.product.category == "Shoes"]
    training = avepipe.Training(encoder=encoder, epochs=25, held_out_share=0.3, **TINY)
    return avepipe.train(shoes, sample / "model", training, schema=schema)


@pytest.fixture(scope="module")
def model(sample, trained):
    return sample / "model"


def answers(model, title, name, **options):
    (values,) = avepipe.load_model(model, **options).extract([Product("Footwear > Sale", title)])
    return {(value.normalized, value.source) for value in values if value.attribute == name}


def test_each_kind_of_value_is_learned(model):
    assert answers(model, BLEND, "Color") == {("Blue", "model"), ("White", "model")}
    assert answers(model, BLEND, "Waterproof") == {("Yes", "model")}
    assert answers(model, BLEND.replace("Water", "Not Water"), "Waterproof") == {("No", "model")}
    assert answers(model, LOAFER, "Waterproof") == set()
    assert answers(model, BLEND, "Closure") == {("Slip-on", "inferred")}


def test_an_entry_inside_a_span_is_one_value_not_two():
    spans = SimpleNamespace(extract=lambda _: [[Value("Color", "White Marl", "title", 0, 10, 0.9)]])
    model = replace(phrase_model(Color={"values": ["White"], "multiple": True}), spans=spans)
    (values,) = model.extract([Product("c", "White Marl Tee")])
    assert [value.value for value in values] == ["White"]


def test_nothing_is_inferred_once_the_schema_forbids_it(model):
    schema = {"attributes": {"Closure": {"values": ["Laces", "Slip-on"]}}}
    assert answers(model, BLEND, "Closure", schema=schema) == set()


def test_training_attribute_plans_an_attribute_that_it_cannot_learn(trained):
    (heel,) = (plan for plan in trained.plans if plan.attribute == "Heel")
    assert (heel.is_learned, "no product has a value" in heel.note) == (False, True)


def test_guessing_needs_neither_torch_nor_pickle(model):
    program = f"""
import sys, avepipe
avepipe.load_model({str(model)!r}).extract([avepipe.Product("Shoes", {BLEND!r})])
print(sorted({{"sklearn", "torch"}} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"
    assert {file.suffix for file in model.iterdir()} == {".bin", ".json", ".onnx", ".safetensors"}


def test_a_closed_list_publishes_its_own_spelling_and_sends_the_rest_to_review():
    def decided(value, **rule):
        own = rules(Color={"values": {"Red": ["burgundy"]}, **rule})
        found = Suggestion("Color", value, own.normalize("c", "Color", value), 0.99, "v")
        (decision,) = Policy(0.9, placeholder_test(), own).decide("c", [], [found], [])
        return decision.values, decision.review

    assert decided("BURGUNDY") == (["Red"], None)
    assert decided("Banana") == ([], UNLISTED)
    assert decided("Banana", open=True) == (["Banana"], None)


def test_two_spellings_of_an_entry_are_one_entry():
    colours = rules(Color={"values": ["Multicolored", "Multi-Colored", "Red"]})
    assert colours.normalize("c", "Color", "Multi-Colored") == "Multicolored"
    with pytest.raises(avepipe.InputError, match="'wine' under both 'Red' and 'Purple'"):
        rules(Color={"values": {"Red": ["wine"], "Purple": ["wine"]}})


@pytest.mark.parametrize(
    ("is_listed", "value", "parts"),
    [
        (True, "89% Polyester / 11% Spandex", ["Polyester", "Spandex"]),
        (True, "89% Polyester 11% Spandex", ["Polyester", "Spandex"]),
        (True, "Polyester (89%), Spandex (11%)", ["Polyester", "Spandex"]),
        (True, "Polyester und Spandex", ["Polyester", "Spandex"]),
        (True, "Polyester-Spandex", ["Polyester", "Spandex"]),
        (False, "Tool roll (levers, pump); Bell", ["Tool roll (levers, pump)", "Bell"]),
        (False, "Cap w/ loop", ["Cap w/ loop"]),
    ],
)
def test_several_values_are_parted_where_the_text_parts_them(is_listed, value, parts):
    rule = {"values": ["Polyester", "Spandex"]} if is_listed else {}
    assert rules(Fabric=rule | {"multiple": True}).parts("c", "Fabric", value) == parts


def test_the_rest_of_a_blend_goes_to_review():
    model = phrase_model(Fabric={"values": ["Cotton", "Wool"], "multiple": True})
    (values,) = model.extract(
        [Product("c", "Tee", "Soft. 90% Organic Cotton/10% Modal. Dries fast.")]
    )
    sure = {"Cotton": 0.95}
    found = [Suggestion(*v[:2], v.normalized, sure.get(v.value), "v", v.score) for v in values]
    (decision,) = Policy(0.9, placeholder_test(), model.rules).decide("c", [], found, [])
    assert (decision.values, decision.review) == (["Cotton"], UNLISTED)
    assert [suggestion.value for suggestion in decision.suggested] == ["Modal"]


def test_an_answer_to_an_unlisted_value_serves_only_the_categories_with_that_list(
    capsys, night, tmp_path
):
    colors = {"Color": {"values": ["Red", "Blue"]}}
    categories = {"Hats": colors, "Caps": colors, "Inks": {"Color": {"values": ["Magenta"]}}}
    avepipe.train([], tmp_path / "m", schema={"categories": categories})
    night(
        [row(name, name, name, description="Color: Cerise") for name in categories], tmp_path / "m"
    )
    answers = (
        "product_id,attribute,reason,suggestion,correction\nHats,Color,not in the list,Cerise,Red"
    )
    (tmp_path / "answers.csv").write_text(answers + "\n")
    flags = ["--warehouse", tmp_path / "w", "--apply", tmp_path / "answers.csv"]
    assert cli(capsys, "review", *flags)[0] == 0
    assert sorted(r["product_id"] for r in table(tmp_path / "w", "enriched_catalog")) == [
        "Caps",
        "Hats",
    ]


def test_guesses_are_marked_in_every_table_and_export(capsys, night, tmp_path):
    rows = [row("1", BLEND, "Shoes > Clogs"), row("2", "Hose", "Shoe care")]
    run, warehouse = night(rows, target_precision=0.7), tmp_path / "w"
    (guess,) = (r for r in table(warehouse, "attribute_values") if r["attribute"] == "Closure")
    assert [guess[n] for n in ("source", "field", "start", "end")] == ["inferred", None, None, None]
    assert run.inferred == 1
    assert [(u.category, u.nearest_known) for u in run.unknown_categories] == [
        ("Shoe care", "Shoes")
    ]
    assert cli(capsys, "export", "--warehouse", warehouse, "--out", tmp_path / "e.csv")[0] == 0
    with (tmp_path / "e.csv").open(encoding="utf-8-sig") as file:
        product = next(csv.DictReader(file))
    assert (product["Closure"], product["inferred"]) == ("Slip-on", "Closure")
    assert sorted(product["Color"].split(" | ")) == ["Blue", "White"]


def test_what_a_schema_asks_beyond_the_models_training_is_named(spark, model):
    rules = {"Brand": {}, "Brnad": {}, "Gender": {"values": ["Men"], "infer": True}}
    schema = avepipe.load_schema({"attributes": rules})
    assert open_model(spark, str(model), avepipe.Inference()).untrained(schema) == [
        "Brnad",
        "Gender",
    ]
