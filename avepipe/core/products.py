"""Products in, values out: what every extractor shares."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, TypeVar

from avepipe.core.names import name_key
from avepipe.errors import InputError

SELLER, MODEL, INFERRED, PERSON = "seller", "model", "inferred", "person"  # a value's sources
MAX_LENGTHS = dict.fromkeys(["product_id", "parent_id", "category"], 1_000)
MAX_LENGTHS |= {"title": 2_000, "description": 100_000, "keywords": 100_000}
FIELDS = ("title", "description", "keywords")
_CHUNK_CHARACTERS = 300_000
# For `gc.set_threshold`: more objects than a chunk makes. They hold no cycles, and end with it.
COLLECT_EVERY = 2_000_000
_Found = TypeVar("_Found", bound=Any)  # with an attribute, a value and a score


@dataclass(frozen=True, slots=True)
class Product:
    category: str
    title: str
    description: str | None = None
    keywords: str | None = None  # short texts, such as tags, one a line

    def __post_init__(self) -> None:
        for field in FIELDS:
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
    confidence: float | None = None  # see `model.confidence`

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


class Extractor(Protocol):
    @property
    def version(self) -> str:
        """A hash of the model's content."""

    @property
    def attributes(self) -> Mapping[str, Sequence[str]]:
        """The attributes of each category that the model knows."""

    def extract(self, products: Sequence[Product]) -> list[list[Value]]:
        """Each product's values, best first, or `Failed`. An unknown category has none."""


def select_values(
    candidates: Iterable[Value], rank: Callable[[Value], object] = lambda _: 0
) -> list[Value]:
    """Take candidates by `rank`, then by score, skipping overlaps and repeats of an attribute."""
    chosen: list[Value] = []
    by_attribute: dict[str, list[Value]] = {}
    for candidate in sorted(candidates, key=lambda v: (rank(v), -v.score, v.value, v[:5])):
        rivals = by_attribute.setdefault(candidate.attribute, [])
        if not rivals or not any(_clash(candidate, rival) for rival in rivals):
            rivals.append(candidate)
            chosen.append(candidate)
    return chosen


def _clash(one: Value, other: Value) -> bool:
    (start, end) = one.place
    (other_start, other_end) = other.place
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
            chunk = []
            characters = 0
    if chunk:
        yield chunk


def by_attribute(values: Iterable[_Found]) -> dict[str, list[_Found]]:
    """The values under each attribute's key, best first."""
    grouped: dict[str, list[_Found]] = {}
    for value in sorted(values, key=lambda value: (-value.score, value.value)):
        grouped.setdefault(name_key(value.attribute), []).append(value)
    return grouped


def best_values(values: Iterable[Value]) -> dict[str, Value]:
    return {key: best for key, (best, *_) in by_attribute(values).items()}
