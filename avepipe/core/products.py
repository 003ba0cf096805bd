"""Products in, values out: what every extractor shares."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import accumulate, pairwise
from operator import sub
from typing import NamedTuple, Protocol

from avepipe.core.markup import FILLER, blank_markup
from avepipe.core.tokens import Token, plain_words, spaced_words, tokenize
from avepipe.errors import InputError

SELLER, MODEL, INFERRED, PERSON = "seller", "model", "inferred", "person"  # a value's sources
MAX_LENGTHS = dict.fromkeys(["product_id", "parent_id", "category"], 1_000)
MAX_LENGTHS |= {"title": 2_000, "description": 100_000}
_CHUNK_CHARACTERS = 500_000
# For `gc.set_threshold`. At Python's own, half of tokenizing goes on searching tuples for cycles.
COLLECT_EVERY = 100_000


@dataclass(frozen=True, slots=True)
class Product:
    category: str
    title: str
    description: str | None = None

    def __post_init__(self) -> None:
        for field in ("title", "description"):
            if len(getattr(self, field) or "") > MAX_LENGTHS[field]:
                raise InputError(f"The {field} is over {MAX_LENGTHS[field]:,} characters. Cut it.")


class Value(NamedTuple):
    attribute: str
    value: str
    field: str | None  # these three are None if the value is inferred
    start: int | None
    end: int | None
    score: float
    normalized: str | None = None
    confidence: float | None = None  # see `cleaning.calibration`

    @property
    def source(self) -> str:
        return MODEL if self.field else INFERRED

    @property
    def place(self) -> tuple[int, int]:
        return self.start or 0, self.end or 0


class Failed(list[Value]):
    """In place of the values of a product that could not be read. A run rejects that product."""

    def __init__(self, reason: str) -> None:
        self.reason = reason


class Text:
    """A product's title or description. `words` are its tokens as `spaced_words` gives them."""

    def __init__(self, field: str, given: str) -> None:
        self.field, self.given, self.visible = field, given, blank_markup(given)
        self._has_entities = "&" in given and ";" in given  # each is longer than its character
        if words := plain_words(self.visible):
            self.words, self.ends = words, list(accumulate(map(len, words), initial=-1))[1:]
            return
        self.words, self.ends = spaced_words(self.tokens), [token.end for token in self.tokens]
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

    def value(self, attribute: str, first: int, last: int, score: float) -> Value | None:
        """The value that these tokens spell, unless HTML markup lies between them."""
        start, end = self.ends[first] - len(self.words[first].lstrip(" ")), self.ends[last]
        if self._has_entities:
            start = self.tokens[first].start
        if (spelling := self.given[start:end]) != self.visible[start:end]:
            return None
        return Value(attribute, spelling, self.field, start, end, score)


class Extractor(Protocol):
    @property
    def version(self) -> str:
        """A hash of the model's content."""

    @property
    def attributes(self) -> Mapping[str, Sequence[str]]:
        """The attributes of each category that the model knows."""

    def extract(self, products: Sequence[Product]) -> list[list[Value]]:
        """Each product's values, best first, or `Failed`. An unknown category has none."""


def read_texts(product: Product) -> list[Text]:
    """The product's fields that hold any token."""
    texts = [Text("title", product.title), _description(product.description or "")]
    return [text for text in texts if text.words]


@lru_cache(maxsize=64)  # variants share theirs
def _description(given: str) -> Text:
    return Text("description", given)


def select_values(
    candidates: Iterable[Value], rank: Callable[[Value], object] = lambda _: 0
) -> list[Value]:
    """Take candidates by `rank`, then by score, skipping overlaps and repeats of an attribute."""
    chosen: list[Value] = []
    by_attribute: dict[str, list[Value]] = {}
    for candidate in sorted(candidates, key=lambda v: (rank(v), -v.score, v.value, v[:5])):
        rivals = by_attribute.setdefault(candidate.attribute, [])
        if not any(_clash(candidate, rival) for rival in rivals):
            rivals.append(candidate)
            chosen.append(candidate)
    return chosen


def _clash(one: Value, other: Value) -> bool:
    (start, end), (other_start, other_end) = one.place, other.place
    overlap = one.field == other.field and start < other_end and other_start < end
    return overlap or one.value.casefold() == other.value.casefold()


def in_chunks(products: Iterable[Product], scale: int = 1) -> Iterator[list[Product]]:
    """Runs of products that are long enough to batch well and short enough to bound memory."""
    chunk: list[Product] = []
    characters = 0
    for product in products:
        chunk.append(product)
        characters += len(product.title) + len(product.description or "")
        if characters >= _CHUNK_CHARACTERS * scale:
            yield chunk
            chunk, characters = [], 0
    if chunk:
        yield chunk
