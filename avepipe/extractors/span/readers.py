"""The two ways to read a passage. Each gives word states, and a query for each attribute.

A query is several vectors end to end. Dotted with word states, the first two give Ask's start and
end scores. Dotted with a span's features, the third gives Verify's. The one-pass reader has a
fourth, which scores each word as inside a value or not.
"""

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from avepipe.extractors.span.convolutions import Convolutions
from avepipe.extractors.span.passages import SHAPES


class PairReader(nn.Module):
    """The paper's: the attribute is in the encoder's input, so one query serves them all."""

    def __init__(self, encoder: PreTrainedModel, attributes: int, verify_size: int) -> None:
        super().__init__()
        self.encoder = encoder
        self.attributes = attributes
        self.query = nn.Parameter(0.02 * torch.randn(2 * encoder.config.hidden_size + verify_size))

    def forward(
        self, ids: Tensor, marks: Tensor, category: Tensor, mask: Tensor | None
    ) -> tuple[Tensor, Tensor]:
        has_segments = getattr(self.encoder.config, "type_vocab_size", 1) > 1
        segments = {"token_type_ids": marks} if has_segments else {}
        states = self.encoder(input_ids=ids, attention_mask=mask, **segments).last_hidden_state
        return states, self.query.expand(self.attributes, -1)


class OnePassReader(nn.Module):
    """The text is encoded once, and each attribute has a query made from its name."""

    def __init__(
        self, encoder: PreTrainedModel, categories: int, attributes: int, verify_size: int
    ) -> None:
        super().__init__()
        self.encoder = encoder
        size = encoder.config.hidden_size
        # A few thousand titles touch too little of the vocabulary to improve a transformer's.
        vocabulary = next(encoder.get_input_embeddings().parameters())
        vocabulary.requires_grad_(isinstance(encoder, Convolutions))
        embedding_size = vocabulary.shape[1]
        self.shapes = nn.Parameter(torch.zeros(SHAPES, embedding_size))
        self.categories = nn.Parameter(torch.zeros(categories, embedding_size))
        self.names = nn.Parameter(torch.zeros(attributes, size))  # training starts it from names
        self.to_query = nn.Linear(size, 3 * size + verify_size)

    def forward(
        self, ids: Tensor, marks: Tensor, category: Tensor, mask: Tensor | None
    ) -> tuple[Tensor, Tensor]:
        embedded = (
            self.encoder.get_input_embeddings()(ids)
            + nn.functional.embedding(marks, self.shapes)
            + nn.functional.embedding(category, self.categories)[:, None]
        )
        states = self.encoder(inputs_embeds=embedded, attention_mask=mask).last_hidden_state
        return states, self.to_query(self.names) * states.shape[-1] ** -0.5
