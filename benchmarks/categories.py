"""Inferred categories by MWPD's score: weighted F1 at each level of the path, averaged.

python benchmarks/categories.py TEST.jsonl MODEL
"""

import sys
from statistics import fmean

from sklearn.metrics import f1_score

import avepipe
from avepipe.schema.categories import path_of


def main(test: str, folder: str) -> None:
    products = [row.product for row in avepipe.read_labels(test)]
    guesses = avepipe.load_model(folder, schema={"infer_category": True}).categorizer.predict(
        products
    )
    truth = [path_of(p.category) for p in products]
    predicted = [path_of(v.value) for v in guesses]
    levels = [
        f1_score(
            *([" ".join(path[n : n + 1]) for path in side] for side in (truth, predicted)),
            average="weighted",
        )
        for n in range(max(map(len, truth)))
    ]
    sure = [
        a == b
        for a, b, v in zip(truth, predicted, guesses, strict=True)
        if (v.confidence or 0) >= 0.9
    ]
    print(f"F1 {100 * fmean(levels):.1f}; {len(sure) / len(truth):.1%} are published, ", end="")
    print(f"{fmean(sure or [0]):.1%} of them with the whole path right")


if __name__ == "__main__":
    main(*sys.argv[1:])
