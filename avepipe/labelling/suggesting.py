"""An extractor's values as unchecked labels."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from avepipe.cleaning.rules import Rules
from avepipe.core.answers import by_attribute
from avepipe.core.categories import Categories
from avepipe.core.labels import Labelled
from avepipe.core.names import by_key, name_key
from avepipe.core.products import Extractor, Failed, Value


def with_suggestions(
    rows: Sequence[Labelled], extractor: Extractor, found: Sequence[list[Value]], rules: Rules
) -> list[Labelled]:
    """For the wanted attributes that the extractor knows. Where it found none, they are absent."""
    categories = Categories(extractor.attributes)

    def suggested(row: Labelled, values: list[Value]) -> Labelled:
        category, grouped = row.product.category, by_attribute(values)
        known = by_key(extractor.attributes.get(categories.find(category) or "", ()))
        names = [n for n in rules.schema.wanted(category) if name_key(n) in known]
        answers = {}
        for name in [] if isinstance(values, Failed) else names:
            own = (rules.answer(category, name, v.value) for v in grouped.get(name_key(name), []))
            most = None if rules.of(category, name).multiple else 1
            answers[name] = list(dict.fromkeys(own))[:most]
        return replace(row, attributes=row.attributes | answers, checked=False)

    return [suggested(row, values) for row, values in zip(rows, found, strict=True)]


def doubt(values: Sequence[Value]) -> float:
    """From 0 to 1. A product in which a model finds nothing may have nothing, or be new to it."""
    return fmean(1 - abs(2 * value.score - 1) for value in values) if values else 0.5
