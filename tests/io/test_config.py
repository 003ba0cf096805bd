import subprocess
import sys
from pathlib import Path

import pytest

from avepipe import InputError, load_config
from avepipe.io.files import replacing_folder


def test_flags_override_the_file(tmp_path):
    (tmp_path / "c.yaml").write_text("model: a\nsnapshot: true\ntraining: {epochs: 3, seed: 4}")
    config = load_config(
        tmp_path / "c.yaml", model=None, snapshot=False, training={"epochs": 5, "seed": None}
    )
    assert (config.model, config.snapshot) == ("a", False)
    assert (config.training.epochs, config.training.seed) == (5, 4)


def test_all_faults_are_reported_together(tmp_path):
    (tmp_path / "c.yaml").write_text("modle: a\ntraining: {epochs: 0}")
    with pytest.raises(InputError) as error:
        load_config(tmp_path / "c.yaml")
    assert "modle: unknown key" in str(error.value)
    assert "training.epochs" in str(error.value)


@pytest.mark.parametrize("path", sorted(Path(__file__).parents[2].glob("conf/*.yaml")), ids=str)
def test_the_example_configs_load(path):
    assert load_config(path).model_fields_set


def test_out_replaces_only_what_avepipe_wrote_and_only_on_success(tmp_path):
    out = tmp_path / "out"
    for name in ("first", "second"):
        with replacing_folder(out, "train") as draft:
            (draft / name).touch()
    with pytest.raises(ZeroDivisionError), replacing_folder(out, "train"):
        _ = 1 / 0
    with pytest.raises(InputError, match="output of `train`"), replacing_folder(out, "extract"):
        pass
    (out / "notes.txt").touch()
    with pytest.raises(InputError, match=r"notes\.txt"), replacing_folder(out, "train"):
        pass
    assert {path.name for path in tmp_path.rglob("*")} == {
        "out", "second", "notes.txt", "_avepipe.json"
    }  # fmt: skip


def test_what_a_killed_command_left_does_not_block_its_folder(tmp_path):
    out = tmp_path / "demo"
    with replacing_folder(out, "demo"):
        pass
    program = f"""
import os
from avepipe.io.files import replacing_folder
with replacing_folder({str(out / "model")!r}, "train"):
    os._exit(0)
"""
    subprocess.run([sys.executable, "-c", program], check=True)
    assert len(list(out.iterdir())) == 2
    with replacing_folder(out, "demo"):
        pass
    assert [path.name for path in out.iterdir()] == ["_avepipe.json"]
