"""What tests share. Spark and Delta are imported late, so that `test_engines` runs without them."""

import json
import os
import socket
import subprocess
import sys
import zlib
from pathlib import Path

import pytest

import avepipe
from avepipe.cli import main
from avepipe.io.model_files import MANIFEST_FILE, write_manifest
from avepipe.sample import write_jsonl
from avepipe.schema.rules import Rules
from avepipe.schema.spellings import Spellings
from avepipe.training import labelling

# The tests' encoder has no pretraining, either to keep or to fill a masked word from.
TINY = {"learning_rate": 3e-3, "head_learning_rate": 3e-3, "window_tokens": 48}
TINY |= {"layer_decay": 1, "mask_share": 0}
LOAFER = "Kestrov Men's Milford Slip-On Loafer,Burgundy,10 D US"
BOOT = "Velloro Women's Sienna Chelsea Boot,Black,EU 38"
CLOGS = "Pavio Unisex Harbor Clogs,Olive,UK 6"
BEANS = "Mokaro Sumatra Dark Roast Whole Bean Coffee, 12 oz"
MAY_LOSE = {"force": ["lost_attributes"]}  # `other_model` lacks some of what `model` knows
# A JVM that lives for a minute spends more on its optimizing compiler than it gains.
BRIEF_JVM = {"SPARK_LOCAL_IP": "127.0.0.1", "SPARK_SUBMIT_OPTS": "-XX:TieredStopAtLevel=1"}


def seeds(in_ci, others):
    """For a test of a random history. `make test-slow` runs the first, and `test-long` the rest."""
    slow = [pytest.param(seed, marks=pytest.mark.slow) for seed in in_ci]
    return slow + [pytest.param(seed, marks=pytest.mark.long) for seed in others]


def row(product_id, title, category="Shoes", **more):
    return {"product_id": product_id, "category": category, "title": title, **more}


def feed(folder, rows):
    path = folder / f"feed-{zlib.crc32(ascii(rows).encode())}.jsonl"
    write_jsonl(path, rows)
    return str(path)


def table(warehouse, name, *dropped):
    """A table's rows in a fixed order, as `deltalake` reads them: no Spark is involved."""
    from deltalake import DeltaTable

    rows = (
        DeltaTable(warehouse / name)
        .to_pyarrow_table(engine="datafusion")
        .drop_columns(dropped)
        .to_pylist()
    )
    return sorted(rows, key=str)


def found(rows):
    return {(r["product_id"], r["attribute"], r["value"], r["field"], r["start"]) for r in rows}


def spans(found):
    return {(number, *value[:5]) for number, values in enumerate(found) for value in values}


def expected(model, rows):
    """What the model finds in these rows without Spark."""
    products = [avepipe.Product(r["category"], r["title"], r.get("description")) for r in rows]
    return found(
        {"product_id": row["product_id"], **value._asdict()}
        for row, values in zip(rows, avepipe.load_model(model).extract(products), strict=True)
        for value in values
    )


def cli(capsys, *args):
    """The exit status and all that the command printed."""
    with pytest.raises(SystemExit) as stop:
        main([str(arg) for arg in args])
    return stop.value.code, "".join(capsys.readouterr())


def submit(job, flags, options=(), **popen):
    """Start a job under spark-submit, as from an activated environment."""
    programs = Path(sys.executable).parent
    # What a session in this process has set would leak into the job's.
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("PYSPARK_")}
    script = Path(__file__).parent.parent / "jobs" / f"{job}.py"
    return subprocess.Popen(
        [programs / "spark-submit", *options, script, *map(str, flags)],
        env=inherited | BRIEF_JVM | {"PATH": f"{programs}:{os.environ['PATH']}"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        **popen,
    )


def contents(warehouse):
    """Every table of data, apart from which run wrote each row."""
    from avepipe.warehouse.tables import DATA_TABLES

    return {each.name: table(warehouse, each.name, "run_id") for each in DATA_TABLES}


def by_product(rows):
    ids = {row["product_id"] for row in rows}
    return {name: [row for row in rows if row["product_id"] == name] for name in ids}


def reseal(folder, **changed):
    """Make a model folder whole again, as a new version, after its files were edited."""
    manifest = json.loads((folder / MANIFEST_FILE).read_text())
    (folder / MANIFEST_FILE).unlink()
    content = {name: manifest[name] for name in ("attributes", "settings", "held_out")}
    write_manifest(folder, manifest["kind"], **content | changed)


def rules(**attributes):
    return Rules(avepipe.load_schema({"attributes": attributes}), Spellings())


def phrase_model(categories=("c",), **attributes):
    """A model of a schema alone."""
    return labelling.phrase_model(avepipe.load_schema({"attributes": attributes}), categories)


def said(model, attribute, title, description=None, keywords=None, category="c"):
    """The normalized values that the model gives for one attribute, best first."""
    (values,) = model.extract([avepipe.Product(category, title, description, keywords)])
    return [value.normalized for value in values if value.attribute == attribute]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]
