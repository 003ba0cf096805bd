"""Where the time goes: a line in the log for each step, and its seconds for the run's record."""

import logging
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from rich.console import Console
from rich.progress import track

from avepipe.errors import InputError

_Item = TypeVar("_Item")
log = logging.getLogger("avepipe")
_timings: ContextVar[tuple[dict[str, float], ...]] = ContextVar("timings", default=())


@contextmanager
def step(name: str) -> Iterator[None]:
    """Around a block, or as a decorator."""
    started = time.perf_counter()
    try:
        yield
    except InputError:  # its message is all that there is to say
        raise
    except BaseException:
        _note(name, time.perf_counter() - started)
        raise
    _note(name, time.perf_counter() - started)


def _note(name: str, took: float) -> None:
    log.info("%s: %.1f s", name, took)
    for seconds in _timings.get():
        seconds[name] = seconds.get(name, 0) + took


@contextmanager
def timing() -> Iterator[dict[str, float]]:
    """The seconds of each step that has ended within the block."""
    seconds: dict[str, float] = {}
    token = _timings.set((*_timings.get(), seconds))
    try:
        yield seconds
    finally:
        _timings.reset(token)


def with_progress(items: Iterable[_Item], label: str, total: int | None = None) -> Iterable[_Item]:
    console = Console(stderr=True)
    return track(
        items, label, total, console=console, transient=True, disable=not console.is_terminal
    )
