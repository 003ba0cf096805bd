"""Time `spark-submit jobs/enrich.py` beside BERT-base run once for each title and attribute.

python benchmarks/speed.py CATALOG.parquet MODEL [--category-column NAME] [--nights]

--nights goes on to an unchanged night, and one with a hundredth of the titles changed.
"""

import argparse
import random
import statistics
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
import torch
from deltalake import DeltaTable
from memory import measure
from transformers import AutoModel, AutoTokenizer, logging

from avepipe.extractors.manifest import read_manifest

BASELINE = "google-bert/bert-base-uncased"
JOB = Path(__file__).parent.parent / "jobs" / "enrich.py"


def baseline_rate(catalog: Path, category: str, attributes: Mapping[str, Sequence[str]]) -> float:
    """Titles a second in float32, on every core. Only tokenizer and encoder are timed."""
    table = pq.read_table(catalog, columns=[category, "title"])
    rows = table.take(random.Random(0).sample(range(len(table)), 60)).to_pylist()
    pairs = [(row["title"], name) for row in rows for name in attributes[row[category]]]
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("catalog", type=Path)
    parser.add_argument("model", type=Path)
    parser.add_argument("--category-column", default="category")
    parser.add_argument("--nights", action="store_true")
    args = parser.parse_args()
    category = args.category_column

    with tempfile.TemporaryDirectory() as scratch:
        warehouse = Path(scratch, "warehouse")

        def night(name: str, catalog: Path) -> float:
            flags = ("--catalog", catalog, "--model", args.model, "--warehouse", warehouse)
            cost = measure(["spark-submit", JOB, *flags, f"--column=category={category}"])
            runs = DeltaTable(warehouse / "runs").to_pandas(engine="datafusion")
            gate = runs.sort_values("started_at").audit_seconds.iloc[-1]
            added = gate / (cost.seconds - gate)
            print(f"{name}: {cost}; the gate adds {gate:.1f} s, {added:.1%}")
            return cost.seconds

        rate = pq.read_table(args.catalog, columns=[]).num_rows / night("first", args.catalog)
        baseline = baseline_rate(args.catalog, category, read_manifest(args.model).attributes)
        print(f"{rate:.0f} titles/s, the baseline {baseline:.2f}, ratio {rate / baseline:.0f}")
        if args.nights:
            edited = pd.read_parquet(args.catalog)
            edited.loc[edited.index[::100], "title"] += " NEW"
            edited.to_parquet(changed := Path(scratch, "changed.parquet"))
            night("unchanged", args.catalog)
            night("1% changed", changed)


if __name__ == "__main__":
    main()
