"""A product's title, description and keywords, each as words with their places."""

import re
from bisect import bisect_right
from functools import cached_property, lru_cache
from itertools import accumulate, pairwise
from operator import sub

from avepipe.core.products import Product, Value
from avepipe.text.markup import FILLER, blank_markup
from avepipe.text.tokens import Token, plain_words, spaced_words, tokenize


class Text:
    """One of a product's fields. `words` are its tokens as `spaced_words` gives them."""

    def __init__(self, field: str, raw: str) -> None:
        self.field = field
        self.raw = raw
        self.visible = blank_markup(raw)
        self._has_entities = "&" in raw and ";" in raw  # each is longer than its character
        if words := plain_words(self.visible):
            self.words = words
            self.ends = list(accumulate(map(len, words), initial=-1))[1:]
            return
        self.words = spaced_words(self.tokens)
        self.ends = [token.end for token in self.tokens]
        if FILLER in self.visible:  # a tag such as `<b>` is no space
            for place, (before, token) in enumerate(pairwise(self.tokens), start=1):
                if not self.visible[before.end : token.start].strip(FILLER):
                    self.words[place] = token.text

    @cached_property
    def tokens(self) -> list[Token]:
        return tokenize(self.visible)

    def columns(self) -> tuple[list[str], list[int], list[int]]:
        """The tokens, their starts and their ends."""
        words = [word.lstrip(" ") for word in self.words]
        if self._has_entities:
            return words, [token.start for token in self.tokens], self.ends
        return words, list(map(sub, self.ends, map(len, words))), self.ends

    def place(self, first: int, last: int) -> tuple[int, int] | None:
        """Where these tokens start and end, unless HTML markup lies between them."""
        start = self.ends[first] - len(self.words[first].lstrip(" "))
        end = self.ends[last]
        if self._has_entities:
            start = self.tokens[first].start
        return (start, end) if self.raw[start:end] == self.visible[start:end] else None

    def value(self, attribute: str, first: int, last: int, score: float) -> Value | None:
        if not (place := self.place(first, last)):
            return None
        return Value(attribute, self.raw[place[0] : place[1]], self.field, *place, score)

    def tokens_after(self, pattern: re.Pattern[str]) -> set[int]:
        """The number of the first token after each match."""
        return {bisect_right(self.ends, match.start()) for match in pattern.finditer(self.raw)}


def read_texts(product: Product) -> list[Text]:
    """The product's title and description, if they hold any token."""
    texts = [_short_text("title", product.title), _description(product.description or "")]
    return [text for text in texts if text.words]


def read_keywords(product: Product) -> list[Text]:
    text = _short_text("keywords", product.keywords or "")
    return [text] if text.words else []


# Each extractor reads a chunk of products in turn, and the first one's work serves the others.
_short_text = lru_cache(maxsize=2**14)(Text)


@lru_cache(maxsize=64)  # variants share theirs
def _description(raw: str) -> Text:
    return Text("description", raw)
