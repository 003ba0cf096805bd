"""Faults that the user can mend."""

from collections.abc import Iterable

from pydantic import ValidationError


class InputError(Exception):
    """Bad usage, config or input. The message names the cause and the mend."""


class GateError(Exception):
    """The quality gate stopped a run. The message names each failed check."""


def describe_faults(error: ValidationError) -> str:
    """Every fault of a validation, on one line."""
    faults = []
    for fault in error.errors():
        place = ".".join(map(str, fault["loc"]))
        problem = fault["msg"].replace(r"String should match pattern '\S'", "is blank")
        if fault["type"] == "extra_forbidden":
            problem = "unknown key"
        faults.append(f"{place}: {problem}" if place else problem)
    return "; ".join(faults)


def some_of(names: Iterable[str], limit: int = 20) -> str:
    """A list short enough for a message."""
    listed = list(names)
    rest = f" and {len(listed) - limit:,} more" if len(listed) > limit else ""
    return ", ".join(listed[:limit]) + rest
