"""The network in torch: float16 on a GPU, and float32 wherever that is asked for."""

import math
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import torch
from safetensors.torch import load_model
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel
from transformers import AutoConfig, AutoModel

from avepipe.extractors.span.engines import ENCODER_FILE, WEIGHTS_FILE, Engine, Pending
from avepipe.extractors.span.network import Candidates, Network
from avepipe.extractors.span.passages import PADDING, Batch
from avepipe.extractors.span.recipe import Recipe

GPU_TOKENS = 65_536
Forward = Callable[[Batch], Sequence[Tensor]]
# Not cuDNN's, which builds a plan for each shape: here nearly every batch has its own.
ATTENTION = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


def load_network(folder: Path, recipe: Recipe, attributes: Mapping[str, Sequence[str]]) -> Network:
    config = AutoConfig.from_pretrained(folder / ENCODER_FILE, trust_remote_code=False)
    encoder = AutoModel.from_config(config, trust_remote_code=False)
    network = Network(encoder, recipe, attributes)
    load_model(network, folder / WEIGHTS_FILE)
    return network.eval()


def torch_engine(network: Network, device: str, *, half: bool, threads: int | None) -> Engine:
    if threads:
        torch.set_num_threads(threads)
    candidates = Candidates(network).to(device)
    if half:
        for weight in candidates.parameters():  # buffers, such as frequencies, stay exact
            weight.data = weight.data.half()

    @_within_memory
    @torch.inference_mode()
    def run(batch: Batch) -> Sequence[Tensor]:
        with sdpa_kernel(ATTENTION):
            return tuple(candidates(*on_device(batch, device)))

    def start(batch: Batch) -> Pending:
        outputs = run(batch)  # on a GPU this only queues the work, and the copy back waits for it
        return lambda: [output.cpu().numpy() for output in outputs]

    return Engine(start, 2_048) if device == "cpu" else Engine(start, GPU_TOKENS, pads=True)


def on_device(batch: Batch, device: str | torch.device) -> list[Tensor]:
    """The network's inputs, with a mask if there is padding."""
    ids, *rest = (torch.from_numpy(array).to(device, non_blocking=True) for array in batch)
    return [ids.clamp(min=0), *rest, *([ids != PADDING] if batch.ids.min() < 0 else [])]


def _within_memory(run: Forward) -> Forward:
    """Run a batch, and halve it if the GPU has no room. Later batches that large are halved too."""
    most_tokens = math.inf

    def run_in_parts(batch: Batch) -> Sequence[Tensor]:
        nonlocal most_tokens
        rows = len(batch.ids)
        if rows == 1:
            return run(batch)
        if batch.ids.size <= most_tokens:
            try:
                return run(batch)
            except torch.OutOfMemoryError:  # retried below, once its traceback has freed the memory
                most_tokens = batch.ids.size // 2
        parts = (slice(rows // 2), slice(rows // 2, rows))
        halves = [run_in_parts(Batch(*(array[part] for array in batch))) for part in parts]
        return [torch.cat(pair) for pair in zip(*halves, strict=True)]

    return run_in_parts
