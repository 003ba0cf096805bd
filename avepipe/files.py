"""Reading the user's files, and writing `--out` without harming theirs."""

import hashlib
import json
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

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


def receipt_for(command: str, names: Collection[str]) -> str:
    return json.dumps({"command": command, "names": sorted({*names, RECEIPT})})


def check_replaceable(
    out: object, command: str, names: Collection[str], read_receipt: Callable[[], str]
) -> None:
    """Refuse a folder unless all that it holds is earlier output of the same command."""
    receipt = json.loads(read_receipt()) if RECEIPT in names else {"command": command, "names": []}
    mend = "Give --out a new or empty folder."
    if receipt["command"] != command:
        raise InputError(f"{out} holds the output of `{receipt['command']}`. {mend}")
    if foreign := [name for name in names if name not in receipt["names"] and not _is_litter(name)]:
        raise InputError(f"{out} holds {min(foreign)}, which avepipe did not write. {mend}")


def _is_litter(name: str) -> bool:
    """What macOS, Hadoop and a killed command leave beside other files."""
    return name == ".DS_Store" or (name.startswith(".") and name.endswith((".crc", SCRATCH)))


@contextmanager
def replacing_folder(out: str | Path, command: str) -> Iterator[Path]:
    """Yield an empty folder that takes the place of `out` only if the block succeeds."""
    if "://" in str(out):
        raise InputError(f"This command writes to a local folder, not {out}. Copy it there after.")
    target = Path(out).expanduser().resolve()

    def check() -> None:
        names = [entry.name for entry in target.iterdir()] if target.exists() else []
        check_replaceable(out, command, names, (target / RECEIPT).read_text)

    with _scratch_beside(target, check) as scratch:
        draft = Path(scratch, "new")
        draft.mkdir()
        yield draft
        names = [entry.name for entry in draft.iterdir()]
        (draft / RECEIPT).write_text(receipt_for(command, names))
        check()  # again: training gives the user minutes in which to save something there
        if target.exists():
            target.rename(Path(scratch, "old"))
        draft.rename(target)


@contextmanager
def replacing_file(out: str | Path) -> Iterator[Path]:
    """Yield a path that becomes `out` if the block succeeds.

    Only a file that is still as avepipe wrote it is replaced: a person may have typed into it.
    """
    if "://" in str(out):
        raise InputError(f"This command writes a local file, not {out}. Copy it there after.")
    target = Path(out).expanduser().absolute()
    receipt = target.with_name(f".{target.name}.avepipe")

    def check() -> None:
        if target.exists() and not (receipt.exists() and receipt.read_text() == checksum(target)):
            raise InputError(
                f"{out} exists, and avepipe did not write it or it was edited since. "
                "Move it away, or give another --out."
            )

    with _scratch_beside(target, check) as scratch:
        draft = Path(scratch, target.name)
        yield draft
        check()
        draft.replace(target)
        receipt.write_text(checksum(target))


def _scratch_beside(target: Path, check: Callable[[], None]) -> TemporaryDirectory[str]:
    """On the same file system, so that a rename can put a draft in place."""
    try:
        check()
        target.parent.mkdir(parents=True, exist_ok=True)
        return TemporaryDirectory(suffix=SCRATCH, prefix=f".{target.name}-", dir=target.parent)
    except OSError as error:
        raise InputError(f"Cannot write {target}: {error.strerror}. Give another --out.") from None


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
