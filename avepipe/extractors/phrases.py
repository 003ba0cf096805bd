"""Where a listing mentions a known value or an amount, or gives a value under its name."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from enum import IntEnum
from functools import cache, lru_cache, partial
from itertools import chain, pairwise
from typing import NamedTuple

from avepipe.core.names import by_key, name_key
from avepipe.core.products import Product, Value
from avepipe.extractors.named_lines import NamedLine, named_lines
from avepipe.extractors.phrase_index import PhraseIndex
from avepipe.schema.entries import without_umlauts
from avepipe.schema.rules import Rules
from avepipe.text import units
from avepipe.text.amounts import amount_pattern
from avepipe.text.claims import absent_thing
from avepipe.text.keys import value_key, word_key
from avepipe.text.lists import are_joined, blends
from avepipe.text.qualifiers import topics
from avepipe.text.texts import Text, read_keywords, read_texts
from avepipe.text.tokens import Span
from avepipe.text.vetting import Wording, vetted_place

_BREAK = re.compile(r"[\n\t•]|(?:<|&lt;)/?(?:p|li|br|div|t[rdh]|d[td]|h\d)\b", re.IGNORECASE)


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


class _Match(NamedTuple):
    first: int
    last: int
    attribute: str
    proposer: Proposer
    wording: Wording = Wording.VALUE


class _Wanted(NamedTuple):
    """A category's attributes."""

    every: set[str]
    amounts: dict[str, list[str]]  # by dimension
    yes_no: set[str]


class PhraseMatcher:
    """`attributes` are those of each category. Phrases come from the rules' lists and spellings."""

    def __init__(self, rules: Rules, attributes: Mapping[str, Sequence[str]]) -> None:
        self.rules, self.attributes, self._index = rules, attributes, PhraseIndex()
        # For each key of the index, the attributes of which it is:
        self._phrases: dict[str, set[str]] = defaultdict(set)  # a value
        self._names: dict[str, set[str]] = defaultdict(set)  # a name
        self._absent: dict[str, set[str]] = defaultdict(set)  # the thing that is claimed absent
        names = by_key(chain(*attributes.values()))
        for key, name in names.items():
            self._names[self._index.add(name.replace("_", " "))].add(name)
            for value in rules.spellings.used(key):
                self._phrases[self._index.add(value)].add(name)
        for category, name, _ in rules.schema.every_rule():
            if known := names.get(name_key(name)):
                self._add_rule(category, known)
        self._proposer_of = lru_cache(maxsize=2**17)(self._proposer_of_value)
        self._mentions_in = lru_cache(maxsize=64)(self._mentions_in_text)  # variants share texts
        self._wanted = cache(self._wanted_in_category)

    def mentions(self, product: Product) -> list[Mention]:
        """They are vetted. One that its text denies is marked so."""
        if not self.attributes.get(product.category):
            return []
        texts = chain(read_texts(product), read_keywords(product))
        return list(chain(*(self._mentions_in(text, product.category) for text in texts)))

    def values(self, product: Product) -> list[Value]:
        """The mentions of known values that stand by themselves."""
        return [
            Value(*mention[:5], score=1.0)
            for mention in self.mentions(product)
            if mention.proposer <= Proposer.USED
            and not (mention.is_denied or mention.in_own_phrase)
        ]

    def ruled_out(self, product: Product) -> set[tuple[str, str]]:
        """Each attribute and entry that the text names only to deny it, or beside a rival."""
        category, named, meant = product.category, set(), set()
        for mention in self.mentions(product):
            name = mention.attribute
            named.add(answer := (name, value_key(self.rules.answer(category, name, mention.value))))
            has_rival = mention.place_in_list and not self.rules.of(category, name).multiple
            if not (mention.is_denied or has_rival):
                meant.add(answer)
        return named - meant

    def _add_rule(self, category: str, name: str) -> None:
        rule, entries = self.rules.of(category, name), self.rules.entries(category, name)
        for phrase in entries.phrases:
            self._phrases[self._index.add(phrase, entries.stemmers)].add(name)
            self._phrases[self._index.add(without_umlauts(phrase))].add(name)
        for other_name in rule.also:
            self._names[self._index.add(other_name)].add(name)
        for thing in filter(None, map(absent_thing, [name, *rule.also] if rule.yes_no else [])):
            self._absent[self._index.add(thing)].add(name)

    def _mentions_in_text(self, text: Text, category: str) -> list[Mention]:
        wanted, breaks = self._wanted(category), text.tokens_after(_BREAK)
        keys = list(map(word_key, text.words))
        phrases: list[_Match] = []
        others: list[_Match] = []
        names: dict[Span, set[str]] = {}
        name_end = -1
        for span, key in self._index.find(text, keys, breaks):
            if key in self._names and span[0] > name_end:
                names[span], name_end = self._names[key] & wanted.every, span[1]
            if key in self._phrases:
                phrases += self._phrase_matches(
                    text, span, category, self._phrases[key] & wanted.every
                )
            for name in sorted(self._absent[key] & wanted.yes_no) if key in self._absent else ():
                others.append(_Match(*span, name, Proposer.AMOUNT, Wording.ABSENT_THING))
        lines: dict[str, list[NamedLine]] = defaultdict(list)
        for line in named_lines(text, list(names), breaks) if any(names.values()) else ():
            for name in sorted(names[line.name]):
                lines[name].append(line)
        matches = [*phrases, *others, *_amounts(text, wanted.amounts), *_whole_lines(lines)]
        if not matches:
            return []
        return self._with_lists(
            text, category, list(self._described(text, category, keys, matches, lines))
        )

    def _phrase_matches(
        self, text: Text, span: Span, category: str, names: Set[str]
    ) -> Iterator[_Match]:
        if names and (place := text.place(*span)):
            for name in sorted(names):
                proposer = self._proposer_of(category, name, text.given[place[0] : place[1]])
                if proposer is not None:
                    is_claim = name in self._wanted(category).yes_no
                    yield _Match(
                        *span, name, proposer, Wording.CLAIM if is_claim else Wording.VALUE
                    )

    def _described(
        self,
        text: Text,
        category: str,
        keys: list[str],
        matches: list[_Match],
        lines: Mapping[str, list[NamedLine]],
    ) -> Iterator[Mention]:
        """Each match once, vetted, and with what stands around it."""
        around, seen = ["", "", *keys, "", ""], set()
        longest: _Match | None = None  # of the phrases so far, the one that reaches furthest
        own_reach: dict[str, int] = {}
        for match in matches:
            first, last, name, proposer, wording = match
            if (first, last, name) in seen or not (place := text.place(first, last)):
                continue
            seen.add((first, last, name))
            is_named = follows_name = is_question = False
            for line in lines.get(name, ()):
                is_named |= line.is_marked and first in line.value
                follows_name |= first == line.value.start
                is_question |= line.is_set_off and first <= line.name[1] and line.name[0] <= last
            meant = vetted_place(
                text.given, place, name, partial(self.rules.spellings.knows, name), (), wording
            )
            # In `Vegan: No`, the name claims nothing.
            if (is_question and wording != Wording.VALUE) or (
                not meant and wording == Wording.ABSENT_THING
            ):
                continue
            start, end = meant or place
            if meant != place and self.rules.is_unlisted(category, name, text.given[start:end]):
                meant, (start, end) = None, place  # `Leather Look` is no entry
            in_own = in_other = False
            if proposer <= Proposer.USED:  # these come from left to right, the longest first
                in_own = last <= own_reach.get(name, -1)
                own_reach[name] = max(last, own_reach.get(name, -1))
                if not longest or last > longest.last:
                    longest = match
                elif in_other := longest[:2] != match[:2]:
                    # No colour is taken from a brand.
                    meant = (
                        None
                        if "maker" in topics(longest.attribute) - topics(name)
                        and "colour" in topics(name)
                        else meant
                    )
            elif wording == Wording.ABSENT_THING:
                proposer = Proposer.LISTED
            yield Mention(
                *(name, text.given[start:end], text.field, start, end, proposer, not meant),
                *(is_named, follows_name, in_own, in_other, first, len(keys) - 1 - last),
                *(around[first], around[first + 1], around[last + 3], around[last + 4]),
            )

    def _with_lists(self, text: Text, category: str, mentions: list[Mention]) -> list[Mention]:
        """Number the entries that are listed together, and add the rest of a blend."""
        entries: dict[str, list[int]] = defaultdict(list)
        for number, mention in enumerate(mentions):
            if mention.proposer == Proposer.LISTED and not (
                mention.is_denied or mention.in_own_phrase
            ):
                entries[mention.attribute].append(number)
        for name, numbers in entries.items():
            rule, find = self.rules.of(category, name), self.rules.entries(category, name).find
            for one, other in pairwise(numbers) if not rule.yes_no else ():
                before, after = mentions[one], mentions[other]
                if are_joined(text.visible, before.end, after.start) and find(before.value) != find(
                    after.value
                ):
                    mentions[one] = before._replace(place_in_list=before.place_in_list or 1)
                    mentions[other] = after._replace(place_in_list=mentions[one].place_in_list + 1)
            for parts in blends(text.visible) if rule.multiple else ():
                inside = [[n for n in numbers if a <= mentions[n].start < b] for a, b in parts]
                for place, ((start, end), held) in enumerate(
                    zip(parts, inside, strict=True), start=1
                ):
                    for number in held:
                        mentions[number] = mentions[number]._replace(place_in_list=place)
                    if any(inside) and not held:
                        rest = Mention(
                            name, text.given[start:end], text.field, start, end, Proposer.BLENDED
                        )
                        mentions.append(rest._replace(place_in_list=place))
        return mentions

    def _proposer_of_value(self, category: str, attribute: str, value: str) -> Proposer | None:
        """None if it only looks like a phrase, or is another category's."""
        if self.rules.entries(category, attribute).find(value):
            return Proposer.LISTED
        is_open = not self.rules.of(category, attribute).is_closed
        is_used = value_key(value) in self.rules.spellings.used(name_key(attribute))
        return Proposer.USED if is_open and is_used else None

    def _wanted_in_category(self, category: str) -> _Wanted:
        rules = {name: self.rules.of(category, name) for name in self.attributes[category]}
        amounts = defaultdict(list)
        for name, rule in rules.items():
            if rule.count:
                amounts["count"].append(name)
            elif rule.unit and (dimension := units.dimension_of(units.pint_name(rule.unit))):
                amounts[dimension].append(name)
        return _Wanted(set(rules), amounts, {name for name, rule in rules.items() if rule.yes_no})


def _amounts(text: Text, dimensions: Mapping[str, list[str]]) -> Iterator[_Match]:
    for dimension, names in dimensions.items():
        proposer = Proposer.SHARED_AMOUNT if len(names) > 1 else Proposer.AMOUNT
        for match in amount_pattern(dimension).finditer(text.visible):
            first, last = (
                bisect_right(text.ends, match.start()),
                bisect_left(text.ends, match.end()),
            )
            yield from (_Match(first, last, name, proposer) for name in names)


def _whole_lines(lines: Mapping[str, list[NamedLine]]) -> Iterator[_Match]:
    for name, named in lines.items():
        for line in named:
            if line.is_whole:
                yield _Match(line.value[0], line.value[-1], name, Proposer.LINE)
