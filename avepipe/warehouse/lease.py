"""One writer at a time, with no atomic file operation to rely on.

Each contender writes a file of its own and then lists the folder. Of two that overlap, at least
one sees the other and stops. The holder rewrites its file to keep it from expiring.
"""

import os
import socket
import tempfile
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from avepipe.errors import InputError
from avepipe.spark.jvm import SPARK_ERRORS
from avepipe.spark.storage import Location

EXPIRY_SECONDS = 600
RENEWAL_SECONDS = 60


@contextmanager
def lease(folder: Location) -> Iterator[Callable[[], None]]:
    """Hold the lease, and yield a check to call before each commit."""
    lease_file = folder / f"{socket.gethostname()}-pid{os.getpid()}-{uuid.uuid4().hex[:8]}"
    released = threading.Event()
    renewal = threading.Thread(target=_renew, args=(lease_file, released), daemon=True)
    with FileLock(_lock_file(lease_file.name)):
        renewal.start()
        try:
            lease_file.write_text("")
            _check(lease_file)
            yield lambda: _check(lease_file)
        finally:
            released.set()
            renewal.join()
            lease_file.delete()
            _lock_file(lease_file.name).unlink(missing_ok=True)


def is_held(folder: Location) -> bool:
    """Whether a live run holds the lease. This machine's clock is near enough for a reader."""
    fresh = (name for name, at in folder.modified().items() if time.time() - at < EXPIRY_SECONDS)
    return not all(map(_died_here, fresh))


def _check(lease_file: Location) -> None:
    folder = lease_file.parent
    written = folder.modified()
    if lease_file.name not in written:
        raise InputError(
            f"Another run took over {folder.parent} while this one stalled. Run again."
        )
    now = written.pop(lease_file.name)  # the store's clock, so that no two machines need agree
    for holder, renewed in written.items():
        if now - renewed < EXPIRY_SECONDS and not _died_here(holder):
            raise InputError(
                f"{folder.parent} is being written by {holder}. Wait for it to end. If it was "
                f"killed, its lease expires in {EXPIRY_SECONDS - now + renewed:.0f} seconds."
            )
        (folder / holder).delete()
        with suppress(PermissionError):
            _lock_file(holder).unlink(missing_ok=True)


def _renew(lease_file: Location, released: threading.Event) -> None:
    while not released.wait(RENEWAL_SECONDS):
        with suppress(*SPARK_ERRORS):  # a store that is down for a moment gets nine more tries
            if lease_file.exists():
                lease_file.write_text("")


def _lock_file(holder: str) -> Path:
    """A local file that the holder keeps locked. The system unlocks it when the holder dies."""
    return Path(tempfile.gettempdir(), f"avepipe-{holder}.lock")


def _died_here(holder: str) -> bool:
    if not _lock_file(holder).exists():
        return False
    try:
        with FileLock(_lock_file(holder), timeout=0):
            return True
    except (Timeout, PermissionError):
        return False
