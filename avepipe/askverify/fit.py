"""The optimization loop."""

import copy
import random
from collections.abc import Callable, Iterator, Sequence

import torch
from rich.console import Console
from rich.progress import track
from transformers import get_linear_schedule_with_warmup

from avepipe.askverify.examples import Example, make_targets
from avepipe.askverify.loss import total_loss
from avepipe.askverify.network import Network
from avepipe.askverify.passages import make_batch, padded

BATCHES_SORTED_TOGETHER = 8


def fit(network: Network, draw: Callable[[random.Random], Sequence[Example]], seed: int) -> None:
    """Train in place, on examples drawn anew for each epoch, and on a GPU if there is one."""
    recipe, rng = network.recipe, random.Random(seed)
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    optimizer = _optimizer(network.to(device))
    # Gradients come from a bfloat16 copy, which is a third faster than autocast on a CPU.
    working = copy.deepcopy(network).bfloat16() if _has_bfloat16(device) else network
    working.train()
    examples = draw(rng)
    recipe.epochs = recipe.epochs_for(sum(len(example.passage.ids) for example in examples))
    steps = recipe.epochs * -(-len(examples) // recipe.batch_size)
    schedule = get_linear_schedule_with_warmup(optimizer, steps // 10, steps)
    console = Console(stderr=True, highlight=False)
    for epoch in range(1, recipe.epochs + 1):
        label = f"Epoch {epoch}/{recipe.epochs} on {device.type}"
        batches = list(_batches(draw(rng) if epoch > 1 else examples, recipe.batch_size, rng))
        total = 0.0
        hidden = not console.is_terminal
        for batch in track(batches, label, console=console, transient=True, disable=hidden):
            loss = _loss(working, batch, device)
            loss.backward()
            _step(optimizer, network, working)
            schedule.step()
            total += loss.item()
        console.print(f"{label}: loss {total / len(batches):.3f}")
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
    encoder = list(network.reader.encoder.parameters())
    heads = [weight for name, weight in network.named_parameters() if ".encoder." not in name]
    groups = [
        {"params": encoder, "lr": network.recipe.learning_rate},
        {"params": heads, "lr": network.recipe.head_learning_rate},
    ]
    return torch.optim.AdamW(groups, fused=True)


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
    passages = [example.passage for example in batch]
    mask = padded([[1] * len(passage.ids) for passage in passages], 0)
    arrays = (*make_batch(passages), mask, *make_targets(batch))
    *inputs, answers, weights = (torch.from_numpy(array).to(device) for array in arrays)
    return total_loss(network(*inputs), answers, weights)


def _has_bfloat16(device: torch.device) -> bool:
    """In hardware: emulated, it is slower than float32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
