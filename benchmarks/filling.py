"""How many of a model's values would be filled at each target precision, and how right they are.

python benchmarks/filling.py LABELS MODEL
"""

import argparse

import avepipe
from avepipe.training.metrics import evaluate_values


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels")
    parser.add_argument("model")
    args = parser.parse_args()

    labels = avepipe.read_labels(args.labels)
    by_product = avepipe.load_model(args.model).extract([row.product for row in labels])
    answers = evaluate_values(labels, by_product).values_per_product
    for target in (0.8, 0.9, 0.95):
        filled = [[v for v in values if (v.confidence or 0) >= target] for values in by_product]
        scores = evaluate_values(labels, filled)
        print(
            f"target {target:.0%}: strict precision {scores.strict.micro.precision:.1f}, "
            f"recall {scores.strict.micro.recall:.1f}, "
            f"{scores.values_per_product / answers:.1%} of the answers filled"
        )


if __name__ == "__main__":
    main()
