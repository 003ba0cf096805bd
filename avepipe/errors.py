"""Errors that the user can mend."""

import re
import traceback
from collections.abc import Iterable

from pydantic import ValidationError

DISK_FULL = (
    "The disk is full: that of the output, or of the temporary folder. "
    "Free some space and run again. Nothing is lost."
)


class InputError(Exception):
    """Bad usage, config or input. The message names the cause and the mend."""


class AllRejected(InputError):
    """No row of a catalog could be used."""


class NothingApplies(InputError):
    """No answer of a file is about what the warehouse holds now."""


class GateError(Exception):
    """The quality gate stopped a run. The message names each failed check."""

    def __init__(self, message: str, checks: Iterable[object] = ()) -> None:
        super().__init__(message)
        self.checks = list(checks)
        self.run: object = None  # its record


def exit_status(error: Exception) -> int:
    if isinstance(error, GateError):
        return 3
    return 2 if isinstance(error, InputError) else 1


def is_disk_full(error: BaseException) -> bool:
    """Spark and the JVM report a full disk only in the text of an error."""
    texts = "".join(traceback.format_exception(error))
    return "No space left on device" in texts or "Disk quota exceeded" in texts


def describe_problems(error: ValidationError) -> str:
    """Every problem of a validation, on one line."""
    return "; ".join(f"{'.'.join(at)}: {what}" if at else what for at, what in problems_of(error))


def problems_of(error: ValidationError) -> list[tuple[tuple[str, ...], str]]:
    problems = []
    for detail in error.errors():
        problem = detail["msg"].replace(r"String should match pattern '\S'", "is blank")
        if detail["type"] == "extra_forbidden":
            problem = "unknown key"
        problems.append((tuple(map(str, detail["loc"])), problem.removeprefix("Value error, ")))
    return problems


def some_of(names: Iterable[str], limit: int = 20) -> str:
    """A list short enough for a message."""
    listed = list(names)
    rest = f" and {len(listed) - limit:,} more" if len(listed) > limit else ""
    return ", ".join(listed[:limit]) + rest


def without_passwords(text: str) -> str:
    return re.sub(r"//[^/\s]*:[^/\s]*@", "//", text)
