"""What runs the network: ONNX Runtime in int8 on a CPU, otherwise torch."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from numpy.typing import NDArray

from avepipe.askverify.passages import Batch
from avepipe.askverify.recipe import Recipe
from avepipe.errors import InputError

if TYPE_CHECKING:
    from avepipe.askverify.network import Network

ENCODER_FILE = "encoder.json"
ONNX_FILE = "int8.onnx"
TOKENIZER_FILE = "tokenizer.json"
WEIGHTS_FILE = "weights.safetensors"


class Engine(NamedTuple):
    run: Callable[[Batch], Sequence[NDArray[Any]]]  # what `network.Candidates` gives
    batch_tokens: int


def onnx_engine(folder: Path, threads: int | None) -> Engine:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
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
    return Engine(lambda batch: session.run(None, batch._asdict()), batch_tokens=512)


def load_network(
    folder: Path, recipe: Recipe, attributes: Mapping[str, Sequence[str]]
) -> "Network":
    from safetensors.torch import load_model
    from transformers import AutoConfig, AutoModel

    from avepipe.askverify.network import Network

    encoder = AutoModel.from_config(AutoConfig.from_pretrained(folder / ENCODER_FILE))
    network = Network(encoder, recipe, attributes)
    load_model(network, folder / WEIGHTS_FILE)
    return network.eval()


def torch_engine(
    folder: Path,
    recipe: Recipe,
    attributes: Mapping[str, Sequence[str]],
    *,
    device: str,
    half: bool,
    threads: int | None,
) -> Engine:
    import torch

    from avepipe.askverify.network import Candidates

    if device != "cpu" and (torch.device(device).index or 0) >= torch.cuda.device_count():
        raise InputError(f"torch finds no GPU {device}. Check the driver, or pass --device cpu.")
    if threads:
        torch.set_num_threads(threads)
    network = load_network(folder, recipe, attributes)
    candidates = Candidates(network).to(device, torch.float16 if half else torch.float32)

    @torch.inference_mode()
    def run(batch: Batch) -> list[NDArray[Any]]:
        outputs = candidates(*(torch.from_numpy(array).to(device) for array in batch))
        return [output.cpu().numpy() for output in outputs]

    return Engine(run, batch_tokens=2_048 if device == "cpu" else 32_768)
