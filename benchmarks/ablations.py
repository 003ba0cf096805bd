"""The paper's ablations of a trained model, and its errors by kind. The labels must be complete.

python benchmarks/ablations.py TEST.jsonl MODEL CURVE.png
"""

import argparse
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import torch
from matplotlib.figure import Figure
from numpy.typing import NDArray

import avepipe
from avepipe import Labelled, Value
from avepipe.core.names import name_key
from avepipe.core.products import best_values
from avepipe.extractors.span.engines import Engine
from avepipe.extractors.span.extractor import SpanExtractor
from avepipe.extractors.span.network import IMPOSSIBLE, Network
from avepipe.extractors.span.passages import Batch
from avepipe.extractors.span.torch_engine import load_network
from avepipe.training.metrics import Score, evaluate_values

KS = (1, 2, 3, 5, 10, 20)
THRESHOLDS = (0.001, 0.003, 0.01, 0.03, *(step / 10 for step in range(1, 10)), 0.97, 0.99, 0.997)


def proposals(network: Network, batch: Batch, cache: dict[bytes, Any]) -> Any:
    """The top 20 spans, best first, so that one pass of the encoder serves every K."""
    key = b"".join(array.tobytes() for array in batch)
    if key not in cache:
        with torch.inference_mode():
            cache[key] = network(*map(torch.from_numpy, batch))
    return cache[key]


def engine(network: Network, cache: dict[bytes, Any], k: int, *, verify: bool) -> Engine:
    def run(batch: Batch) -> list[NDArray[Any]]:
        attributes, start, end, first, last, verify_logit, _ = proposals(network, batch, cache)
        # Without Verify, a span is scored by Ask's odds against "no value".
        odds = start.gather(2, first) - start[..., :1] + end.gather(2, last) - end[..., :1]
        logits = (
            verify_logit
            if verify
            else (odds / 2).masked_fill(verify_logit == IMPOSSIBLE, IMPOSSIBLE)
        )
        return [attributes.numpy(), *(t[..., :k].numpy() for t in (first, last, logits.sigmoid()))]

    return Engine(lambda batch: partial(run, batch), batch_tokens=2_048)


def strict(test: Sequence[Labelled], by_product: Sequence[Sequence[Value]]) -> Score:
    scores = evaluate_values(test, by_product).strict
    assert scores
    return scores.micro


def errors(test: Sequence[Labelled], by_product: Sequence[Sequence[Value]]) -> Counter[str]:
    kinds = Counter[str]()
    for row, values in zip(test, by_product, strict=True):
        truth = {name_key(name): right for name, right in row.attributes.items() if right}
        answers = {key: value.value for key, value in best_values(values).items()}
        for key in truth.keys() | answers.keys():
            answer = answers.get(key)
            right = truth.get(key)
            if not right:
                kinds["a value where the labels have none"] += 1
            elif not answer:
                kinds["no value"] += 1
            elif answer in right:
                kinds["right"] += 1
            elif any(answer in value or value in answer for value in right):
                kinds["too short or too long"] += 1
            else:
                kinds["other words"] += 1
    return kinds


def above(by_product: Sequence[Sequence[Value]], threshold: float) -> list[list[Value]]:
    return [[value for value in values if value.score > threshold] for values in by_product]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("test", "model", "curve"):
        parser.add_argument(name, type=Path)
    args = parser.parse_args()

    test = avepipe.read_labels(args.test)
    shipped = avepipe.load_model(args.model).spans
    assert isinstance(shipped, SpanExtractor)
    products = [row.product for row in test]
    recipe = shipped.maker.recipe
    widest = recipe.model_copy(update={"top_k": max(KS)})
    network = load_network(args.model, widest, shipped.attributes)
    cache = {}

    def find(k: int, *, verify: bool) -> list[list[Value]]:
        run = engine(network, cache, k, verify=verify)
        return replace(shipped, engine=run, threshold=0.0).extract(products)

    def show(name: str, by_product: Sequence[Sequence[Value]]) -> None:
        score = strict(test, by_product)
        listed = evaluate_values(test, by_product).listed.micro.f1
        figures = (score.precision, score.recall, score.f1, listed)
        print(f"| {name} |", *(f"{figure:.1f} |" for figure in figures))

    print("| | precision | recall | strict F1 | listed F1 |\n| --- |" + " ---: |" * 4)
    asked = find(1, verify=False)
    show("Ask alone, always answering", asked)
    show('Ask alone, if it beats "no value"', above(asked, 0.5))
    for k in KS:
        show(f"Ask and Verify, K = {k}", above(find(k, verify=True), recipe.threshold))

    figure = Figure(figsize=(6, 3.6), layout="tight")
    axes = figure.subplots(subplot_kw={"xlabel": "strict recall", "ylabel": "strict precision"})
    for name, by_product in {
        "Ask and Verify": find(recipe.top_k, verify=True),
        "Ask alone": asked,
    }.items():
        curve = [strict(test, above(by_product, threshold)) for threshold in THRESHOLDS]
        axes.plot([s.recall for s in curve], [s.precision for s in curve], ".-", label=name)
    axes.legend()
    figure.savefig(args.curve)

    by_product = shipped.extract(products)
    print(dict(errors(test, by_product).most_common()))
    by_attribute = evaluate_values(test, by_product).listed.attributes
    print({name: round(s.f1, 1) for name, s in by_attribute.items() if s.support >= 30})


if __name__ == "__main__":
    main()
