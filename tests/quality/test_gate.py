"""What the gate stops, what it lets through, and the report on either."""

import json
import re
import shutil
import socket

import pytest
from helpers import LOAFER, cli, contents, feed, reseal, row, table
from importers import load, save
from pyspark.sql import functions as F

import avepipe
from avepipe import GateError, InputError
from avepipe.config import Gate
from avepipe.io.model_files import load_arrays, save_arrays
from avepipe.model.selector import ARRAYS_FILE, SETTINGS_FILE
from avepipe.pipelines.backfill import backfill
from avepipe.pipelines.enrich import enrich
from avepipe.quality.gate import check_gate
from avepipe.report.page import render_page
from avepipe.sample import labelled_listings
from avepipe.warehouse.plans import execution

SCRIPT = "<script>alert(1)</script>"
SHOES, COFFEE = (
    [r for r in labelled_listings(count, seed=4) if r["category"] == name]
    for name, count in (("Shoes", 800), ("Coffee", 160))
)
CATALOG = [*SHOES, *COFFEE, row("hose", "Hose", "Garden")]


@pytest.fixture(scope="module")
def first_night(tmp_path_factory, spark, model):
    folder = tmp_path_factory.mktemp("first")
    paths = {"catalog": feed(folder, CATALOG), "warehouse": str(folder / "w"), "model": str(model)}
    enrich(spark, avepipe.Config(**paths))
    return folder / "w"


@pytest.fixture
def warehouse(first_night, tmp_path):
    return shutil.copytree(first_night, tmp_path / "w")


def failed(warehouse):
    last = max(table(warehouse, "runs"), key=lambda run: run["started_at"])
    return last["status"], [c["name"] for c in last["checks"] if c["status"] != "passed"]


def report(capsys, warehouse):
    page, figures = (warehouse.parent / name for name in ("report.html", "report.json"))
    assert cli(capsys, "report", "--warehouse", warehouse, "--out", page, "--json", figures)[0] == 0
    return page.read_text(), json.loads(figures.read_text())


def test_a_half_empty_snapshot_is_stopped_and_reported(capsys, warehouse, first_night, model):
    flags = ["--catalog", feed(warehouse.parent, CATALOG[::2]), "--model", model, "--snapshot"]
    status, printed = cli(capsys, "enrich", *flags, "--warehouse", warehouse)
    assert status == 3
    assert re.search(r"snapshot: the feed lacks 50% of the catalog.*\n.*example_id='\d+'", printed)
    assert contents(warehouse) == contents(first_night)

    page, figures = report(capsys, warehouse)
    assert "Stopped by the quality gate" in page
    (brand,) = (
        f for f in figures["fill"] if (f["category_key"], f["attribute"]) == ("shoes", "Brand")
    )
    assert brand["seller"] == sum("Brand" in r["attributes"] for r in SHOES)
    assert brand["before"] == brand["now"] >= brand["seller"]

    # The same figures, as a catalog with a long tail would give them.
    sizes = {"products": 9, "products_before": 9}
    figures["categories"] = [
        {"category_key": n, "category": f"c{n}", **sizes} for n in range(1_500)
    ]
    figures["fill"] = [
        brand | {"category_key": n % 1_500, "attribute_key": n % 997, "attribute": f"a{n % 997}"}
        for n in range(60_000)
    ]
    figures["commonest"] *= 200
    assert len(render_page(figures)) < 200_000


@pytest.mark.slow
def test_a_late_supplier_is_noticed_and_force_waives_only_its_check(night, warehouse):
    junk = [row(f"bad{number}", None) for number in range(25)]
    gate = {"limits": {"snapshot": 0.5}}  # so that only the category can tell
    with pytest.raises(GateError, match=r"100% of the hardest-hit category.*\n.*category='coffee'"):
        night([*SHOES, *junk], snapshot=True, gate=gate | {"force": ["required_text"]})
    assert failed(warehouse) == ("stopped", ["required_text", "snapshot"])
    assert (
        night(SHOES, snapshot=True, gate=gate | {"force": ["snapshot"]}).removed == len(COFFEE) + 1
    )
    assert failed(warehouse) == ("done", ["snapshot"])


def test_titles_that_became_ids_are_stopped(night, warehouse, first_night):
    with pytest.raises(GateError, match=rf"titles: {len(CATALOG)} of .*\n.*title='00000'"):
        night([r | {"title": r["product_id"]} for r in CATALOG])
    assert contents(warehouse) == contents(first_night)


def test_a_feed_whose_attributes_went_missing_is_stopped(night, warehouse):
    with pytest.raises(GateError, match=r"fill_rate: .* is 100%.*\n.*sellers' values"):
        night([r | {"attributes": {}} for r in CATALOG])


def test_a_model_that_finds_nothing_is_stopped(spark, tmp_path, warehouse, first_night, model):
    blind = shutil.copytree(model, tmp_path / "blind")
    settings = json.loads((blind / SETTINGS_FILE).read_bytes())
    (blind / SETTINGS_FILE).write_text(json.dumps(settings | {"threshold": 1.0}))
    reseal(blind)
    with pytest.raises(GateError, match=r"fill_rate: .* is 100%"):
        backfill(spark, avepipe.Config(warehouse=str(warehouse), model=str(blind)))
    assert contents(warehouse) == contents(first_night)


def test_an_odd_but_sound_night_passes_and_its_text_stays_text(
    capsys, night, warehouse, monkeypatch
):
    one_category = [r | {"product_id": f"new{r['product_id']}"} for r in COFFEE]
    uncovered = [row(f"g{number}", f"Hose {number} ft", SCRIPT) for number in range(50)]
    connect, hosts = socket.getaddrinfo, set()
    monkeypatch.setattr(socket, "getaddrinfo", lambda host, *a, **k: (
        connect(host, *a, **k) if host in ("127.0.0.1", "localhost") else hosts.add(host)
    ))  # fmt: skip
    night([*one_category, *uncovered, row("x", f"{LOAFER} {SCRIPT}"), row("bad", None)])
    assert (failed(warehouse), hosts) == (("done", []), set())

    page, figures = report(capsys, warehouse)
    assert "<script" not in page
    assert page.count("&lt;script&gt;") >= 2  # the title, and the category
    assert re.search(r"<mark>[^<]+ <small>Brand</small></mark>", page)
    assert [run["rows"] for run in figures["trend"]] == [len(CATALOG), len(COFFEE) + 52]


def test_unsound_output_and_the_users_own_expectations_fail(night, tmp_path, monkeypatch):
    def unsound(*args, extract=execution.find_values):
        values = extract(*args).withColumn("copy", F.explode(F.lit([1, 2])))
        nan = F.lit(float("nan"))
        confidence = F.when(F.col("attribute") == "Brand", F.col("confidence")).otherwise(nan)
        return values.withColumns(
            {"start": F.col("start") + 1, "score": nan, "confidence": confidence}
        )

    monkeypatch.setattr(execution, "find_values", unsound)
    kind = "expect_column_value_lengths_to_be_between"
    short = {"type": kind, "kwargs": {"column": "value", "max_value": 3}}
    own = {
        "short_brands": {"table": "enriched_catalog", "where": "attribute = 'Brand'", **short},
        "titled": {"table": "input", "type": kind, "kwargs": {"column": "title", "min_value": 3}},
    }
    with pytest.raises(GateError, match=r"short_brands: 1 of 1 rows.*\n.*value='Kestrov'"):
        night([row("1", LOAFER)], gate={"expectations": own})
    assert failed(tmp_path / "w") == (
        "stopped",
        ["unique_keys", "offsets", "scores", "short_brands"],
    )


def test_a_night_whose_feed_is_missing_is_on_record(spark, warehouse, model):
    with pytest.raises(InputError, match="No catalog"):
        enrich(
            spark, avepipe.Config(catalog="late.csv", warehouse=str(warehouse), model=str(model))
        )
    assert failed(warehouse) == ("failed", [])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"type": "expect_wonders"}, "expect_wonders"),
        ({"kwargs": {"column": "colour"}}, "`colour` cannot be resolved"),
        ({"kwargs": {"colum": "title"}}, "field required"),
        ({"where": "title ="}, "Syntax error"),
    ],
)
def test_a_bad_expectation_is_refused_before_any_work(spark, change, message):
    sound = {
        "table": "input",
        "type": "expect_column_values_to_be_unique",
        "kwargs": {"column": "title"},
    }
    with pytest.raises(InputError, match=f"gate.expectations.mine: .*{message}"):
        check_gate(spark, Gate(expectations={"mine": sound | change}))
    with pytest.raises(InputError, match="names no check 'all'"):
        check_gate(spark, Gate(force=["all"]))


@pytest.mark.slow
def test_a_backfill_stopped_in_a_later_chunk_takes_the_earlier_ones_back(
    spark, warehouse, first_night, other_model, monkeypatch
):
    outcomes = iter([None, GateError("stop")])

    def audit(*_):
        if error := next(outcomes):
            raise error
        return {}

    monkeypatch.setattr("avepipe.pipelines.backfill.audit", audit)
    paths = {"warehouse": str(warehouse), "model": str(other_model)}
    with pytest.raises(GateError):
        backfill(spark, avepipe.Config(**paths, backfill={"chunk_size": 100}))
    assert contents(warehouse) == contents(first_night)
    assert failed(warehouse)[0] == "stopped"


def test_a_slip_in_the_schema_is_stopped(capsys, night, model, tmp_path):
    sellers = [row(f"s{number}", LOAFER, attributes={"Color": "Red"}) for number in range(40)]
    others = [row(f"b{number}", LOAFER, "Shoes > Boots") for number in range(40)]
    night(
        [*sellers, *others, *(row(str(number), LOAFER, "Shoes > Loafers") for number in range(12))]
    )
    before = contents(tmp_path / "w")
    (tmp_path / "slip.yaml").write_text("categories: {Shoes > Loafers: {Color: {values: [Mauve]}}}")
    (tmp_path / "a.csv").write_text("product_id,attribute,correction\n1,Brand,Pavio\n")
    flags = ["--warehouse", tmp_path / "w", "--schema", tmp_path / "slip.yaml"]
    review = ["review", "--apply", tmp_path / "a.csv"]
    for command in (["enrich", "--catalog", feed(tmp_path, sellers), "--model", model], review):
        status, printed = cli(capsys, *command, *flags)
        assert (status, "attribute='color', expected='12', found='0'" in printed) == (3, True)
        assert contents(tmp_path / "w") == before
    assert cli(capsys, *review, *flags, "--force", "fill_rate")[0] == 0


def test_a_model_that_fills_none_of_a_dozen_values_is_stopped(spark, night, tmp_path, model):
    night([row(str(number), LOAFER) for number in range(12)])
    unsure = shutil.copytree(model, tmp_path / "unsure")
    arrays = load_arrays(unsure / ARRAYS_FILE)
    arrays["confidence/precisions"] = arrays["confidence/precisions"] * 0.8
    save_arrays(unsure / ARRAYS_FILE, arrays)
    reseal(unsure)
    with pytest.raises(GateError, match="expected='12', found='0'"):
        backfill(spark, avepipe.Config(warehouse=str(tmp_path / "w"), model=str(unsure)))


def test_a_second_schema_adds_to_the_first_and_spot_checks_count_once(capsys, night, tmp_path):
    night([row(str(number), LOAFER) for number in range(20)])
    warehouse = tmp_path / "w"

    def run(*args):
        assert cli(capsys, *args, "--warehouse", warehouse)[0] == 0

    run("export", "--review", "--out", tmp_path / "queue.csv")
    checks = [row for row in load(tmp_path / "queue.csv") if row["reason"] == "spot check"][:4]
    decisions = zip(checks, ["accept", "accept", "accept", "reject"], strict=True)
    save(tmp_path / "a.csv", [row | {"decision": decision} for row, decision in decisions])
    for name in ("Brand", "Model"):
        (tmp_path / "s.yaml").write_text(f"attributes: {{{name}: identifier}}")
        run("review", "--apply", tmp_path / "a.csv", "--schema", tmp_path / "s.yaml")
    assert report(capsys, warehouse)[1]["spot_checks"] == {"checked": 4, "right": 3, "target": 0.9}
    run("schema", "--out", tmp_path / "stored.yaml")
    stored = avepipe.load_schema(tmp_path / "stored.yaml").attributes
    assert (stored["Brand"].identifier, stored["Model"].identifier) == (True, True)
