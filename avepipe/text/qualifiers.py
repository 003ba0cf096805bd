"""Whether a value means what it seems to: `Faux Leather`, `Not Decaf`, `Oral-B Compatible`."""

from functools import cache, lru_cache

import regex

from avepipe.text.boundaries import IsKnown, Place
from avepipe.text.denials import Denial, ends_denied_list, is_denied, scopes, scopes_at
from avepipe.text.language import GAP, LANGUAGES, any_of, compiled, finder, pattern_of

_REACH = 100  # characters before a value
_NAMES = frozenset({"maker", "product"})  # topics whose values are proper names


_WORD = r"[\w'’®™.-]+"
_is_imitated = lru_cache(maxsize=2**14)(compiled(rf"{any_of('imitated')}$").search)
_is_size = lru_cache(maxsize=2**14)(compiled(rf"{any_of('sizes')}|x*[sl]").fullmatch)
_is_letter_size = lru_cache(maxsize=2**14)(compiled(r"x*[sl]|m").fullmatch)
_MISNOMERS = {
    word: compiled(pattern_of(phrases))
    for language in LANGUAGES.values()
    for word, phrases in language.misnomers.items()
}
_fixed_phrases = lru_cache(maxsize=2**13)(finder("fixed_phrases"))

# These end where the value starts. `(?r)` matches from there backwards.
_FAKE_BEFORE = compiled(rf"(?r) {any_of('fake_before')} [\s-]+")
_FAKE_NEARBY = compiled(
    rf"(?r) {any_of('fake_before')} {GAP} (?!{any_of('imitated')}|upper|sole|lining) \w+ {GAP}"
)
_INTENSIFIED = compiled(
    rf"(?r) (?:{any_of('intensifiers')}{GAP} | (?<!\w)(?:x+|\dx)(?<!\d\ x){GAP})+"
)
_AFTER_NUMBER = compiled(r"(?r) (?<![\w/-]) \d{1,2} \ ")
_UP_TO = compiled(rf"(?r) {any_of('limits')} \ ")
_WITH = compiled(rf"(?r) {any_of('contains')} \ (?:an?\ )?")
_MADE_FOR = compiled(
    rf"""(?r) (?:
        (?: {any_of("made_for")} | \bcompatible(?=:|\s(?!with|for|to)) )
        :? \s* (?: (?!by\s){_WORD} (?:\s?[/&,]\s?|\s) ){{0,6}}
        | (?: {any_of("meant_for")} | (?<=^|[,(-]\s|\(|to\s)fit ) \s+
          (?: (?:the|all|most|your) \s )? (?: {any_of("machines")} \s )?
          (?: {_WORD} (?:\s{_WORD})? (?:\s?/\s?|\s{any_of("alternatives")}\s) )?
    )"""
)

_OTHER_MAKER = compiled(r"^(?:for|fits|compatible|compare\sto)\s | [\s-](?:compatible|style)$")
_UNSCENTED = compiled(r"fragrance|scent|perfume|odou?r|flavou?r")

# These start where the value ends.
_FAKE_AFTER = compiled(rf"{GAP} {any_of('fake_after')}")
_NOUN = compiled(rf"\ (?!{any_of('conjunctions', 'alternatives')}|colou?r|finish|size) \p{{L}}")
_FITS_IT = compiled(
    rf"""[\s®™-]* (?: (?P<more>{_WORD})[\s-] )? compatible \b (?! \s(?:with|for|to|w/) | : )
    | [\s®™-]* (?: inspired | alternative | equivalent | dupe | replica | like ) \b"""
)
_EDITION = compiled(rf"(?<=\d|{any_of('editions')}) (?: \ {any_of('editions')} | \+(?!\w) )")
_IN_ITS_STYLE = compiled(r"[\s®™-]*(?:style|type)\b")


def as_meant(text: str, place: Place, attribute: str, is_known: IsKnown) -> Place | None:
    """The value's place with the word that qualifies it, or None if the text does not mean it."""
    about = topics(attribute)
    if "absence" in about:
        return place if _is_absent(text, place) else None
    if is_denied(text, place, is_name=bool(about & _NAMES)):
        return None
    if "compatibility" in about and ends_denied_list(text, place[0]):
        return None
    if about & {"compatibility", "product"} and _EDITION.match(text, place[1]):
        return None
    if about & _NAMES:
        return place if "compatibility" in about else _own_name(text, place, about, is_known)
    return _own_quality(text, place, about)


@cache
def topics(attribute: str) -> frozenset[str]:
    """What an attribute is about, going by its name."""
    name = " ".join(regex.findall(r"[^\W_]+", attribute.lower()))
    return frozenset(topic for topic, pattern in _topic_patterns().items() if pattern.search(name))


@cache
def _topic_patterns() -> dict[str, regex.Pattern[str]]:
    def of(topic: str) -> str:
        return pattern_of(
            word for language in LANGUAGES.values() for word in language.topics.get(topic, ())
        )

    anywhere = ("compatibility", "taste", "material", "colour", "size", "gender")
    patterns = {topic: of(topic) for topic in anywhere}
    # The last word says what a value is: a Coffee Maker Type is no maker.
    patterns |= {topic: f"{of(topic)}$" for topic in ("maker", "product", "absence")}
    patterns["whole product"] = (
        f"^(?:{of('colour')}|{of('size')})$"  # `Color`, but not `Strap color`
    )
    patterns["content"] = f"^{of('content')}$"  # `Weight`, but not `Maximum weight`
    return {topic: regex.compile(pattern) for topic, pattern in patterns.items()}


def _is_absent(text: str, place: Place) -> bool:
    """Whether the text says that the product lacks this, or the value itself says so."""
    start, end = place
    around = scopes_at(text, start) or [
        scope for scope in scopes(text) if start <= scope.phrase[0] and scope.phrase[1] <= end
    ]
    return bool(around) and all(
        scope.denial == Denial.ABSENT and not is_denied(text, scope.phrase) for scope in around
    )


def _own_name(text: str, place: Place, about: frozenset[str], is_known: IsKnown) -> Place | None:
    """The place of a brand or model, or None if the product only fits or resembles it."""
    value = text[slice(*place)]
    is_style = _IN_ITS_STYLE.match(text, place[1]) or (
        _OTHER_MAKER.search(value) and not is_known(value)
    )
    if ("maker" in about and is_style) or _before(_MADE_FOR, text, place):
        return None
    if not (match := _FITS_IT.match(text, place[1])):
        return place
    # `Philips Sonicare Compatible` is no Philips, but `Peet's Nespresso Compatible` is Peet's.
    more = match["more"]
    is_another_name = more and is_known(more) and not is_known(text[place[0] : match.end("more")])
    return place if is_another_name else None


def _own_quality(text: str, place: Place, about: frozenset[str]) -> Place | None:
    start, end = place
    value = text[start:end]
    if _is_misnomer(text, value, start):
        return None
    if "taste" in about:  # `No Honey` is no flavour
        is_denial = any(start <= scope.phrase[0] < end for scope in scopes(text))
        return None if is_denial and not _UNSCENTED.search(value) else place
    if _is_size(value) and (intensified := _before(_INTENSIFIED, text, place)):
        return intensified.start(), end
    if "size" in about and _is_letter_size(value) and _before(_AFTER_NUMBER, text, place):
        return None  # `2 XL` may be 2XL, and `2 M` two metres
    if "material" in about or _is_imitated(value):
        if fake := _before(_FAKE_BEFORE, text, place):
            return fake.start(), end
        if fake := _FAKE_AFTER.match(text, end):
            return start, fake.end()
        if _is_imitated(value) and _before(_FAKE_NEARBY, text, place):
            return None
    if "content" in about and _before(_UP_TO, text, place):
        return None  # `holds up to 12 pcs`
    if "whole product" in about and _NOUN.match(text, end) and _before(_WITH, text, place):
        return None  # `with Large Logo`
    # `Green Tea` is no colour, though it may well be a kind of tea.
    for first, stop in _fixed_phrases(text) if about & {"colour", "size", "gender"} else ():
        if first <= start and end <= stop and (first, stop) != place:
            return None
    return place


def _is_misnomer(text: str, value: str, start: int) -> bool:
    if not (pattern := _MISNOMERS.get(value.lower())):
        return False
    return any(match.start() <= start < match.end() for match in pattern.finditer(text))


def _before(pattern: regex.Pattern[str], text: str, place: Place) -> regex.Match[str] | None:
    return pattern.match(text, max(place[0] - _REACH, 0), place[0])
