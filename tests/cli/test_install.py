"""A night from the wheel alone, outside the checkout."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
from helpers import BRIEF_JVM, LOAFER, feed, row, table

pytestmark = pytest.mark.install

ROOT, PROGRAMS = Path(__file__).parents[2], Path(sys.executable).parent


def installed(folder, source):
    """A new environment, which borrows this one's other packages to spare their download."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    (packages,) = folder.glob("lib/*/site-packages")
    pip = [sys.executable, "-m", "pip", "--python", folder / "bin/python"]
    subprocess.run([*pip, "install", "--quiet", "--no-deps", source], check=True)
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return folder / "bin"


def test_spark_submit_runs_a_night_from_the_wheel(tmp_path):
    build = [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", tmp_path]
    subprocess.run([*build, ROOT], check=True)
    programs = installed(tmp_path / "env", *tmp_path.glob("*.whl"))
    shutil.unpack_archive(ROOT / "tests/format_1/model.zip", tmp_path / "model")
    path = f"{programs}:{PROGRAMS}:{os.environ['PATH']}"

    def run(*command):
        environment = os.environ | BRIEF_JVM | {"PATH": path, "PYTHONPATH": ""}
        subprocess.run(command, cwd=tmp_path, env=environment, check=True)

    catalog = feed(tmp_path, [row("1", LOAFER)])
    flags = ["--catalog", catalog, "--model", "model", "--warehouse", "w"]
    run(PROGRAMS / "spark-submit", programs / "avepipe-job.py", "enrich", *flags)
    assert "Kestrov" in [r["value"] for r in table(tmp_path / "w", "enriched_catalog")]
    run(programs / "avepipe", "report", "--warehouse", "w", "--out", "r.html")
    assert "Kestrov" in (tmp_path / "r.html").read_text()


def test_a_git_url_installs_with_its_data_and_its_entry_point(tmp_path):
    programs = installed(tmp_path / "env", f"git+{ROOT.as_uri()}")
    program = """
import sys, pathlib, importlib.metadata, avepipe.sample
avepipe.sample.write_sample(pathlib.Path(), 5)
sys.argv = ["avepipe", "--help"]
importlib.metadata.entry_points(group="jobs")["job"].load()()
print(avepipe.__file__)
"""
    printed = subprocess.check_output([programs / "python", "-c", program], cwd=tmp_path, text=True)
    assert printed.splitlines()[-1].startswith(str(tmp_path))
