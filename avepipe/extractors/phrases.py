"""Where a listing mentions a known value or an amount, or gives a value under its name."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from enum import IntEnum
from functools import cache, lru_cache, partial
from itertools import chain
from typing import NamedTuple

from avepipe.core.names import by_key, name_key
from avepipe.core.products import Product, Value
from avepipe.extractors.named_lines import NamedLine, named_lines
from avepipe.schema.rules import Rules
from avepipe.text import units
from avepipe.text.amounts import amount_pattern
from avepipe.text.keys import value_key, word_key
from avepipe.text.texts import Text, read_keywords, read_texts
from avepipe.text.tokens import Span, stands_free
from avepipe.text.vetting import vetted_place

LONGEST_PHRASE = 80  # characters
_BREAK = re.compile(r"[\n\t•]|(?:<|&lt;)/?(?:p|li|br|div|t[rdh]|d[td]|h\d)\b", re.IGNORECASE)


class Proposer(IntEnum):
    LISTED = 0  # a list's entry, or a claim
    USED = 1  # a value that a seller or a label has
    AMOUNT = 2
    SHARED_AMOUNT = 3  # of a dimension that several attributes have, such as a width or a height
    LINE = 4  # all that follows the attribute's name
    SPAN = 5  # the span model or the CRF
    GUESS = 6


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


class _Match(NamedTuple):
    first: int
    last: int
    attribute: str
    proposer: Proposer


class PhraseMatcher:
    """`attributes` are those of each category. Phrases come from the rules' lists and spellings."""

    def __init__(self, rules: Rules, attributes: Mapping[str, Sequence[str]]) -> None:
        self.rules, self.attributes = rules, attributes
        self._phrases: dict[str, set[str]] = defaultdict(set)  # the attributes that each may fill
        self._names: dict[str, set[str]] = defaultdict(set)
        names = by_key(chain(*attributes.values()))
        for key, name in names.items():
            self._add(name, rules.spellings.used(key), [name])
        for category, name, rule in rules.schema.every_rule():
            if known := names.get(name_key(name)):
                self._add(known, rules.phrases(category, name), rule.also)
        self._prefixes = {
            key[:length]
            for key in chain(self._phrases, self._names)
            for length in range(1, len(key) + 1)
        }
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
            if mention.proposer in (Proposer.LISTED, Proposer.USED)
            and not (mention.is_denied or mention.in_own_phrase)
        ]

    def _add(self, attribute: str, phrases: Set[str] | Mapping[str, str], names: list[str]) -> None:
        for phrase in phrases:
            if len(phrase) <= LONGEST_PHRASE:
                self._phrases[word_key(phrase)].add(attribute)
        for name in names:
            self._names[word_key(name.replace("_", " "))].add(attribute)

    def _mentions_in_text(self, text: Text, category: str) -> list[Mention]:
        wanted, dimensions = self._wanted(category)
        keys, breaks = list(map(word_key, text.words)), text.tokens_after(_BREAK)
        phrases: list[_Match] = []
        names: dict[Span, set[str]] = {}
        name_end = -1
        for span, key in self._runs(text, keys, breaks):
            if key in self._names and span[0] > name_end:
                names[span], name_end = self._names[key] & wanted, span[1]
            if (attributes := wanted.intersection(self._phrases.get(key, ()))) and (
                place := text.place(*span)
            ):
                value = text.given[place[0] : place[1]]
                for name in sorted(attributes):
                    if (proposer := self._proposer_of(category, name, value)) is not None:
                        phrases.append(_Match(*span, name, proposer))
        lines: dict[str, list[NamedLine]] = defaultdict(list)
        for line in named_lines(text, list(names), breaks) if any(names.values()) else ():
            for name in sorted(names[line.name]):
                lines[name].append(line)
        matches = [*phrases, *_amounts(text, dimensions), *_whole_lines(lines)]
        return list(self._described(text, keys, matches, lines))

    def _runs(self, text: Text, keys: list[str], breaks: Set[int]) -> Iterator[tuple[Span, str]]:
        """The phrases and names, from left to right, and the longest first."""
        prefixes = self._prefixes
        for first in [place for place, key in enumerate(keys) if key in prefixes]:
            run, last, runs = keys[first], first, []
            while run in prefixes:
                if keys[last] and (run in self._phrases or run in self._names):
                    runs.append(((first, last), run))
                last += 1
                if last == len(keys) or last in breaks:
                    break
                run += keys[last]
            for span, run in reversed(runs):
                if stands_free(text.words, span):
                    yield span, run

    def _described(
        self,
        text: Text,
        keys: list[str],
        matches: list[_Match],
        lines: Mapping[str, list[NamedLine]],
    ) -> Iterator[Mention]:
        """Each match once, vetted, and with what stands around it."""
        around = ["", "", *keys, "", ""]
        seen, reach, own_reach = set(), (-1, -1), dict[str, int]()
        for first, last, name, proposer in matches:
            if (first, last, name) in seen or not (place := text.place(first, last)):
                continue
            seen.add((first, last, name))
            is_named = follows_name = False
            for line in lines.get(name, ()):
                is_named |= line.is_marked and first in line.value
                follows_name |= first == line.value.start
            is_known = partial(self.rules.spellings.knows, name)
            meant = vetted_place(text.given, place, name, is_known)
            start, end = meant or place
            in_own = in_other = False
            if proposer <= Proposer.USED:  # these come in order, so only the furthest end matters
                in_own = last <= own_reach.get(name, -1)
                in_other = last <= reach[1] and (first, last) != reach
                own_reach[name] = max(last, own_reach.get(name, -1))
                reach = (first, last) if last > reach[1] else reach
            yield Mention(
                *(name, text.given[start:end], text.field, start, end, proposer, not meant),
                *(is_named, follows_name, in_own, in_other, first, len(keys) - 1 - last),
                *(around[first], around[first + 1], around[last + 3], around[last + 4]),
            )

    def _proposer_of_value(self, category: str, attribute: str, value: str) -> Proposer | None:
        """None if it only looks like a phrase, or is another category's."""
        if value_key(value) in self.rules.phrases(category, attribute):
            return Proposer.LISTED
        is_open = not self.rules.of(category, attribute).is_closed
        is_used = value_key(value) in self.rules.spellings.used(name_key(attribute))
        return Proposer.USED if is_open and is_used else None

    def _wanted_in_category(self, category: str) -> tuple[set[str], dict[str, list[str]]]:
        """Its attributes, and those of them that are amounts, by dimension."""
        dimensions = defaultdict(list)
        for name in self.attributes[category]:
            rule = self.rules.of(category, name)
            if rule.count:
                dimensions["count"].append(name)
            elif rule.unit and (dimension := units.dimension_of(units.pint_name(rule.unit))):
                dimensions[dimension].append(name)
        return set(self.attributes[category]), dimensions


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
