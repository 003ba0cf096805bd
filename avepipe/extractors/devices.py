"""Where an extractor runs. A machine with no GPU is spared the import of torch."""

import warnings
from functools import cache
from pathlib import Path
from typing import NamedTuple

from avepipe.config import Inference
from avepipe.core.steps import log
from avepipe.errors import InputError

GPU_FILES = ("/dev/nvidiactl", "/dev/dxg")  # Linux's, and Windows' for Linux


@cache
def usable_device(name: str) -> str:
    """Resolve a device's name. A named GPU must work, while `auto` falls back to the CPU."""
    if name == "cpu" or (name == "auto" and not any(Path(file).exists() for file in GPU_FILES)):
        return "cpu"
    device = "cuda" if name == "auto" else name
    if not (fault := _fault(device)):
        return device
    if name != "auto":
        raise InputError(f"torch finds no GPU at {device}: {fault}. Or pass --device cpu.")
    log.warning("Using the CPU, since torch cannot use this machine's GPU: %s.", fault)
    return "cpu"


def _fault(device: str) -> str | None:
    import torch

    try:
        with warnings.catch_warnings(action="ignore"):
            (torch.ones(1, device=device) + 1).item()  # a card that is too old fails only here
    except (AssertionError, RuntimeError) as error:
        cause = " ".join(str(error).split()).split(". ")[0]
        return f"{cause}. This torch needs a driver and a card for CUDA {torch.version.cuda}"
    return None


class LoadOptions(NamedTuple):
    inference: Inference
    threads: int | None
    threshold: float | None  # in place of the stored least score of a span
