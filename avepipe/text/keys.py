"""When two texts are the same. Each key is equal for the spellings that its use must join.

Models and warehouses store `value_key`, `answer_key` and `field_key`, so those cannot change.
"""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from hashlib import blake2b

import regex

from avepipe.text.markup import decode_entities

# Spaces, hyphens and apostrophes tell nothing next to a letter. Between digits they do: 1 1/2.
_SILENT = regex.compile(
    r"[®™©]|(?<=\p{L})[ \-‐‑–'’](?=\p{L})|(?<=\p{L})[ \-](?=\d)|(?<=\d)[ \-](?=\p{L})"
)

_ACCENT = regex.compile(r"(?<=\p{Latin})\p{Mn}+|(?<=[еЕ])\u0308")  # й is a letter of its own
_STROKED = str.maketrans({"ł": "l", "Ł": "L", "ø": "o", "Ø": "O", "œ": "oe", "æ": "ae"})
_SILENT_MARKS = re.compile("[ '’®™©‐‑–-]")


def is_right(value: str, truth: Iterable[str], *, exactly: bool = False) -> bool:
    """Benchmarks ask for the very spelling. Otherwise `Dr. Marlow` is right for `Dr Marlow`."""
    return value in truth if exactly else answer_key(value) in map(answer_key, truth)


def plain(value: str) -> str:
    """As a reader sees it: no HTML entities, and single spaces."""
    return " ".join(decode_entities(value).split())


def caseless(value: str) -> str:
    """Equal only where a reader sees the same characters, letter case aside."""
    return plain(value).casefold()


def column_key(name: str) -> str:
    """Equal for spellings of a column's name: `Product Id`, `product_id`."""
    return re.sub(r"[\s_\ufeff-]", "", name).lower()


def field_key(name: str) -> str:
    """Equal for `Sleeve Colour` and `sleeve_color`, as an attribute comes back from a shop."""
    return re.sub(r"(?<=\w\w)our", "or", re.sub(r"[\W_]+", "", name.lower()))


@lru_cache(maxsize=2**16)
def value_key(value: str) -> str:
    """Equal for spellings of one value: `Slip-On`, `slip on`, `SLIPON`."""
    return _SILENT.sub("", unicodedata.normalize("NFC", plain(value)).casefold()).strip()


@lru_cache(maxsize=2**16)
def answer_key(value: str) -> str:
    """Equal where a person would accept one for the other. `1.5` is not `15`, nor `A+` `A`."""
    return re.sub(r"(?<!\d)[^\w+]|[^\w+](?!\d)", "", value_key(value))


def unaccented(text: str) -> str:
    if text.isascii():
        return text
    bare = _ACCENT.sub("", unicodedata.normalize("NFD", text)).translate(_STROKED)
    return unicodedata.normalize("NFC", bare)


@lru_cache(maxsize=2**17)
def word_key(word: str) -> str:
    """A token's key for matching phrases. It is empty for a mark that tells nothing."""
    return _SILENT_MARKS.sub("", unaccented(word.casefold())).replace("colour", "color")


def word_keys(words: Iterable[str]) -> list[str]:
    """Each token's `word_key`. Making them all at once is quicker than looking each one up."""
    return word_key.__wrapped__("\n".join(words)).split("\n")


@lru_cache(maxsize=2**18)
def text_hash(text: str) -> int:
    """A 64-bit hash that is the same in every process."""
    return int.from_bytes(blake2b(text.encode(errors="replace"), digest_size=8).digest())
