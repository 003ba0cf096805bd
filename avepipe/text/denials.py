"""The stretches of a text that say what a product is not, or speak of another product."""

from collections.abc import Iterator
from enum import Enum
from functools import lru_cache
from typing import NamedTuple

import regex

from avepipe.text.language import any_of, finder, language_of, pattern_of, words


class Denial(Enum):
    NEGATED = "not decaf"
    ABSENT = "without nuts"
    ELSEWHERE = "also available in red"


class Scope(NamedTuple):
    """A value that starts from `first` on, and before `stop`, is denied."""

    denial: Denial
    first: int
    stop: int
    phrase: tuple[int, int]  # all of it, with the word that denies


def _compiled(pattern: str) -> regex.Pattern[str]:
    return regex.compile(pattern, regex.VERBOSE | regex.IGNORECASE)


# A gap is too short for a blanked tag, and holds no line break, so no scope leaves its line.
_GAP = r"[\ \xa0-]{1,2}"
_WORD = r"[\w'’®™]+"
_OR = rf"(?:,?{_GAP}{any_of('alternatives')}{_GAP})"
_AND = rf"(?:,?{_GAP}(?:{any_of('conjunctions', 'alternatives')}|[&+]){_GAP} | -?\ ?[/&]\ ?)"
_COMMA = r"(?:-?,\ ?)"
_FILLERS = rf"(?:(?:{any_of('fillers')}{_GAP}|[dl]['’]){{0,4}} [\"“'‘]?)"
_ITEM = rf"(?:{_WORD}(?:{_GAP}(?!{any_of('contains', 'meant_for')}){_WORD}){{0,2}}?)"
_AVOIDED = any_of("avoided")
_LISTS = {
    # Two things that `or` joins are both denied. After `and`, a listing may go on to praise.
    "negations": rf"(?:(?:{_WORD}{_COMMA}){{0,5}} {_ITEM} {_OR} {_FILLERS}){{0,3}} {_WORD}",
    "without": rf"""(?:
        (?:(?:{_WORD}{_COMMA}){{0,5}} {_WORD} {_AND} | {_ITEM} {_OR}
        | {_AVOIDED} {_COMMA} (?={_AVOIDED}))
        {_FILLERS} ){{0,4}} {_WORD}""",
    "lists_without": rf"(?:{_ITEM} (?:{_AND}|{_COMMA}) {_FILLERS}){{0,8}} {_WORD}",
}
_AFTER = {
    key: _compiled(rf":?{_GAP} {_FILLERS} (?P<denied>{form})") for key, form in _LISTS.items()
}
_find_openers = finder("negations", "without", "elsewhere", "free", "excluded")
_KEYS = {
    key: _compiled(any_of(key)) for key in ("elsewhere", "free", "excluded", *reversed(_LISTS))
}
_ALSO_NEGATES = _compiled(pattern_of({*words("negations")} & {*words("without")}))
# These two end where `free` or `not included` starts. `(?r)` matches from there backwards.
_BEFORE_FREE = _compiled(
    rf"(?r) (?<!\w) (?:{_AVOIDED}{_COMMA}){{0,5}} (?:{_WORD}{_AND}){{0,3}} {_WORD} {_GAP}"
)
_BEFORE_EXCLUDED = _compiled(rf"(?r) (?<!\w) {_WORD} (?:\ (?:is|are))? \ ?[(-]?\ ?")
_NOT_FREE = _compiled(rf"{_GAP}{any_of('not_free')}")
# `Peanut: No`, or the same in a table, whose tags are blanks here.
_ANSWERED_NO = _compiled(
    rf"""(?: \s*[:：=?]\s* | \ ?[(–-]\ ? | \s{{3,}} ) (?!\w\b) {any_of("negatives")}
    (?= \ ?[^\w\ .-] | \.(?!\ ?\d) | \ - | \s{{2}} | \s*$ )"""
)
_SENTENCE_END = regex.compile(r"[.!?;](?=\s)|[\n|)]|\s{3}|$")
_NUMBER = regex.compile(r"\W*\d")


@lru_cache(maxsize=2**11)
def scopes(text: str) -> tuple[Scope, ...]:
    """`text` is as a page shows it."""
    return tuple(scope for place in _find_openers(text) for scope in _scopes_of(text, *place))


def scopes_at(text: str, place: int) -> list[Scope]:
    return [scope for scope in scopes(text) if scope.first <= place < scope.stop]


def is_denied(text: str, place: tuple[int, int], *, is_name: bool = False) -> bool:
    """`free` denies no value that holds it, such as `Sugar Free`, and no name: `Pavio Free Run`."""
    for scope in scopes_at(text, place[0]):
        is_before_denial = scope.first == scope.phrase[0]
        if not is_before_denial or (place[1] < scope.phrase[1] and not is_name):
            return True
    return bool(_ANSWERED_NO.match(text, place[1]))


def _scopes_of(text: str, start: int, end: int) -> Iterator[Scope]:
    word = text[start:end].replace("İ", "I").lower()
    key = next(key for key, pattern in _KEYS.items() if pattern.fullmatch(word))
    if word in words("ambiguous") and not _denies_here(word, text, end):
        return
    if key == "elsewhere":
        stop = next(_SENTENCE_END.finditer(text, end)).start()
        yield Scope(Denial.ELSEWHERE, end, stop, (start, stop))
    elif key in ("free", "excluded"):
        before = _BEFORE_FREE if key == "free" else _BEFORE_EXCLUDED
        if (match := before.match(text, max(start - 100, 0), start)) and not _NOT_FREE.match(
            text, end
        ):
            yield Scope(Denial.ABSENT, match.start(), start, (match.start(), end))
    else:
        form = "negations" if _ALSO_NEGATES.fullmatch(word) else key  # `No Show Black and White`
        if match := _AFTER[form].match(text, end):
            denial = Denial.NEGATED if key == "negations" else Denial.ABSENT
            yield Scope(denial, end, match.end(), (start, match.end()))


def _denies_here(word: str, text: str, end: int) -> bool:
    """Where the language is unclear it is taken to, so that the value is withheld."""
    language = language_of(text)
    return not (language and word in language.harmless) and not _NUMBER.match(text, end)
