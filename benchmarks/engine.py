"""A span model's speed in one process, beside its floor. It needs neither Spark nor Java.

python benchmarks/engine.py CATALOG.parquet MODEL [--device cuda] [--titles N]

The floor is the arithmetic of the encoder's linear layers over the device's measured matrix rate.
A CPU is measured on one core. Each time is the best of three, since the first warms the device up.
"""

import argparse
import gc
import re
import timeit
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
from safetensors.numpy import load_file

import avepipe
from avepipe.core.products import COLLECT_EVERY, MAX_LENGTHS
from avepipe.extractors.span.engines import WEIGHTS_FILE
from avepipe.extractors.span.extractor import SpanExtractor, batches
from avepipe.extractors.span.passages import make_batch


def first_products(catalog: str, count: int) -> list[avepipe.Product]:
    """Those of the first rows whose text `enrich` would take."""
    return [
        avepipe.Product(row["category"], row["title"])
        for row in pq.read_table(catalog).slice(0, count).to_pylist()
        if row["category"] and 0 < len(row["title"] or "") <= MAX_LENGTHS["title"]
    ]


def int8_rate(size: int = 1_024) -> float:
    """Multiplications a second, by the operator that the model's graph uses."""
    import onnx
    import onnxruntime

    graph = onnx.parser.parse_model(f"""
        <ir_version: 10, opset_import: ["": 21, "com.microsoft": 1]>
        product (uint8[{size}, {size}] x) => (y) <float scale = {{1}}>
        {{ y = com.microsoft.MatMulIntegerToFloat(x, weights, scale, scale) }}
    """)
    ones = np.ones((size, size), np.uint8)
    graph.graph.initializer.append(onnx.numpy_helper.from_array(ones.view(np.int8), "weights"))
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(graph.SerializeToString(), options)
    return size**3 / quickest(lambda: session.run(None, {"x": ones}))


def float16_rate(device: str, size: int = 8_192) -> float:
    import torch

    matrix = torch.randn(size, size, dtype=torch.float16, device=device)
    return size**3 / quickest(lambda: (matrix @ matrix)[0, 0].item())


def quickest(work: Callable[[], object], tries: int = 50) -> float:
    return min(timeit.repeat(work, gc.enable, number=1, repeat=tries))


def multiplications_per_token(model: Path) -> int:
    return sum(
        weight.size
        for name, weight in load_file(model / WEIGHTS_FILE).items()
        if weight.ndim == 2 and re.search(r"\.layers?\.", name)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("catalog")
    parser.add_argument("model", type=Path)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--titles", type=int, default=10_000)
    args = parser.parse_args()

    gc.set_threshold(COLLECT_EVERY)
    model = avepipe.load_model(args.model, avepipe.Inference(device=args.device), threads=1)
    assert isinstance(model.spans, SpanExtractor)
    maker = model.spans.maker
    engine = model.spans.engine
    products = [
        p for p in first_products(args.catalog, args.titles) if model.categories.find(p.category)
    ]
    count = len(products)

    def show(name: str, seconds: float) -> None:
        print(f"{name}: {seconds / count * 1e6:,.0f} µs a title, {count / seconds:,.0f}/s")

    show("text to values", quickest(lambda: model.extract(products), tries=3))
    passages = maker.passages(products)
    groups = batches(
        [len(passage.ids) for passage in passages], engine.batch_tokens, pads=engine.pads
    )
    inputs = [make_batch([passages[number] for number in group]) for group in groups]

    def run_network() -> None:
        for pending in [engine.start(batch) for batch in inputs]:
            pending()

    show("the network alone", quickest(run_network, tries=3))
    tokens = sum(batch.ids.size for batch in inputs)
    rate = int8_rate() if args.device == "cpu" else float16_rate(args.device)
    show("the floor", tokens * multiplications_per_token(args.model) / rate)
    print(f"{tokens / count:.1f} sub-words a title, {rate / 1e9:,.0f}e9 multiplications/s")


if __name__ == "__main__":
    main()
