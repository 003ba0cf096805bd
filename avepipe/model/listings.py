"""Products as the columns that candidates are made from."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import IntEnum
from functools import cache, cached_property, lru_cache
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from avepipe.core.names import name_key
from avepipe.core.products import FIELDS, Product, Value
from avepipe.extractors.mentions import Mention, Proposer
from avepipe.extractors.phrases import PhraseMatcher
from avepipe.schema.rules import Rules
from avepipe.text.claims import NO, YES
from avepipe.text.keys import answer_key, text_hash

TITLE, DESCRIPTION, KEYWORDS = range(len(FIELDS))
_PLURAL = re.compile("(?<=[a-z]{3})s$")
_AROUND = ("second_before", "word_before", "word_after", "second_after")


class Kind(IntEnum):
    SINGLE = 0
    ONE_OF_SEVERAL = 1
    YES = 2
    NO = 3


class Answer(NamedTuple):
    """What a value says. Spellings of one value, and equal amounts, give one answer."""

    answer: int  # a hash, which no other attribute's answers share
    kind: Kind
    fits_rule: bool  # a closed list has it, or it can be read as the amount that is wanted


class Listings(NamedTuple):
    """What has been found in some products. Products and attributes are known by their numbers."""

    # Hashes of each product's `category`, and of its title's `opening`, which is mostly a brand.
    groups: pd.DataFrame
    mentions: pd.DataFrame
    open_cells: pd.DataFrame  # each `product` and `attribute` that the schema lets be guessed
    vectors: sparse.csr_array | None  # TF-IDF, unless the model has no use for them

    def take(self, products: NDArray[np.int64]) -> "Listings":
        """Only these products, numbered from zero. They must be in order."""

        def taken(rows: pd.DataFrame) -> pd.DataFrame:
            rows = rows[np.isin(rows["product"], products)]
            return rows.assign(product=np.searchsorted(products, rows["product"]))

        vectors = None if self.vectors is None else self.vectors[products]
        return Listings(
            self.groups.iloc[products], taken(self.mentions), taken(self.open_cells), vectors
        )


class ListingReader:
    """Numbers a model's attributes, and finds each product's mentions and their answers."""

    def __init__(self, rules: Rules, attributes: Mapping[str, Sequence[str]]) -> None:
        self.rules = rules
        self.attributes = attributes
        self.names = sorted(set(chain(*attributes.values())))
        self.numbers = {name: number for number, name in enumerate(self.names)}
        self.answer = lru_cache(maxsize=2**17)(self._answer)
        yes_no = {name_key(name) for _, name, rule in rules.schema.every_rule() if rule.yes_no}
        self._yes_no = [number for name, number in self.numbers.items() if name_key(name) in yes_no]
        self._guessable = cache(self._guessable_in)
        self._entries: dict[tuple[int, int], dict[int, str]] = {}

    @cached_property
    def matcher(self) -> PhraseMatcher:
        return PhraseMatcher(self.rules, self.attributes)

    def mentions(self, products: Sequence[Product]) -> pd.DataFrame:
        mentions = self._table(products, map(self.matcher.mentions, products))
        # What follows a name may be anything. Only a marked line is worth asking a person about.
        is_worth_asking = mentions["is_named"] & ~mentions["attribute"].isin(self._yes_no)
        is_noise = (mentions["proposer"] == Proposer.LINE) & ~is_worth_asking
        return mentions[mentions["fits_rule"] | ~is_noise].assign(span_score=0.0)

    def listings(
        self, products: Sequence[Product], mentions: pd.DataFrame, vectors: sparse.csr_array | None
    ) -> Listings:
        guessable = [self._guessable(product.category) for product in products]
        open_cells = {
            "product": np.repeat(np.arange(len(products)), list(map(len, guessable))),
            "attribute": np.fromiter(chain(*guessable), int),
        }
        groups = {
            "category": hashes(product.category for product in products),
            "opening": hashes(
                product.title.lstrip().partition(" ")[0].lower() for product in products
            ),
        }
        return Listings(pd.DataFrame(groups), mentions, pd.DataFrame(open_cells), vectors)

    def with_spans(
        self, listings: Listings, products: Sequence[Product], spans: Sequence[Sequence[Value]]
    ) -> Listings:
        """Add each product's vetted spans to its mentions."""
        parts = [
            [part for span in values for part in self.rules.part_values(product.category, span)]
            for product, values in zip(products, spans, strict=True)
        ]
        table = self._table(products, (list(map(_as_mention, values)) for values in parts))
        table["span_score"] = np.fromiter((part.score for part in chain(*parts)), float)
        return listings._replace(mentions=pd.concat([listings.mentions, table], ignore_index=True))

    def entry(self, category: str, attribute: int, answer: int) -> str | None:
        """The entry of the attribute's list, or else the labels' value, that gives this answer."""
        name = self.names[attribute]
        rule = self.rules.of(category, name)
        if (key := (id(rule), attribute)) not in self._entries:  # categories share their rules
            used = self.rules.spellings.commonest.get(name_key(name), {}).values()
            values = [*reversed(used), *self.rules.entries(category, name).entries]
            answers = ((self.answer(category, name, value), value) for value in values)
            self._entries[key] = {read.answer: value for read, value in answers if read.fits_rule}
        return self._entries[key].get(answer)

    def _table(
        self, products: Sequence[Product], mentions: Iterable[list[Mention]]
    ) -> pd.DataFrame:
        by_product = list(mentions)
        flat = list(chain(*by_product))
        columns = dict(zip(Mention._fields, _columns(flat, len(Mention._fields)), strict=True))
        numbers = np.repeat(np.arange(len(products)), list(map(len, by_product)))
        categories = [products[number].category for number in numbers.tolist()]
        answers = list(map(self.answer, categories, columns["attribute"], columns["value"]))
        answer, kind, fits_rule = _columns(answers, len(Answer._fields))
        table = {
            "product": numbers,
            "attribute": np.fromiter(map(self.numbers.__getitem__, columns.pop("attribute")), int),
            "answer": np.array(answer, np.uint64),
            "kind": np.fromiter(kind, int),
            "fits_rule": np.array(fits_rule, bool),
            "value": np.array(columns.pop("value"), object),
            "field": np.fromiter(map(FIELDS.index, columns.pop("field")), int),
            **{name: hashes(columns.pop(name)) for name in _AROUND},
        }
        for name, column in columns.items():
            table[name] = np.fromiter(
                column, bool if Mention.__annotations__[name] is bool else int
            )
        return pd.DataFrame(table)

    def _answer(self, category: str, attribute: str, value: str) -> Answer:
        rule = self.rules.of(category, attribute)
        is_read = rule.is_listed or rule.unit or rule.count
        form = self.rules.normalize(category, attribute, value) if is_read else None
        kind = Kind.ONE_OF_SEVERAL if rule.multiple else Kind.SINGLE
        if rule.yes_no:
            kind = {YES: Kind.YES, NO: Kind.NO}.get(form or "", kind)
        fits_rule = bool(form) or not is_read or rule.open
        singular = _PLURAL.sub("", answer_key(form or value))
        return Answer(text_hash(f"{attribute}\t{singular}"), kind, fits_rule)

    def _guessable_in(self, category: str) -> list[int]:
        names = self.attributes.get(category, ())
        return [self.numbers[name] for name in names if self.rules.of(category, name).infer]


def hashes(texts: Iterable[str]) -> NDArray[np.uint64]:
    return np.fromiter(map(text_hash, texts), np.uint64)


def row_hashes(*columns: "pd.Series | NDArray[np.integer] | int") -> NDArray[np.uint64]:
    """One hash for each row of these columns of whole numbers."""
    total = np.zeros(1, np.uint64)
    for column in columns:
        total = (total ^ np.asarray(column).astype(np.uint64)) * np.uint64(0x9E3779B97F4A7C15)
        total ^= total >> np.uint64(29)
        total += np.uint64(1)
    return total


def cell_keys(rows: pd.DataFrame) -> NDArray[np.int64]:
    """Equal for the rows of one product and attribute."""
    keys: NDArray[np.int64] = rows["product"].to_numpy() << 24 | rows["attribute"].to_numpy()
    return keys


def answer_keys(rows: pd.DataFrame) -> NDArray[np.uint64]:
    """Equal for the rows of one product and answer."""
    return row_hashes(rows["product"], rows["answer"])


def _as_mention(span: Value) -> Mention:
    return Mention(span.attribute, span.value, span.field or "", *span.place, Proposer.SPAN)


def _columns(rows: Sequence[tuple[object, ...]], width: int) -> Iterator[list[Any]]:
    cells = list(chain.from_iterable(rows))  # `zip` would make an iterator for each row
    return (cells[column::width] for column in range(width))
