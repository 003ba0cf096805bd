"""Where the entries of lists, and other values that training has seen, stand in a text."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Set
from functools import lru_cache
from itertools import accumulate

from avepipe.cleaning.rules import Rules
from avepipe.core.answers import value_key
from avepipe.core.names import by_key, name_key
from avepipe.core.products import Product, Text, Value, read_texts
from avepipe.core.tokens import stands_free

MOST_TOKENS = 7
_MARKS = str.maketrans("", "", " -'’®™©")


class Mentions:
    def __init__(self, rules: Rules, attributes: Iterable[str]) -> None:
        self.rules, names = rules, by_key(attributes)
        phrases = {key: set(rules.spellings.commonest.get(key, ())) for key in names}
        for category, name, _ in rules.schema.every_rule():
            phrases.get(name_key(name), set()).update(rules.phrases(category, name))
        self._found = lru_cache(maxsize=64)(
            lambda text: list(self._phrases(text))
        )  # variants share
        self._attributes: dict[str, set[str]] = defaultdict(set)
        for key, own in phrases.items():
            for phrase in own:
                self._attributes[phrase.translate(_MARKS)].add(names[key])

    def find(self, product: Product, attributes: Set[str]) -> list[Value]:
        """Each phrase once, and none that is part of a longer one: `Steel` in `Stainless Steel`."""
        found: dict[tuple[str, str], Value] = {}
        for text in read_texts(product):
            ends: dict[str, int] = {}
            for first, last, names in self._found(text):
                for name in sorted(names & attributes):
                    value = text.value(name, first, last, _prior(text, last))
                    if (
                        value
                        and last > ends.get(name, -1)
                        and self._counts(product.category, value)
                    ):
                        ends[name] = last
                        found.setdefault((name, value_key(value.value)), value)
        return list(found.values())

    def _phrases(self, text: Text) -> Iterator[tuple[int, int, set[str]]]:
        """From left to right, and the longest first."""
        words = "\n".join(text.words).casefold().translate(_MARKS).split("\n")
        for first, word in enumerate(words):
            runs = list(accumulate(words[first : first + MOST_TOKENS])) if word else []
            if not self._attributes.keys().isdisjoint(runs):
                for last, run in reversed(list(enumerate(runs, first))):
                    if (
                        words[last]
                        and run in self._attributes
                        and stands_free(text.tokens, (first, last))
                    ):
                        yield first, last, self._attributes[run]

    def _counts(self, category: str, value: Value) -> bool:
        name, rules = value.attribute, self.rules
        if value_key(value.value) in rules.phrases(category, name):
            return True
        return not rules.of(category, name).is_closed and rules.spellings.knows(name, value.value)


def _prior(text: Text, last: int) -> float:
    """For want of labels: a title says more than a description, and ends with its variant."""
    return 0.5 + (text.field == "title") * (1 + last / len(text.words)) / 10
