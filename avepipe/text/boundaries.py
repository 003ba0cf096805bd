"""No value starts or ends inside a number, an amount, a contraction or initials.

Extractors see `1,5 kg` as four tokens, and may answer `5 kg`. Such a value is widened where the
whole can be read in only one way, and is otherwise dropped.
"""

import re
from collections.abc import Callable, Sequence

import regex

from avepipe.text import units
from avepipe.text.amounts import COMPOUNDS

Place = tuple[int, int]  # start and end in a text
IsKnown = Callable[[str], bool]  # whether training saw this as a value of the attribute

_REACH = 24  # characters from a value's edge, within which what it cuts must lie


def _unit(*dimensions: str) -> str:
    return units.unit_pattern(units.spellings(dimensions))


def _compound(pair: tuple[str, str]) -> str:
    listed = {unit: spelled for table in units.UNITS.values() for unit, spelled in table.items()}
    large, small = (units.unit_pattern(units.expanded(listed[unit])) for unit in pair)
    gap = ",? ?" if pair[0] == "pound" else "[ -]?"  # `60', 3/8"` is a length and a thickness
    return rf"\d+[ -]?{large}\.?{gap}{_NUMBER}[ -]?{small}"


_NUMBER = r"\d+(?:[.,/]\d+|[ -]\d/\d+)?"
_FRACTION = r"(?:1/[23458]|2/3|3/[48]|[57]/8|\d?[13579]/(?:16|32|64))(?![.,/]?\d)"
_START = r"(?<!\d[.,/]?)"
# A number that belongs to the word before it does not join the next: `SPF 50 100 ml`, `B12 500 mg`.
_OWN = r"(?<![\w.,/\#]|\b(?:spf|of|no\.?|omega|stage|step|[a-z](?=-))[ -]?)"
_CONTENT = _unit("mass", "volume")
_METRIC = r"(?:[kmc]?[glm]|gr|lt|ltr|lit(?:er|re)s?|kw|w|v|ah|[gm]hz|bar|%)(?!\w)"
# `10 M` is a shoe's size, and `2 in 1` no length.
_NO_UNIT = r"(?:in|[acfjkmns'\"])(?!\w)"
_UNIT = units.unit_pattern({*units.spellings(units.UNITS.keys() - {"count"})} - {"ct", "cts"})
_FLAGS = regex.VERBOSE | regex.IGNORECASE
_AT_NUMBER = r"(?=[.,]?\p{N})"  # every amount starts so, and it is quick to see where none does

_ONE_NUMBER = regex.compile(
    rf"""{_AT_NUMBER} {_START} (?:
        (?:{_OWN}\d{{1,3}}[ -])? (?:{_FRACTION}|[¼-¾⅐-⅞]|\d⁄\d+)
        | [1-9]\d{{0,2}} (?:[,'’]\d{{3}})+ (?:\.\d+)? (?![.,]?\d)
        | \d+\.\d+ | (?<![\w.)])\.\d+
        | {_OWN} \d{{1,2}},\d+ (?=[ ]?{_METRIC})
        | {_OWN} (?:1[ ]\d{{3}}|\d{{1,3}}[ ]000) (?=[ ]?{_UNIT})
    )""",
    _FLAGS,
)
_DOUBTFUL = [
    regex.compile(f"{_AT_NUMBER}(?:{pattern})", regex.IGNORECASE)
    for pattern in (
        r"\p{N}+(?:[.,⁄'’]\p{N}+)+",
        r"(?<![\p{Lu}\d])\d{1,4}(?:/\d+)+|\d/\d\d?\b",
        rf"(?<!\b(?:wt|net|no|ca|approx|vol|\d))\.\d+(?= ?{_CONTENT})|(?<=\s),\d\d?(?= ?{_METRIC})",
        rf"{_OWN}\d{{1,2}}(?:\s\d{{3}})+(?:[.,]\d+)?(?= ?(?:{_UNIT}|{_unit('count')}))",
        r"\d+(?:[\xa0\u202f\u2009]\d{3})+",
        rf"{_OWN}{_NUMBER}(?:[-–]| to ){_NUMBER}(?=[ -]?{_UNIT})",
        rf"{_START}\d+ ?[x×*] ?{_NUMBER} ?{_CONTENT}",
        rf"{_START}{_NUMBER} ?{_CONTENT} ?[x×*] ?\d+(?![.,]?\d| ?{_UNIT})",
    )
]
# Each of those holds one of these, which are quicker to look for.
_TWO_PARTS = re.compile(r"[.,⁄'’/×*]\d|\d(?:[\s–-]| to )\d|[x×*] ?\d", re.IGNORECASE)
_WITH_UNIT = regex.compile(
    rf"""{_AT_NUMBER} (?<![\w.,/]|\d-) (?!\d{{5}}) \.?{_NUMBER}
    (?:[ -](?!{_NO_UNIT}))? (?![wh]\b) {_UNIT} (?!(?<=\w)\d)""",
    _FLAGS,
)
_COMPOUND = regex.compile(
    f"{_AT_NUMBER}{_START}(?:{'|'.join(map(_compound, sorted(COMPOUNDS)))})", regex.IGNORECASE
)
_CONTRACTION = regex.compile(r"(?<!\p{L})\p{L}+(?:['’]\p{L}+)+")
# `H&M`, `U.S.`, `L/S` and `X-Men` are each one word. Sizes such as `X-Large` are widened later.
_INITIALS = regex.compile(
    r"""(?<![\w'’]) \p{L} (?: (?:\ ?&\ ?|[./]) \p{L} (?!\w) )+
    | (?<![\w'’.,/-]) \p{L} - (?!small|large) \p{L}{2,}""",
    _FLAGS,
)
_DIGIT = re.compile(r"[\d¼-¾⅐-⅞²³¹]")
_MARKS = set("&./-")
_AMOUNT_WORDS = {*regex.findall(r"\p{L}+", " ".join(units.spellings(units.UNITS)).lower())}
_AMOUNT_WORDS |= {"x", "to"}
# It matches where an amount may go on: after a decimal mark, a number, or a number and its unit.
_AFTER_A_NUMBER = regex.compile(
    r"""(?<=[.,]) \p{N}
    | (?<= \p{N}\W{0,3} ) (?: [ -]?["'’”″′%°] | \W{0,3} (?:\p{N}|(?P<word>\p{L}+)) )
    | (?<= \p{N}\W?(?:\p{L}+\W{0,2}){1,2} ) \W{0,2} (?P<word>\p{L}+)
    | (?<= \p{N}\W?(?:\p{L}+\W{0,2}){0,2} (?:lbs?|pounds?|f[eo]*t|to|[x×*'])\W{0,3} ) \W{0,3} \p{N}
    | \W?[×*]""",
    _FLAGS,
)


def whole_place(text: str, place: Place, is_known: IsKnown) -> Place | None:
    """The place of the whole value, if it has one."""
    widened = _whole_words(text, place, is_known) if "'" in text or "’" in text else place
    if not widened or _cuts_initials(text, *widened):
        return None
    if _may_be_in_an_amount(text, widened[0]) or _may_be_in_an_amount(text, widened[1]):
        return _whole_amounts(text, widened, is_known)
    return widened


def _cuts_initials(text: str, start: int, end: int) -> bool:
    has_mark = text[start - 1 : start] in _MARKS or text[end : end + 1] in _MARKS
    return (has_mark or end - start == 1) and bool(_cut(_INITIALS, text, (start, end)))


def _may_be_in_an_amount(text: str, edge: int) -> bool:
    """A quick test that spares most values the search for an amount."""
    if not _DIGIT.search(text, max(edge - _REACH, 0), edge + 1):
        return False
    match = _AFTER_A_NUMBER.match(text, edge)
    return match is not None and (not match["word"] or match["word"].lower() in _AMOUNT_WORDS)


def _whole_words(text: str, place: Place, is_known: IsKnown) -> Place | None:
    for start, end in _cut(_CONTRACTION, text, place):
        if start < place[0]:  # `L'Oreal`, but not `That's`
            if not (text[start].isupper() and place[0] == start + 2 and place[1] - start > 4):
                return None
            place = start, place[1]
        if place[1] < end:
            if text[place[1] : end].lstrip("'’").lower() != "s":
                return None
            # A shop whose labels say `Men` for `Men's` means it.
            if is_known(text[place[0] : end]) or not is_known(text[slice(*place)]):
                place = place[0], end
    return place


def _whole_amounts(text: str, place: Place, is_known: IsKnown) -> Place | None:
    place = _around(place, _cut(_ONE_NUMBER, text, place))
    if _cut(_WITH_UNIT, text, place) and not is_known(text[slice(*place)]):
        return None
    if compounds := _cut(_COMPOUND, text, place):
        if text[slice(*place)].isdigit():
            return None
        place = _around(place, compounds)
    has_parts = _TWO_PARTS.search(text, max(place[0] - _REACH, 0), place[1] + _REACH)
    return None if has_parts and any(_cut(pattern, text, place) for pattern in _DOUBTFUL) else place


def _cut(pattern: regex.Pattern[str], text: str, place: Place) -> list[Place]:
    """The matches that an edge of the value falls inside."""
    start, end = place
    near = (m.span() for m in pattern.finditer(text, max(start - _REACH, 0), end + _REACH))
    return [(first, stop) for first, stop in near if first < start < stop or first < end < stop]


def _around(place: Place, cut: Sequence[Place]) -> Place:
    starts, ends = zip(place, *cut, strict=True)
    return min(starts), max(ends)
