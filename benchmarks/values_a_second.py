"""From text to values on one core, for titles or for products with descriptions.

python benchmarks/values_a_second.py PRODUCTS MODEL...

PRODUCTS is Parquet or JSON Lines. Those of other categories get one of the model's.
"""

import gc
import sys
import time
import zlib

import pandas as pd

import avepipe
from avepipe.core.products import COLLECT_EVERY

MOST = 10_000


def main(file: str, *folders: str) -> None:
    gc.set_threshold(COLLECT_EVERY)  # as a Spark worker has it
    rows = pd.read_json(file, lines=True) if file.endswith(".jsonl") else pd.read_parquet(file)
    rows = rows.sample(min(len(rows), MOST), random_state=0).sort_index().fillna("")
    for folder in folders:
        model = avepipe.load_model(folder, threads=1)
        known = list(model.attributes)
        products = [
            avepipe.Product(
                row["category"]
                if row["category"] in known
                else known[zlib.crc32(row["category"].encode()) % len(known)],
                row["title"][:2_000],
                row.get("description") or None,
            )
            for row in rows.to_dict("records")
        ]
        model.extract([avepipe.Product(known[0], "To warm up: 12 oz")])
        started = time.perf_counter()
        model.extract(products)
        print(f"{folder}: {len(products) / (time.perf_counter() - started):,.0f} products a second")


if __name__ == "__main__":
    main(*sys.argv[1:])
