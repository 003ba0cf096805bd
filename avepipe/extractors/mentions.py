"""A mention: a vetted value in a text, with what stands around it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from enum import IntEnum
from itertools import pairwise
from typing import NamedTuple

from avepipe.extractors.named_lines import NamedLine
from avepipe.schema.rules import Rules
from avepipe.text.boundaries import Place
from avepipe.text.lists import are_joined, blends
from avepipe.text.qualifiers import topics
from avepipe.text.texts import Text
from avepipe.text.vetting import Wording, vetted_place


class Proposer(IntEnum):
    LISTED = 0  # a list's entry, or a claim
    USED = 1  # a value that a seller or a label has
    AMOUNT = 2
    SHARED_AMOUNT = 3  # of a dimension that several attributes have, such as a width or a height
    LINE = 4  # all that follows the attribute's name
    BLENDED = 5  # what stands in a blend beside a list's entry
    SPAN = 6  # the span model or the CRF


class Mention(NamedTuple):
    attribute: str
    value: str
    field: str
    start: int
    end: int
    proposer: Proposer
    is_denied: bool = False
    is_named: bool = False  # it stands on a line that the attribute's name marks
    follows_name: bool = False
    in_own_phrase: bool = False  # as `Steel` is in `Stainless Steel`
    in_other_phrase: bool = False  # a longer one, of any attribute
    tokens_before: int = 0
    tokens_after: int = 0
    # The `word_key`s around it:
    second_before: str = ""
    word_before: str = ""
    word_after: str = ""
    second_after: str = ""
    place_in_list: int = 0  # from 1, where the text lists it together with other entries


class Match(NamedTuple):
    first: int
    last: int
    attribute: str
    proposer: Proposer
    wording: Wording = Wording.VALUE


def as_mentions(
    text: Text,
    keys: Sequence[str],
    matches: Sequence[Match],
    lines: Mapping[str, list[NamedLine]],
    category: str,
    rules: Rules,
) -> list[Mention]:
    """Vet each match, and describe what stands around it.

    `keys` are the text's `word_key`s, and `lines` are the named lines of each attribute.
    """
    around = ["", "", *keys, "", ""]
    mentions = []
    seen = set()
    for match, in_own_phrase, covering in _with_covers(matches):
        first, last, name, proposer, wording = match
        if (first, last, name) in seen or not (place := text.place(first, last)):
            continue
        seen.add((first, last, name))
        is_named = follows_name = is_line_name = False
        for line in lines.get(name, ()):
            # What follows the name's second use in a marked line is not that line's value.
            is_its_value = first == line.value.start or proposer != Proposer.LINE
            is_named |= line.is_marked and first in line.value and is_its_value
            follows_name |= first == line.value.start
            is_line_name |= line.is_set_off and first <= line.name[1] and line.name[0] <= last
        if is_line_name and wording != Wording.VALUE:  # in `Vegan: No`, the name claims nothing
            continue
        meant = _meant(text, place, match, category, rules, is_named=is_named)
        if not meant and wording == Wording.ABSENT_THING:
            continue
        is_in_brand = covering and "maker" in topics(covering) and "colour" in topics(name)
        start, end = meant or place
        mentions.append(
            Mention(
                name,
                text.raw[start:end],
                text.field,
                start,
                end,
                proposer,
                not meant or bool(is_in_brand),
                is_named,
                follows_name,
                in_own_phrase,
                bool(covering),
                first,
                len(keys) - 1 - last,
                around[first],
                around[first + 1],
                around[last + 3],
                around[last + 4],
            )
        )
    return _with_lists(text, mentions, category, rules)


def _with_covers(matches: Sequence[Match]) -> Iterator[tuple[Match, bool, str | None]]:
    """Each match, whether a longer phrase of its attribute covers it, and any covering attribute.

    Phrases come from left to right, the longest first, so only the furthest end matters.
    """
    furthest: Match | None = None
    ends: dict[str, int] = {}
    for match in matches:
        if match.proposer > Proposer.USED or match.wording == Wording.ABSENT_THING:
            yield match, False, None
            continue
        if not furthest or match.last > furthest.last:
            furthest = match
        end = ends.get(match.attribute, -1)
        ends[match.attribute] = max(match.last, end)
        yield match, match.last <= end, furthest.attribute if furthest[:2] != match[:2] else None


def _meant(
    text: Text, place: Place, match: Match, category: str, rules: Rules, *, is_named: bool
) -> Place | None:
    name = match.attribute
    # After `Vegan:` or `Allergen free:`, the name has said how the value is meant.
    is_answer = (is_named or match.proposer == Proposer.LINE) and rules.of(category, name).yes_no
    if is_answer or (is_named and "absence" in topics(name)):
        return place
    meant = vetted_place(text.raw, place, name, rules.spellings.knows, match.wording)
    has_left_the_list = (
        meant and meant != place and rules.is_unlisted(category, name, text.raw[slice(*meant)])
    )
    return None if has_left_the_list else meant  # `Leather Look` is no entry


def _with_lists(text: Text, mentions: list[Mention], category: str, rules: Rules) -> list[Mention]:
    """Number the entries that are listed together, and add the rest of a blend."""
    entries: dict[str, list[int]] = defaultdict(list)
    for number, mention in enumerate(mentions):
        if mention.proposer == Proposer.LISTED and not (mention.is_denied or mention.in_own_phrase):
            entries[mention.attribute].append(number)
    for name, numbers in entries.items():
        rule = rules.of(category, name)
        find = rules.entries(category, name).find
        if not rule.yes_no:
            for one, other in pairwise(numbers):
                before = mentions[one]
                after = mentions[other]
                is_joined = are_joined(text.visible, before.end, after.start, name)
                if is_joined and find(before.value) != find(after.value):
                    mentions[one] = before._replace(place_in_list=before.place_in_list or 1)
                    mentions[other] = after._replace(place_in_list=mentions[one].place_in_list + 1)
        if rule.multiple:
            for parts in blends(text.visible):
                inside = [
                    [n for n in numbers if start <= mentions[n].start < end] for start, end in parts
                ]
                for place, ((start, end), held) in enumerate(
                    zip(parts, inside, strict=True), start=1
                ):
                    for number in held:
                        mentions[number] = mentions[number]._replace(place_in_list=place)
                    if any(inside) and not held:
                        rest = Mention(
                            name, text.raw[start:end], text.field, start, end, Proposer.BLENDED
                        )
                        mentions.append(rest._replace(place_in_list=place))
    return mentions
