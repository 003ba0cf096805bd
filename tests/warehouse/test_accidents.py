"""Ordinary accidents of a feed or a command line, none of which may lose or leak anything."""

import json

import pytest
from helpers import BEANS, BOOT, CLOGS, LOAFER, MAY_LOSE, cli, contents, feed, row, table

from avepipe import Config, GateError
from avepipe.pipelines.backfill import backfill
from avepipe.pipelines.enrich import enrich
from avepipe.pipelines.undo import undo

FULL = {"description": "Made of Suede", "attributes": {"Brand": "Pavio", "Care": "Wipe"}}


def stored(warehouse):
    products = table(warehouse, "products")
    return {p["product_id"]: (p["description"], dict(p["attributes"] or {})) for p in products}


def test_what_a_row_does_not_mention_stays(spark, night, tmp_path, model):
    night([row(name, CLOGS, **FULL) for name in ("silent", "null", "short", "empty")])
    run = night([row("silent", CLOGS), row("null", CLOGS, description=None, attributes=None)])
    assert run.seller_values == {"cleared": 2}
    (tmp_path / "c.csv").write_text(
        f'product_id,category,title,description,Brand\nshort,Shoes,"{CLOGS}"\nempty,Shoes,"{CLOGS}",,\n'
    )
    paths = {"catalog": str(tmp_path / "c.csv"), "warehouse": str(tmp_path / "w")}
    enrich(spark, Config(**paths, model=str(model), attribute_columns={"Brand": "Brand"}))
    whole = ("Made of Suede", {"Brand": ["Pavio"], "Care": ["Wipe"]})
    assert stored(tmp_path / "w") == {
        "silent": whole, "short": whole, "null": (None, {}), "empty": (None, {"Care": ["Wipe"]})
    }  # fmt: skip


def test_a_product_on_sale_keeps_its_values_until_a_forced_backfill(spark, night, tmp_path, model):
    warehouse = tmp_path / "w"
    night([row("sale", LOAFER), row("edited", BOOT), row("stays", CLOGS)])
    before = table(warehouse, "enriched_catalog", "run_id", "category")
    run = night([row("sale", LOAFER, "Sale"), row("edited", CLOGS, "Sale")])
    kept = [value for value in before if value["product_id"] != "edited"]
    assert (run.uncovered, run.values_kept) == (2, 1)
    assert table(warehouse, "enriched_catalog", "run_id", "category") == kept
    assert {value["product_id"] for value in kept} == {"sale", "stays"}

    paths = {"warehouse": str(warehouse), "model": str(model)}
    with pytest.raises(GateError, match=r"lost_attributes.*\n.*category='Sale'"):
        backfill(spark, Config(**paths))
    assert backfill(spark, Config(**paths, gate=MAY_LOSE)).cleared == 1


def test_settings_stay_until_others_are_given(capsys, night, tmp_path, model):
    rows = [row("1", BEANS, "Coffee", attributes={"Weight": "1 kg", "Brand": "TBC"})]
    schema = {"attributes": {"Weight": {"unit": "g"}}}
    night(rows, schema=schema, placeholders=["TBC"], target_precision=1)
    before = contents(tmp_path / "w")
    command = ["enrich", "--catalog", feed(tmp_path, rows), "--model", model]
    command += ["--warehouse", tmp_path / "w"]
    assert "0 gained, 0 changed, 0 lost" in cli(capsys, *command)[1]
    assert contents(tmp_path / "w") == before
    printed = cli(capsys, *command, "--target-precision", 0.5)[1]
    assert "settings changed: target_precision from 1.0 to 0.5." in printed
    published = {
        r["attribute"]: r["normalized"] for r in contents(tmp_path / "w")["enriched_catalog"]
    }
    assert (published["Weight"], published["Brand"]) == ("1000", "Mokaro")


def test_an_old_feed_sent_again_is_stopped_and_undo_passes_over_a_retry(spark, night, tmp_path):
    old, new = (
        [row(str(number), CLOGS, attributes={"Care": care}) for number in range(12)]
        for care in ("Wipe", "Wash")
    )
    night([*old, row("bad", None)])
    before = contents(tmp_path / "w")
    mended = night([*new, row("bad", None)])
    assert mended.seller_values == mended.published_values == {"changed": 12}
    with pytest.raises(GateError, match=r"replay: .* later changes to 12 products"):
        night([row("bad", None), *reversed(old)])

    night([*new, row("bad", None)])
    assert undo(spark, Config(warehouse=str(tmp_path / "w"))).run_id == mended.run_id
    assert contents(tmp_path / "w") == before
    runs = sorted(table(tmp_path / "w", "runs"), key=lambda run: run["started_at"])
    assert [run["status"] for run in runs] == ["done", "undone", "stopped", "undone"]
    assert night([*new, row("bad", None)]).status == "done"


def test_a_first_run_that_covers_nothing_names_the_nearest_categories(night):
    with pytest.raises(GateError, match=r"coverage: .*\n.*category='Shoe'.*nearest_known='Shoes'"):
        night([row("1", LOAFER, "Shoe"), row("2", BOOT, "Shoe"), row("3", BEANS, "Cofee")])


def test_an_unmapped_column_reaches_no_table_log_or_report(capsys, tmp_path, model):
    warehouse, catalog = tmp_path / "w", tmp_path / "c.csv"
    untitled = "".join(f"{number},Shoes,,SECRET\n" for number in range(12))
    catalog.write_text(
        f"product_id,category,title,cost\nok,Shoes,Boot,SECRET\n{untitled}wide,Shoes,a,b,SECRET\n"
    )
    command = ["enrich", "--catalog", catalog, "--model", model, "--warehouse", warehouse]
    status, printed = cli(capsys, *command)
    assert (status, f"file='{catalog}', line='3'" in printed) == (3, True)
    assert cli(capsys, *command, "--force", "rejects", "--force", "required_text")[0] == 0
    assert cli(capsys, "report", "--warehouse", warehouse, "--out", tmp_path / "r.html")[0] == 0

    rejects = {r["product_id"]: (r["line"], r["row"]) for r in table(warehouse, "rejects")}
    assert rejects["wide"] == (15, None)
    assert json.loads(rejects["0"][1]) == {"product_id": "0", "category": "Shoes"}
    shown = (
        printed,
        contents(warehouse),
        table(warehouse, "runs"),
        (tmp_path / "r.html").read_text(),
    )
    assert "SECRET" not in str(shown)
