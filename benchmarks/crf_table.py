"""The eBay paper's table 6: the CRF's four configurations, by category.

python benchmarks/crf_table.py TRAIN.jsonl TEST.jsonl VECTORS OUT
"""

import argparse
import time
from pathlib import Path
from statistics import fmean

import avepipe
from avepipe.pipelines.train_ner import train_ner
from avepipe.spark import spark_session


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("train", "test", "vectors", "out"):
        parser.add_argument(name)
    parser.add_argument("--general", default="sentence-transformers/all-MiniLM-L6-v2")
    parser.add_argument("--optimizer", default="lbfgs")
    args = parser.parse_args()

    spark = spark_session()
    labels = avepipe.read_labels(args.test)
    domain = {"vectors": args.vectors}
    general = {"general": args.general}
    sources = {"BASE": {}, "BASE+DOM": domain, "BASE+GEN": general, "BASE+ALL": domain | general}
    columns = {}
    for name, paths in sources.items():
        out = str(Path(args.out, name))
        started = time.perf_counter()
        tagging = {"optimizer": args.optimizer}
        train_ner(spark, avepipe.Config(labels=args.train, out=out, tagging=tagging, **paths))
        seconds = time.perf_counter() - started
        scores = avepipe.evaluate(avepipe.load_model(out), labels)
        columns[name] = scores.token_f1 | {
            "mean token F1": fmean(scores.token_f1.values()),
            "listed F1": scores.listed.micro.f1,
            "strict F1": scores.strict.micro.f1,
            "seconds to train": seconds,
        }
    print("| |", " | ".join(columns), "|\n| --- |" + " ---: |" * len(columns))
    for row in columns["BASE"]:
        print(f"| {row} |", " | ".join(f"{column[row]:.1f}" for column in columns.values()), "|")


if __name__ == "__main__":
    main()
