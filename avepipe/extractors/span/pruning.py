"""A pretrained encoder cut down for speed. Training then mends what the cut has cost."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from avepipe.errors import InputError


def keep_lower_layers(encoder: PreTrainedModel, count: int) -> None:
    """Drop the upper layers, which know most about the pretraining task and least about words."""
    layers = _layers(encoder)
    del layers[count:]
    encoder.config.num_hidden_layers = len(layers)


@torch.no_grad()
def keep_busiest_units(encoder: PreTrainedModel, count: int, samples: Sequence[list[int]]) -> None:
    """Keep the units of each feed-forward block that add most to its output on these texts."""
    blocks = [
        (layer.get_submodule("intermediate.dense"), layer.get_submodule("output.dense"))
        for layer in _layers(encoder)
    ]
    activity = {narrow: torch.zeros(encoder.config.intermediate_size) for _, narrow in blocks}

    def record(narrow: nn.Module, inputs: tuple[Tensor]) -> None:
        activity[narrow] += inputs[0][0].abs().mean(0)

    hooks = [narrow.register_forward_pre_hook(record) for narrow in activity]
    for ids in samples:
        encoder(torch.tensor([ids]))
    for hook in hooks:
        hook.remove()

    encoder.config.intermediate_size = count = min(count, encoder.config.intermediate_size)
    for widen, narrow in blocks:
        assert isinstance(widen, nn.Linear) and isinstance(narrow, nn.Linear)
        kept = (activity[narrow] * narrow.weight.norm(dim=0)).topk(count).indices
        widen.weight = nn.Parameter(widen.weight[kept])
        widen.bias = nn.Parameter(widen.bias[kept])
        narrow.weight = nn.Parameter(narrow.weight[:, kept].contiguous())
        widen.out_features = narrow.in_features = count


def _layers(encoder: PreTrainedModel) -> nn.ModuleList:
    modules = dict(encoder.named_modules())
    layers = modules.get("encoder.layer")
    if not isinstance(layers, nn.ModuleList) or "encoder.layer.0.intermediate.dense" not in modules:
        raise InputError(
            f"Cannot cut down an encoder of type {encoder.config.model_type}. "
            "Give a BERT, RoBERTa or MPNet one, or use the preset fast with all of its layers."
        )
    return layers
