"""Reading the user's files, and writing `--out` without harming theirs."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from avepipe.errors import InputError

RECEIPT = "_avepipe.json"  # lists what avepipe wrote; Parquet readers skip names that start with _
SCRATCH = ".avepipe-scratch"  # ends the name of a hidden folder of drafts


def read_text(path: str | Path, what: str) -> str:
    try:
        return Path(path).expanduser().read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(
            f"Cannot read the {what} file {path}: {error.strerror}. Check the path."
        ) from None
    except UnicodeDecodeError:
        raise InputError(f"The {what} file {path} is not UTF-8 text. Save it as UTF-8.") from None


def put_in_place(draft: Any, out: Any, command: str) -> None:
    """Make the folder `draft` the output `out`. The old one is left beside the draft.

    Both are `Path`s, or both `Location`s on one of Spark's file systems.
    """
    names = sorted({RECEIPT, *(entry.name for entry in draft.iterdir())})
    (draft / RECEIPT).write_text(json.dumps({"command": command, "names": names}))
    check_replaceable(out, command)  # again: training leaves minutes to save something there
    if out.exists():
        out.rename(draft.parent / "old")
    draft.rename(out)


def check_replaceable(out: Any, command: str) -> None:
    """Refuse a folder unless all that it holds is earlier output of the same command."""
    mend = "Give --out a new or empty folder."
    try:
        names = [entry.name for entry in out.iterdir()] if out.exists() else []
    except OSError as error:
        raise InputError(f"Cannot write {out}: {error.strerror}. {mend}") from None
    receipt = json.loads((out / RECEIPT).read_text()) if RECEIPT in names else {}
    if receipt.get("command", command) != command:
        raise InputError(f"{out} holds the output of `{receipt['command']}`. {mend}")
    if foreign := [n for n in names if n not in receipt.get("names", []) and not _is_litter(n)]:
        raise InputError(f"{out} holds {min(foreign)}, which avepipe did not write. {mend}")


def _is_litter(name: str) -> bool:
    """Whether macOS, Hadoop or a killed command left this file."""
    return name == ".DS_Store" or (name.startswith(".") and name.endswith((".crc", SCRATCH)))


@contextmanager
def replacing_folder(out: str | Path, command: str) -> Iterator[Path]:
    """Yield an empty folder on this machine that takes the place of `out`."""
    with _scratch_beside(out) as (target, scratch):
        check_replaceable(target, command)
        draft = scratch / "new"
        draft.mkdir()
        yield draft
        put_in_place(draft, target, command)


@contextmanager
def replacing_file(out: str | Path, shown: object = None) -> Iterator[Path]:
    """Yield a path that becomes `out` if the block succeeds.

    Only a file that is still as avepipe wrote it is replaced: a person may have typed into it.
    """
    with _scratch_beside(out) as (target, scratch):

        def check() -> None:
            if target.exists() and not is_as_written(target):
                raise InputError(
                    f"{shown or out} exists, and avepipe did not write it or it was edited since. "
                    "Move it away, or give another --out."
                )

        check()
        yield (draft := scratch / target.name)
        check()
        draft.replace(target)
        receipt_of(target).write_text(checksum(target))


def receipt_of(file: Path) -> Path:
    return file.with_name(f".{file.name}.avepipe")


def is_as_written(file: Path) -> bool:
    receipt = receipt_of(file)
    return file.is_file() and receipt.exists() and receipt.read_text() == checksum(file)


@contextmanager
def _scratch_beside(out: str | Path) -> Iterator[tuple[Path, Path]]:
    """`out`, and a folder on its file system, so that a rename can put a draft in place."""
    if "://" in str(out):
        raise InputError(f"This function writes to a local disk, not {out}. Use the command.")
    target = Path(out).expanduser().resolve()
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        scratch = TemporaryDirectory(SCRATCH, f".{target.name}-", target.parent)
    except OSError as error:
        raise InputError(f"Cannot write {target}: {error.strerror}. Give another --out.") from None
    with scratch:
        yield target, Path(scratch.name)


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def cache_folder() -> Path:
    """avepipe's cache. If the home folder is read-only, it is a temporary one."""
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "avepipe")
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return folder if os.access(folder, os.W_OK | os.X_OK) else Path(_temporary_cache().name)


@cache
def _temporary_cache() -> TemporaryDirectory[str]:
    return TemporaryDirectory(prefix="avepipe-cache-")
