"""Learning from sellers' values, on made-up catalogs whose truth is planted."""

import random
from dataclasses import replace

import pytest
from helpers import cli, feed, said, table

import avepipe
from avepipe import Labelled, Product, Training
from avepipe.core.labels import CORRECTED, PICKED
from avepipe.training.wanted import combine

COLORS = ["Red", "Blue", "Green", "Black", "White", "Yellow"]
FABRICS = ["Cotton", "Wool", "Linen", "Silk"]
KINDS = {"Parka": "Winter", "Cardigan": "Winter", "Sundress": "Summer", "Tank Top": "Summer"}
NO_NETWORK = Training(preset="none")


def word(rng):
    return "".join(rng.choice("bdfklmnprstvz") + rng.choice("aeiou") for _ in range(4)).title()


def style(rng, number):
    """Its variants share a parent. A colour at the start of a title is mostly part of a name."""
    kind, fabric, name = rng.choice(list(KINDS)), rng.choice(FABRICS), word(rng)
    season = KINDS[kind] if rng.random() < 0.97 else "Spring"
    decoy = f"{rng.choice(COLORS)} Heron " if rng.random() < 0.3 else ""
    lining = f"Lined with {rng.choice(FABRICS)}." if rng.random() < 0.6 else ""
    truth = {"Fabric": fabric, "Season": season, "Fit": rng.choice(["Slim", "Loose"])}
    truth["Hooded"] = "Ja" if kind == "Parka" else "Nein"
    description = f"Cut from {fabric} for {name} and {word(rng)}. {lining}"
    for color in rng.sample(COLORS, 2):
        title = f"{decoy}{name} {kind}" + (f", {color}" if rng.random() < 0.7 else "")
        ids = {"product_id": f"{number}-{color}", "parent_id": f"style-{number}"}
        listing = {"category": "Tops", "title": title, "description": description}
        yield ids | listing | {"attributes": truth | {"Color": color}}


def catalog(styles, seed=0):
    rng = random.Random(seed)
    return [row for number in range(styles) for row in style(rng, f"{seed}-{number}")]


def as_labels(rows, **marks):
    return [
        Labelled(
            Product(row["category"], row["title"], row.get("description"), row.get("keywords")),
            {name: [value] for name, value in row["attributes"].items()},
            product_id=row.get("product_id"),
            parent_id=row.get("parent_id"),
            **{"by_seller": True} | marks,
        )
        for row in rows
    ]


def trained(folder, labels, attributes, training=NO_NETWORK):
    schema = attributes and {"attributes": attributes}
    result = avepipe.train(labels, folder / "m", training, schema=schema, partial=True)
    return avepipe.load_model(folder / "m"), result


def test_what_is_published_for_new_families_is_as_right_as_promised(capsys, spark, tmp_path):
    old, new = catalog(500), catalog(400, seed=1)
    for number, row in enumerate(old):
        row["attributes"] = row["attributes"] | {
            "Cost": f"{number}.95",
            "Contact": f"s{number}@x.test",
        }
    bikes = [{"product_id": "bike", "category": "Bikes", "title": "Vola Roadster, Green"}]
    path = feed(tmp_path, [*old, *(row | {"attributes": None} for row in new), *bikes])
    schema, model, warehouse = tmp_path / "schema.yaml", tmp_path / "model", tmp_path / "w"
    assert cli(capsys, "schema", "--catalog", path, "--infer", "--out", schema)[0] == 0
    schema.write_text(schema.read_text() + "  Bikes: [Color]\n")
    status, printed = cli(capsys, "train", "--catalog", path, "--schema", schema, "--out", model)
    assert (status, "No attribute needs a network" in printed) == (0, True)
    flags = ["--catalog", path, "--model", model, "--warehouse", warehouse]
    assert cli(capsys, "enrich", *flags)[0] == 0

    published = table(warehouse, "enriched_catalog")
    truth = {row["product_id"]: row["attributes"] for row in new}
    filled = [row for row in published if row["product_id"] in truth]

    def figures(name):
        right = [
            r["value"] == truth[r["product_id"]][name] for r in filled if r["attribute"] == name
        ]
        return sum(right) / len(truth), sum(right) / max(len(right), 1)

    for name, least in {"Fabric": 0.95, "Season": 0.9, "Hooded": 0.95, "Color": 0.65}.items():
        recovered, precision = figures(name)
        assert recovered >= least, name
        assert precision >= 0.9, name
    assert {row["attribute"] for row in filled} == {"Fabric", "Season", "Hooded", "Color"}
    assert [row["value"] for row in published if row["product_id"] == "bike"] == ["Green"]
    stored = b"".join(file.read_bytes() for file in model.iterdir())
    assert b"@x.test" not in stored
    assert b"17.95" not in stored


def test_variants_with_one_parent_do_not_vouch_for_each_other(tmp_path):
    rng, rows = random.Random(0), []
    for number in range(80):
        name, fabric = word(rng), rng.choice(FABRICS)
        titles = (f"{name} {word(rng)} {word(rng)} {word(rng)}" for _ in range(8))
        shared = {"category": "Tops", "parent_id": str(number), "attributes": {"Fabric": fabric}}
        rows += [shared | {"title": title} for title in titles]
    _, result = trained(tmp_path, as_labels(rows), {"Fabric": {"values": FABRICS, "infer": True}})
    assert result.held_out.f1 < 50
    assert not result.plans[0].fills


def test_every_checked_row_measures_precision_whether_or_not_it_was_picked(tmp_path):
    labels = as_labels(catalog(90), by_seller=False, chosen=PICKED)
    model, result = trained(tmp_path, labels, {"Fabric": {"values": FABRICS}})
    ((value,),) = model.extract([Product("Tops", "Bolu Parka", "Cut from Wool for Bolu.")])
    assert (result.lacking, value.value, value.confidence >= 0.9) == (0, "Wool", True)


def test_a_label_overrules_only_its_own_cell_of_a_sellers_row():
    html = Product("Tops", "Bolu Parka", "<p>Warm &amp; <b>dry</b></p>", "sale")
    seller = Labelled(html, {"Color": ["Red"], "Fit": ["Slim"]}, by_seller=True, product_id="1")
    as_shown = Labelled(Product("Tops", "Bolu Parka", "Warm & dry"), {"color": ["Blue"]})
    by_id = Labelled(Product("Tops", "Older title"), {"Color": ["Blue"]}, product_id="1")
    for label in (as_shown, replace(by_id, chosen=CORRECTED)):
        kept, checked = combine([seller], [label])
        assert (kept.attributes, kept.by_seller) == ({"Fit": ["Slim"]}, True)
        assert (checked.attributes, checked.by_seller) == ({"Color": ["Blue"]}, False)
        assert (checked.product_id, checked.product.keywords) == ("1", "sale")


def test_a_claim_is_asked_about_though_the_sellers_nearly_always_say_no(tmp_path):
    rows = [row | {"attributes": {"Hooded": "No"}} for row in catalog(200)]
    for row in rows[:40:2]:
        row["attributes"] = {"Hooded": "Yes"}
    model, _ = trained(tmp_path, as_labels(rows), {"Hooded": {"yes-no": True, "infer": True}})
    ((claim,), (guess,)) = model.extract([Product("Tops", t) for t in ("Hooded Parka", "Parka")])
    assert (claim.normalized, claim.source, claim.score >= 0.5) == ("Yes", "model", True)
    assert (guess.normalized, guess.source) == ("No", "inferred")


def test_a_sellers_value_is_a_phrase_and_a_network_is_trained_only_for_new_ones(tmp_path, encoder):
    rng = random.Random(0)
    brands = [word(rng) for _ in range(10)]

    def branded(brand):
        return {
            "category": "c",
            "title": f"{brand} {word(rng)} Parka",
            "attributes": {"Brand": brand},
        }

    known = as_labels(branded(rng.choice(brands)) for _ in range(150))
    model, result = trained(tmp_path, known, None, Training())
    assert (model.spans, result.plans[0].needs_network) == (None, False)
    assert said(model, "Brand", f"{brands[0].upper()} Cardigan") == [brands[0]]
    _, result = trained(tmp_path, as_labels(branded(word(rng)) for _ in range(150)), None)
    assert (result.plans[0].needs_network, result.plans[0].by_network) == (True, False)


@pytest.mark.parametrize(("habit", "answers"), [(0.0, []), (0.5, []), (1.0, ["Red"])])
def test_of_two_joined_entries_one_is_given_only_if_sellers_always_give_it(
    tmp_path, habit, answers
):
    rng, rows = random.Random(0), []
    for number in range(300):
        first, second = rng.sample(COLORS, 2)
        stated = f"{first} & {second}" if number % 2 and habit else first
        given = first if stated == first or rng.random() < habit else "Multi"
        rows.append(
            {
                "category": "c",
                "title": f"{word(rng)} {word(rng)} {stated}",
                "attributes": {"Color": given},
            }
        )
    model, _ = trained(tmp_path, as_labels(rows), {"Color": {"values": COLORS}})
    assert said(model, "Color", "Bolu Parka Red & Blue") == answers


def test_a_shops_option_is_no_evidence_for_the_value_that_it_is(tmp_path):
    rng, rows = random.Random(0), []
    for _ in range(200):
        color, tag = rng.choice(COLORS), rng.choice(COLORS)
        listing = {"category": "c", "title": f"{word(rng)} {word(rng)}"}
        rows.append(
            listing | {"keywords": f"{tag}\nColor: {color}", "attributes": {"Color": color}}
        )
    _, result = trained(tmp_path, as_labels(rows), {"Color": {"values": COLORS}})
    assert not result.plans[0].fills
