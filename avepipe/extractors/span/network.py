"""Ask proposes spans and Verify judges them. Equation numbers are the paper's."""

from collections.abc import Mapping, Sequence
from itertools import chain
from typing import NamedTuple

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from avepipe.extractors.span.passages import PADDING
from avepipe.extractors.span.readers import OnePassReader, PairReader
from avepipe.extractors.span.recipe import Recipe

LENGTH_SIZE = 150
INSIDE_PRIOR = -3.0  # about one word in twenty lies in a given attribute's value
INSIDE_LIMIT = 8.0  # so that no single word outvotes the rest of its span
IMPOSSIBLE = -1e4  # a logit of probability zero that float16 can hold
MOST_VERIFIED = 32  # attributes of one passage


class Proposal(NamedTuple):
    """Ask's output for each passage and attribute. Word 0 stands for "no value"."""

    attributes: Tensor
    start: Tensor  # log-probability of each word
    end: Tensor
    first: Tensor  # each of the K candidates' first word
    last: Tensor
    verify_logit: Tensor  # Verify's logit; IMPOSSIBLE where a short passage ran out of spans
    inside: Tensor | None = None  # each word's logit of lying in a value (one-pass reader)


def word_scores(queries: Tensor, states: Tensor, words: Tensor) -> Tensor:
    scores = (queries @ states.transpose(1, 2)).float()
    return scores.masked_fill((words == PADDING)[:, None], IMPOSSIBLE)


def likeliest(attributes: Tensor, start_scores: Tensor) -> Tensor:
    """Of each passage's attributes, those that are least likely to have no value."""
    attributes = nn.functional.pad(attributes, (0, MOST_VERIFIED), value=PADDING)
    absence = start_scores.log_softmax(-1)[..., 0].gather(1, attributes.clamp(min=0))
    presence = (-absence).masked_fill(attributes == PADDING, IMPOSSIBLE)
    return attributes.gather(1, presence.topk(MOST_VERIFIED).indices)


def top_spans(
    start: Tensor, end: Tensor, is_word: Tensor, k: int, max_words: int
) -> tuple[Tensor, Tensor, Tensor]:
    """Equations 7 and 8: the K valid spans with the highest sum of start and end probability.

    Returns each span's first and last word, and whether it is a span at all.
    """
    words = start.shape[-1]
    lasts = torch.arange(words, device=start.device)[:, None]
    lasts = lasts + torch.arange(max_words, device=start.device)
    # An invalid word costs more than two probabilities can make up.
    penalty = torch.where(is_word, 0.0, -3.0)[:, None]
    ends = nn.functional.pad(end + penalty, (0, max_words), value=-3.0)
    sums = ((start + penalty)[..., None] + ends[..., lasts]).flatten(-2)
    best, index = nn.functional.pad(sums, (0, k), value=-3.0).topk(k)
    valid = best >= 0
    index = torch.where(valid, index, 0)
    first = index // max_words
    return first, first + index % max_words, valid


def word_evidence(
    start: Tensor, end: Tensor, inside: Tensor, first: Tensor, last: Tensor
) -> Tensor:
    """Ask's log-odds for each span against "no value", with its words' mean inside logit."""
    odds = start.gather(2, first) - start[..., :1] + end.gather(2, last) - end[..., :1]
    sums = inside.clamp(-INSIDE_LIMIT, INSIDE_LIMIT).cumsum(-1)
    total = sums.gather(2, last) - sums.gather(2, (first - 1).clamp(min=0))
    return (odds + total / (last - first + 1)) / 2


def states_at(states: Tensor, positions: Tensor) -> Tensor:
    """Each passage's states at its own positions."""
    passages, length, size = states.shape
    offsets = torch.arange(passages, device=states.device)[:, None] * length
    picked = nn.functional.embedding(positions.flatten(1) + offsets, states.reshape(-1, size))
    return picked.view(*positions.shape, size)


class SpanFeatures(nn.Module):
    """Equations 9 and 10, with the layer split by input so that it runs per word, not per span."""

    def __init__(self, size: int, verify_size: int, max_words: int) -> None:
        super().__init__()
        self.from_first = nn.Linear(size, verify_size, bias=False)
        self.from_last = nn.Linear(size, verify_size, bias=False)
        self.from_length = nn.Linear(LENGTH_SIZE, verify_size)
        self.lengths = nn.Embedding(max_words, LENGTH_SIZE)
        self.dropout = nn.Dropout(0.2)

    def forward(self, states: Tensor, first: Tensor, last: Tensor) -> Tensor:
        summed = (
            states_at(self.from_first(states), first)
            + states_at(self.from_last(states), last)
            + nn.functional.embedding(last - first, self.from_length(self.lengths.weight))
        )
        features: Tensor = self.dropout(summed.relu())
        return features


class Network(nn.Module):
    def __init__(
        self, encoder: PreTrainedModel, recipe: Recipe, attributes: Mapping[str, Sequence[str]]
    ) -> None:
        super().__init__()
        self.recipe = recipe
        names = len(set(chain(*attributes.values())))
        self.reader = (
            PairReader(encoder, names, recipe.verify_size)
            if recipe.reader == "pair"
            else OnePassReader(encoder, len(attributes), names, recipe.verify_size)
        )
        asked = 1 if recipe.reader == "pair" else max(map(len, attributes.values()))
        self.prunes = asked > MOST_VERIFIED
        self.features = SpanFeatures(
            encoder.config.hidden_size, recipe.verify_size, recipe.max_span_words
        )

    def forward(
        self,
        ids: Tensor,
        marks: Tensor,
        words: Tensor,
        category: Tensor,
        attributes: Tensor,
        mask: Tensor | None = None,  # passages of one length need none
    ) -> Proposal:
        states, queries = self.reader(ids, marks, category, mask)
        states = states_at(states, words.clamp(min=0))
        size = states.shape[-1]
        if self.prunes and not self.training:
            attributes = likeliest(attributes, word_scores(queries[:, :size], states, words))
        sizes = [size, size, self.recipe.verify_size]
        sizes.append(queries.shape[-1] - sum(sizes))
        for_start, for_end, for_verify, for_inside = (
            nn.functional.embedding(attributes.clamp(min=0), part)
            for part in queries.split(sizes, dim=-1)
        )

        # Equations 3 and 4.
        start = word_scores(for_start, states, words).log_softmax(-1)
        end = word_scores(for_end, states, words).log_softmax(-1)
        first, last, valid = top_spans(
            start.exp(), end.exp(), words > 0, self.recipe.top_k, self.recipe.max_span_words
        )
        verify_logit = (
            (self.features(states, first, last) @ for_verify[..., None]).squeeze(-1).float()
        )
        inside = None
        if self.recipe.reader == "one-pass":
            inside = word_scores(for_inside, states, words) + INSIDE_PRIOR
            verify_logit = verify_logit + word_evidence(start, end, inside, first, last)
        verify_logit = verify_logit.masked_fill(
            ~valid | (attributes == PADDING)[..., None], IMPOSSIBLE
        )
        return Proposal(attributes, start, end, first, last, verify_logit, inside)


class Candidates(nn.Module):
    """The network as inference uses it: the attributes verified, their spans and probabilities."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(
        self,
        ids: Tensor,
        marks: Tensor,
        words: Tensor,
        category: Tensor,
        attributes: Tensor,
        mask: Tensor | None = None,
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        proposal = self.network(ids, marks, words, category, attributes, mask)
        verified = proposal.attributes + 0  # an output of an ONNX graph cannot be its input
        overflow = 0 * proposal.start[..., :1]  # a NaN must show, and not pass for "no value"
        return verified, proposal.first, proposal.last, proposal.verify_logit.sigmoid() + overflow
