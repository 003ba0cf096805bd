"""The optimization loop."""

import copy
import random
import re
from collections.abc import Callable, Iterator, Sequence

import torch
from transformers import get_linear_schedule_with_warmup

from avepipe.core.steps import log, step, with_progress
from avepipe.extractors.span.examples import Example, make_targets
from avepipe.extractors.span.loss import total_loss
from avepipe.extractors.span.network import Network
from avepipe.extractors.span.passages import make_batch
from avepipe.extractors.span.recipe import LEAST_EPOCHS
from avepipe.extractors.span.torch_engine import on_device

BATCHES_SORTED_TOGETHER = 8
MOST_LOGGED = 25  # epochs


@step("train the span model")
def fit(
    network: Network,
    draw: Callable[[int], Sequence[Example]],
    rng: random.Random,
    device: torch.device,
) -> None:
    """Train in place, on examples drawn anew for each epoch."""
    recipe = network.recipe
    if device.type == "cpu":  # there, the fused kernel's backward pass is up to three times slower
        network.reader.encoder.set_attn_implementation("eager")
    optimizer = _optimizer(network.to(device))
    # Gradients come from a bfloat16 copy, which is a third faster than autocast on a CPU.
    working = copy.deepcopy(network).bfloat16() if _has_bfloat16(device) else network
    working.train()
    # So few passes cannot overfit, and dropout is slow on a CPU.
    working.reader.encoder.train(recipe.epochs > LEAST_EPOCHS)
    examples = draw(0)
    steps = recipe.epochs * -(-len(examples) // recipe.batch_size)
    schedule = get_linear_schedule_with_warmup(optimizer, steps // 10, steps)
    for epoch in range(1, recipe.epochs + 1):
        label = f"Epoch {epoch}/{recipe.epochs} on {device.type}"
        batches = list(_batches(examples, recipe.batch_size, rng))
        total = 0.0
        for batch in with_progress(batches, label):
            loss = _loss(working, batch, device)
            loss.backward()
            _step(optimizer, network, working)
            schedule.step()
            total += loss.item()
        if epoch % -(-recipe.epochs // MOST_LOGGED) == 0:
            log.info("%s: loss %.3f", label, total / len(batches))
        examples = draw(epoch) if epoch < recipe.epochs else []
    optimizer.zero_grad()
    network.cpu().eval()


@torch.no_grad()
def _step(optimizer: torch.optim.Optimizer, network: Network, working: Network) -> None:
    """Small updates would be lost in bfloat16, so they are summed in the float32 network."""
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
    recipe, layers = network.recipe, network.reader.encoder.config.num_hidden_layers

    def rate(name: str) -> float:
        """The lower a weight lies, the more of its pretraining it should keep."""
        if ".encoder." not in name:
            return recipe.head_learning_rate
        layer = re.search(r"\.layers?\.(\d+)\.", name)
        below_top: int = layers - 1 - int(layer[1]) if layer else layers
        return recipe.learning_rate * recipe.layer_decay**below_top

    groups: dict[float, list[torch.nn.Parameter]] = {}
    for name, weight in network.named_parameters():
        groups.setdefault(rate(name), []).append(weight)
    return torch.optim.AdamW(
        [{"params": some, "lr": lr} for lr, some in groups.items()], fused=True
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


def _loss(network: Network, batch: Sequence[Example], device: torch.device) -> torch.Tensor:
    inputs = on_device(make_batch([example.passage for example in batch]), device)
    answers, weights = (torch.from_numpy(array).to(device) for array in make_targets(batch))
    return total_loss(network(*inputs), answers, weights)


def _has_bfloat16(device: torch.device) -> bool:
    """In hardware: emulated, it is slower than float32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
