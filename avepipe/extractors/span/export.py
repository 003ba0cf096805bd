"""The network as an int8 ONNX graph, for CPUs.

Activation scales are fixed here, from training passages. Dynamic quantization would take them
from each batch, and a title's values would then depend on its neighbours.
"""

import copy
import logging
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AttentionInterface

from avepipe.extractors.span.convolutions import Convolution
from avepipe.extractors.span.network import Candidates, Network
from avepipe.extractors.span.passages import Batch, Passage, make_batch

# Seven bits: with eight, the 16-bit sums of CPUs that lack VNNI overflow.
WEIGHT_LIMIT = 63
# Other kinds of encoder add windows or biases, which `_fused_attention` would drop.
PLAIN_ATTENTION = ("bert", "distilbert", "roberta", "xlm-roberta")
PER_WORD = ("reader.encoder", "features.from_first", "features.from_last")


class Int8Linear(nn.Module):
    """A linear layer that exports as an integer matrix product."""

    def __init__(self, linear: nn.Linear, low: Tensor, high: Tensor) -> None:
        super().__init__()
        # A few input channels are far larger than the rest. Moving half of that spread into the
        # weights leaves both sides with levels to spare (as in SmoothQuant).
        spread = torch.maximum(-low, high).clamp(min=1e-2).sqrt()
        bottom = (low / spread).min().clamp(max=0)
        top = (high / spread).max().clamp(min=1e-2)
        weight = linear.weight.detach() * spread.repeat(linear.in_features // len(spread))
        self.shrink = 1 / spread
        self.input_scale = (top - bottom) / 255
        self.input_zero = (-bottom / self.input_scale).round().to(torch.uint8)
        self.weight_scale = weight.abs().amax(1).clamp(min=1e-8) / WEIGHT_LIMIT
        self.weight = (weight.T / self.weight_scale).round().to(torch.int8).contiguous()
        self.bias = linear.bias
        # A convolution copies each word three times, which costs less once it is in bytes.
        self.arrange = linear.side_by_side if isinstance(linear, Convolution) else nn.Identity()

    def forward(self, inputs: Tensor) -> Tensor:
        levels = torch.onnx.ops.symbolic(
            "QuantizeLinear",
            (inputs * self.shrink, self.input_scale, self.input_zero),
            dtype=torch.uint8,
            shape=inputs.shape,
        )
        levels = self.arrange(levels)
        return torch.onnx.ops.symbolic(
            "com.microsoft::MatMulIntegerToFloat",
            (
                levels,
                self.weight,
                self.input_scale,
                self.weight_scale,
                self.input_zero,
                None,
                self.bias,
            ),
            dtype=torch.float32,
            shape=(*levels.shape[:-1], self.weight.shape[1]),
            version=1,
        )


def _fused_attention(
    module: nn.Module, query: Tensor, key: Tensor, value: Tensor, *_: object, **options: Any
) -> tuple[Tensor, None]:
    """One operator, with the heads side by side, so that the transposes around it cancel."""
    passages, heads, length, size = query.shape
    inputs = [tensor.transpose(1, 2).flatten(2) for tensor in (query, key, value)]
    settings = {"q_num_heads": heads, "kv_num_heads": heads, "scale": options["scaling"]}
    mixed = torch.onnx.ops.symbolic(
        "Attention", inputs, settings, dtype=torch.float32, shape=inputs[0].shape
    )
    return mixed.view(passages, length, heads, size), None


AttentionInterface.register("onnx", _fused_attention)


def export_int8(network: Network, samples: Sequence[Passage], path: Path) -> None:
    quantized = copy.deepcopy(network)
    is_plain = network.reader.encoder.config.model_type in PLAIN_ATTENTION
    quantized.reader.encoder.set_attn_implementation("onnx" if is_plain else "eager")
    for name, (low, high) in _input_ranges(network, samples).items():
        linear = quantized.get_submodule(name)
        assert isinstance(linear, nn.Linear)
        quantized.set_submodule(name, Int8Linear(linear, low, high))
    # Distinct sizes above one, so that tracing takes no dimension for a constant.
    sizes = [(3, 11), (3, 11), (3, 7), (3,), (3, 2)]
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            Candidates(quantized).eval(),
            tuple(torch.zeros(size, dtype=torch.int64) for size in sizes),
            input_names=Batch._fields,
            dynamic_shapes=[[torch.export.Dim.AUTO] * len(size) for size in sizes],
            # 23 brings the Attention operator, and a fusion that breaks rotary encoders.
            opset_version=23 if is_plain else 21,
            verbose=False,
        )
    assert program
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()  # stack traces, with the paths of the training machine
    program.save(path, external_data=False)


def _input_ranges(network: Network, samples: Sequence[Passage]) -> dict[str, tuple[Tensor, Tensor]]:
    """The least and greatest value that each input channel of each per-word layer takes."""
    names = {
        layer: name
        for name, layer in network.named_modules()
        if isinstance(layer, nn.Linear) and name.startswith(PER_WORD)
    }
    ranges: dict[str, tuple[Tensor, Tensor]] = {}

    def record(layer: nn.Linear, inputs: tuple[Tensor]) -> None:
        low, high = inputs[0].flatten(0, -2).aminmax(dim=0)
        lowest, highest = ranges.get(names[layer], (low, high))
        ranges[names[layer]] = torch.minimum(low, lowest), torch.maximum(high, highest)

    hooks = [layer.register_forward_pre_hook(record) for layer in names]
    with torch.no_grad():
        for passage in samples:
            network(*map(torch.from_numpy, make_batch([passage])))
    for hook in hooks:
        hook.remove()
    return ranges
