import json
import re
import shutil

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
    feed,
    found,
    reseal,
    row,
    table,
)
from safetensors.numpy import load_file, save_file
from tokenizers import Tokenizer

from avepipe import InputError
from avepipe.extractors.span.extractor import OVERFLOW
from avepipe.warehouse.records import Run


def test_running_twice_changes_no_value(capsys, spark, tmp_path, model):
    good = [row("007", LOAFER, attributes={"Brand": "Kestrov"}), row("2", BEANS, "coffee")]
    catalog = feed(tmp_path, [*good, good[0], row("3", "Hose", "Garden"), row("4", "")])
    warehouse = tmp_path / "w"
    command = ["enrich", "--catalog", catalog, "--model", model, "--warehouse", warehouse]

    status, printed = cli(capsys, *command)
    values, products = table(warehouse, "attribute_values"), table(warehouse, "products")
    assert status == 0
    assert found(values) == expected(model, good)
    assert "Garden (1)" in printed
    assert [(p["product_id"], bool(p["model_version"])) for p in products] == [
        ("007", True), ("2", True), ("3", False)
    ]  # fmt: skip
    assert products[0]["attributes"] == [("Brand", ["Kestrov"])]

    assert cli(capsys, *command)[0] == 0
    assert (table(warehouse, "attribute_values"), table(warehouse, "products")) == (
        values,
        products,
    )
    (reject,) = table(warehouse, "rejects")
    assert (reject["reason"], json.loads(reject["row"])) == ("no title", row("4", ""))
    assert (reject["file"], reject["line"]) == (catalog, 5)
    runs = table(warehouse, "runs")
    outcomes = ("rows", "extracted", "unchanged", "duplicate", "uncovered", "rejected")
    assert [[run[name] for name in outcomes] for run in runs] == [
        [5, 2, 0, 1, 1, 1], [5, 0, 2, 1, 1, 1]
    ]  # fmt: skip
    assert {"extract", "gate", "publish"} <= dict(runs[0]["step_seconds"]).keys()
    assert re.search(r"gate: [\d.]+ s", printed)
    assert set(runs[0]) == set(Run.model_fields)
    assert not (warehouse / "_staging").exists()


@pytest.mark.usefixtures("cluster_settings")
def test_only_changed_text_is_read_and_its_old_values_all_go(night, tmp_path, model):
    first = night([row(name, LOAFER) for name in ("edit", "move", "seller", "twins", "absent")])
    tonight = [
        row("edit", BOOT),
        row("move", LOAFER, "Coffee"),
        row("hose", "Hose", "Garden"),
        row("seller", LOAFER, attributes={"Color": "Red"}),
        row("new", CLOGS),
    ]
    run = night([*tonight, row("twins", BOOT), row("twins", CLOGS)])
    assert (run.extracted, run.unchanged, run.uncovered, run.rejected) == (3, 1, 1, 2)
    values = table(tmp_path / "w", "attribute_values")
    assert found(values) == expected(model, [*tonight, row("twins", LOAFER), row("absent", LOAFER)])
    untouched = {value["product_id"] for value in values if value["run_id"] == first.run_id}
    assert untouched == {"seller", "twins", "absent"}


def test_a_run_whose_rows_are_all_rejected_fails_and_keeps_them(night, tmp_path):
    with pytest.raises(InputError, match=r"All 2 rows were rejected: no title \(2\)"):
        night([row("1", None), row("1", None)])
    assert [reject["copies"] for reject in table(tmp_path / "w", "rejects")] == [2]
    assert [run["status"] for run in table(tmp_path / "w", "runs")] == ["failed"]


def test_a_folder_of_something_else_is_left_alone(night, tmp_path):
    (tmp_path / "w" / "products").mkdir(parents=True)
    with pytest.raises(InputError, match="holds products and is not a warehouse"):
        night([row("1", LOAFER)])


def test_an_unchanged_night_loads_no_model_and_counts_older_values(night, other_model, monkeypatch):
    rows = [row("1", LOAFER), row("2", BEANS, "Coffee")]
    night(rows)
    monkeypatch.delattr("avepipe.warehouse.plans.execution.find_values")
    run = night(rows, other_model, gate=MAY_LOSE)
    assert (run.unchanged, run.from_older_model, run.values_written) == (2, 2, {})


@pytest.mark.slow
def test_a_missing_column_keeps_its_content_and_an_empty_cell_clears_it(night, tmp_path):
    full = {"description": "Made of Suede", "attributes": {"Brand": "Pavio"}}
    night([row("1", CLOGS, **full), row("2", CLOGS, **full)])
    assert night([{"product_id": "1", "title": CLOGS}], default_category="Coffee").unchanged == 1
    assert night([row("2", CLOGS, description="", attributes={})]).extracted == 1
    products = table(tmp_path / "w", "products")
    assert [(p["category"], p["description"], p["attributes"]) for p in products] == [
        ("Shoes", "Made of Suede", [("Brand", ["Pavio"])]),
        ("Shoes", None, None),
    ]


@pytest.mark.slow
def test_a_late_feed_never_undoes_a_newer_one(night, tmp_path, model):
    def dated(name, title, day):
        return row(name, title, updated_at=f"2026-03-0{day}")

    monday = [dated("edit", LOAFER, 1), dated("gone", LOAFER, 1), dated("bad", LOAFER, 1)]
    tuesday = [dated("edit", BOOT, 2), dated("new", CLOGS, 2), dated("relisted", CLOGS, 1)]
    night(monday)
    assert night([*tuesday, dated("bad", None, 2)], snapshot=True).removed == 1
    after_tuesday = contents(tmp_path / "w")
    assert found(after_tuesday["attribute_values"]) == expected(model, [*tuesday, monday[2]])

    late = night(monday, snapshot=True)
    assert (late.outdated, late.unchanged, late.spared, late.removed) == (2, 1, 2, 0)
    assert contents(tmp_path / "w") == after_tuesday
    assert night([*tuesday, monday[1]]).extracted == 1  # a feed that is not late may bring it back


def test_an_empty_feed_is_a_quiet_night_but_no_snapshot(night, tmp_path):
    assert night([]).status == "done"
    with pytest.raises(InputError, match="would remove every product"):
        night([], snapshot=True)
    assert not (tmp_path / "w" / "_staging").exists()


def test_a_product_that_the_model_fails_on_is_rejected_and_keeps_its_values(night, tmp_path, model):
    night([row("1", LOAFER)])
    broken = shutil.copytree(model, tmp_path / "broken")
    weights = load_file(broken / "weights.safetensors")
    word = Tokenizer.from_file(str(broken / "tokenizer.json")).token_to_id("velloro")
    weights["reader.encoder.embeddings.word_embeddings.weight"][word] = float("nan")
    save_file(weights, broken / "weights.safetensors")
    reseal(broken)

    run = night([row("1", BOOT), row("2", CLOGS)], broken, inference={"precision": "float32"})
    assert (run.extracted, run.reject_reasons) == (1, {OVERFLOW: 1})
    assert [reject["product_id"] for reject in table(tmp_path / "w", "rejects")] == ["1"]
    values = found(table(tmp_path / "w", "attribute_values"))
    assert values == expected(model, [row("1", LOAFER), row("2", CLOGS)])
