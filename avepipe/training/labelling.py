"""Choosing the products that a person should label, and suggesting their values."""

import heapq
import math
import random
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from statistics import fmean

from avepipe.core.labels import PICKED, RANDOM, Labelled
from avepipe.core.names import by_key, name_key
from avepipe.core.products import Extractor, Failed, Product, Value, by_attribute
from avepipe.extractors.tfidf import words_of
from avepipe.model.listings import ListingReader
from avepipe.model.model import Model
from avepipe.model.selector import untrained_selector
from avepipe.schema.categories import Categories
from avepipe.schema.rules import Rules
from avepipe.schema.schema import Schema
from avepipe.schema.spellings import Spellings
from avepipe.training.families import families

LEAST_RANDOM = 30  # rows, unless that is over three in ten; otherwise one in ten
DECAY = 0.4  # what a word is still worth, each time that a labelled product has it

Word = tuple[str, str]  # with its category


def pick(
    pool: Sequence[Labelled],
    count: int,
    done: Sequence[Labelled] = (),
    doubts: Mapping[Product, float] | None = None,
    seed: int = 0,
) -> list[Labelled]:
    """Choose `count` rows, random and picked ones mixed, from families that are not `done`.

    The random rows stand for the catalog, and the picked ones teach most.
    """
    every = [*done, *pool]
    rng = random.Random(seed)
    family = dict(zip((row.product for row in every), families(every).tolist(), strict=True))
    taken = {family[row.product] for row in done}
    # Sorted so, a row comes early in proportion to the products that it stands for.
    shuffled = sorted(pool, key=lambda row: rng.expovariate(row.weight))
    rows = list({family[r.product]: r for r in reversed(shuffled)}.values())
    places = {id(row): place for place, row in enumerate(shuffled)}
    rows = sorted((r for r in rows if family[r.product] not in taken), key=lambda r: places[id(r)])
    count = min(count, len(rows))
    aside = max(count // 10, min(LEAST_RANDOM, count * 3 // 10))
    picked = _most_telling(rows[aside:], count - aside, done, doubts or {})
    spread = [
        (place / len(kind_rows), replace(row, chosen=kind, weight=1.0))
        for kind, kind_rows in ((RANDOM, rows[:aside]), (PICKED, picked))
        for place, row in enumerate(kind_rows)
    ]
    return [row for _, row in sorted(spread, key=lambda pair: pair[0])]


def _most_telling(
    rows: Sequence[Labelled], count: int, done: Sequence[Labelled], doubts: Mapping[Product, float]
) -> list[Labelled]:
    """Pick rows one by one, each with most of the common words that no labelled product has yet."""
    words = [_words(row.product) for row in rows]
    uses = Counter(word for row_words in words for word in row_words)
    shown = Counter(word for row in done for word in _words(row.product))

    def worth(number: int) -> float:
        row_words = words[number]
        gain = math.fsum(math.log(uses[word] + 0.2) * DECAY ** shown[word] for word in row_words)
        return gain / math.sqrt(len(row_words) + 1) * (0.5 + doubts.get(rows[number].product, 0))

    # Worth only falls, so a row that is still first once it is brought up to date is the best.
    heap = sorted((-worth(number), number) for number in range(len(rows)))
    picked = list[Labelled]()
    while heap and len(picked) < count:
        _, number = heapq.heappop(heap)
        if heap and (entry := (-worth(number), number)) > heap[0]:
            heapq.heappush(heap, entry)
        else:
            picked.append(rows[number])
            shown.update(words[number])
    return picked


def _words(product: Product) -> set[Word]:
    return {(product.category, "0" if w.isdigit() else w) for w in words_of(product.title)}


def with_suggestions(
    rows: Sequence[Labelled],
    extractor: Extractor,
    by_product: Sequence[list[Value]],
    rules: Rules,
    *,
    finds_any_value: bool = True,
) -> list[Labelled]:
    """Fill in the extractor's values for the attributes that it knows. No value means absent.

    Unless it `finds_any_value`, its silence says nothing of an attribute that is free text.
    """
    categories = Categories(extractor.attributes)

    def suggested(row: Labelled, values: list[Value]) -> Labelled:
        category = row.product.category
        grouped = by_attribute(values)
        known = by_key(extractor.attributes.get(categories.find(category) or "", ()))
        names = [n for n in rules.schema.wanted(category) if name_key(n) in known]
        answers = {}
        if not isinstance(values, Failed):
            for name in names:
                as_answers = (
                    rules.answer(category, name, v.value) for v in grouped.get(name_key(name), [])
                )
                rule = rules.of(category, name)
                suggestions = list(dict.fromkeys(as_answers))[: None if rule.multiple else 1]
                if suggestions or finds_any_value or rule.is_listed or rule.unit or rule.count:
                    answers[name] = suggestions
        return replace(row, attributes=row.attributes | answers, checked=False)

    return [suggested(row, values) for row, values in zip(rows, by_product, strict=True)]


def doubt(values: Sequence[Value]) -> float:
    """How unsure a model is of a product, from 0 to 1. Finding nothing counts as a half."""
    return fmean(1 - abs(2 * value.score - 1) for value in values) if values else 0.5


def phrase_model(schema: Schema, categories: Iterable[str]) -> Model:
    """What the schema alone can find: its lists, amounts and named lines, in the fixed order."""
    attributes = {category: schema.wanted(category) for category in sorted(categories)}
    rules = Rules(schema, Spellings())
    return Model(attributes, rules, untrained_selector(ListingReader(rules, attributes)))
