"""Which entry of a list a phrase stands for, however it is accented or inflected."""

from collections.abc import Collection, Mapping
from functools import cache, lru_cache
from typing import Any

import regex

from avepipe.text.keys import plain, unaccented, value_key, word_key
from avepipe.text.language import LANGUAGES

SHORTEST_FORM = 4  # letters; `lã` is wool, but `la` is not
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})
_WORD = regex.compile(r"\p{L}+|\S")


class Entries:
    """`phrases` give each spelling's entry. They are inflected as in the given `languages`."""

    def __init__(self, phrases: Mapping[str, str], languages: Collection[str] = ()) -> None:
        self.phrases = phrases
        self.stemmers = sorted(filter(None, {LANGUAGES[code].stemmer for code in languages}))
        self.entries = list(dict.fromkeys(phrases.values()))
        self._exact = {value_key(phrase): entry for phrase, entry in phrases.items()}
        self._forms: dict[tuple[str, ...], set[str]] = {}
        for phrase, entry in phrases.items():
            for form in self._forms_of(phrase):
                self._forms.setdefault(form, set()).add(entry)
            self._forms.setdefault(("", word_key(without_umlauts(phrase))), set()).add(entry)

    def find(self, value: str, shortest: int = SHORTEST_FORM) -> str | None:
        """The value's entry. None if it is no form of an entry, or could be one of several."""
        if entry := self._exact.get(value_key(value)):
            return entry
        matches = (self._forms[form] for form in self._forms_of(value) if form in self._forms)
        entries = next(matches, set())
        return min(entries) if len(entries) == 1 and len(plain(value)) >= shortest else None

    def _forms_of(self, phrase: str) -> list[tuple[str, ...]]:
        words = list(filter(word_key, _WORD.findall(plain(phrase).casefold())))
        stemmed = [(name, *(stem(name, word) for word in words)) for name in self.stemmers]
        return [("", unaccented(value_key(phrase)).replace("colour", "color")), *stemmed]


def without_umlauts(phrase: str) -> str:
    """German as it is typed without umlauts: `gruen`."""
    return phrase.casefold().translate(_UMLAUTS)


@lru_cache(maxsize=2**17)
def stem(stemmer: str, word: str) -> str:
    """The word's stem. A very short stem would join unrelated words, so such a word stays whole."""
    stemmed = word_key(_stemmer(stemmer).stemWord(word))
    return stemmed if len(stemmed) >= SHORTEST_FORM - 1 else word_key(word)


@cache
def _stemmer(name: str) -> Any:
    from Stemmer import Stemmer

    return Stemmer(name)
