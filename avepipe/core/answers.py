"""Which of an attribute's values is its answer, and when an answer is right."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, TypeVar

import regex

from avepipe.core.markup import decode_entities
from avepipe.core.names import name_key

# Spaces, hyphens and apostrophes tell nothing next to a letter. Between digits they do: 1 1/2.
_SILENT = regex.compile(
    r"[®™©]|(?<=\p{L})[ \-'’](?=\p{L})|(?<=\p{L})[ \-](?=\d)|(?<=\d)[ \-](?=\p{L})"
)

_Found = TypeVar("_Found", bound=Any)  # with an attribute, a value and a score


def by_attribute(values: Iterable[_Found]) -> dict[str, list[_Found]]:
    """The values under each attribute's key, best first."""
    grouped: dict[str, list[_Found]] = {}
    for value in sorted(values, key=lambda value: (-value.score, value.value)):
        grouped.setdefault(name_key(value.attribute), []).append(value)
    return grouped


def best_values(values: Iterable[_Found]) -> dict[str, _Found]:
    return {key: best for key, (best, *_) in by_attribute(values).items()}


def is_right(value: str, truth: Iterable[str], *, exactly: bool = False) -> bool:
    """Benchmarks ask for the very spelling. Otherwise `Dr. Marlow` is right for `Dr Marlow`."""
    return value in truth if exactly else _letters(value) in map(_letters, truth)


def plain(value: str) -> str:
    """As a reader sees it: no HTML entities, and single spaces."""
    return " ".join(decode_entities(value).split())


@lru_cache(maxsize=2**16)
def value_key(value: str) -> str:
    """Equal for spellings of one value: `Slip-On`, `slip on`, `SLIPON`."""
    return _SILENT.sub("", unicodedata.normalize("NFC", plain(value)).casefold()).strip()


@lru_cache(maxsize=2**16)
def _letters(value: str) -> str:
    """`1.5` is not `15`, nor `A+` `A`."""
    return re.sub(r"(?<!\d)[^\w+]|[^\w+](?!\d)", "", value_key(value))
