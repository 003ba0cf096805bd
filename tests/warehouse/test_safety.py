"""Crashes, second writers, undo and upkeep."""

import errno
import json
import os
import shutil
import time

import pytest
from deltalake import DeltaTable, write_deltalake
from helpers import BOOT, CLOGS, LOAFER, by_product, cli, contents, feed, row, table

from avepipe import InputError
from avepipe.spark.storage import Location
from avepipe.warehouse import delta_tables, lease, tables
from avepipe.warehouse.commits import Warehouse
from avepipe.warehouse.records import now

MONDAY = [row("edit", LOAFER), row("gone", CLOGS), row("same", BOOT)]
TUESDAY = [row("edit", BOOT), row("new", CLOGS), row("same", BOOT), row("bad", None)]
REVERT = [row("edit", LOAFER)]
DAY = 24 * 3600


def crash_states(monkeypatch, warehouse, step):
    """Copies of the folder as a kill would leave it: before publishing, and around each commit."""
    states = []

    def copy():
        ignored = shutil.ignore_patterns("_leases")  # the slow tests kill a real holder
        states.append(
            shutil.copytree(warehouse, warehouse.with_name(f"w{len(states)}"), ignore=ignored)
        )

    def copying_before(function):
        return lambda *args: (copy(), function(*args))[1]

    commit = getattr(delta_tables, step)
    monkeypatch.setattr(Warehouse, "publish", copying_before(Warehouse.publish))
    monkeypatch.setattr(Warehouse, "finish", lambda self, finish=Warehouse.finish: (
        self.interrupted() and copy(), finish(self)
    ))  # fmt: skip
    monkeypatch.setattr(delta_tables, step, lambda *args: (commit(*args), copy()))
    monkeypatch.setattr(Warehouse, "record", lambda *args, record=Warehouse.record: (
        record(*args), copy()
    ))  # fmt: skip
    return states


@pytest.mark.slow
def test_a_run_stopped_at_any_step_is_finished_by_the_next(night, tmp_path, crf, monkeypatch):
    warehouse, ner = tmp_path / "w", str(crf)
    night(MONDAY, ner=ner)
    old = contents(warehouse)
    with monkeypatch.context() as patched:
        states = crash_states(patched, warehouse, "merge")
        night(TUESDAY, ner=ner, snapshot=True)
    new = contents(warehouse)
    night(REVERT, ner=ner)
    reverted = contents(warehouse)

    assert len(states) == 9  # with no intent, with one, and after each of seven tables changes
    for number, state in enumerate(states):
        for name in ("attribute_values", "ner_entities", "enriched_catalog"):
            for product, values in by_product(table(state, name, "run_id")).items():
                assert values in (
                    by_product(old[name]).get(product),
                    by_product(new[name]).get(product),
                )
        if number in (0, 2, 6):  # no intent; only the values merged; all but products merged
            twin = shutil.copytree(state, tmp_path / f"twin-{number}")
            night(REVERT, warehouse=twin, ner=ner)
            assert contents(twin) == (reverted if number else old)
        night(TUESDAY, warehouse=state, ner=ner, snapshot=True)
        assert contents(state) == new
        assert not (state / "_staging").exists()
        statuses = sorted(run["status"] for run in table(state, "runs"))
        assert statuses == ["done", "done", "done" if number else "killed"]


@pytest.mark.usefixtures("cluster_settings")
def test_no_command_reads_a_half_published_run(capsys, night, tmp_path, model, monkeypatch):
    warehouse = tmp_path / "w"

    def exported():
        assert cli(capsys, "export", "--warehouse", warehouse, "--out", tmp_path / "e.csv")[0] == 0
        return (tmp_path / "e.csv").read_text()

    def merge_until_the_disk_is_full(root, each, change, merge=delta_tables.merge):
        if each == tables.PRODUCTS:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        merge(root, each, change)

    night(MONDAY)
    monday = exported()
    monkeypatch.setattr(delta_tables, "merge", merge_until_the_disk_is_full)
    flags = ["--catalog", feed(tmp_path, TUESDAY), "--model", model, "--warehouse", warehouse]
    assert cli(capsys, "enrich", *flags)[0].startswith("Error: The disk is full")
    assert "new" in by_product(table(warehouse, "enriched_catalog"))
    assert exported() == monday


def test_a_killed_run_is_on_record(capsys, night, tmp_path, monkeypatch):
    def die(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr("avepipe.warehouse.plans.night.plan_night", die)
        night(MONDAY)
    report = ["report", "--warehouse", tmp_path / "w", "--out", tmp_path / "r.html"]
    assert "is killed" in cli(capsys, *report)[1]
    night([])
    assert sorted(run["status"] for run in table(tmp_path / "w", "runs")) == ["done", "killed"]


@pytest.mark.slow
@pytest.mark.usefixtures("cluster_settings")
def test_undo_goes_back_run_by_run_even_if_it_is_stopped(capsys, night, tmp_path, monkeypatch):
    warehouse = tmp_path / "w"
    night(MONDAY)
    old = contents(warehouse)
    for _ in range(9):  # so that the next commit writes a checkpoint
        write_deltalake(warehouse / "products", products_of(warehouse), mode="overwrite")
    age(warehouse, days=40)  # what counts is the age of the last run, not of the versions before it
    night(TUESDAY, snapshot=True)
    with monkeypatch.context() as patched:
        states = crash_states(patched, warehouse, "restore")
        assert cli(capsys, "undo", "--warehouse", warehouse)[0] == 0
    assert contents(warehouse) == old
    assert cli(capsys, "undo", "--warehouse", states[2])[0] == 0
    assert contents(states[2]) == old

    with monkeypatch.context() as patched:
        later = now().replace(year=now().year + 4)
        patched.setattr("avepipe.pipelines.undo.now", lambda: later)
        assert "over 7 days old" in cli(capsys, "undo", "--warehouse", warehouse)[1]
    assert cli(capsys, "undo", "--warehouse", warehouse)[0] == 0
    assert not any(contents(warehouse).values())
    assert [run["status"] for run in table(warehouse, "runs")] == ["undone", "undone"]
    assert "no run left" in cli(capsys, "undo", "--warehouse", warehouse)[1]


@pytest.mark.slow
def test_undo_touches_nothing_if_a_table_cannot_be_restored(capsys, night, tmp_path):
    night(MONDAY)
    night(TUESDAY)
    new = contents(tmp_path / "w")
    DeltaTable(tmp_path / "w" / "products").vacuum(
        0, dry_run=False, enforce_retention_duration=False
    )
    assert "Cannot read products as it was" in cli(capsys, "undo", "--warehouse", tmp_path / "w")[1]
    assert contents(tmp_path / "w") == new
    assert not (tmp_path / "w" / "_staging").exists()


def products_of(warehouse):
    return DeltaTable(warehouse / "products").to_pyarrow_table(engine="datafusion")


def age(folder, days):
    for path in folder.rglob("*"):
        then = path.stat().st_mtime - days * DAY
        os.utime(path, (then, then))


@pytest.mark.slow
def test_small_files_are_compacted_and_old_ones_vacuumed(night, tmp_path):
    night(MONDAY)
    products = tmp_path / "w" / "products"
    one = products_of(tmp_path / "w").slice(0, 1)
    for number in range(12):  # as a dozen nights of one new product each would leave it
        write_deltalake(products, one.set_column(0, "product_id", [[str(number)]]), mode="append")
    DeltaTable(products).create_checkpoint()
    (products / "left-by-a-killed-task.parquet").touch()
    age(tmp_path / "w", days=8)
    night([row("new", CLOGS)])
    assert len(DeltaTable(products).file_uris()) == 1
    assert len(table(tmp_path / "w", "products")) == 16
    assert len(list((products / "_delta_log").glob("*.json"))) < 8
    assert not (products / "left-by-a-killed-task.parquet").exists()


def test_a_newer_warehouse_is_refused(night, tmp_path):
    (tmp_path / "w").mkdir()
    (tmp_path / "w" / "_warehouse.json").write_text(json.dumps({"format_version": 4}))
    with pytest.raises(InputError, match=r"warehouse format 4.*Upgrade avepipe"):
        night(MONDAY)


def test_a_second_writer_stops_and_says_who_holds_the_lease(spark, tmp_path):
    folder = Location.of(spark, tmp_path)
    with lease.lease(folder) as check:
        with pytest.raises(InputError, match=f"written by .*pid{os.getpid()}"), lease.lease(folder):
            pass
        check()
    assert folder.names() == []


def test_a_lease_expires_unless_it_is_renewed(spark, tmp_path, monkeypatch):
    folder = Location.of(spark, tmp_path)
    with lease.lease(folder) as stalled:
        age(tmp_path, days=1)
        with lease.lease(folder), pytest.raises(InputError, match="took over"):
            stalled()

    monkeypatch.setattr(lease, "RENEWAL_SECONDS", 0.05)
    with lease.lease(folder):
        age(tmp_path, days=1)
        deadline = time.time() + 60
        while max(folder.modified().values()) < time.time() - DAY / 2:
            assert time.time() < deadline
        with pytest.raises(InputError, match="written by"), lease.lease(folder):
            pass
