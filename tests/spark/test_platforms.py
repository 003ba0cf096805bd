"""Named tables, ANSI mode, and the habits of managed clusters."""

import json

import pytest
from helpers import BOOT, LOAFER, cli, contents, feed, row

from avepipe import InputError
from avepipe.io.files import cache_folder
from avepipe.spark.session import spark_setting


def test_a_named_table_goes_in_and_named_tables_come_out(capsys, spark, night, tmp_path, model):
    spark.sql(f"CREATE DATABASE shop LOCATION '{tmp_path}/shop'")
    spark.sql(f"CREATE DATABASE enrichment LOCATION '{tmp_path}/enrichment'")
    spark.createDataFrame([row("1", LOAFER)]).write.saveAsTable("shop.products")
    flags = ["--model", model, "--warehouse", tmp_path / "w 'a' ${b}", "--register", "enrichment"]
    for _ in range(2):
        assert cli(capsys, "enrich", "--catalog", "table:shop.products", *flags)[0] == 0
    assert spark.table("enrichment.enriched_catalog").where("value = 'Kestrov'").count() == 1
    assert "Cannot read the catalog" in cli(capsys, "enrich", "--catalog", "table:no", *flags)[1]
    with pytest.raises(InputError, match=r"shop\.products is another table"):
        night([], register="shop")


@pytest.mark.slow
def test_ansi_mode_makes_no_difference(spark, night, tmp_path):
    rows = [
        row("1", LOAFER, updated_at="soon"),
        row(1e30, BOOT),
        row("x1", BOOT, updated_at="45358"),
    ]
    rows += [row("2", BOOT, attributes={"A": 1}), row("3", BOOT, attributes="?")]
    results = []
    for mode in ("true", "false"):
        with spark_setting(spark, "spark.sql.ansi.enabled", mode):
            reasons = night(rows, warehouse=tmp_path / mode).reject_reasons
        results.append((reasons, contents(tmp_path / mode) | {"rejects": None}))
    assert results[0] == results[1]
    assert len(results[0][1]["products"]) == 2


def test_the_summary_holds_each_outcome_and_inputs_may_be_uris(capsys, spark, tmp_path, model):
    summary, config = tmp_path / "summary.json", tmp_path / "c.yaml"
    config.write_text(f"model: {model.as_uri()}\nwarehouse: {tmp_path / 'w'}")

    def outcome(catalog):
        flags = ["--catalog", catalog, "--config", config.as_uri(), "--summary", summary.as_uri()]
        status, _ = cli(capsys, "enrich", *flags)
        written = json.loads(summary.read_text())
        assert written["exit_status"] == status
        return written["status"], written["run"] and written["run"]["rows"]

    assert outcome("nowhere") == ("failed", None)
    assert outcome(feed(tmp_path, [row("1", LOAFER, "Hats")])) == ("stopped", 1)
    assert outcome(feed(tmp_path, [row("1", LOAFER)])) == ("done", 1)


def test_a_home_that_cannot_be_written_gives_way_to_a_temporary_cache(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file" / "cache"))
    assert cache_folder().is_dir()
