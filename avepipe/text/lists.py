"""Values that a text lists together: `Men and Women`, `92% Cotton/8% Lycra`."""

from functools import lru_cache

import regex

from avepipe.text.boundaries import Place
from avepipe.text.language import any_of
from avepipe.text.qualifiers import topics

_CONJUNCTION = any_of("conjunctions", "alternatives")
# A spaced dash parts a title's sections, and joins nothing.
_JOINER = regex.compile(
    rf"(?:-? ?[/&+,] ?|-|[,-]? (?:{_CONJUNCTION}|&amp;) )(?:{any_of('meant_for')} )?",
    regex.IGNORECASE,
)
_PERCENT = r"\d{1,2}(?:[.,]\d)? ?%"
_FIBRE = rf"(?!{_CONJUNCTION})\p{{L}}[\p{{L}}®™-]*"
_BETWEEN = rf"(?: ?[/,+&;] ?|,? {_CONJUNCTION} | )"
# The last name ends where the text goes on, so only its first word is taken.
_BLENDS = [
    regex.compile(pattern, regex.IGNORECASE)
    for pattern in (
        rf"(?<![\d.,]){_PERCENT} ?(?:(?P<part>{_FIBRE}(?: {_FIBRE}){{0,2}}){_BETWEEN}{_PERCENT} ?)+"
        rf"(?P<part>{_FIBRE}(?: {_FIBRE}(?= ?[^\w ]|$))?)",
        rf"(?:(?<!\w)(?P<part>{_FIBRE}) \(?{_PERCENT}\)?{_BETWEEN}?){{2,}}",
    )
]


def are_joined(text: str, end: int, start: int, attribute: str) -> bool:
    """Whether the value that ends here and the one that starts there stand in one list."""
    if text[end:start] == " ":  # `Men Women` are two, but `Navy Blue` is one
        return "gender" in topics(attribute)
    return bool(_JOINER.fullmatch(text, end, start))


@lru_cache(maxsize=64)
def blends(text: str) -> list[list[Place]]:
    """For each blend, the places of what is blended."""
    if text.count("%") < 2:
        return []
    by_pattern = ([match.spans("part") for match in pattern.finditer(text)] for pattern in _BLENDS)
    return next(filter(None, by_pattern), [])
