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
    filled: list[Suggestion]  # the values, if they are the model's
    suggested: list[Suggestion]
    review: str | None  # why it is in the review queue
    family: str | None = None  # whose members have this attribute in common
    is_inherited: bool = False
    entries: Sequence[str] = ()  # of the list that lacks the suggestion, if that is the question
    is_confirmed: bool = False  # a person's, who only kept the seller's values
    sampled_model: str | None = None  # whose sample may draw it, answered or not
    was_right: bool | None = None  # and what a person's answer says of that model's value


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
        given: dict[str, list[str]] = {}
        for name, values in seller:
            given.setdefault(name_key(name), []).extend(values)
            names[name_key(name)] = name
        corrected = {name_key(c.attribute): c for c in corrections}
        found = by_attribute(s for s in suggestions if not self.is_placeholder(s.value))
        names |= {key: correction.attribute for key, correction in corrected.items()}
        names |= {key: best.attribute for key, (best, *_) in found.items()}
        return [
            self._decide(category, name, given.get(key, []), found.get(key, []), corrected.get(key))
            for key, name in sorted(names.items())
        ]

    def _decide(
        self,
        category: str,
        name: str,
        given: list[str],
        found: list[Suggestion],
        correction: Correction | None,
    ) -> Decision:
        category = (found and found[0].category) or category  # it may have moved to `Sale` since
        shown = (decode_entities(value).strip() for value in given)
        real = (value for value in shown if not self.is_placeholder(value))
        values = list(
            dict.fromkeys(p for value in real for p in self.rules.parts(category, name, value))
        )
        offers, unlisted = self._offers(category, name, found)
        sure = [each for each in offers if self._is_sure(each)]
        gap = None if values else self._fill(category, name, offers, sure, unlisted)
        source, review, sellers = SELLER, DISAGREES, values
        if correction and correction.stands(given, values):
            source, values = PERSON, correction.values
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
            each for each in offers if each in sure or (each.source == MODEL and each.is_likely)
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
            each.source == MODEL and each not in unlisted and (each.normalized or not is_amount)
            for each in waiting
        )
        if not (waiting and are_sound and waiting[0].score >= BETTER):
            return decision
        if (verdict := self._verdict(waiting[0])) and verdict.releases(self.target_precision):
            released = [each._replace(confidence=verdict.estimate) for each in waiting]
            return _filled(name, released, released, [], rule.multiple)
        is_open = not (verdict and verdict.is_final(self.target_precision))
        return decision._replace(sampled_model=waiting[0].model_version if is_open else None)

    def _is_sure(self, offer: Suggestion) -> bool:
        is_withdrawn = (verdict := self._verdict(offer)) and verdict.outcome == "withdrawn"
        return (offer.confidence or 0) >= self.target_precision and not is_withdrawn

    def _verdict(self, offer: Suggestion) -> Verdict | None:
        return self.verdicts.get(name_key(offer.attribute), {}).get(offer.model_version)

    def _offers(
        self, category: str, name: str, found: list[Suggestion]
    ) -> tuple[list[Suggestion], list[Suggestion]]:
        """What the rule lets the model publish, best first, and the spans that it does not list."""
        rule, offers, unlisted = self.rules.of(category, name), dict[str, Suggestion](), []
        for each in (each for each in found if each.source == MODEL or rule.infer):
            for part in self.rules.parts(category, name, each.value):
                form = (
                    each.normalized
                    if part == each.value
                    else self.rules.normalize(category, name, part)
                )
                text = self.rules.as_published(category, name, part)
                offer = each._replace(value=text or plain(part), normalized=form)
                if text:
                    offers.setdefault(form or value_key(part), offer)
                elif each.source == MODEL and each.is_likely:
                    unlisted.append(offer)
        return list(offers.values())[: None if rule.multiple else 1], unlisted


def _filled(
    name: str,
    offers: list[Suggestion],
    sure: list[Suggestion],
    unlisted: list[Suggestion],
    is_multiple: bool,
) -> Decision:
    filled = [each for each in sure if each.source == MODEL] or sure  # what is stated beats a guess
    unsure = [each for each in offers if each not in sure and each.is_likely]
    suggested, review = filled + unsure, UNSURE if unsure else None
    if unlisted and is_multiple and unsure:
        suggested += unlisted
    elif unlisted:
        is_best = all(each.source != MODEL or each.score <= unlisted[0].score for each in suggested)
        if is_best or is_multiple:
            suggested, review = unlisted[:1], UNLISTED
    values, normalized = [each.value for each in filled], [each.normalized for each in filled]
    return Decision(
        name, filled[0].source if filled else None, values, normalized, filled, suggested, review
    )
