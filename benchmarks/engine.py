"""A span model's speed in one process, beside its floor. It needs neither Spark nor Java.

python benchmarks/engine.py CATALOG.parquet MODEL [--device cuda] [--titles N]

The floor is the arithmetic of the encoder's linear layers over the device's measured matrix rate.
A CPU is measured on one core.
"""

import argparse
import gc
import json
import time
import timeit
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

import avepipe
from avepipe.askverify.engines import ENCODER_FILE
from avepipe.askverify.extractor import SpanExtractor, equal_length_batches
from avepipe.askverify.passages import make_batch
from avepipe.products import COLLECT_EVERY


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


def quickest(work: Callable[[], object]) -> float:
    return min(timeit.repeat(work, number=1, repeat=50))


def multiplications_per_token(model: Path) -> int:
    encoder = json.loads((model / ENCODER_FILE).read_text())
    size, inner = encoder["hidden_size"], encoder["intermediate_size"]
    return encoder["num_hidden_layers"] * (4 * size * size + 2 * size * inner)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("catalog")
    parser.add_argument("model", type=Path)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--titles", type=int, default=10_000)
    args = parser.parse_args()

    gc.set_threshold(COLLECT_EVERY)
    rows = pq.read_table(args.catalog).slice(0, args.titles).to_pylist()
    products = [avepipe.Product(row["category"], row["title"]) for row in rows]
    model = avepipe.load_model(args.model, avepipe.Inference(device=args.device), threads=1)
    assert isinstance(model.spans, SpanExtractor)
    maker, engine = model.spans.maker, model.spans.engine
    model.extract(products[:100])

    def show(name: str, seconds: float) -> None:
        print(f"{name}: {seconds / len(rows) * 1e6:,.1f} µs a title, {len(rows) / seconds:,.0f}/s")

    started = time.perf_counter()
    model.extract(products)
    show("text to values", time.perf_counter() - started)

    passages = maker.passages(products)
    batches = list(map(make_batch, equal_length_batches(passages, engine.batch_tokens)))
    started = time.perf_counter()
    for pending in [engine.start(batch) for batch in batches]:
        pending()
    show("the network alone", time.perf_counter() - started)

    tokens = sum(batch.ids.size for batch in batches)
    rate = int8_rate() if args.device == "cpu" else float16_rate(args.device)
    show("the floor", tokens * multiplications_per_token(args.model) / rate)
    print(f"{tokens / len(rows):.1f} sub-words a title, {rate / 1e9:,.0f}e9 multiplications/s")


if __name__ == "__main__":
    main()
