"""Titles a second on one core, in the batches that Spark hands a worker, with a profile.

OMP_NUM_THREADS=1 python benchmarks/tagging.py CATALOG.parquet MODEL
"""

import argparse
import cProfile
import os
import pstats
import time

import pyarrow.parquet as pq

import avepipe
from avepipe.spark.inference import ROWS_PER_TASK


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("catalog")
    parser.add_argument("model")
    args = parser.parse_args()

    os.environ["RAYON_NUM_THREADS"] = "1"
    rows = pq.read_table(args.catalog).to_pylist()
    products = [avepipe.Product(row["category"], row["title"]) for row in rows]
    model = avepipe.load_model(args.model, threads=1)
    started = time.perf_counter()
    for first in range(0, len(products), ROWS_PER_TASK):
        model.extract(products[first : first + ROWS_PER_TASK])
    print(f"{len(products) / (time.perf_counter() - started):.0f} titles/s")

    with cProfile.Profile() as profile:
        model.extract(products[:ROWS_PER_TASK])
    pstats.Stats(profile).strip_dirs().sort_stats("cumulative").print_stats(12)


if __name__ == "__main__":
    main()
