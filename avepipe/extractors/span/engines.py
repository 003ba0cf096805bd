"""What runs the network. A CPU's engine, ONNX Runtime in int8, needs no torch."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from numpy.typing import NDArray

from avepipe.extractors.span.passages import Batch

ENCODER_FILE = "encoder.json"
ONNX_FILE = "int8.onnx"
TOKENIZER_FILE = "tokenizer.json"
WEIGHTS_FILE = "weights.safetensors"

Pending = Callable[[], Sequence[NDArray[Any]]]  # waits for what `network.Candidates` gives


class Engine(NamedTuple):
    start: Callable[[Batch], Pending]
    batch_tokens: int
    pads: bool = False  # whether a batch may hold passages of several lengths


def onnx_engine(folder: Path, threads: int | None) -> Engine:
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # for a caller who imported it before avepipe
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads or 0
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(
        folder / ONNX_FILE,
        options,
        ["CPUExecutionProvider"],
        disabled_optimizers=["SkipLayerNormFusion"],  # slower than the two operators that it fuses
    )
    # Small batches keep a layer's activations in the core's cache.
    return Engine(lambda batch: partial(session.run, None, batch._asdict()), batch_tokens=512)
