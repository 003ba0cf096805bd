"""Precedence: which value is published for each attribute, and what a person should look at."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from avepipe.cleaning.normalize import Normalize
from avepipe.core.answers import best_values, is_right, plain
from avepipe.core.markup import decode_entities
from avepipe.core.names import name_key
from avepipe.core.products import Value

SELLER, MODEL, PERSON = "seller", "model", "person"
UNSURE = "below the target precision"
DISAGREES = "differs from the seller"
TEXT_CHANGED = "text changed since the correction"
REASONS = (UNSURE, DISAGREES, TEXT_CHANGED)


class Suggestion(NamedTuple):
    attribute: str
    value: str
    normalized: str | None
    confidence: float | None
    model_version: str
    score: float = 0.0


class Correction(NamedTuple):
    attribute: str
    values: list[str]  # none, if the product has no such value
    seller_values: list[str]  # those that the person saw
    same_text: bool

    def stands(self, given: list[str], real: list[str]) -> bool:
        """Not if the seller has since changed the value, or withdrawn one that this confirmed."""
        if sorted(given) == sorted(self.seller_values):
            return True
        confirmed = {*map(plain, self.values)} <= {*map(plain, self.seller_values)}
        return not real and not (self.values and confirmed)


class Decision(NamedTuple):
    attribute: str
    source: str | None  # None if nothing is published
    values: list[str]
    normalized: list[str | None]
    suggestion: str | None
    confidence: float | None
    model_version: str | None
    review: str | None  # why it is in the review queue


def meets(found: Suggestion | Value, target_precision: float) -> bool:
    return (found.confidence or 0) >= target_precision


@dataclass(frozen=True)
class Policy:
    target_precision: float
    is_placeholder: Callable[[str], bool]
    normalize: Normalize

    def decide(
        self,
        category: str,
        seller: Iterable[tuple[str, Sequence[str]]],
        suggestions: Iterable[Suggestion],
        corrections: Iterable[Correction],
    ) -> list[Decision]:
        """A correction comes first, then the seller's value, and the model fills what is left."""
        names: dict[str, str] = {}
        given: dict[str, list[str]] = {}
        for name, values in seller:
            given.setdefault(name_key(name), []).extend(values)
            names[name_key(name)] = name
        corrected = {name_key(c.attribute): c for c in corrections}
        found = best_values(s for s in suggestions if not self.is_placeholder(s.value))
        named: Mapping[str, Correction | Suggestion] = {**corrected, **found}
        names |= {key: item.attribute for key, item in named.items()}
        return [
            self._decide(category, name, given.get(key, []), found.get(key), corrected.get(key))
            for key, name in sorted(names.items())
        ]

    def _decide(
        self,
        category: str,
        name: str,
        given: list[str],
        best: Suggestion | None,
        correction: Correction | None,
    ) -> Decision:
        shown = dict.fromkeys(decode_entities(value).strip() for value in given)
        values = [value for value in shown if not self.is_placeholder(value)]
        source, review = (SELLER, DISAGREES) if values else (None, UNSURE)
        if correction and correction.stands(given, values):
            source, values = PERSON, correction.values
            review = "" if correction.same_text else TEXT_CHANGED
        normalized = [self.normalize(category, name, value) for value in values]
        if not best:
            reason = review if review == TEXT_CHANGED and values else None
            return Decision(name, source, values, normalized, None, None, None, reason)
        if not source and meets(best, self.target_precision):
            source, values, normalized = MODEL, [plain(best.value)], [best.normalized]
        agrees = is_right(best.value, values) or (
            best.normalized is not None and best.normalized in normalized
        )
        return Decision(
            name, source, values, normalized, plain(best.value), best.confidence,
            best.model_version, None if agrees else review or None,
        )  # fmt: skip
