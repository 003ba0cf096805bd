"""Time `spark-submit jobs/enrich.py` beside BERT-base run once for each title and attribute.

python benchmarks/speed.py CATALOG.parquet MODEL
"""

import argparse
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

import pyarrow.parquet as pq
import torch
from transformers import AutoModel, AutoTokenizer, logging

from avepipe.manifest import read_manifest

BASELINE = "google-bert/bert-base-uncased"
JOBS = Path(__file__).parent.parent / "jobs"


def baseline_rate(catalog: Path, attributes: Mapping[str, Sequence[str]]) -> float:
    """Titles a second in float32, on every core. Only tokenizer and encoder are timed."""
    table = pq.read_table(catalog, columns=["category", "title"])
    rows = table.take(random.Random(0).sample(range(len(table)), 60)).to_pylist()
    pairs = [(row["title"], name) for row in rows for name in attributes[row["category"]]]
    logging.set_verbosity_error()
    tokenizer = AutoTokenizer.from_pretrained(BASELINE)
    encoder = AutoModel.from_pretrained(BASELINE)
    rates = []
    for _ in range(3):
        started = time.perf_counter()
        with torch.inference_mode():
            for first in range(0, len(pairs), 32):
                encoder(**tokenizer(pairs[first : first + 32], padding=True, return_tensors="pt"))
        rates.append(len(rows) / (time.perf_counter() - started))
    return statistics.median(rates)


def submit(job: str, *flags: object) -> float:
    """Seconds from the shell's point of view, start-up included."""
    programs = Path(sys.executable).parent
    environment = os.environ | {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}
    started = time.perf_counter()
    command = [programs / "spark-submit", JOBS / f"{job}.py", *map(str, flags)]
    subprocess.run(command, env=environment, check=True)
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("catalog", type=Path)
    parser.add_argument("model", type=Path)
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as warehouse:
        flags = ("--catalog", args.catalog, "--model", args.model, "--warehouse", warehouse)
        seconds = submit("enrich", *flags)
    rate = pq.read_table(args.catalog, columns=[]).num_rows / seconds
    baseline = baseline_rate(args.catalog, read_manifest(args.model).attributes)
    print(f"enrich: {seconds:.0f} s, {rate:.0f} titles/s")
    print(f"baseline: {baseline:.2f} titles/s")
    print(f"ratio: {rate / baseline:.0f}")


if __name__ == "__main__":
    main()
