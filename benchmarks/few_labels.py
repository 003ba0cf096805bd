"""A learning curve: products that `label` picks against random ones. The labels play the person.

python benchmarks/few_labels.py TRAIN.jsonl TEST.jsonl [--counts 100 286] [--seeds 0 1 2]
"""

import argparse
import random
import tempfile
from dataclasses import replace
from pathlib import Path

import avepipe
from avepipe.io.label_files import labels_writer
from avepipe.training.labelling import pick


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train")
    parser.add_argument("test")
    parser.add_argument("--counts", type=int, nargs="+", default=[100, 286])
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--kinds", nargs="+", default=["picked", "random"])
    parser.add_argument("--keep", type=Path, help="a folder for each set of labels")
    args = parser.parse_args()
    labels = avepipe.read_labels(args.train)
    test = avepipe.read_labels(args.test)
    truth = {row.product: row.attributes for row in labels}
    bare = [replace(row, attributes={}) for row in labels]
    for seed in args.seeds:
        for count, kind in ((count, kind) for count in args.counts for kind in args.kinds):
            rows = (
                pick(bare, count, seed=seed)
                if kind == "picked"
                else random.Random(seed).sample(bare, count)
            )
            rows = [replace(row, attributes=truth[row.product]) for row in rows]
            if args.keep:
                labels_writer(file := args.keep / f"{kind}-{count}-{seed}.jsonl")(file, rows, {})
            with tempfile.TemporaryDirectory() as scratch:
                avepipe.train(rows, f"{scratch}/model", avepipe.Training(seed=seed))
                scores = avepipe.evaluate(avepipe.load_model(f"{scratch}/model"), test)
            f1 = f"{scores.listed.micro.f1:.1f} listed, {scores.f1:.1f} strict"
            print(f"{count} {kind}, seed {seed}: {f1}", flush=True)


if __name__ == "__main__":
    main()
