"""From a seller's catalog to an enriched spreadsheet, and corrections back."""

import csv

import openpyxl
from helpers import BEANS, BOOT, CLOGS, LOAFER, MAY_LOSE, TINY, cli, contents, feed, row, table

import avepipe
from avepipe.pipelines.backfill import backfill
from avepipe.pipelines.catalog_labels import LabelSources, catalog_labels
from avepipe.publishing.precedence import SPOT_CHECK
from avepipe.sample import labelled_listings


def enriched(warehouse, attribute):
    rows = (r for r in table(warehouse, "enriched_catalog") if r["attribute"] == attribute)
    return {r["product_id"]: (r["value"], r["source"]) for r in rows}


def test_a_model_learns_from_sellers_values_and_can_still_say_none(spark, tmp_path, encoder):
    rows = [r for r in labelled_listings(2_000, seed=1) if r["category"] in ("Shoes", "Coffee")]
    for number, given in enumerate(rows):
        wanted = ["Brand", "Color"][number // 2 % 2]
        values = given["attributes"].get(wanted, ["Unknown"])
        given["attributes"] = {wanted: [v.upper() for v in values], "Warranty": ["2 years"]}
    training = avepipe.Training(encoder=encoder, epochs=12, max_products=700, **TINY)
    labels = catalog_labels(spark, LabelSources(feed(tmp_path, rows)), training).labels
    plans = avepipe.train(labels, tmp_path / "m", training, partial=True).plans
    assert [(a.attribute, a.labelled, a.stated) for a in plans if not a.is_learned] == [
        ("Warranty", len(labels), 0)
    ]

    shoes = [r for r in labelled_listings(1_000, seed=6) if r["category"] == "Shoes"]
    truth = avepipe.read_labels(feed(tmp_path, shoes))
    model = avepipe.load_model(tmp_path / "m")
    scores = avepipe.evaluate(model, truth).strict.attributes
    assert min(scores["Brand"].f1, scores["Color"].f1) > 90
    unbranded = model.extract([r.product for r in truth if "Brand" not in r.attributes])
    guesses = [value for values in unbranded for value in values if value.attribute == "Brand"]
    assert len(unbranded) > 10
    assert len(guesses) <= len(unbranded) / 5
    assert all((guess.confidence or 0) < 0.9 for guess in guesses)


def test_gaps_are_filled_and_corrections_last(capsys, spark, night, tmp_path, other_model):
    warehouse, queue = tmp_path / "w", tmp_path / "queue.xlsx"
    night(
        [
            row("007", LOAFER, attributes={"brand": "=Acme()", "Care": "Wipe"}),
            row("2", BOOT, attributes={"Brand": "Generic"}),
            row("3", CLOGS, attributes={"Brand": "Acme"}),
            row("4", "Hose", "Garden", attributes={"Brand": "Verdel"}),
        ]
    )
    assert enriched(warehouse, "Brand") == {
        "007": ("=Acme()", "seller"),
        "2": ("Velloro", "model"),
        "3": ("Acme", "seller"),
        "4": ("Verdel", "seller"),
    }

    export = ["export", "--warehouse", warehouse, "--out"]
    assert cli(capsys, *export, queue, "--review")[0] == 0
    book = openpyxl.load_workbook(queue)
    brands = [
        cells for cells in book.active if cells[3].value == "Brand" and cells[7].value != SPOT_CHECK
    ]
    brands.sort(key=lambda cells: cells[0].value)
    assert [[c.value for c in (r[0], r[4], r[5])] for r in brands] == [
        ["007", "=Acme()", "Kestrov"],
        ["3", "Acme", "Pavio"],
    ]
    brands[0][8].value, brands[1][8].value = "Accept", "reject"
    book.active.append(["2", None, None, "brand", *[None] * 5, "Velloro Milano"])
    book.active.append(["4", None, "An older title", "Brand", *[None] * 5, "x"])
    book.save(queue)
    status, printed = cli(capsys, "review", "--warehouse", warehouse, "--apply", queue)
    assert (status, "the title has changed" in printed) == (0, True)

    backfill(spark, avepipe.Config(warehouse=str(warehouse), model=str(other_model), gate=MAY_LOSE))
    assert cli(capsys, *export, tmp_path / "catalog.csv")[0] == 0
    with (tmp_path / "catalog.csv").open(encoding="utf-8-sig") as file:
        products = list(csv.DictReader(file))
    assert [[p[n] for n in ("product_id", "Brand", "Care", "corrected")] for p in products] == [
        ["007", "Kestrov", "Wipe", "Brand"],
        ["2", "Velloro Milano", "", "Brand"],
        ["3", "Acme", "", "Brand"],
        ["4", "Verdel", "", ""],
    ]
    assert cli(capsys, *export, tmp_path / "queue.csv", "--review")[0] == 0
    assert '"Brand"' not in (tmp_path / "queue.csv").read_text()
    learnt = catalog_labels(
        spark, LabelSources(warehouse=str(warehouse)), avepipe.Training()
    ).labels
    assert [r.truth for r in learnt if r.product.title == LOAFER] == [
        {"care": ["Wipe"]},
        {"brand": ["Kestrov"]},
    ]


def test_new_settings_derive_stored_rows_again_without_inference(night, tmp_path, monkeypatch):
    warehouse = tmp_path / "w"
    night([row("1", BEANS, "Coffee"), row("2", BEANS, "Coffee", attributes={"Weight": "0,5 kg"})])
    assert enriched(warehouse, "Weight")["1"] == ("12 oz", "model")
    monkeypatch.delattr("avepipe.warehouse.plans.execution.find_values")

    def weights(name):
        return [r["normalized"] for r in contents(warehouse)[name] if r["attribute"] == "Weight"]

    thin = row("2", BEANS, "Coffee", maker="Mokaro")
    rule = {"weight": {"unit": "g", "decimals": 0}}
    run = night(
        [thin],
        schema={"attributes": rule},
        target_precision=1,
        attribute_columns={"Brand": "maker"},
    )
    assert run.derived_again
    assert (weights("attribute_values"), weights("enriched_catalog")) == (["340", "340"], ["500"])
    assert enriched(warehouse, "Brand") == {"2": ("Mokaro", "seller")}
