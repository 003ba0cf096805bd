"""How many values survive when the same titles come in another order, with other neighbours.

python benchmarks/stability.py CATALOG.parquet MODEL
"""

import argparse
import random

from engine import first_products

import avepipe


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("catalog")
    parser.add_argument("model")
    parser.add_argument("--titles", type=int, default=10_000)
    args = parser.parse_args()

    products = first_products(args.catalog, args.titles)
    model = avepipe.load_model(args.model)

    def values(products: list[avepipe.Product]) -> dict[tuple[object, ...], float]:
        by_product = zip(products, model.extract(products), strict=True)
        return {
            (product, *value[:5]): value.score
            for product, product_values in by_product
            for value in product_values
        }

    before = values(products)
    after = values(random.Random(0).sample(products, len(products)))
    kept = before.keys() & after.keys()
    print(f"{len(kept):,} of {len(before):,} values survive, and {len(after) - len(kept)} are new")
    print(f"largest change of a score: {max(abs(before[key] - after[key]) for key in kept):.1g}")


if __name__ == "__main__":
    main()
