"""Keywords from a catalog to the warehouse, with a model of a schema alone."""

import csv

import pytest
from helpers import LOAFER, cli, row, table

SCHEMA = "attributes: {Gender: {values: {Men: [mens], Women: [womens]}}}"


@pytest.fixture
def phrases(capsys, tmp_path):
    (tmp_path / "schema.yaml").write_text(SCHEMA)
    flags = ["--schema", tmp_path / "schema.yaml", "--out", tmp_path / "phrases"]
    status, printed = cli(capsys, "train", *flags)
    assert (status, "Every value will go to review" in printed) == (0, True)
    return tmp_path / "phrases"


def test_keywords_give_values_that_wait_for_review_and_reopen_no_correction(
    capsys, night, tmp_path, phrases
):
    warehouse, queue = tmp_path / "w", tmp_path / "queue.csv"

    def queued():
        queue.unlink(missing_ok=True)
        assert cli(capsys, "export", "--warehouse", warehouse, "--review", "--out", queue)[0] == 0
        with queue.open(encoding="utf-8-sig") as file:
            return {r["product_id"]: (r["suggestion"], r["context"]) for r in csv.DictReader(file)}

    tagged = {"keyword_columns": ["tags"]}
    rows = [row("1", "Glove", tags="sale, Mens"), row("2", "Mitt", "Other", tags=["womens", "new"])]
    assert night(rows, phrases, **tagged).filled == 0
    assert queued() == {"1": ("Men", "sale «Mens»"), "2": ("Women", "«womens» new")}

    queue.write_text("product_id,attribute,decision\n1,Gender,accept\n")
    assert cli(capsys, "review", "--warehouse", warehouse, "--apply", queue)[0] == 0
    assert (
        night(
            [row("1", "Glove", tags="Womens"), row("2", "Mitt", "Other")], phrases, **tagged
        ).extracted
        == 1
    )
    assert list(queued()) == ["2"]


def test_new_keywords_are_stored_but_not_read_by_a_model_that_saw_none(night, tmp_path):
    night([row("1", LOAFER, tags="a")], keyword_columns=["tags"])
    assert night([row("1", LOAFER, tags="b; c")], keyword_columns=["tags"]).unchanged == 1
    assert table(tmp_path / "w", "products")[0]["keywords"] == "b\nc"
