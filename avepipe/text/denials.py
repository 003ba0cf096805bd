"""The stretches of a text that say what a product is not, or speak of another product."""

from collections.abc import Iterable, Iterator
from enum import Enum
from functools import cache, lru_cache
from typing import NamedTuple

import regex

from avepipe.text.language import (
    GAP,
    LANGUAGES,
    any_of,
    compiled,
    finder,
    language_of,
    lowered,
    pattern_of,
    words,
)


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


def _joiner(conjunctions: Iterable[str]) -> str:
    return rf"(?:[,-]?{GAP}(?:{pattern_of(conjunctions)}|[&+]){GAP} | -?\ ?[/&]\ ?)"


_WORD = r"[\w'’®™]+"
_COMMA = r"(?:-?,\ ?)"
_FILLERS = rf"(?:(?:{any_of('fillers')}{GAP}|[dl]['’]){{0,4}} [\"“'‘]?)"
_ENDS_A_LIST = any_of("contains", "meant_for")
_NO_CONTENT = f"(?!{any_of('contains')})"
_ITEM = rf"(?:{_NO_CONTENT}{_WORD}(?:{GAP}(?!{_ENDS_A_LIST}){_WORD}){{0,2}}?)"
_AVOIDED = any_of("avoided")
# A negation in a sentence denies the rest of its clause. In a title, with its capitals, it may not.
_CLAUSE = compiled(
    rf"""(?= {GAP} (?: (?-i:\p{{Ll}}) | {any_of("fillers")} | {_WORD}/ | \d+\ ?% ) )
    (?: (?:[\ \xa0-]|\ ?/\ ?) (?!{any_of("contrasts")}) [\w'’®™%]+ ){{1,8}}"""
)
_find_openers = finder("negations", "without", "elsewhere", "free", "excluded")
_KEYS = {
    key: compiled(any_of(key))
    for key in ("excluded", "elsewhere", "free", "lists_without", "without", "negations")
}
_ANY_JOINER = _joiner(words("conjunctions") + words("alternatives"))
# These two end where the match is asked for. `(?r)` matches from there backwards.
_BEFORE_FREE = compiled(
    rf"""(?r) (?<!\w) (?:{_AVOIDED}{_COMMA}){{0,5}}
    (?: (?<!\w) (?!{any_of("praises")}) {_WORD} (?P<joiner>{_ANY_JOINER}) ){{0,3}} {_WORD} {GAP}"""
)
_SHARED_ENDING = compiled(
    rf"""(?<!\w) (?: \w+- (?: ,\ | / | \ (?:{any_of("conjunctions")}|&)\  ) )+
    (?P<last>\w+?) (?:{"|".join(words("free_endings"))}) \b"""
)
_OPEN_HYPHEN = regex.compile(r"-(?<=\w-)[ ,/]")  # a quick test before that slow one
_AFTER_CONTAINS = compiled(rf"(?r) {any_of('contains')} :? {GAP}")
_NAME = rf"(?:(?!{any_of('contrasts', 'meant_for', 'made_for')})[\w+®™]+)"
_COMMA_LIST = compiled(
    rf":? {GAP} {_FILLERS} (?<={any_of('meant_for', 'made_for', 'contains')}\ )"
    rf"(?: {_NAME} (?:{_ANY_JOINER}|{_COMMA}|\ ) ){{1,24}}"
)
_NOT_FREE = compiled(rf"{GAP}{any_of('not_free')}")
# `Peanut: No`, the same in a table, whose tags are blanks here, or `Batteries not included`.
_DENIED_AFTER = compiled(
    rf"""(?: \s*[:：=?]\s* | \ ?[(–-]\ ? | \s{{3,}} | \s*\n\s* ) (?!\w\b) {any_of("negatives")}
    (?= \ ?[^\w\ .-] | \.(?!\ ?\d) | \ - | \s{{2}} | \n | \s*$ )
    | (?:\ (?:is|are))? \ ?[(-]?\ ? {any_of("excluded")}"""
)
_SENTENCE_END = regex.compile(r"[.!?;](?=\s)|[\n|)]|\s{3}|$")
_CLAUSE_START = regex.compile(r"(?r)[.!?;,–-]\s|[\n|(]|\s{3}|^")  # found backwards
_NUMBER = regex.compile(r"\W*\d")


@lru_cache(maxsize=2**13)  # a chunk of titles
def scopes(text: str) -> tuple[Scope, ...]:
    """The stretches that the text denies. `text` is as a page shows it."""
    scopes: list[Scope] = []
    for start, end in _find_openers(text):
        word = lowered(text[start:end])
        # In `sans lait ni gluten`, the second denial only goes on with the first.
        if not (word in words("alternatives") and scopes and end < scopes[-1].stop):
            scopes += _scopes_of(text, word, start, end)
    if _OPEN_HYPHEN.search(text):
        for match in _SHARED_ENDING.finditer(text):
            scopes.append(Scope(Denial.ABSENT, match.start(), match.start("last"), match.span()))
    return tuple(scopes)


def scopes_at(text: str, place: int) -> list[Scope]:
    return [scope for scope in scopes(text) if scope.first <= place < scope.stop]


def ends_denied_list(text: str, start: int) -> bool:
    """Whether the value is in a denied list, as in `Not for iPhone 15, Galaxy S23`.

    For most attributes, the comma would end the denial.
    """
    return any(
        scope.phrase[0] < scope.first < start and _COMMA_LIST.fullmatch(text, scope.first, start)
        for scope in scopes(text)
    )


def is_denied(text: str, place: tuple[int, int], *, is_name: bool = False) -> bool:
    """Whether the text denies the value.

    `free` denies neither `Sugar Free` nor `Pavio Free Run`.
    """
    for scope in scopes(text) and scopes_at(text, place[0]):
        is_before_denial = scope.first == scope.phrase[0]
        if not is_before_denial or (place[1] < scope.phrase[1] and not is_name):
            return True
    return bool(_DENIED_AFTER.match(text, place[1]))


def _scopes_of(text: str, word: str, start: int, end: int) -> Iterator[Scope]:
    key = _key_of(word)
    if key == "excluded" or (word in words("ambiguous") and not _denies_here(word, text, end)):
        return
    if key == "elsewhere":
        stop = next(_SENTENCE_END.finditer(text, end)).start()
        yield Scope(Denial.ELSEWHERE, start + 1, stop, (start, stop))
        if not text[end:stop].strip(" ."):  # `Red is also available` speaks of what came before
            first = next(_CLAUSE_START.finditer(text, 0, start)).end()
            yield Scope(Denial.ELSEWHERE, first, start, (first, stop))
    elif key == "free":
        yield from _free_of(text, start, end)
    else:
        reaches_far = key == "negations" and word not in words("prefixes")
        matches = _denied_list(word).match(text, end), reaches_far and _CLAUSE.match(text, end)
        if stop := max(match.end() if match else 0 for match in matches):
            denial = Denial.NEGATED if key == "negations" else Denial.ABSENT
            yield Scope(denial, end, stop, (start, stop))


@cache
def _key_of(word: str) -> str:
    return next(key for key, pattern in _KEYS.items() if pattern.fullmatch(word))


def _free_of(text: str, start: int, end: int) -> Iterator[Scope]:
    match = _BEFORE_FREE.match(text, max(start - 100, 0), start)
    if match and not _NOT_FREE.match(text, end):
        first = match.start()
        # In `contains milk and gluten free oats`, the milk may be there or not.
        is_unclear = match["joiner"] and _AFTER_CONTAINS.match(text, max(first - 20, 0), first)
        yield Scope(Denial.ELSEWHERE if is_unclear else Denial.ABSENT, first, start, (first, end))


@cache
def _denied_list(word: str) -> regex.Pattern[str]:
    """What a word denies. Only its own languages' conjunctions go on with a list."""
    in_force = [
        language
        for language in LANGUAGES.values()
        if compiled(pattern_of(language.negations + language.without)).fullmatch(word)
    ]
    alternatives = [
        w for language in in_force for w in language.alternatives + language.own_alternatives
    ]
    either = rf"(?:,?{GAP}{pattern_of(alternatives)}{GAP})"
    both = _joiner([*alternatives, *(w for language in in_force for w in language.conjunctions)])
    commas = rf"(?:{_WORD}{_COMMA}){{0,5}}"
    gap = f":?{GAP}"
    if _key_of(word) == "lists_without":
        gap = rf"(?: :\s+ | {GAP} ) (?: {_AVOIDED} (?:\s{{3,}}|\s*\n\s*) (?={_AVOIDED}) )*"
        others = rf"(?:{_ITEM} (?:{both}|{_COMMA}) {_NO_CONTENT} {_FILLERS}){{0,8}}"
    elif _KEYS["negations"].fullmatch(word):  # after `and`, a listing may go on to praise
        others = rf"(?:{commas} {_ITEM} {either} {_FILLERS}){{0,3}}"
    else:
        others = rf"""(?: (?: {commas} {_WORD} {both} | {_ITEM} {either}
            | {_AVOIDED} {_COMMA} (?={_AVOIDED}) ) {_NO_CONTENT} {_FILLERS} ){{0,4}}"""
    return compiled(rf"{gap} {_FILLERS} {others} {_NO_CONTENT} {_WORD}")


def _denies_here(word: str, text: str, end: int) -> bool:
    """Whether the word is a denial in this text's language, or that language is unclear."""
    language = language_of(text)
    return not (language and word in language.harmless) and not _NUMBER.match(text, end)
