"""The project's one tokenizer. Offsets count code points in the text as given."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import regex

from avepipe.text.markup import ENTITY, decode_entities

Span = tuple[int, int]  # first and last token, both included

# Han and Hiragana put no spaces between words. Nor do Katakana, Hangul or Thai after a Latin name.
_CASED = r"[\p{LC}\p{Latin}--\p{N}]"
_UNCASED = r"[\p{L}--\p{LC}--\p{Latin}--\p{Han}--\p{Hiragana}]"
_TOKEN = regex.compile(
    rf"""
    [a-zA-Z]++(?![^\x00-\x7f])   # the commonest case, and far the quickest to match
    | {_CASED}[{_CASED}\p{{M}}\p{{Lm}}]* | {_UNCASED}[{_UNCASED}\p{{M}}]* | \p{{N}}+
    | {ENTITY.pattern}   # an HTML entity stands for one character
    | (?![\s\p{{Cc}}\p{{Cf}}])\X
    """,
    regex.VERBOSE | regex.VERSION1,
    names=ENTITY.named_lists["names"],
)
_SPACED = regex.compile(
    rf"[ ]?(?:{_TOKEN.pattern})", _TOKEN.flags, names=_TOKEN.named_lists["names"]
)
_JOINED = regex.compile(
    rf"""
    (?<=[{_CASED}\p{{N}}])(?=[{_CASED}\p{{N}}]) | (?<={_UNCASED})(?=\p{{N}})
    | (?<=\p{{N}})(?={_UNCASED}) | (?<=\p{{L}}['’])(?=\p{{L}})
    | (?<=\d[.,/])(?=\d) | (?<=\d)(?=[.,/]\d)
    """,
    regex.VERBOSE | regex.VERSION1,
)


class Token(NamedTuple):
    text: str
    start: int
    end: int


def tokenize(text: str) -> list[Token]:
    """Split at spaces and wherever letters, digits and symbols meet: `100%Cotton` is three."""
    tokens = [Token(match[0], *match.span()) for match in _TOKEN.finditer(text)]
    if "&" not in text:
        return tokens
    decoded = (token._replace(text=decode_entities(token.text).strip()) for token in tokens)
    return [token for token in decoded if token.text]


def spaced_words(tokens: Sequence[Token]) -> list[str]:
    """Each token's text, after a space unless it is joined to the token before."""
    ends = [-1] + [token.end for token in tokens]
    return [
        token.text if token.start == end else " " + token.text
        for token, end in zip(tokens, ends, strict=False)
    ]


def plain_words(text: str) -> list[str] | None:
    """`spaced_words` with no object for each token, if single spaces are all that parts them."""
    if "&" in text and ";" in text:
        return None
    words = _SPACED.findall(spaced := " " + text.rstrip())
    return words if len("".join(words)) == len(spaced) else None


def find_spans(tokens: Sequence[Token], value: str) -> list[Span]:
    """Every place where `value` stands as whole tokens, in any letter case."""
    wanted = _folded_tokens(value)
    words = tuple(token.text.casefold() for token in tokens)
    return [
        (first, first + len(wanted) - 1)
        for first, word in enumerate(words)
        if wanted and word == wanted[0] and words[first : first + len(wanted)] == wanted
    ]


@lru_cache(maxsize=2**14)
def _folded_tokens(value: str) -> tuple[str, ...]:
    return tuple(token.text.casefold() for token in tokenize(value))


def best_spans(tokens: Sequence[Token], value: str) -> list[Span]:
    """Where the value stands free, or else wherever it stands."""
    spans = find_spans(tokens, value)
    words = spaced_words(tokens) if spans else []
    return [span for span in spans if stands_free(words, span)] or spans


def stands_free(words: Sequence[str], span: Span) -> bool:
    """Whether the span is a whole word or number, unlike `S` in `Men's` or `10` in `10.5`.

    `words` are as `spaced_words` gives them.
    """
    return not (_is_joined(words, span[0]) or _is_joined(words, span[1] + 1))


def whole_words(words: Sequence[str]) -> list[str]:
    """Join those of the `spaced_words` that are parts of one word or number."""
    joined: list[str] = []
    for place, word in enumerate(words):
        if joined and _is_joined(words, place):
            joined[-1] += word
        else:
            joined.append(word)
    return joined


def _is_joined(words: Sequence[str], place: int) -> bool:
    """Whether this word goes on from the one before it."""
    if place == len(words) or words[place].startswith(" "):
        return False
    before = "".join(words[max(place - 2, 0) : place])
    return bool(_JOINED.match(before + "".join(words[place : place + 2]), pos=len(before)))
