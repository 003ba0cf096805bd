"""A value as a shop's field should have it, so that its filter offers each choice once."""

import re
from collections import Counter
from decimal import Decimal
from difflib import SequenceMatcher

from avepipe.io.shops.shop import WRONG_TYPE, Field, LeftOut, Shop
from avepipe.schema.rules import Rules, with_unit
from avepipe.text import units
from avepipe.text.amounts import written_unit
from avepipe.text.claims import NO, YES
from avepipe.text.keys import plain, unaccented, value_key
from avepipe.text.qualifiers import topics

UNREADABLE = "it is no amount, or could be two: correct it, or give the schema a `decimal_mark`"
_BARE = re.compile(r"(\d+(?:\.\d\d?)?)(k?)", re.IGNORECASE)
ALIKE = 0.7
NO_ENTRY = "the shop has no such entry: give it to one product, and export again"
PAIRS = [("TRUE", "FALSE"), ("true", "false"), ("1", "0")]


class Speller:
    """Spells one attribute's values in one category. `uses` counts its field's exported values."""

    def __init__(
        self, shop: Shop, field: Field, uses: Counter[str], rules: Rules, category: str, name: str
    ) -> None:
        self.shop = shop
        self.field = field
        self.uses = uses
        self.rules = rules
        self.category = category
        self.name = name
        self.rule = rules.of(category, name)
        self._holds_no_text = any(use.startswith(("gid://", "{")) for use in uses)
        self._shops: dict[str, str] = {}
        for value, _ in uses.most_common():
            if self._is_in_the_unit(value) and not self._is_a_kind_of_its_entry(value):
                self._shops.setdefault(self.key(value), value)
        self._spelled = {self._folded(value): value for value, _ in reversed(uses.most_common())}

    def key(self, value: str) -> str:
        """Equal for all spellings of one value."""
        return self._folded(self._normalized(value) or value)

    def spelled(self, value: str) -> str:
        normalized = self._normalized(value)
        same = None if self.rule.unit else self._spelled.get(self._folded(value))
        if shops := same or self._shops.get(self.key(value)):
            return shops
        if self.field.is_closed:
            raise LeftOut(NO_ENTRY)
        if self._holds_no_text:
            raise LeftOut(WRONG_TYPE)
        if self.rule.unit:
            return self._amount(normalized)
        if not normalized or self.rule.identifier:
            return value
        if self.rule.yes_no:
            return self._yes_or_no(value, normalized)
        return normalized

    def _amount(self, number: str | None) -> str:
        if not number:
            raise LeftOut(UNREADABLE)
        holds_numbers = self.field.is_numeric or (self.uses and all(map(_is_number, self.uses)))
        return (
            number if holds_numbers and self._is_in_the_unit("1") else with_unit(number, self.rule)
        )

    def _normalized(self, value: str) -> str | None:
        if self.rule.unit and not self.rule.bare_unit and (bare := _BARE.fullmatch(value)):
            return f"{Decimal(bare[1]) * (1_000 if bare[2] else 1):f}"  # a person's, in that unit
        has_rule = self.rule.is_listed or self.rule.unit or self.rule.count or self.rule.identifier
        return self.rules.normalize(self.category, self.name, value) if has_rule else None

    def _folded(self, value: str) -> str:
        """A value's key. Shopify's own fields hold handles, which have no accents."""
        return value_key(unaccented(value) if self.field.is_closed else value)

    def _is_in_the_unit(self, value: str) -> bool:
        if not self.rule.unit:
            return True
        if value.endswith(("k", "K")) and _BARE.fullmatch(value):
            return False
        unit = written_unit(plain(value)) or self.rule.bare_unit or self.rule.unit
        return units.pint_name(unit) == units.pint_name(self.rule.unit)

    def _is_a_kind_of_its_entry(self, value: str) -> bool:
        """`Gray` only spells Grey, but `Navy` is a kind of Blue."""
        entry = self.rule.values and self._normalized(value)
        if not entry or not topics(self.name) & {"colour", "material", "taste"}:
            return False
        return SequenceMatcher(None, self._folded(entry), self._folded(value)).ratio() < ALIKE

    def _yes_or_no(self, value: str, answer: str) -> str:
        used = (pair for pair in PAIRS if not self.uses.keys().isdisjoint(pair))
        pair = next(used, () if self.uses else self.shop.yes_and_no)
        return pair[(YES, NO).index(answer)] if pair else value


def _is_number(value: str) -> bool:
    return value.replace(".", "", 1).isdigit()
