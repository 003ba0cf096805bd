"""A shop with no labels, from its export to its update."""

import json
import shutil

import pytest
from helpers import LOAFER, cli, feed, row, table
from importers import imported, load, save

import avepipe
from avepipe.io.review_files import new_answers

SCHEMA = """attributes:
  Color: {values: [Red, Blue]}
  Width: {unit: mm}
  Fit: {values: [Slim, Loose]}
"""


def product(number):
    return {
        "Handle": f"board-{number}",
        "Title": f"Board {number}, {['Red', 'Blue'][number % 2]}",
        "Body (HTML)": f"<p>Width: {number + 20} cm</p><p>A slim Oak board &amp; strap</p>",
        "Vendor": "Pavio",
        "Type": "Boards",
        "Option1 Name": "Title",
        "Option1 Value": "Default Title",
    }


def fill(capsys, folder, *flags):
    places = ["--catalog", folder / "shop.csv", "--out", folder / "out"]
    status, printed = cli(capsys, "fill", *places, *flags)
    assert status == 0, printed
    return printed


def queue(capsys, folder):
    flags = ["--warehouse", folder / "out/warehouse", "--review", "--out", folder / "queue.csv"]
    assert cli(capsys, "export", *flags)[0] == 0
    return load(folder / "queue.csv")


def sample_of(rows, attribute):
    return [row for row in rows if (row["attribute"], row["reason"]) == (attribute, "sample")]


def published(folder, attribute):
    rows = table(folder / "out/warehouse", "enriched_catalog")
    return {row["product_id"]: row["value"] for row in rows if row["attribute"] == attribute}


@pytest.fixture(scope="module")
def first_fill(tmp_path_factory, spark):
    from avepipe.pipelines.fill import fill

    folder = tmp_path_factory.mktemp("fill")
    save(folder / "shop.csv", list(map(product, range(40))))
    (folder / "schema.yaml").write_text(SCHEMA)
    paths = {name: str(folder / file) for name, file in [("catalog", "shop.csv"), ("out", "out")]}
    assert fill(spark, avepipe.Config(**paths, schema=folder / "schema.yaml")).questions == 120
    return folder


@pytest.fixture
def folder(first_fill, tmp_path):
    return shutil.copytree(first_fill, tmp_path / "shop")


def test_samples_fill_a_shop_and_outlast_new_products_and_an_edited_schema(capsys, folder):
    rows = queue(capsys, folder)
    colors, widths, fits = (sample_of(rows, name) for name in ("Color", "Width", "Fit"))
    assert (len(colors), widths[0]["suggestion"][-4:]) == (28, "0 mm")
    answers = [row | {"decision": "accept"} for row in [*colors[:10], *widths[:4], *widths[5:20]]]
    save(folder / "out/answers.csv", answers + [row | {"decision": "reject"} for row in fits[:3]])
    shop = save(folder / "shop.csv", list(map(product, range(60))))  # they must not break the run

    printed = fill(capsys, folder)
    assert "Color: 10 of 10 sampled values are right, which publishes 30 more" in printed
    assert "Fit: 0 of 3 sampled values are right" in printed
    assert [len(published(folder, name)) for name in ("Color", "Width", "Fit")] == [60, 19, 0]
    rows = queue(capsys, folder)
    assert (sample_of(rows, "Width")[0], sample_of(rows, "Fit")) == (widths[4], [])
    shop = imported("shopify", shop, folder / "out/update.csv")
    assert shop[59]["Color (product.metafields.custom.color)"] == "Blue"

    # The answer that closes the gap settles the sample. The folder's schema now wins.
    save(folder / "out/answers (1).csv", [widths[4] | {"decision": "accept"}])
    schema = folder / "out/schema.yaml"
    schema.write_text(SCHEMA.replace("Fit: {values: [Slim, Loose]}", "Wood: {values: [Oak, Ash]}"))
    save(folder / "shop.csv", [*shop, product(60)])
    printed = fill(capsys, folder, "--schema", folder / "schema.yaml")
    assert ("Took 1 new answers" in printed, "Wood" in schema.read_text()) == (True, True)
    assert [len(published(folder, name)) for name in ("Color", "Width")] == [61, 61]
    sources = {
        row["source"]
        for row in table(folder / "out/warehouse", "enriched_catalog")
        if row["attribute"] == "Color"
    }
    assert sources == {"model", "person"}
    assert "Next: open" in printed
    assert len(sample_of(queue(capsys, folder), "Wood")) == 28


def test_a_sample_that_a_lower_target_has_settled_passes_at_the_next_answer(capsys, folder):
    def answer(rows):
        save(folder / "answers.csv", [row | {"decision": "accept"} for row in rows])
        assert cli(capsys, "review", *warehouse, "--apply", folder / "answers.csv")[0] == 0

    def night(target):
        paths = ["--catalog", folder / "shop.csv", "--model", folder / "out/model"]
        assert cli(capsys, "enrich", *warehouse, *paths, "--target-precision", target)[0] == 0

    warehouse = ["--warehouse", folder / "out/warehouse"]
    rows = queue(capsys, folder)
    night(0.95)
    answer(sample_of(rows, "Color")[:10])
    night(0.9)
    assert len(published(folder, "Color")) == 10
    answer([row for row in rows if row["attribute"] == "Color" and row["reason"] != "sample"][:1])
    assert len(published(folder, "Color")) == 40


def test_labels_are_answers_and_the_report_counts_what_is_left(capsys, folder):
    labels = [
        {"product_id": "board-0", "attributes": {"Color": ["Blue"], "Fit": ["Loose"]}},
        {"title": "Board 1, Blue", "attributes": {"Color": ["Blue"]}},
        {"product_id": "board-2", "attributes": {"Color": ["Blue"]}, "checked": False},
    ]
    warehouse = ["--warehouse", folder / "out/warehouse"]
    assert cli(capsys, "review", *warehouse, "--apply", feed(folder, labels))[0] == 0
    assert published(folder, "Color") == {"board-0": "Blue", "board-1": "Blue"}
    asked = {(row["product_id"], row["attribute"]) for row in queue(capsys, folder)}
    assert [("board-1", name) in asked for name in ("Color", "Fit", "Width")] == [
        False,
        False,
        True,
    ]

    files = ["--out", folder / "r.html", "--json", folder / "r.json"]
    assert cli(capsys, "report", *warehouse, *files)[0] == 0
    missing = json.loads((folder / "r.json").read_text())["missing"]
    assert [(each["attribute"], each["products"], each["waiting"]) for each in missing] == [
        ("Width", 40, 40), ("Fit", 39, 38), ("Color", 38, 38)
    ]  # fmt: skip
    assert (
        "<mark>slim <small>Fit</small></mark><small> Oak board &amp; strap"
        in (folder / "r.html").read_text()
    )


def test_answers_that_a_model_learned_from_are_no_sample_for_it(capsys, folder):
    drawn = sample_of(queue(capsys, folder), "Color")[:9]
    save(folder / "a.csv", [row | {"decision": "accept"} for row in drawn])
    warehouse, model = ["--warehouse", folder / "out/warehouse"], folder / "learned"
    assert cli(capsys, "review", *warehouse, "--apply", folder / "a.csv")[0] == 0
    schema = ["--schema", folder / "schema.yaml", "--catalog", folder / "shop.csv"]
    assert cli(capsys, "train", *warehouse, *schema, "--out", model)[0] == 0
    assert cli(capsys, "backfill", *warehouse, "--model", model)[0] == 0
    assert len(sample_of(queue(capsys, folder), "Color")) == 28


def test_wrong_spot_checks_send_an_attribute_back_to_review(capsys, night, tmp_path):
    night([row(str(number), LOAFER) for number in range(15)])
    wrong = {"attribute": "Color", "suggestion": "Burgundy", "reason": "spot check"}
    save(tmp_path / "a.csv", [wrong | {"product_id": n, "decision": "reject"} for n in "012"])
    printed = cli(capsys, "review", "--warehouse", tmp_path / "w", "--apply", tmp_path / "a.csv")[1]
    assert "Color: 0 of 3 spot checks are right, so its values go back to review" in printed
    attributes = {row["attribute"] for row in table(tmp_path / "w", "enriched_catalog")}
    assert ("Color" in attributes, "Brand" in attributes) == (False, True)


def test_a_plain_catalog_gets_a_drafted_schema_and_a_workbook(capsys, spark, tmp_path):
    rows = [row(str(n), f"Hat {n}", description=f"Brim: {n + 4} cm") for n in range(12)]
    save(tmp_path / "shop.csv", rows)
    assert "Drafted" in fill(capsys, tmp_path)
    assert "12 products state it, as in 'Brim: " in (tmp_path / "out/schema.yaml").read_text()
    flags = ["--warehouse", tmp_path / "out/warehouse", "--apply", tmp_path / "out/enriched.xlsx"]
    assert "is an exported catalog" in cli(capsys, "review", *flags)[1]


def test_each_answer_applies_once(tmp_path):
    def due(name, *corrections):
        rows = [{"product_id": n, "attribute": "A", "correction": c} for n, c in corrections]
        save(tmp_path / name, rows)
        with new_answers(tmp_path, tmp_path / "record") as answers:
            return [(each.product_id, each.correction) for each in answers]

    assert due("answers.csv", ("1", "Red")) == [("1", "Red")]
    assert due("answers.csv", ("1", "Tan")) == [("1", "Tan")]
    assert due("answers2.csv", ("1", "Red"), ("2", "Red")) == [("2", "Red")]
    assert due("answers.csv", ("1", "Red")) == [("1", "Red")]
    assert due("answers.csv", ("1", "Red")) == []
