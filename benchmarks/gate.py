"""The gate's share of a first night, and of one on which every title has changed.

python benchmarks/gate.py CATALOG.parquet MODEL
"""

import argparse
import tempfile
import time
from pathlib import Path

import pandas as pd

from avepipe import Config
from avepipe.pipelines import enrich
from avepipe.spark import spark_session


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("catalog")
    parser.add_argument("model")
    args = parser.parse_args()
    audit, taken = enrich.audit, []

    def timed_audit(*arguments: object) -> None:
        started = time.perf_counter()
        audit(*arguments)
        taken.append(time.perf_counter() - started)

    enrich.audit = timed_audit
    with tempfile.TemporaryDirectory() as scratch:
        edited = pd.read_parquet(args.catalog)
        edited["title"] += " NEW"
        edited.to_parquet(changed := Path(scratch, "changed.parquet"))
        for name, catalog in {"first": args.catalog, "all changed": str(changed)}.items():
            started = time.perf_counter()
            config = Config(catalog=catalog, model=args.model, warehouse=f"{scratch}/warehouse")
            enrich.enrich(spark_session(), config)
            rest = time.perf_counter() - started - taken[-1]
            print(
                f"{name}: the gate adds {taken[-1]:.1f} s to {rest:.0f} s, {taken[-1] / rest:.1%}"
            )


if __name__ == "__main__":
    main()
