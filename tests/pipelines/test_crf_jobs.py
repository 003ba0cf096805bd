import json

import pyarrow.parquet as pq
import pytest
from gensim.models import KeyedVectors
from helpers import BEANS, BOOT, LOAFER, cli, expected, feed, found, row, table

import avepipe
from avepipe.io.model_files import read_manifest


def test_tokenize_then_embed_takes_any_category_name(capsys, spark, tmp_path):
    names = ["Еда/Чай/../..", "TEA", "tea ", "a=b:c*", "small"]
    rows = [
        row(f"{name}{n}", f"🔥 Green Tea {n % 2}", name) for name in names[:4] for n in range(8)
    ]
    rows += [row(f"u{n}", "abcdefgh"[n], "all words rare") for n in range(8)]
    rows += [row("s", "Tea", "small", description="<b>Hot</b>"), row("bad", None)]
    (tmp_path / "c.yaml").write_text("embedding: {min_texts: 8, sizes: [4]}")

    assert (
        cli(capsys, "tokenize", "--catalog", feed(tmp_path, rows), "--out", tmp_path / "t")[0] == 0
    )
    tokens = {(r["product_id"], r["field"]): r for r in pq.read_table(tmp_path / "t").to_pylist()}
    assert len(tokens) == 42
    assert tokens["TEA1", "title"]["tokens"] == ["🔥", "Green", "Tea", "1"]
    assert tokens["TEA1", "title"]["starts"] == [0, 2, 8, 12]
    assert tokens["s", "description"]["ends"] == [6]

    versions = []
    for _ in range(2):
        flags = [
            "--tokens",
            tmp_path / "t",
            "--out",
            tmp_path / "v",
            "--config",
            tmp_path / "c.yaml",
        ]
        status, printed = cli(capsys, "embed", *flags)
        assert status == 0
        versions.append(read_manifest(tmp_path / "v").model_version)
    assert versions[0] == versions[1]
    assert "of their own: 3" in printed
    assert "using the whole catalog's: 2 (all words rare, small)" in printed
    counts = {name: len(avepipe.load_vectors(tmp_path / "v", name)) for name in names}
    assert counts == dict.fromkeys(names, 5)


def test_embed_refuses_a_catalog_with_no_vocabulary(capsys, spark, tmp_path):
    catalog = feed(tmp_path, [row("1", "one of each")])
    status, printed = cli(capsys, "embed", "--catalog", catalog, "--out", tmp_path / "v")
    assert (status, len(list(tmp_path.iterdir()))) == (2, 1)
    assert "No word is common enough" in printed


def test_vectors_are_a_categorys_own_and_gensim_opens_them(capsys, vectors):
    corpus = read_manifest(vectors).settings["corpora"]["Shoes"]
    shoes = KeyedVectors.load_word2vec_format(vectors / f"{corpus}-16d.bin", binary=True)
    assert "roast" not in shoes
    assert "roast" in avepipe.load_vectors(vectors, "Dog Food")
    assert shoes.similarity("kestrov", "pavio") > shoes.similarity("kestrov", "footbed")
    command = ["neighbours", "--vectors", vectors, "--category", "shoes"]
    nearest = avepipe.load_vectors(vectors, "Shoes").most_similar("suede")[0][0]
    assert cli(capsys, *command, "Suede")[1].split()[:2] == ["Suede", nearest]
    assert cli(capsys, *command, "roast")[0] == 2
    assert "finds no values" in cli(capsys, "predict", "--model", vectors, "x")[1]


def test_the_crf_is_tuned_and_is_an_extractor(capsys, crf, labels_file):
    settings = read_manifest(crf).settings
    assert settings["configuration"] == "BASE+ALL"
    assert {entry["c2"] for entry in settings["categories"].values()} == {0.1}
    scores = json.loads(
        cli(capsys, "evaluate", "--model", crf, "--labels", labels_file, "--json")[1]
    )
    assert min(scores["strict"]["micro"]["f1"], *scores["token_f1"].values()) > 90
    (values,) = avepipe.load_model(crf).extract([avepipe.Product("shoes", LOAFER)])
    assert ("Type", "Slip-On Loafer") in {value[:2] for value in values}
    assert all(0 < value.score < 1 for value in values)


@pytest.mark.long
def test_enrich_fills_ner_entities_and_clears_them_without_ner(capsys, spark, tmp_path, model, crf):
    rows = [row("1", LOAFER), row("2", BEANS, "Coffee")]
    command = ["enrich", "--model", model, "--warehouse", tmp_path / "w", "--catalog"]
    assert cli(capsys, *command, feed(tmp_path, rows), "--ner", crf)[0] == 0
    assert found(table(tmp_path / "w", "ner_entities")) == expected(crf, rows)
    assert cli(capsys, *command, feed(tmp_path, [row("1", BOOT)]))[0] == 0
    assert found(table(tmp_path / "w", "ner_entities")) == expected(crf, rows[1:])


@pytest.mark.parametrize("configuration", ["BASE", "BASE+DOM", "BASE+GEN"])
def test_poor_categories_are_reported_and_stop_no_other(
    capsys, spark, tmp_path, vectors, encoder, configuration
):
    rows = [row(n, f"Pavio Clogs {n}", attributes={"Brand": ["Pavio"]}) for n in range(7)]
    rows += [row("a", "Wagmore", "Lone", attributes={"Brand": ["Wagmore"]})]
    rows += [row("b", "Hose", "Unusable", attributes={"Brand": ["Verdel"]})]
    sources = {"BASE+DOM": ["--vectors", vectors], "BASE+GEN": ["--general", encoder]}
    flags = ["--labels", feed(tmp_path, rows), "--out", tmp_path / "m"]
    status, printed = cli(capsys, "train-ner", *flags, *sources.get(configuration, []))
    assert status == 0
    assert f"Wrote {configuration} model" in printed
    assert "stands in their text: Unusable" in printed
    assert "too few labels: Lone" in printed
    assert ("none of their own: Lone" in printed) == (configuration == "BASE+DOM")
    assert expected(tmp_path / "m", [row("1", "Pavio Boot"), row("2", "Canivo", "Lone")]) == {
        ("1", "Brand", "Pavio", "title", 0),
        ("2", "Brand", "Canivo", "title", 0),
    }


def test_partial_labels_are_refused(capsys, spark, tmp_path, labels_file):
    (tmp_path / "c.yaml").write_text("partial: true")
    flags = ["--labels", labels_file, "--out", tmp_path / "m", "--config", tmp_path / "c.yaml"]
    status, printed = cli(capsys, "train-ner", *flags)
    assert status == 2
    assert "complete labels only" in printed
