import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import CLOGS, LOAFER, cli, feed, row

from avepipe import load_schema, read_labels
from avepipe.sample import write_sample
from avepipe.training.sellers import unfound_values


def test_predict_shows_values_and_keeps_markup_as_text(capsys, model):
    status, out = cli(capsys, "predict", "--model", model, "--category", "shoes", f"{LOAFER} [/b]")
    assert status == 0
    assert "[/b]" in out
    assert ["Brand", "Kestrov"] in [line.split()[:2] for line in out.splitlines()]


def test_predict_says_what_would_be_published(capsys, monkeypatch, tmp_path, model):
    def brands(*args):
        _, out = cli(capsys, "predict", "--model", model, "--category", "Shoes", *args)
        return [(w[2], w[-1]) for w in map(str.split, out.splitlines()) if w[:1] == ["Brand"]]

    (tmp_path / "titles.txt").write_text(f"\ufeff{LOAFER}\r\n\r\n{CLOGS}\r\n", encoding="utf-8")
    published = [("Kestrov", "yes"), ("Pavio", "yes")]
    assert brands("--file", tmp_path / "titles.txt", "--target-precision", 0.8) == published
    with (tmp_path / "titles.txt").open() as titles:
        monkeypatch.setattr("sys.stdin", titles)
        assert brands("--target-precision", 1) == [("Kestrov", "no"), ("Pavio", "no")]


def test_evaluate_prints_a_table_or_json(capsys, model, labels_file):
    command = ["evaluate", "--model", model, "--labels", labels_file]
    f1 = json.loads(cli(capsys, *command, "--json")[1])["strict"]["micro"]["f1"]
    (micro,) = [line for line in cli(capsys, *command)[1].splitlines() if "micro" in line]
    assert micro.split()[-1] == f"{f1:.2f}"
    assert "strict" not in cli(capsys, *command, "--partial")[1]


def test_train_reports_unfound_values(capsys, tmp_path, encoder):
    rows = [row(n, f"Pavio Clogs {n}", attributes={"Brand": ["Pavio"]}) for n in range(19)]
    labels = feed(tmp_path, [*rows, row("x", "Boot", attributes={"Brand": ["Brisko"]})])
    flags = ["--encoder", encoder, "--epochs", 1, "--partial", "--out", tmp_path / "m"]
    status, out = cli(capsys, "train", "--labels", labels, *flags)
    assert status == 0
    assert "Epoch 1/1" in out
    assert "1 of 20 labelled values were not found in their text, such as 'Brisko'" in out


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ("predict --model {model} --category Hats x", "knows Coffee, Shoes"),
        ("predict --model nowhere --category Shoes x", "No model or vectors at nowhere"),
        ("predict --model {model} --category Shoes --device cuda:99 x", "no GPU at cuda:99"),
        ("evaluate --model {model} --labels nowhere.jsonl", "No such file"),
        ("train --labels {labels}", "Missing --out"),
        ("train --out {tmp}/m", "Missing --labels, --catalog or --schema"),
        ("evaluate --model {model} --labels {labels} --normalized", "have no `normalized`"),
        ("export --warehouse w --out {tmp}/catalog.pdf", "End it in .csv"),
        ("train --labels {labels} --out {tmp}/m --preset slow", "'fast'"),
        (
            "train --labels {labels} --out {tmp}/m --encoder {tmp}/no/such",
            "Cannot load the encoder",
        ),
        ("enrich --catalog c --model m --warehouse w --column sku", "joined by ="),
    ],
)
def test_bad_usage_exits_2_and_writes_nothing(capsys, tmp_path, model, labels_file, args, message):
    words = args.format(model=model, labels=labels_file, tmp=tmp_path).split()
    status, out = cli(capsys, *words)
    assert (status, list(tmp_path.iterdir())) == (2, [])
    assert message in out


def test_a_missing_java_is_named(tmp_path):
    command = [sys.executable, "-m", "avepipe", "demo", "--out", tmp_path / "demo"]
    environment = os.environ | {"JAVA_HOME": str(tmp_path)}
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert result.returncode == 2
    assert result.stderr.startswith("Error: Spark needs Java 17 or newer, and JAVA_HOME has none")


def test_the_samples_labels_stand_in_their_text_unless_claimed_or_inferred(tmp_path):
    write_sample(tmp_path)
    unfound = unfound_values(read_labels(tmp_path / "labels.jsonl")).values
    assert set(unfound) == {
        "Yes",
        *load_schema(tmp_path / "schema.yaml").attributes["Closure"].values,
    }


@pytest.mark.parametrize("job", sorted(Path(__file__).parents[2].glob("jobs/*.py")), ids=str)
def test_each_job_starts(job):
    usage = subprocess.check_output([sys.executable, job, "--help"], text=True)
    assert f"avepipe {job.stem.replace('_', '-')}" in usage
