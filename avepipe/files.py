"""Reading the user's files, and writing `--out` folders without harming theirs."""

import json
import shutil
import tempfile
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from avepipe.errors import InputError

RECEIPT = "_avepipe.json"  # lists what avepipe wrote; Parquet readers skip names that start with _


def read_text(path: str | Path, what: str) -> str:
    try:
        return Path(path).expanduser().read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(
            f"Cannot read the {what} file {path}: {error.strerror}. Check the path."
        ) from None
    except UnicodeDecodeError:
        raise InputError(f"The {what} file {path} is not UTF-8 text. Save it as UTF-8.") from None


def receipt_for(names: Collection[str]) -> str:
    return json.dumps(sorted({*names, RECEIPT}))


def check_replaceable(out: object, names: Collection[str], receipt: Callable[[], str]) -> None:
    """Refuse a folder that holds any name but those on avepipe's receipt."""
    written = json.loads(receipt()) if RECEIPT in names else []
    if foreign := [name for name in names if name not in written and not _is_litter(name)]:
        raise InputError(
            f"{out} holds something that avepipe did not write ({min(foreign)}). "
            "Give --out a new or empty folder."
        )


def _is_litter(name: str) -> bool:
    """What macOS and Hadoop leave beside other files."""
    return name == ".DS_Store" or (name.startswith(".") and name.endswith(".crc"))


@contextmanager
def replacing_folder(out: str | Path) -> Iterator[Path]:
    """Yield an empty folder that takes the place of `out` only if the block succeeds."""
    if "://" in str(out):
        raise InputError(f"This command writes to a local folder, not {out}. Copy it there after.")
    target = Path(out).expanduser().resolve()

    def check() -> None:
        names = [entry.name for entry in target.iterdir()] if target.exists() else []
        check_replaceable(out, names, (target / RECEIPT).read_text)

    try:
        check()
        target.parent.mkdir(parents=True, exist_ok=True)
        scratch = Path(tempfile.mkdtemp(prefix=f".{target.name}-", dir=target.parent))
    except OSError as error:
        raise InputError(f"Cannot write {out}: {error.strerror}. Choose another --out.") from None
    try:
        draft = scratch / "new"
        draft.mkdir()
        yield draft
        (draft / RECEIPT).write_text(receipt_for([entry.name for entry in draft.iterdir()]))
        check()  # again: training gives the user minutes in which to save something there
        if target.exists():
            target.rename(scratch / "old")
        draft.rename(target)
    finally:
        shutil.rmtree(scratch)
