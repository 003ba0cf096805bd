"""Values that a listing gives under an attribute's name: `Color: Red`, or a table's row."""

import re
from collections.abc import Iterator, Sequence, Set
from typing import NamedTuple

from avepipe.text.texts import Text
from avepipe.text.tokens import Span

MOST_TOKENS = 12  # of a value
_CELL = re.compile(r"\t|(?:<|&lt;)(?:td|dd)\b", re.IGNORECASE)
_COLONS = {":", "：", "="}
_ENDS = {";", "|"}


class NamedLine(NamedTuple):
    name: Span
    value: range  # of tokens
    is_set_off: bool  # by a colon or a cell. In a table that has lost its markup, it is not.
    opens_line: bool
    is_whole: bool  # whether the value's end is known

    @property
    def is_marked(self) -> bool:
        return self.is_set_off and self.opens_line


def named_lines(text: Text, names: Sequence[Span], breaks: Set[int]) -> Iterator[NamedLine]:
    """Find the value after each of `names`. A new line starts at each of `breaks`."""
    words = [word.lstrip(" ") for word in text.words]
    cells = text.tokens_after(_CELL)
    colons = _COLONS | {"_"} if text.field == "keywords" else _COLONS  # as in the tag `Color_Red`
    for number, (first, last) in enumerate(names):
        has_colon = last + 1 < len(words) and words[last + 1] in colons
        start = last + 1 + has_colon
        is_set_off = has_colon or start in cells
        if start == len(words) or (start in breaks and not is_set_off):
            continue
        # In `Strap Color: Red`, the name is not Color.
        opens_line = first == 0 or first in breaks or not words[first - 1].isalnum()
        later_names = [later for later, _ in names[number + 1 : number + 1 + MOST_TOKENS]]
        stop, is_whole = _end_of_value(text, words, start, breaks, later_names, is_set_off)
        while stop > start and words[stop - 1] in ",.":
            stop -= 1
        if stop > start:
            yield NamedLine((first, last), range(start, stop), is_set_off, opens_line, is_whole)


def _end_of_value(
    text: Text,
    words: Sequence[str],
    start: int,
    breaks: Set[int],
    later_names: Sequence[int],
    is_set_off: bool,
) -> tuple[int, bool]:
    """The token after the value, and whether that is surely its end."""
    for place in range(start, start + MOST_TOKENS + 1):
        if place == len(words) or words[place] in _ENDS or (place in breaks and place > start):
            return place, True
        is_spaced = text.words[place].startswith(" ")
        if place > start and words[place - 1] == "." and is_spaced and words[place][0].isupper():
            return place, True
        if place in later_names and not is_set_off:
            return place, True
        if words[place] in _COLONS and not words[place - 1].isdigit():  # the next pair's
            parting = [n for n in range(start, place) if words[n] == "," or n in later_names]
            return (parting[-1], True) if parting else (place - 1, False)
    return start + MOST_TOKENS, False
