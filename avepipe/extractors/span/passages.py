"""From products to the encoder's input: sub-words, windows and batches."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import accumulate, chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from avepipe.core.products import Product
from avepipe.extractors.span.recipe import Recipe
from avepipe.text.texts import Text, read_texts

SHAPES = 11  # special tokens, then five letter cases with and without a space before
MAX_WORD_PIECES = 16
MAX_QUESTION_PIECES = 48
PADDING = -1
REMEMBERED_WORDS = 2**17


class Passage(NamedTuple):
    """One pass of the encoder: a window of a text, and the attributes that are asked of it."""

    product: int
    text: Text
    part: range  # of the text's tokens: all of them, or a sentence
    window: range  # within that
    ids: list[int]
    marks: list[int]  # each sub-word's shape (one-pass reader) or segment (pair reader)
    words: list[int]  # where "no value" and then each word of the window are read
    category: int
    attributes: list[int]


class Batch(NamedTuple):
    """Passages as the arrays that the network takes."""

    ids: NDArray[np.int64]
    marks: NDArray[np.int64]
    words: NDArray[np.int64]
    category: NDArray[np.int64]
    attributes: NDArray[np.int64]


def make_batch(passages: Sequence[Passage]) -> Batch:
    return Batch(
        ids=padded([passage.ids for passage in passages], PADDING),
        marks=padded([passage.marks for passage in passages], 0),
        words=padded([passage.words for passage in passages], PADDING),
        category=np.array([passage.category for passage in passages], dtype=np.int64),
        attributes=padded([passage.attributes for passage in passages], PADDING),
    )


def padded(rows: Sequence[list[int]], filler: int) -> NDArray[np.int64]:
    width = max(map(len, rows))
    return np.array([row + [filler] * (width - len(row)) for row in rows], dtype=np.int64)


def windows(sizes: Sequence[int], budget: int, overlap: int) -> Iterator[range]:
    """Ranges of words of at most `budget` sub-words each, which together cover every word."""
    if sum(sizes) <= budget:
        yield range(len(sizes))
        return
    ends = np.cumsum(sizes)
    start = stop = 0
    while stop < len(sizes):
        stop = int(np.searchsorted(ends, ends[start] - sizes[start] + budget, side="right"))
        yield range(start, stop)
        start = max(stop - overlap, (start + stop + 1) // 2)


class PassageMaker:
    """Knows the encoder's vocabulary and how the model numbers categories and attributes."""

    def __init__(
        self, tokenizer: Tokenizer, recipe: Recipe, attributes: Mapping[str, Sequence[str]]
    ) -> None:
        tokenizer.encode_special_tokens = True
        self.tokenizer = tokenizer
        self.recipe = recipe
        self.attributes = attributes
        self.names = sorted(set(chain(*attributes.values())))
        self.numbers = {name: number for number, name in enumerate(self.names)}
        self._categories = {
            category: (number, [self.numbers[name] for name in attributes[category]])
            for number, category in enumerate(sorted(attributes))
        }
        self._frames = (
            [self._frame(recipe.question(name)) for name in self.names]
            if recipe.reader == "pair"
            else [self._frame(None)]
        )
        self._pieces = lru_cache(REMEMBERED_WORDS)(self._split)

    def passages(
        self, products: Sequence[Product], chosen: Sequence[list[int]] | None = None
    ) -> list[Passage]:
        """Each product is asked its `chosen` attributes, or else all of its category's."""
        passages: list[Passage] = []
        for number, product in enumerate(products):
            if known := self._categories.get(product.category):
                category, attributes = known if chosen is None else (known[0], chosen[number])
                for text in read_texts(product):
                    passages += self._passages_of(number, text, category, attributes)
        return passages

    def _passages_of(
        self, product: int, text: Text, category: int, attributes: list[int]
    ) -> Iterator[Passage]:
        pieces, shapes = zip(*map(self._pieces, text.words), strict=True)
        sizes = list(map(len, pieces))
        parts = [range(len(sizes))]
        if self.recipe.sentence_filter and text.field == "description":
            parts = list(self.recipe.sentence_filter.sentences(text))
        for part in parts:
            # With this overlap, each span lies clear of the cut edges in one window at least.
            overlap = self.recipe.max_span_words + 1
            part_sizes = sizes[part.start : part.stop]
            for sub_range in windows(part_sizes, self.recipe.window_tokens, overlap):
                window = part[sub_range.start : sub_range.stop]
                first = window.start
                stop = window.stop
                ids = list(chain(*pieces[first:stop]))
                own_shapes = list(chain(*shapes[first:stop]))
                for before, after, marks, asked in self._layouts(own_shapes, attributes):
                    words = [0, *accumulate(sizes[first : stop - 1], initial=len(before))]
                    framed = before + ids + after
                    yield Passage(
                        product, text, part, window, framed, marks, words, category, asked
                    )

    def _layouts(
        self, shapes: list[int], attributes: list[int]
    ) -> Iterator[tuple[list[int], list[int], list[int], list[int]]]:
        """For each pass over a window: the ids before and after it, the marks, what is asked."""
        if self.recipe.reader == "one-pass":
            before, after, _ = self._frames[0]
            yield before, after, [0] * len(before) + shapes + [0] * len(after), attributes
            return
        for attribute in attributes:
            before, after, segments = self._frames[attribute]
            yield before, after, [0] * (len(before) + len(shapes)) + segments, [attribute]

    def _frame(self, question: str | None) -> tuple[list[int], list[int], list[int]]:
        """The ids that the tokenizer puts before and after a text, and the latter's segments."""
        pair = None
        if question is not None:
            pair = self.tokenizer.encode(question, add_special_tokens=False)
            pair.truncate(MAX_QUESTION_PIECES)
        text = self.tokenizer.encode("a", add_special_tokens=False)
        framed = self.tokenizer.post_process(text, pair)
        start = framed.special_tokens_mask.index(0)
        stop = start + len(text)
        return framed.ids[:start], framed.ids[stop:], framed.type_ids[stop:]

    def _split(self, word: str) -> tuple[list[int], list[int]]:
        """A word's sub-words, and the shape of each."""
        ids = self.tokenizer.encode(word, add_special_tokens=False).ids[:MAX_WORD_PIECES]
        # A word that the tokenizer drops, such as a lone accent, still needs a position.
        ids = ids or self._frames[0][1][-1:]
        return ids, [_shape(word)] * len(ids)


def _shape(word: str) -> int:
    """Letter case and spacing, which uncased encoders never see."""
    cases = [word.islower(), word.istitle(), word.isupper(), word.strip().isalpha(), True]
    return 1 + 2 * cases.index(True) + word.startswith(" ")
