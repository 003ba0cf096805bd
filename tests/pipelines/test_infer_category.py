from helpers import BEANS, LOAFER, cli, row, table

import avepipe
from avepipe import Config, Labelled, Product
from avepipe.pipelines.backfill import dry_run

HOSE = "Verdel 50 ft Expandable Garden Hose with Brass Nozzle"
INFER = {"infer_category": True}


def test_predict_needs_no_category(capsys, model):
    words = [
        line.split() for line in cli(capsys, "predict", "--model", model, BEANS)[1].split("\n")
    ]
    published = {each[0]: each[1] for each in words if each[-1:] == ["yes"]}
    assert (published["category"], published["Brand"]) == ("Coffee", "Mokaro")


def test_a_category_is_inferred_and_marked_unless_the_product_is_unlike_any(
    spark, night, tmp_path, model
):
    rows = [row("none", LOAFER, None), row("sale", BEANS, "Sale"), row("hose", HOSE, None)]
    run = night(rows, schema=INFER)
    assert (run.extracted, run.uncovered, run.rejected) == (2, 1, 0)
    published = table(tmp_path / "w", "enriched_catalog")
    assert {
        r["product_id"]: (r["value"], r["source"], r["confidence"] >= 0.9)
        for r in published
        if r["attribute"] == "category"
    } == {"none": ("Shoes", "inferred", True), "sale": ("Coffee", "inferred", True)}
    assert {r["value"] for r in published if r["attribute"] == "Brand"} == {"Kestrov", "Mokaro"}
    assert night(rows).unchanged == 2
    assert dry_run(spark, Config(warehouse=str(tmp_path / "w"), model=str(model))).run.cleared == 0


def test_categories_can_be_learned_with_no_attributes(tmp_path, labels):
    rows = [Labelled(row.product, {}) for row in labels]
    assert avepipe.train(rows, tmp_path / "m", schema=INFER).category_accuracy > 0.95
    ((guess,),) = avepipe.load_model(tmp_path / "m").extract([Product("", LOAFER)])
    assert (guess.attribute, guess.value, guess.source) == ("category", "Shoes", "inferred")
