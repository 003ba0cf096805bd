import pytest
from helpers import BEANS, BOOT, LOAFER, TINY, cli, feed, row

import avepipe
from avepipe import InputError, Labelled, Product, Training
from avepipe.extractors.span.recipe import PRESETS
from avepipe.pipelines.catalog_labels import unlabelled_products
from avepipe.sample import labelled_listings, write_jsonl
from avepipe.schema.categories import Categories
from avepipe.training.distillation import distilled, worth_distilling


def test_a_student_learns_from_its_teacher_what_its_few_labels_cannot_teach(
    tmp_path, labels, encoder, model
):
    few, judged = labels[:40], labels[40:]
    unlabelled = [Product(r["category"], r["title"]) for r in labelled_listings(5_000, seed=5)]
    training = Training(encoder=encoder, epochs=2, **TINY)
    teacher = avepipe.load_model(model)
    avepipe.train(few, tmp_path / "m", training, unlabelled=unlabelled, teacher=teacher)
    assert avepipe.evaluate(avepipe.load_model(tmp_path / "m"), judged).f1 > 80


def test_labelled_repeated_and_foreign_products_are_not_taught(labels):
    new = [Product(" SHOES", BOOT), Product("Shoes", BOOT), Product("Garden", "Rake")]
    categories = Categories(["Coffee", "Shoes"])
    known = Product(labels[0].product.category, f" {labels[0].product.title.upper()}")
    assert worth_distilling([known, *new], labels, categories) == [Product("Shoes", BOOT)]
    with pytest.raises(InputError, match="no new product in the labels' categories: Coffee, Shoes"):
        worth_distilling(new[2:], labels, categories)


def test_a_teacher_answers_in_the_names_of_the_student_and_must_know_them_all(model):
    teacher, loafer = avepipe.load_model(model), Product("shoes", LOAFER)
    (taught,) = distilled(teacher, [loafer], {"shoes": ["BRAND", "color"]})
    assert taught.attributes == {"BRAND": ["Kestrov"], "color": ["Burgundy"]}
    with pytest.raises(InputError, match="teacher does not know Heel in shoes"):
        distilled(teacher, [loafer], {"shoes": ["Brand", "Heel"]})


def test_a_teacher_needs_unlabelled_products_and_is_never_replaced(
    capsys, tmp_path, labels_file, model
):
    flags = ["train", "--labels", labels_file, "--teacher", model]
    status, said = cli(capsys, *flags, "--out", tmp_path / "m")
    assert (status, "Add --unlabelled" in said) == (2, True)
    status, said = cli(capsys, *flags, "--unlabelled", labels_file, "--out", model)
    assert (status, "would replace the teacher" in said) == (2, True)


def test_a_catalog_gives_an_even_sample_of_what_the_labels_lack(spark, tmp_path):
    rows = [row(f"s{n}", f"{LOAFER} {n}") for n in range(9)]
    rows += [row("c", BEANS, " coffee"), row("g", "Rake", "Garden"), row("bad", "")]
    rows += [row("labelled", "Mocha", "Coffee")]
    labels = [Labelled(Product("Shoes", BOOT), {}), Labelled(Product("Coffee", "Mocha"), {})]
    path, training = feed(tmp_path, rows), Training(max_products=4)
    products = unlabelled_products(
        spark, path, avepipe.Layout(), labels, avepipe.Schema(), training
    )
    assert sorted(product.category for product in products) == ["Shoes"] * 3 + ["coffee"]


@pytest.mark.long
def test_the_command_trains_its_own_teacher(
    capsys, monkeypatch, spark, tmp_path, labels_file, encoder
):
    for name, preset in PRESETS.items():
        tiny = preset.model_copy(update={"encoder": encoder, **TINY})
        monkeypatch.setitem(PRESETS, name, tiny)
    catalog = tmp_path / "catalog.jsonl"
    write_jsonl(catalog, [row("1", BOOT), row("2", BEANS, "Coffee")])
    flags = ["--labels", labels_file, "--unlabelled", catalog, "--out", tmp_path / "m"]
    status, said = cli(capsys, "train", *flags)
    assert (status, "The teacher labels 2 products" in said) == (0, True)
    assert (
        avepipe.evaluate(avepipe.load_model(tmp_path / "m"), avepipe.read_labels(labels_file)).f1
        > 70
    )
