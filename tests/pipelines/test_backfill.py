import random

import pytest
from helpers import (
    BEANS,
    BOOT,
    CLOGS,
    LOAFER,
    MAY_LOSE,
    cli,
    contents,
    expected,
    found,
    row,
    seeds,
    table,
)

from avepipe import Config
from avepipe.pipelines.backfill import backfill
from avepipe.warehouse.commits import Warehouse

ROWS = [row("shoe", LOAFER), row("coffee", BEANS, "Coffee"), row("boot", BEANS, "Boots")]


def test_backfill_redoes_an_older_models_work(capsys, night, tmp_path, other_model):
    night(ROWS)
    before = contents(tmp_path / "w")
    command = ["backfill", "--model", other_model, "--warehouse", tmp_path / "w"]
    printed = cli(capsys, *command, "--dry-run")[1]
    assert "2 to extract" in printed
    assert "Would clear the values of 1 products" in printed
    assert cli(capsys, *command, "--attribute", "Heel")[0] == 2
    assert contents(tmp_path / "w") == before

    assert "1 extracted" in cli(capsys, *command, "--category", "boots")[1]
    values = table(tmp_path / "w", "attribute_values", "run_id")
    assert [value for value in values if value["product_id"] != "boot"] == before[
        "attribute_values"
    ]
    status, printed = cli(capsys, *command)
    assert (status, "category='Coffee'" in printed) == (3, True)
    assert "1 extracted" in cli(capsys, *command, "--force", "lost_attributes")[1]
    assert found(table(tmp_path / "w", "attribute_values")) == expected(other_model, ROWS)


@pytest.mark.slow
def test_filling_an_attribute_leaves_the_rest_alone(capsys, night, tmp_path, model, other_model):
    night(ROWS)
    before = table(tmp_path / "w", "attribute_values")
    versions = [product["model_version"] for product in table(tmp_path / "w", "products")]
    command = ["backfill", "--warehouse", tmp_path / "w", "--model"]

    assert "1 extracted" in cli(capsys, *command, other_model, "--attribute", "colour")[1]
    added = [value for value in table(tmp_path / "w", "attribute_values") if value not in before]
    assert [(value["attribute"], value["value"]) for value in added] == [("Colour", "Burgundy")]
    assert len(table(tmp_path / "w", "attribute_values")) == len(before) + 1
    assert [product["model_version"] for product in table(tmp_path / "w", "products")] == versions
    assert (
        "0 to extract"
        in cli(capsys, *command, other_model, "--attribute", "Colour", "--dry-run")[1]
    )

    assert "1 extracted" in cli(capsys, *command, model, "--force", "lost_attributes")[1]
    assert found(table(tmp_path / "w", "attribute_values")) == found(before)


@pytest.mark.slow
def test_a_stopped_backfill_resumes(spark, night, tmp_path, other_model, monkeypatch):
    rows = [row(str(number), f"{LOAFER} {number}") for number in range(12)]
    night(rows)
    paths = {"model": str(other_model), "warehouse": str(tmp_path / "w")}
    config = Config(**paths, backfill={"chunk_size": 4}, gate=MAY_LOSE)
    publish = Warehouse.publish

    def publish_and_stop(*args):
        publish(*args)
        raise KeyboardInterrupt

    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr(Warehouse, "publish", publish_and_stop)
        backfill(spark, config)
    (stopped,) = (run for run in table(tmp_path / "w", "runs") if run["status"] == "unfinished")
    assert 0 < stopped["extracted"] < 12
    assert backfill(spark, config).extracted == 12 - stopped["extracted"]
    assert found(table(tmp_path / "w", "attribute_values")) == expected(other_model, rows)


def random_feed(rng, is_thin):
    """Adds, edits and unchanged rows, with copies, conflicts and rows that are rejected."""
    rows = []
    for product_id in rng.sample("abcdefghijkl", 7):
        title = rng.choice([LOAFER, LOAFER, BOOT, CLOGS, BEANS, "Nothing"])
        given = row(product_id, title, rng.choice(["Shoes", "Shoes", "Coffee", "Boots"]))
        if not is_thin:
            given["description"] = rng.choice([None, "<p>Made of <b>Suede</b>"])
        twists = [[given], [given, given], [given, given | {"title": "x"}], [given | {"title": ""}]]
        rows += rng.choices(twists, weights=[5, 2, 1, 1])[0]
    return rows


@pytest.mark.parametrize("seed", seeds(in_ci=[1], others=[2, 3, 4]))
def test_any_history_then_a_backfill_equals_a_fresh_run(
    spark, night, tmp_path, model, other_model, crf, seed
):
    rng, truth = random.Random(seed), {}
    steps = ["thin", "snapshot", "feed", "attribute"]
    for step in ["feed", *rng.sample(steps, len(steps))]:
        chosen = {
            "model": str(rng.choice([model, other_model])),
            "ner": rng.choice([None, str(crf)]),
            "gate": MAY_LOSE,
        }
        if step == "attribute":
            some = {"attributes": ["Brand", "Size"]}
            backfill(spark, Config(warehouse=str(tmp_path / "w"), backfill=some, **chosen))
            continue
        rows = random_feed(rng, is_thin=step == "thin")
        night(rows, snapshot=step == "snapshot", **chosen)
        if step == "snapshot":
            truth = {
                r["product_id"]: truth[r["product_id"]] for r in rows if r["product_id"] in truth
            }
        for given in rows:
            if given["title"] and all(
                r == given for r in rows if r["product_id"] == given["product_id"]
            ):
                truth[given["product_id"]] = truth.get(given["product_id"], {}) | given

    final = {"model": str([model, other_model][seed % 2]), "ner": str(crf), "gate": MAY_LOSE}
    backfill(spark, Config(warehouse=str(tmp_path / "w"), **final))
    night(list(truth.values()), warehouse=tmp_path / "fresh", **final)
    ours, fresh = contents(tmp_path / "w"), contents(tmp_path / "fresh")
    assert ours["products"] == fresh["products"]
    # A value that stayed keeps the model and confidence that first published it.
    stamps = "enriched_catalog", "run_id", "model_version", "confidence"
    assert table(tmp_path / "w", *stamps) == table(tmp_path / "fresh", *stamps)
    for name in ("attribute_values", "ner_entities"):
        close = [
            value | {"score": pytest.approx(value["score"], abs=1e-4)} for value in fresh[name]
        ]
        assert ours[name] == close != []
