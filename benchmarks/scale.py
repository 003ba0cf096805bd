"""Choosing from lists in a made-up catalog of many categories and attributes.

python benchmarks/scale.py MODEL [CATEGORIES ATTRIBUTES PRODUCTS]

It trains MODEL if that is not there. Run it again for the memory and speed of a worker.
"""

import random
import resource
import sys
import time
from pathlib import Path

import avepipe
from avepipe import Labelled, Product

OWN, ENTRIES = 8, 12  # attributes of a category, and entries of a list


def word(kind: str, *numbers: int) -> str:
    return "".join(random.Random(f"{kind}{numbers}").choices("abcdefghijklmnoprstuvw", k=7))


def main(
    folder: Path, categories: int = 5_000, attributes: int = 2_000, size: int = 100_000
) -> None:
    rng = random.Random(0)
    of_category = [rng.sample(range(attributes), OWN) for _ in range(categories)]

    def listing() -> Labelled:
        """No title states a value, but a word of it gives each one away."""
        c = rng.randrange(categories)
        answers = {n: rng.randrange(ENTRIES) for n in rng.sample(of_category[c], 4)}
        words = [word("cue", *answer) for answer in answers.items()]
        words += [word("noise", int(rng.paretovariate(0.3))) for _ in range(8)]
        product = Product(f"c{c}", " ".join([word("kind", c), *rng.sample(words, len(words))]))
        return Labelled(
            product, {f"a{n}": [f"Entry {e}"] for n, e in answers.items()}, by_seller=True
        )

    if folder.exists():
        products = [listing().product for _ in range(5_000)]
        model = avepipe.load_model(folder)
        started = time.perf_counter()
        model.extract(products)
        print(f"{len(products) / (time.perf_counter() - started):,.0f} products a second")
    else:
        rule = {"values": [f"Entry {number}" for number in range(ENTRIES)], "infer": True}
        schema = {
            "attributes": {f"a{number}": rule for number in range(attributes)},
            "categories": {
                f"c{c}": [f"a{n}" for n in names] for c, names in enumerate(of_category)
            },
        }
        labels = [listing() for _ in range(size)]
        started = time.perf_counter()
        avepipe.train(labels, folder, schema=schema, partial=True)
        megabytes = sum(file.stat().st_size for file in folder.iterdir()) / 1e6
        print(f"{time.perf_counter() - started:.0f} s to train, {megabytes:.0f} MB on disk")
    print(f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3:,.0f} MB of memory at most")


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(int, sys.argv[2:]))
