"""What training saw of how values are written, fixed in the model."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from functools import cached_property

from pydantic import BaseModel

from avepipe.core.labels import Labelled
from avepipe.core.names import name_key
from avepipe.schema.categories import Categories
from avepipe.text.claims import ANSWERS
from avepipe.text.keys import plain, value_key

_NUMBER = re.compile(r"\d+(?:\.\d+)?")
Commonest = dict[str, dict[str, str]]  # a spelling by attribute, then `value_key`
MAJORITY = 2 / 3
# A habit counts once it has explained this many distinct values, and this share of those it fits.
LEAST_CASES = 5
LEAST_SHARE = 0.9


def as_identifier(value: str) -> str | None:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", plain(value)))).upper() or None


REWRITES: dict[str, Callable[[str], str | None]] = {
    "same": plain,
    "upper": lambda value: plain(value).upper(),
    "identifier": as_identifier,
}


class Mapped(BaseModel):
    """An attribute's `normalized` labels, and the habits by which they extend to new values."""

    known: dict[str, str | None]  # None where the labels disagree
    rewrite: str | None = None
    patterns: dict[str, str] = {}  # "#gb": "# Gigabytes"
    endings: dict[str, str] = {}  # "ring": "Jewellery"

    @cached_property
    def _results(self) -> dict[str, str]:
        return {value_key(result): result for result in self.known.values() if result}

    def normalize(self, value: str) -> str | None:
        key = value_key(value)
        if key in self.known:
            return self.known[key]
        if self.rewrite:
            return REWRITES[self.rewrite](value)
        if pattern := self.patterns.get(_NUMBER.sub("#", key)):
            numbers = iter(_NUMBER.findall(key))
            return re.sub("#", lambda _: next(numbers, "#"), pattern)
        return self._results.get(key) or (
            None if _NUMBER.search(key) else self.endings.get(_last_word(value))
        )


class Spellings(BaseModel):
    commonest: Commonest = {}  # in the labels
    sellers: Commonest = {}  # in the whole catalog's own values, which a title must not outvote
    synonyms: Commonest = {}  # the entry of a list that labels normalize a phrase to
    yes_and_no: Commonest = {}  # how the catalog writes each, such as `Ja` for Yes
    mapped: dict[str, dict[str, Mapped]] = {}  # by category, then attribute

    def normalize(self, category: str, attribute: str, value: str) -> str | None:
        name = name_key(attribute)
        in_category = self.mapped.get(self._mapped_categories.find(category) or "", {})
        if mapped := in_category.get(name):
            return mapped.normalize(value)
        key = value_key(value)
        known = self.sellers.get(name, {}).get(key) or self.commonest.get(name, {}).get(key)
        return known or plain(value)

    @cached_property
    def _mapped_categories(self) -> Categories:
        return Categories(self.mapped)

    def used(self, key: str) -> Set[str]:
        """The `value_key`s of all that sellers and labels have given for an attribute."""
        return self._used.get(key, set())

    @cached_property
    def _used(self) -> dict[str, set[str]]:
        keys = self.commonest.keys() | self.sellers.keys()
        return {key: {*self.commonest.get(key, ()), *self.sellers.get(key, ())} for key in keys}

    def knows(self, attribute: str, value: str) -> bool:
        return value_key(value) in self.commonest.get(name_key(attribute), {})


def learn_spellings(labels: Sequence[Labelled]) -> Spellings:
    counts = Counter(
        (name, value)
        for row in labels
        for name, values in row.attributes.items()
        for value in values
    )
    commonest = commonest_spellings(counts)
    spellings = Spellings(commonest=commonest, yes_and_no=_yes_and_no(commonest))
    pairs = defaultdict(list)
    for row in labels:
        for name, value, result in normalized_pairs(row):
            pairs[name_key(row.product.category), name_key(name)].append((value, result))
    for (category, name), seen in sorted(pairs.items()):
        spellings.mapped.setdefault(category, {})[name] = _learn_mapping(seen)
    return spellings


def commonest_spellings(uses: Mapping[tuple[str, str], int]) -> Commonest:
    """Each value's commonest spelling. In a tie, `Red` beats `red`, which beats `RED`."""
    counts = Counter[tuple[str, str]]()
    for (name, value), count in uses.items():
        counts[name_key(name), plain(value)] += count
    commonest: Commonest = {}
    for name, value in sorted(counts, key=lambda seen: (-counts[seen], seen[1].isupper(), seen)):
        commonest.setdefault(name, {}).setdefault(value_key(value), value)
    return commonest


def normalized_pairs(row: Labelled) -> Iterator[tuple[str, str, str]]:
    """Each attribute, value and normalized form. Values share one form, or pair off in order."""
    for name, results in row.normalized.items():
        values = row.attributes.get(name, [])
        if len(results) == 1 or len(results) == len(values):
            for number, value in enumerate(values):
                yield name, value, results[number % len(results)]


def _yes_and_no(commonest: Commonest) -> Commonest:
    """Each attribute's words for yes and no. One that it never had is taken from the others."""
    words: Commonest = {}
    for name, spellings in commonest.items():
        for key, spelling in spellings.items():
            if key in ANSWERS:
                words.setdefault(name, {}).setdefault(ANSWERS[key], spelling)
    uses = Counter(pair for pairs in words.values() for pair in pairs.items() if pair[1].isalpha())
    usual = dict(pair for pair, _ in reversed(uses.most_common()))
    return {name: usual | pairs for name, pairs in words.items()}


def _learn_mapping(pairs: Sequence[tuple[str, str]]) -> Mapped:
    votes = _grouped([(value_key(value), result) for value, result in pairs])
    mapped = Mapped(known={key: _majority(results) for key, results in sorted(votes.items())})
    spelled = {value_key(value): value for value, _ in pairs}
    cases = [(spelled[key], result) for key, result in mapped.known.items() if result]
    for name, rewrite in REWRITES.items():
        if _holds(sum(rewrite(value) == result for value, result in cases), len(cases)):
            mapped.rewrite = name
            return mapped
    numbered = [(_NUMBER.sub("#", value_key(v)), _pattern(v, result)) for v, result in cases]
    patterns = _habits([(shape, result) for shape, result in numbered if "#" in shape])
    mapped.patterns = {shape: result for shape, result in patterns.items() if "#" in result}
    mapped.endings = _habits([(_last_word(value), result) for value, result in cases])
    return mapped


def _pattern(value: str, result: str) -> str:
    keeps_numbers = _NUMBER.findall(value_key(value)) == _NUMBER.findall(result)
    return _NUMBER.sub("#", result) if keeps_numbers else result


def _habits(cases: Sequence[tuple[str, str]]) -> dict[str, str]:
    """Repeated cues whose cases all agree, if such agreement predicts each case from the others."""
    groups = _grouped(cases)
    right = tried = 0
    for cue, result in cases:
        others = groups[cue] - Counter([result])
        if len(others) == 1:
            tried += 1
            right += result in others
    if not _holds(right, tried):
        return {}
    repeated = ((cue, seen) for cue, seen in sorted(groups.items()) if seen.total() > 1)
    return {cue: next(iter(seen)) for cue, seen in repeated if len(seen) == 1}


def _holds(right: int, tried: int) -> bool:
    return right >= max(LEAST_CASES, LEAST_SHARE * tried)


def _grouped(pairs: Sequence[tuple[str, str]]) -> Mapping[str, Counter[str]]:
    groups: dict[str, Counter[str]] = defaultdict(Counter)
    for key, result in pairs:
        groups[key][result] += 1
    return groups


def _majority(votes: Counter[str]) -> str | None:
    result, count = votes.most_common(1)[0]
    return result if count >= MAJORITY * votes.total() else None


def _last_word(value: str) -> str:
    return plain(value).casefold().rpartition(" ")[2]
