"""The training objective, equations 5, 6, 12 and 13."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from avepipe.extractors.span.network import Proposal


class Losses(NamedTuple):
    """The losses for each passage and attribute."""

    start: Tensor
    end: Tensor
    span: Tensor


def losses(proposal: Proposal, answers: Tensor) -> Losses:
    """`answers` holds (first, last) word pairs by passage and attribute, padded with -1.

    An absent attribute has the one answer (0, 0), the "no value" position.
    """
    firsts = answers[..., None, :, 0]
    lasts = answers[..., None, :, 1]
    positions = torch.arange(proposal.start.shape[-1], device=answers.device)[:, None]
    is_span = proposal.first > 0
    is_right = ((proposal.first[..., None] == firsts) & (proposal.last[..., None] == lasts)).any(-1)
    per_span = nn.functional.binary_cross_entropy_with_logits(
        proposal.verify_logit, is_right.float(), reduction="none"
    )
    return Losses(
        start=-(proposal.start * (positions == firsts).any(-1)).sum(-1),
        end=-(proposal.end * (positions == lasts).any(-1)).sum(-1),
        span=(per_span * is_span).sum(-1),
    )


def inside_loss(inside: Tensor, answers: Tensor) -> Tensor:
    """Teach every word whether it lies inside a value. The paper teaches only the two ends."""
    positions = torch.arange(1, inside.shape[-1], device=answers.device)[:, None]
    is_inside = (answers[..., None, :, 0] <= positions) & (positions <= answers[..., None, :, 1])
    return nn.functional.binary_cross_entropy_with_logits(
        inside[..., 1:], is_inside.any(-1).float(), reduction="none"
    ).sum(-1)


def total_loss(proposal: Proposal, answers: Tensor, weights: Tensor) -> Tensor:
    """Equation 13, as a weighted mean over the attributes asked."""
    start, end, span = losses(proposal, answers)
    inside = 0 if proposal.inside is None else inside_loss(proposal.inside, answers)
    return ((start + end + span + inside) * weights).sum() / weights.sum().clamp(min=1)
