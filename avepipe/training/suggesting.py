"""An extractor's values as unchecked labels."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from statistics import fmean

from avepipe.core.labels import Labelled
from avepipe.core.names import by_key, name_key
from avepipe.core.products import Extractor, Failed, Value, by_attribute
from avepipe.model.listings import ListingReader
from avepipe.model.model import Model
from avepipe.model.selector import untrained_selector
from avepipe.schema.categories import Categories
from avepipe.schema.rules import Rules
from avepipe.schema.schema import Schema
from avepipe.schema.spellings import Spellings


def with_suggestions(
    rows: Sequence[Labelled],
    extractor: Extractor,
    found: Sequence[list[Value]],
    rules: Rules,
    *,
    finds_any_value: bool = True,
) -> list[Labelled]:
    """For the wanted attributes that the extractor knows. Where it found none, they are absent.

    Unless it `finds_any_value`, its silence says nothing of an attribute that is free text.
    """
    categories = Categories(extractor.attributes)

    def suggested(row: Labelled, values: list[Value]) -> Labelled:
        category, grouped = row.product.category, by_attribute(values)
        known = by_key(extractor.attributes.get(categories.find(category) or "", ()))
        names = [n for n in rules.schema.wanted(category) if name_key(n) in known]
        answers = {}
        for name in [] if isinstance(values, Failed) else names:
            own = (rules.answer(category, name, v.value) for v in grouped.get(name_key(name), []))
            rule = rules.of(category, name)
            suggestions = list(dict.fromkeys(own))[: None if rule.multiple else 1]
            if suggestions or finds_any_value or rule.is_listed or rule.unit or rule.count:
                answers[name] = suggestions
        return replace(row, attributes=row.attributes | answers, checked=False)

    return [suggested(row, values) for row, values in zip(rows, found, strict=True)]


def doubt(values: Sequence[Value]) -> float:
    """From 0 to 1. A product in which a model finds nothing may have nothing, or be new to it."""
    return fmean(1 - abs(2 * value.score - 1) for value in values) if values else 0.5


def phrase_model(schema: Schema, categories: Iterable[str]) -> Model:
    """What the schema alone can find: its lists, amounts and named lines, in the fixed order."""
    attributes = {category: schema.wanted(category) for category in sorted(categories)}
    rules = Rules(schema, Spellings())
    return Model(attributes, rules, untrained_selector(ListingReader(rules, attributes)))
