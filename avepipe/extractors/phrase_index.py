"""Finding many phrases in a text at once, whatever their spacing, letter case and inflection."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Set
from functools import lru_cache

from avepipe.schema.entries import SHORTEST_FORM, stem
from avepipe.text.keys import word_key
from avepipe.text.texts import Text
from avepipe.text.tokens import Span, stands_free, tokenize

LONGEST_PHRASE = 80  # characters


class PhraseIndex:
    """A phrase is known by its words' `word_key`s, joined."""

    def __init__(self) -> None:
        self._keys: set[str] = set()
        self._prefixes: set[str] = set()
        self._by_stem: dict[str, dict[str, str]] = defaultdict(dict)  # for each stemmer
        self._uninflected = lru_cache(maxsize=2**17)(self._uninflected_word)

    def add(self, phrase: str, stemmers: Collection[str] = ()) -> str:
        """Add a phrase, and return its key. With `stemmers`, its inflected forms are found too."""
        key = word_key(phrase)
        if key not in self._keys and len(key) <= LONGEST_PHRASE:
            self._keys.add(key)
            self._prefixes.update(key[:length] for length in range(1, len(key) + 1))
        if stemmers:
            for token in tokenize(phrase.casefold()):
                for name in stemmers:
                    self._by_stem[name].setdefault(stem(name, token.text), word_key(token.text))
        return key

    def find(self, text: Text, keys: list[str], breaks: Set[int]) -> list[tuple[Span, str]]:
        """Each phrase in the text, from left to right and the longest first.

        None crosses a break.
        """
        hits = list(self._runs(text, keys, breaks))
        if self._by_stem and (uninflected := list(map(self._uninflected, text.words))) != keys:
            hits = list(dict.fromkeys([*hits, *self._runs(text, uninflected, breaks)]))
            hits.sort(key=lambda hit: (hit[0][0], -hit[0][1]))
        return hits

    def _runs(self, text: Text, keys: list[str], breaks: Set[int]) -> Iterator[tuple[Span, str]]:
        prefixes = self._prefixes
        for first in [place for place, key in enumerate(keys) if key in prefixes]:
            run = keys[first]
            last = first
            runs = []
            while run in prefixes:
                if keys[last] and run in self._keys:
                    runs.append(((first, last), run))
                last += 1
                if last == len(keys) or last in breaks:
                    break
                run += keys[last]
            for span, run in reversed(runs):
                if stands_free(text.words, span):
                    yield span, run

    def _uninflected_word(self, word: str) -> str:
        """The key of a phrase's word with the same stem, or else the word's own."""
        key = word_key(word)
        word = word.strip().casefold()
        if key in self._keys or len(word) < SHORTEST_FORM:
            return key
        forms = (by_stem.get(stem(name, word)) for name, by_stem in self._by_stem.items())
        return next(filter(None, forms), key)
