"""HTML in a listing: which characters a reader would see."""

import html
import html.entities
from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, pairwise

import regex

# Fills the place of what takes no room on a page, so that offsets hold and `<b>Tan</b>,` stays
# one word with its comma.
FILLER = "\N{WORD JOINER}"

_INLINE = "a abbr b big del em font i ins mark s small span strike strong sub sup tt u wbr"
_BLOCK = """
    address area article aside audio blockquote body br button caption center cite code col colgroup
    dd details div dl dt embed fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 head header
    hr html iframe img input label legend li link main meta nav noscript object ol option p picture
    pre script section select source style summary svg table tbody td textarea tfoot th thead title
    tr ul video
"""
_INLINE_NAMES = frozenset(_INLINE.split())
_ELEMENTS = [*_INLINE.split(), *_BLOCK.split()]


def _markup(opens: str, closes: str, inside: str) -> regex.Pattern[str]:
    """The pattern for markup. It finds no tag in `sizes <M run small, >L run large`."""
    setting = r"(?:\s+[\w:.-]+){1,4}\s*="
    return regex.compile(
        rf"""
        {opens} (?:
            !--.*?(?:--{closes}|\Z)
            | (?P<code>script|style) (?=\s*{closes}|{setting}) .*?
              (?:{opens}/(?P=code)\s*{closes}|\Z)
            | (?: !doctype | !\[ | \?xml ) {inside} {closes}
            | /(?P<name>[a-z][\w:-]*) \s* {closes}
            | (?P<name>[a-z][\w:-]*) (?: \s*/{closes} | {setting} {inside} {closes} )
            | (?P<name>\L<elements>|[a-z]\w*:[a-z]\w*) (?:\s+[a-z]+){{0,2}} \s*/? {closes}
        )
        """,
        regex.VERBOSE | regex.IGNORECASE | regex.DOTALL,
        elements=_ELEMENTS,
    )


_TAGS = _markup("<", ">", r'(?:"[^"<]*"|[^<>])*+')
# Shop systems escape HTML that is typed into a text field, some of them twice.
_LT, _GT = r"&(?:amp;)*(?:lt|\#0*60|\#x0*3c);", r"&(?:amp;)*(?:gt|\#0*62|\#x0*3e);"
_ESCAPED_TAGS = _markup(_LT, _GT, rf"(?:(?!{_LT}|{_GT})[^<>])*+")
_BREAK = regex.compile(r"\s*\n\s*|\s{3,}")  # a blanked tag leaves three spaces at least
# Only with its semicolon: a browser would read `Red&not Blue` as `Red¬ Blue`.
ENTITY = regex.compile(
    r"&(?:amp;)*(?:\#[0-9]{1,7};|\#[xX]\p{AHex}{1,6};|\L<names>)",
    names=[name for name in html.entities.html5 if name.endswith(";")],
)


def blank_markup(text: str) -> str:
    """Overwrite HTML tags, comments, scripts and styles in place, escaped ones too."""
    if "<" in text:
        text = _TAGS.sub(_blank, text)
    return _ESCAPED_TAGS.sub(_blank, text) if "&" in text else text


def decode_entities(text: str) -> str:
    return ENTITY.sub(_character, text) if "&" in text else text


@lru_cache(maxsize=64)  # variants share a description
def as_shown(text: str) -> tuple[str, list[int] | None]:
    """The text as a page shows it, and where each character was, unless none has moved."""
    if "<" not in text and not ("&" in text and ";" in text):
        return text, None
    filled = ENTITY.sub(lambda e: _character(e).ljust(len(e[0]), FILLER), blank_markup(text))
    places = [place for place, character in enumerate(filled) if character != FILLER]
    return filled.replace(FILLER, ""), places


def excerpt(text: str, places: Sequence[tuple[int, int]], reach: int) -> list[str]:
    """What a page shows around some places. Every second piece is one of them.

    It `reach`es so many characters to each side of the first. Places that overlap it are left out.
    """
    shown, origins = as_shown(text)
    marks = [
        (bisect_left(origins, a), bisect_left(origins, b)) if origins else (a, b) for a, b in places
    ]
    first = marks[0] if marks else (0, 0)
    start = max(first[0] - reach, 0)
    end = first[1] + reach
    kept: list[tuple[int, int]] = []
    for mark in marks:
        if (
            start <= mark[0]
            and mark[1] <= end
            and all(mark[1] <= a or b <= mark[0] for a, b in kept)
        ):
            kept.append(mark)
    edges = [start, *chain(*sorted(kept)), end]
    return [_BREAK.sub("\n", shown[a:b]) for a, b in pairwise(edges)]


def shown_lines(text: str) -> list[str]:
    return [line for piece in _BREAK.split(as_shown(text)[0]) if (line := piece.strip())]


def _blank(tag: regex.Match[str]) -> str:
    return (FILLER if (tag["name"] or "").lower() in _INLINE_NAMES else " ") * len(tag[0])


def _character(entity: regex.Match[str]) -> str:
    return html.unescape(regex.sub("^&(?:amp;)+(?=.)", "&", entity[0]))
