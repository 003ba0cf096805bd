"""Where the time goes: a line in the log for each step, and its seconds for the run's record."""

import logging
import threading
import time
from collections.abc import Iterable, Iterator, Sized
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from rich.console import Console
from rich.progress import track

from avepipe.errors import InputError

_Item = TypeVar("_Item")
log = logging.getLogger("avepipe")
_timings: ContextVar[tuple[dict[str, float], ...]] = ContextVar("timings", default=())
_activity = ["starting"]  # the latest step, and how far it is
HEARTBEAT_SECONDS = 45


@contextmanager
def step(name: str) -> Iterator[None]:
    """Log and time a step, around a block or as a decorator."""
    started = time.perf_counter()
    _activity[:] = [name]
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


def with_progress(items: Iterable[_Item], label: str, total: int | None = None) -> Iterator[_Item]:
    console = Console(stderr=True)
    total = len(items) if isinstance(items, Sized) else total
    shown = track(
        items, label, total, console=console, transient=True, disable=not console.is_terminal
    )
    for done, item in enumerate(shown):
        _activity[1:] = [f"{label}, {done:,} of {total:,} done" if total else label]
        yield item


@contextmanager
def heartbeat() -> Iterator[None]:
    """Log what is going on at intervals, so that a long wait does not look like a hang."""
    ended = threading.Event()

    def beat() -> None:
        while not ended.wait(HEARTBEAT_SECONDS):
            log.info("Still at work: %s.", ": ".join(_activity))

    threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        ended.set()
