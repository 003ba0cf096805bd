"""The `tiny` preset's encoder: dilated convolutions over a pretrained encoder's embeddings."""

import torch
from torch import Tensor, nn
from transformers import AutoConfig, AutoModel, PretrainedConfig, PreTrainedModel
from transformers.modeling_outputs import BaseModelOutput

from avepipe.extractors.linear import principal_components

DILATIONS = (1, 2, 4, 1)
DROPOUT = 0.1


class ConvolutionsConfig(PretrainedConfig):
    model_type = "avepipe-convolutions"


class Convolution(nn.Linear):
    """A linear layer over each word and two neighbours, so that it is quantized as others are."""

    def __init__(self, size: int, dilation: int) -> None:
        super().__init__(3 * size, size)
        self.dilation = dilation

    def side_by_side(self, padded: Tensor) -> Tensor:
        step = self.dilation
        return torch.cat([padded[:, : -2 * step], padded[:, step:-step], padded[:, 2 * step :]], -1)

    def forward(self, padded: Tensor) -> Tensor:
        return super().forward(self.side_by_side(padded))


class Block(nn.Module):
    def __init__(self, size: int, dilation: int) -> None:
        super().__init__()
        self.dilation = dilation
        self.near = Convolution(size, dilation)
        self.whole = nn.Linear(size, size, bias=False)
        self.norm = nn.LayerNorm(size)

    def forward(self, states: Tensor, mask: Tensor | None) -> Tensor:
        """Each word sees two neighbours, and the strongest features of the whole passage."""
        seen = states if mask is None else states * mask
        strongest = (states if mask is None else seen + (mask - 1) * 100).amax(1, keepdim=True)
        padded = nn.functional.pad(seen, (0, 0, self.dilation, self.dilation))
        mixed = self.near(padded) + self.whole(strongest)
        normed: Tensor = self.norm(states + mixed.relu())
        return normed


class Convolutions(PreTrainedModel):
    config_class = ConvolutionsConfig

    def __init__(self, config: ConvolutionsConfig) -> None:
        super().__init__(config)
        self.embeddings = nn.Embedding(config.vocab_size, config.hidden_size)
        self.layers = nn.ModuleList(
            Block(config.hidden_size, DILATIONS[number % len(DILATIONS)])
            for number in range(config.num_hidden_layers)
        )

    def get_input_embeddings(self) -> nn.Module:
        return self.embeddings

    def set_attn_implementation(self, *_: object, **__: object) -> None:
        """It has no attention."""

    def forward(
        self,
        ids: Tensor | None = None,
        inputs_embeds: Tensor | None = None,
        attention_mask: Tensor | None = None,
    ) -> BaseModelOutput:
        states = self.embeddings(ids) if inputs_embeds is None else inputs_embeds
        mask = None if attention_mask is None else attention_mask[..., None].to(states.dtype)
        states = nn.functional.dropout(states, DROPOUT, self.training)
        for layer in self.layers:
            states = layer(states, mask)
        return BaseModelOutput(last_hidden_state=states)


AutoConfig.register(ConvolutionsConfig.model_type, ConvolutionsConfig)
AutoModel.register(ConvolutionsConfig, Convolutions)


@torch.no_grad()
def convolutions_over(pretrained: PreTrainedModel, size: int, layers: int) -> Convolutions:
    """Its embeddings start as the principal components of the pretrained ones."""
    weights = next(pretrained.get_input_embeddings().parameters())
    table = nn.functional.normalize(weights - weights.mean(0), dim=1)
    size = min(size, table.shape[1])
    reduced = torch.from_numpy(principal_components(table.numpy(), size))
    sizes = {"vocab_size": len(table), "hidden_size": size, "num_hidden_layers": layers}
    encoder = Convolutions(ConvolutionsConfig.from_dict(sizes))
    encoder.embeddings.weight.copy_(reduced / reduced.std())
    encoder.train(False)
    return encoder
