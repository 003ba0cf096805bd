"""Time a first night, an unchanged one, and one with a hundredth of the titles changed.

python benchmarks/nights.py CATALOG.parquet MODEL
"""

import argparse
import tempfile
from pathlib import Path

import pandas as pd
from speed import submit


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("catalog")
    parser.add_argument("model")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        edited = pd.read_parquet(args.catalog)
        edited.loc[edited.index[::100], "title"] += " NEW"
        edited.to_parquet(changed := Path(scratch, "changed.parquet"))
        flags = ("--model", args.model, "--warehouse", Path(scratch, "warehouse"))
        nights = {"first": args.catalog, "unchanged": args.catalog, "1% changed": changed}
        seconds = {
            name: submit("enrich", "--catalog", path, *flags) for name, path in nights.items()
        }
    for name, taken in seconds.items():
        print(f"{name}: {taken:.0f} s")


if __name__ == "__main__":
    main()
