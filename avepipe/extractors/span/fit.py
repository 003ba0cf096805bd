"""The optimization loop."""

import copy
import random
import re
from collections.abc import Callable, Iterator, Sequence

import torch
from transformers import get_linear_schedule_with_warmup

from avepipe.core.steps import log, step, with_progress
from avepipe.extractors.span.examples import Example, make_targets
from avepipe.extractors.span.loss import losses, total_loss
from avepipe.extractors.span.network import Network, Proposal
from avepipe.extractors.span.passages import make_batch
from avepipe.extractors.span.recipe import LEAST_EPOCHS
from avepipe.extractors.span.torch_engine import on_device

BATCHES_SORTED_TOGETHER = 8
MOST_LOGGED = 25  # epochs
LEAST_GAIN = 0.01  # by which an epoch must lower the held-out error, as a share of it
PATIENCE = 1 / 6  # the share of the epochs that may pass with no gain
MOST_JUDGED = 600  # held-out passages


@step("train the span model")
def fit(
    network: Network,
    draw: Callable[[int], Sequence[Example]],
    held_out: Sequence[Example],
    rng: random.Random,
    device: torch.device,
) -> None:
    """Train in place, on examples drawn anew each epoch, until the held-out ones stop gaining."""
    recipe = network.recipe
    if device.type == "cpu":  # there, the fused kernel's backward pass is up to three times slower
        network.reader.encoder.set_attn_implementation("eager")
    optimizer = _optimizer(network.to(device))
    # Gradients come from a bfloat16 copy, which is a third faster than autocast on a CPU.
    working = copy.deepcopy(network).bfloat16() if _has_bfloat16(device) else network
    examples = draw(0)
    errors = list[float]()
    steps = recipe.epochs * -(-len(examples) // recipe.batch_size)
    schedule = get_linear_schedule_with_warmup(optimizer, steps // 10, steps)
    judged = list(_batches(held_out[:MOST_JUDGED], recipe.batch_size, random.Random(0)))
    for epoch in range(1, recipe.epochs + 1):
        label = f"Epoch {epoch}/{recipe.epochs} on {device.type}"
        batches = list(_batches(examples, recipe.batch_size, rng))
        if is_last := has_stopped_gaining(errors, recipe.epochs):
            log.info("The network has stopped gaining, so epoch %s is the last.", epoch)
            schedule = torch.optim.lr_scheduler.LambdaLR(
                optimizer, _falling(schedule, len(batches))
            )
        working.train()
        # So few passes cannot overfit, and dropout is slow on a CPU.
        working.reader.encoder.train(recipe.epochs > LEAST_EPOCHS)
        total = 0.0
        for batch in with_progress(batches, label):
            loss = total_loss(*_answered(working, batch, device))
            loss.backward()
            _step(optimizer, network, working)
            schedule.step()
            total += loss.item()
        if epoch % -(-recipe.epochs // MOST_LOGGED) == 0:
            log.info("%s: loss %.3f", label, total / len(batches))
        if is_last or epoch == recipe.epochs:
            break
        if recipe.stops_early and judged:
            errors.append(_error(working, judged, device))
        examples = draw(epoch)
    optimizer.zero_grad()
    network.cpu().eval()


def has_stopped_gaining(errors: Sequence[float], epochs: int) -> bool:
    """`errors` are the held-out ones after each epoch so far."""
    patience = max(round(PATIENCE * epochs), 2)
    earlier = errors[:-patience]
    recent = errors[-patience:]
    return bool(earlier) and min(recent) > (1 - LEAST_GAIN) * min(earlier) - LEAST_GAIN / 10


def _falling(schedule: torch.optim.lr_scheduler.LambdaLR, steps: int) -> Callable[[int], float]:
    """Lower the learning rate to zero, since the weights settle only as it falls."""
    share: float = schedule.lr_lambdas[0](schedule.last_epoch)
    return lambda step: share * (1 - step / steps)


@torch.no_grad()
def _error(network: Network, batches: Sequence[Sequence[Example]], device: torch.device) -> float:
    """The chance that Ask gives to wrong spans, for each value. Unlike the loss, it is bounded."""
    network.eval()
    prunes, network.prunes = network.prunes, False  # the answers are in the order asked
    wrong = values = 0.0
    for batch in batches:
        proposal, answers, weights = _answered(network, batch, device)
        start, end, _ = losses(proposal, answers)
        wrong += ((1 - (-start - end).exp()) * weights).sum().item()
        values += (weights * (answers[..., 0, 0] > 0)).sum().item()
    network.prunes = prunes
    return wrong / max(values, 1)


@torch.no_grad()
def _step(optimizer: torch.optim.Optimizer, network: Network, working: Network) -> None:
    """One optimizer step. It updates the float32 network, since bfloat16 loses small updates."""
    pairs = zip(network.parameters(), working.parameters(), strict=True)
    learning = [(weight, twin, twin.grad) for weight, twin in pairs if twin.grad is not None]
    for weight, _, gradient in learning:
        weight.grad = gradient.float() if weight.grad is None else weight.grad.copy_(gradient)
    torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
    optimizer.step()
    for weight, twin, _ in learning:
        twin.copy_(weight)
    working.zero_grad()


def _optimizer(network: Network) -> torch.optim.Optimizer:
    recipe = network.recipe
    layers = network.reader.encoder.config.num_hidden_layers

    def rate(name: str) -> float:
        """A lower layer learns more slowly, so that it keeps more of its pretraining."""
        if ".encoder." not in name:
            return recipe.head_learning_rate
        layer = re.search(r"\.layers?\.(\d+)\.", name)
        below_top: int = layers - 1 - int(layer[1]) if layer else layers
        return recipe.learning_rate * recipe.layer_decay**below_top

    groups: dict[float, list[torch.nn.Parameter]] = {}
    for name, weight in network.named_parameters():
        groups.setdefault(rate(name), []).append(weight)
    return torch.optim.AdamW(
        [{"params": parameters, "lr": lr} for lr, parameters in groups.items()], fused=True
    )


def _batches(examples: Sequence[Example], size: int, rng: random.Random) -> Iterator[list[Example]]:
    """Random batches of similar lengths, which halves the padding."""
    shuffled = rng.sample(examples, len(examples))
    pool_size = size * BATCHES_SORTED_TOGETHER
    for offset in range(0, len(shuffled), pool_size):
        pool = shuffled[offset : offset + pool_size]
        pool.sort(key=lambda example: len(example.passage.ids))
        starts = range(0, len(pool), size)
        yield from (pool[start : start + size] for start in rng.sample(starts, len(starts)))


def _answered(
    network: Network, batch: Sequence[Example], device: torch.device
) -> tuple[Proposal, torch.Tensor, torch.Tensor]:
    """What the network proposes, the right answers, and their weights."""
    inputs = on_device(make_batch([example.passage for example in batch]), device)
    answers, weights = (torch.from_numpy(array).to(device) for array in make_targets(batch))
    return network(*inputs), answers, weights


def _has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware has it. Emulated, it is slower than float32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
