"""Where a listing mentions a known value or an amount, or gives a value under its name."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from functools import cache, lru_cache
from itertools import chain
from typing import NamedTuple

from avepipe.core.names import by_key, name_key
from avepipe.core.products import Product, Value
from avepipe.extractors.mentions import Match, Mention, Proposer, as_mentions
from avepipe.extractors.named_lines import NamedLine, named_lines
from avepipe.extractors.phrase_index import PhraseIndex
from avepipe.schema.entries import without_umlauts
from avepipe.schema.rules import Rules
from avepipe.text import units
from avepipe.text.amounts import amount_pattern, written_unit
from avepipe.text.claims import absent_thing
from avepipe.text.keys import value_key, word_keys
from avepipe.text.texts import Text, read_keywords, read_texts
from avepipe.text.tokens import Span
from avepipe.text.vetting import Wording

_BREAK = re.compile(r"[\n\t•]|(?:<|&lt;)/?(?:p|li|br|div|t[rdh]|d[td]|h\d)\b", re.IGNORECASE)


class _Wanted(NamedTuple):
    """A category's attributes."""

    every: set[str]
    amounts: dict[str, dict[str, str]]  # by dimension, each with its unit
    yes_no: set[str]


class PhraseMatcher:
    """Finds the `attributes` of each category, by the lists and spellings of the rules."""

    def __init__(self, rules: Rules, attributes: Mapping[str, Sequence[str]]) -> None:
        self.rules = rules
        self.attributes = attributes
        self._index = PhraseIndex()
        # For each key of the index, the attributes of which it is:
        self._phrases: dict[str, set[str]] = defaultdict(set)  # a value
        self._names: dict[str, set[str]] = defaultdict(set)  # a name
        self._short_names: dict[str, set[str]] = defaultdict(set)  # a name, less its last word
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
        """Every vetted mention in the listing. One that its text denies is marked so."""
        if not self.attributes.get(product.category):
            return []
        texts = read_texts(product) + read_keywords(product)
        return [mention for text in texts for mention in self._mentions_in(text, product.category)]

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
        category = product.category
        named = set()
        meant = set()
        for mention in self.mentions(product):
            name = mention.attribute
            named.add(answer := (name, value_key(self.rules.answer(category, name, mention.value))))
            has_rival = mention.place_in_list and not self.rules.of(category, name).multiple
            if not (mention.is_denied or has_rival):
                meant.add(answer)
        return named - meant

    def _add_rule(self, category: str, name: str) -> None:
        rule = self.rules.of(category, name)
        entries = self.rules.entries(category, name)
        for phrase in entries.phrases:
            self._phrases[self._index.add(phrase, entries.stemmers)].add(name)
            self._phrases[self._index.add(without_umlauts(phrase))].add(name)
        # A line may shorten an amount's name: `Heel: 3 in`, for Heel height.
        short = name.replace("_", " ").rpartition(" ")[0] if rule.unit or rule.count else ""
        if short:
            self._short_names[self._index.add(short)].add(name)
        for other_name in rule.also:
            self._names[self._index.add(other_name)].add(name)
        for thing in filter(None, map(absent_thing, [name, *rule.also] if rule.yes_no else [])):
            self._absent[self._index.add(thing)].add(name)

    def _mentions_in_text(self, text: Text, category: str) -> list[Mention]:
        wanted = self._wanted(category)
        breaks = text.tokens_after(_BREAK)
        keys = word_keys(text.words)
        phrases: list[Match] = []
        others: list[Match] = []
        names: dict[Span, set[str]] = {}
        name_end = -1
        for span, key in self._index.find(text, keys, breaks):
            if key in self._names and span[0] > name_end:
                names[span], name_end = self._names[key] & wanted.every, span[1]
            elif key in self._short_names and span[0] > name_end and _has_colon(text, span):
                attributes = self._short_names[key] & wanted.every
                names[span], name_end = attributes if len(attributes) == 1 else set(), span[1]
            if key in self._phrases:
                phrases += self._phrase_matches(
                    text, span, category, self._phrases[key] & wanted.every
                )
            if key in self._absent:
                for name in sorted(self._absent[key] & wanted.yes_no):
                    others.append(Match(*span, name, Proposer.LISTED, Wording.ABSENT_THING))
        lines: dict[str, list[NamedLine]] = defaultdict(list)
        if any(names.values()):
            for line in named_lines(text, list(names), breaks):
                for name in sorted(names[line.name]):
                    lines[name].append(line)
        matches = [*phrases, *others, *_amounts(text, wanted.amounts), *_whole_lines(lines)]
        return as_mentions(text, keys, matches, lines, category, self.rules) if matches else []

    def _phrase_matches(
        self, text: Text, span: Span, category: str, names: Set[str]
    ) -> Iterator[Match]:
        if names and (place := text.place(*span)):
            for name in sorted(names):
                proposer = self._proposer_of(category, name, text.raw[place[0] : place[1]])
                if proposer is not None:
                    is_claim = name in self._wanted(category).yes_no
                    yield Match(*span, name, proposer, Wording.CLAIM if is_claim else Wording.VALUE)

    def _proposer_of_value(self, category: str, attribute: str, value: str) -> Proposer | None:
        """How the attribute knows this value. None if it does not know it in this category."""
        if self.rules.entries(category, attribute).find(value):
            return Proposer.LISTED
        is_open = not self.rules.of(category, attribute).is_closed
        is_used = value_key(value) in self.rules.spellings.used(name_key(attribute))
        return Proposer.USED if is_open and is_used else None

    def _wanted_in_category(self, category: str) -> _Wanted:
        rules = {name: self.rules.of(category, name) for name in self.attributes[category]}
        amounts: dict[str, dict[str, str]] = defaultdict(dict)
        for name, rule in rules.items():
            if rule.count:
                amounts["count"][name] = "count"
            elif rule.unit and (dimension := units.dimension_of(units.pint_name(rule.unit))):
                amounts[dimension][name] = units.pint_name(rule.unit)
        return _Wanted(set(rules), amounts, {name for name, rule in rules.items() if rule.yes_no})


def _amounts(text: Text, dimensions: Mapping[str, Mapping[str, str]]) -> Iterator[Match]:
    for dimension, wanted in dimensions.items():
        matches = list(amount_pattern(dimension).finditer(text.visible))
        written = [written_unit(match[0]) for match in matches]
        for match, unit in zip(matches, written, strict=True):
            span = bisect_right(text.ends, match.start()), bisect_left(text.ends, match.end())
            is_named = text.visible[: match.start()].rstrip().endswith(":")
            for name, own_unit in wanted.items():
                # A product has many lengths. `Size: 170 cm` is no Waist width, and beside
                # `80 mm` nor is `170 cm`. A line with the attribute's own name settles it.
                is_other = (is_named and " " in name) or (unit != own_unit and own_unit in written)
                is_shared = len(wanted) > 1 or (dimension == "length" and is_other)
                yield Match(*span, name, Proposer.SHARED_AMOUNT if is_shared else Proposer.AMOUNT)


def _has_colon(text: Text, span: Span) -> bool:
    return "".join(text.words[span[1] + 1 : span[1] + 2]).strip() == ":"


def _whole_lines(lines: Mapping[str, list[NamedLine]]) -> Iterator[Match]:
    for name, named in lines.items():
        for line in named:
            if line.is_whole:
                yield Match(line.value[0], line.value[-1], name, Proposer.LINE)
