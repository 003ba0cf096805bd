"""What the schema alone finds in a text: the entries of its lists, and amounts in its units."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from avepipe.cleaning import units
from avepipe.cleaning.mentions import Mentions
from avepipe.cleaning.rules import Rules
from avepipe.cleaning.spellings import Spellings
from avepipe.cleaning.vetting import vetted
from avepipe.core.products import Product, Value, read_texts, select_values
from avepipe.core.schema import Attribute, Schema

_NUMBER = r"(?<![\w.,/])\d+(?:[.,/]\d+)*[ -]?"
_PACKED = r"|\b(?:pack|set|case|box) of \d+\b"


class ListExtractor:
    def __init__(self, schema: Schema, categories: Iterable[str]) -> None:
        self.version, self.rules = schema.version, Rules(schema, Spellings())
        self._mentions = Mentions(self.rules, schema.names.values())
        self._amounts: dict[str, dict[str, str]] = {}
        self.attributes: dict[str, list[str]] = {}
        for category in categories:
            rules = {name: schema.rule(category, name) for name in schema.wanted(category)}
            dimensions = {name: _dimension(rule) for name, rule in rules.items()}
            shared = Counter(dimensions.values())  # nothing here tells a width from a height
            self._amounts[category] = {n: d for n, d in dimensions.items() if d and shared[d] == 1}
            listed = (name for name, rule in rules.items() if rule.is_listed)
            self.attributes[category] = [*listed, *self._amounts[category]]

    def extract(self, products: Sequence[Product]) -> list[list[Value]]:
        return [vetted(p, select_values(self._found(p)), self.rules.spellings) for p in products]

    def _found(self, product: Product) -> Iterator[Value]:
        yield from self._mentions.find(product, set(self.attributes.get(product.category, ())))
        for name, dimension in self._amounts.get(product.category, {}).items():
            for text in read_texts(product):
                match = _amount(dimension).search(text.visible)
                if match and self.rules.normalize(product.category, name, match[0]):
                    score = 0.6 if text.field == "title" else 0.5
                    yield Value(
                        name, text.given[slice(*match.span())], text.field, *match.span(), score
                    )


def _dimension(rule: Attribute) -> str | None:
    return "count" if rule.count else rule.unit and units.dimension_of(units.pint_name(rule.unit))


@cache
def _amount(dimension: str) -> re.Pattern[str]:
    # `2 in 1` is no length, and `24 ct` seldom a weight.
    spelled = set(units.spellings([dimension])) - {"in", *["ct", "cts"] * (dimension == "mass")}
    pattern = _NUMBER + units.unit_pattern(spelled) + _PACKED * (dimension == "count")
    return re.compile(pattern, re.IGNORECASE)
