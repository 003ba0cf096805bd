"""Precedence: which value is published for each attribute, and what a person should look at."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from avepipe.core.names import name_key
from avepipe.core.products import MODEL, PERSON, SELLER, by_attribute
from avepipe.publishing.samples import Verdict, Verdicts
from avepipe.schema.rules import Rules
from avepipe.text.keys import is_right, plain, value_key
from avepipe.text.markup import decode_entities

UNSURE = "below the target precision"
DISAGREES = "differs from the seller"
TEXT_CHANGED = "text changed since the correction"
UNLISTED = "not in the list"
SPOT_CHECK = "spot check"  # of a published value, drawn at random
SAMPLE = "sample"  # of waiting values, drawn at random
REASONS = (UNSURE, DISAGREES, TEXT_CHANGED, UNLISTED)
BETTER = 0.6  # the score from which a sample stands for a value


class Suggestion(NamedTuple):
    attribute: str
    value: str
    normalized: str | None
    confidence: float | None
    model_version: str
    score: float = 0.0
    source: str = MODEL
    category: str | None = None  # that the product was read in

    @property
    def is_likely(self) -> bool:
        """At least as likely right as wrong, and so worth a person's time."""
        if self.confidence is None:  # nothing has measured it, and a guess needs that
            return self.source == MODEL and self.score >= 0.5
        return self.confidence >= 0.5


class Correction(NamedTuple):
    attribute: str
    values: list[str]  # none, if the product has no such value
    seller_values: list[str]  # those that the person saw
    same_text: bool

    def stands(self, seller_values: list[str], real: list[str]) -> bool:
        """Whether it holds.

        A seller ends it by changing the value, or withdrawing a confirmed one.
        """
        if sorted(seller_values) == sorted(self.seller_values):
            return True
        confirmed = {*map(plain, self.values)} <= {*map(plain, self.seller_values)}
        return not real and not (self.values and confirmed)


class Decision(NamedTuple):
    attribute: str
    source: str | None  # None if nothing is published
    values: list[str]
    normalized: list[str | None]
    filled: list[Suggestion]  # the values, if they are the model's
    suggested: list[Suggestion]
    review: str | None  # why it is in the review queue
    family: str | None = None  # set if the whole family shares this attribute
    is_inherited: bool = False
    entries: Sequence[str] = ()  # the closed list, if the question is an unlisted value
    is_confirmed: bool = False  # a person's, who only kept the seller's values
    sampled_model: str | None = None  # the model in whose sample it may be drawn
    was_right: bool | None = None  # whether a person found that model's value right


@dataclass(frozen=True)
class Policy:
    target_precision: float
    is_placeholder: Callable[[str], bool]
    rules: Rules
    verdicts: Verdicts = field(default_factory=dict)

    def decide(
        self,
        category: str,
        seller: Iterable[tuple[str, Sequence[str]]],
        suggestions: Iterable[Suggestion],
        corrections: Iterable[Correction],
    ) -> list[Decision]:
        """A correction comes first, then the seller's value, and the model fills what is left."""
        names: dict[str, str] = {}
        seller_values: dict[str, list[str]] = {}
        for name, values in seller:
            seller_values.setdefault(name_key(name), []).extend(values)
            names[name_key(name)] = name
        corrected = {name_key(c.attribute): c for c in corrections}
        by_name = by_attribute(s for s in suggestions if not self.is_placeholder(s.value))
        names |= {key: correction.attribute for key, correction in corrected.items()}
        names |= {key: best.attribute for key, (best, *_) in by_name.items()}
        return [
            self._decide(
                category, name, seller_values.get(key, []), by_name.get(key, []), corrected.get(key)
            )
            for key, name in sorted(names.items())
        ]

    def _decide(
        self,
        category: str,
        name: str,
        seller_values: list[str],
        suggestions: list[Suggestion],
        correction: Correction | None,
    ) -> Decision:
        if suggestions:  # the product may have moved to `Sale` since it was read
            category = suggestions[0].category or category
        shown = (decode_entities(value).strip() for value in seller_values)
        real = (value for value in shown if not self.is_placeholder(value))
        values = list(
            dict.fromkeys(p for value in real for p in self.rules.parts(category, name, value))
        )
        offers, unlisted = self._offers(category, name, suggestions)
        sure = [offer for offer in offers if self._is_sure(offer)]
        gap = None if values else self._fill(category, name, offers, sure, unlisted)
        source = SELLER
        review = DISAGREES
        sellers = values
        if correction and correction.stands(seller_values, values):
            source = PERSON
            values = correction.values
            review = "" if correction.same_text else TEXT_CHANGED
        elif gap:
            return gap

        normalized = [self.rules.normalize(category, name, value) for value in values]
        decision = Decision(name, source, values, normalized, [], [], None)
        if source == PERSON and sellers and {*values} == {*sellers}:
            decision = decision._replace(is_confirmed=True)

        def agrees(offer: Suggestion) -> bool:
            return is_right(offer.value, values) or (offer.normalized or "") in normalized

        if gap and gap.sampled_model and review != TEXT_CHANGED:
            was_right = all(map(agrees, gap.suggested))
            decision = decision._replace(sampled_model=gap.sampled_model, was_right=was_right)
        rivals = [
            offer
            for offer in offers
            if offer in sure or (offer.source == MODEL and offer.is_likely)
        ]
        if not rivals:
            return decision._replace(review=review if review == TEXT_CHANGED and values else None)
        reason = None if any(map(agrees, rivals)) else review or None
        return decision._replace(suggested=rivals, review=reason)

    def _fill(
        self,
        category: str,
        name: str,
        offers: list[Suggestion],
        sure: list[Suggestion],
        unlisted: list[Suggestion],
    ) -> Decision:
        """What the model makes of a gap."""
        rule = self.rules.of(category, name)
        decision = _filled(name, offers, sure, unlisted, rule.multiple)
        if decision.review == UNLISTED:
            return decision._replace(entries=self.rules.entries(category, name).entries)
        waiting = decision.suggested if decision.review and not decision.source else []
        is_amount = rule.unit or rule.count
        are_sound = all(
            offer.source == MODEL and offer not in unlisted and (offer.normalized or not is_amount)
            for offer in waiting
        )
        if not (waiting and are_sound and waiting[0].score >= BETTER):
            return decision
        if (verdict := self._verdict(waiting[0])) and verdict.releases(self.target_precision):
            released = [offer._replace(confidence=verdict.estimate) for offer in waiting]
            return _filled(name, released, released, [], rule.multiple)
        is_open = not (verdict and verdict.is_final(self.target_precision))
        return decision._replace(sampled_model=waiting[0].model_version if is_open else None)

    def _is_sure(self, offer: Suggestion) -> bool:
        return (offer.confidence or 0) >= self.target_precision and not self._is_withdrawn(offer)

    def _is_withdrawn(self, offer: Suggestion) -> bool:
        verdict = self._verdict(offer)
        return verdict is not None and verdict.outcome == "withdrawn"

    def _verdict(self, offer: Suggestion) -> Verdict | None:
        return self.verdicts.get(name_key(offer.attribute), {}).get(offer.model_version)

    def _offers(
        self, category: str, name: str, suggestions: list[Suggestion]
    ) -> tuple[list[Suggestion], list[Suggestion]]:
        """The values that the rule allows, best first, and the spans that its closed list lacks."""
        rule = self.rules.of(category, name)
        offers = dict[str, Suggestion]()
        unlisted = []
        for suggestion in suggestions:
            if suggestion.source != MODEL and not rule.infer:
                continue
            for part in self.rules.parts(category, name, suggestion.value):
                offer = suggestion
                if part != offer.value:
                    form = self.rules.normalize(category, name, part)
                    offer = offer._replace(value=part, normalized=form)
                text = self.rules.as_published(category, name, part)
                if text != part:
                    offer = offer._replace(value=text or plain(part))
                if text:
                    offers.setdefault(offer.normalized or value_key(part), offer)
                elif suggestion.source == MODEL and suggestion.is_likely:
                    unlisted.append(offer)
        return list(offers.values())[: None if rule.multiple else 1], unlisted


def _filled(
    name: str,
    offers: list[Suggestion],
    sure: list[Suggestion],
    unlisted: list[Suggestion],
    is_multiple: bool,
) -> Decision:
    # What is stated beats a guess.
    filled = [offer for offer in sure if offer.source == MODEL] or sure
    unsure = [offer for offer in offers if offer not in sure and offer.is_likely]
    suggested = filled + unsure
    review = UNSURE if unsure else None
    if unlisted and is_multiple and unsure:
        suggested += unlisted
    elif unlisted:
        is_best = all(
            offer.source != MODEL or offer.score <= unlisted[0].score for offer in suggested
        )
        if is_best or is_multiple:
            suggested = unlisted[:1]
            review = UNLISTED
    values = [offer.value for offer in filled]
    normalized = [offer.normalized for offer in filled]
    return Decision(
        name, filled[0].source if filled else None, values, normalized, filled, suggested, review
    )
