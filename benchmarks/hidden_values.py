"""Hide the attributes of a fifth of a catalog, train on the rest, and see what comes back.

python benchmarks/hidden_values.py CATALOG.parquet FOLDER [ATTRIBUTE]...

The catalog's `attributes` are a map of names to single values.
A model or warehouse that FOLDER already holds is used as it is.
"""

import argparse
import random
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from deltalake import DeltaTable

from avepipe import Labelled, Product
from avepipe.cleaning.placeholders import placeholder_test

is_placeholder = placeholder_test()


def avepipe(*args: object) -> None:
    subprocess.run([sys.executable, "-m", "avepipe", *map(str, args)], check=True)


def given(row: dict, name: str) -> set[str]:
    value = dict(row["attributes"] or {}).get(name, "")
    return set() if is_placeholder(value) else {value.strip().casefold()}


def title_holds(row: dict, name: str) -> bool:
    listed = Labelled(Product(row["category"], row["title"]), {name: list(given(row, name))})
    return any(
        attribute_counts.found for attribute_counts in seller_labels([listed], is_placeholder, 0)[1]
    )


def judged(rows: list[dict], name: str, answers: dict) -> tuple[int, int]:
    """How many of the rows have an answer, and how many a right one."""
    found = [(answers.get((row["product_id"], name)), given(row, name)) for row in rows]
    return sum(bool(a) for a, _ in found), sum(a in truth for a, truth in found)


def f1(rows: list[dict], name: str, answers: dict) -> str:
    answered, right = judged(rows, name, answers)
    return f"{200 * right / max(answered + len(rows), 1):.1f} of {len(rows):,}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("catalog")
    parser.add_argument("folder", type=Path)
    parser.add_argument("attributes", nargs="*", default=["Brand", "Color", "Material", "Flavor"])
    args = parser.parse_args()

    table = pq.read_table(args.catalog)
    rows = table.to_pylist()
    is_hidden = set(random.Random(0).sample(range(len(rows)), len(rows) // 5))
    left = [row | {"attributes": None} if n in is_hidden else row for n, row in enumerate(rows)]
    args.folder.mkdir(exist_ok=True)
    catalog, model, warehouse = (args.folder / n for n in ("catalog.parquet", "model", "warehouse"))
    pq.write_table(pa.Table.from_pylist(left, table.schema), catalog)
    if not model.exists():
        avepipe("train", "--catalog", catalog, "--out", model)
    if not warehouse.exists():
        avepipe("enrich", "--catalog", catalog, "--model", model, "--warehouse", warehouse)

    hidden = [row for n, row in enumerate(rows) if n in is_hidden]
    shown = [row for n, row in enumerate(rows) if n not in is_hidden]
    values = (
        DeltaTable(warehouse / "attribute_values")
        .to_pandas(engine="datafusion")
        .sort_values("score")
    )
    enriched = DeltaTable(warehouse / "enriched_catalog").to_pandas(engine="datafusion")
    best, filled = (
        {(v.product_id, v.attribute): v.value.casefold() for v in frame.itertuples()}
        for frame in (values, enriched[enriched.source == "model"])
    )
    for name in args.attributes:
        known = [row for row in hidden if given(row, name)]
        held = [row for row in known if title_holds(row, name)]
        seen = {value for row in shown for value in given(row, name)}
        unseen = [row for row in held if not given(row, name) & seen]
        answered, right = judged(known, name, filled)
        own = enriched[enriched.attribute == name]
        before, after = (
            f.product_id.nunique() / len(rows) for f in (own[own.source == "seller"], own)
        )
        print(
            f"{name}: F1 {f1(held, name, best)}; unseen {f1(unseen, name, best)}; "
            f"filled only {f1(held, name, filled)}; fill rate {before:.1%} to {after:.1%}; "
            f"{right:,} of {answered:,} filled values agree"
        )


if __name__ == "__main__":
    main()
