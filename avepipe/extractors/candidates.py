"""A product's candidate values, from spans, lists and guesses, each with the evidence for it."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from avepipe.cleaning.agreement import USUAL, Agreement
from avepipe.cleaning.calibration import KNOWN, OWN_SLOPE, SCORE, Candidate, Evidence, log_odds
from avepipe.cleaning.mentions import Mentions
from avepipe.cleaning.rules import Rules
from avepipe.cleaning.vetting import vet_each
from avepipe.core.answers import value_key
from avepipe.core.names import name_key
from avepipe.core.products import Product, Value

if TYPE_CHECKING:  # a model without a chooser needs no scipy
    from avepipe.extractors.choice.chooser import Chooser, Guessable

CREDIBLE = 0.5  # a stated value with this score, or this often the answer, rules guesses out


class Stated(NamedTuple):
    value: Value
    span_score: float | None  # None if only a list found it


@dataclass(frozen=True)
class Proposer:
    attributes: Mapping[str, Sequence[str]]
    rules: Rules  # those that the model was trained with
    agreement: Agreement
    chooser: "Chooser | None" = None
    weighed: Collection[str] = ()  # the attributes that the chooser knows

    def candidates(
        self, products: Sequence[Product], spans: Sequence[Sequence[Value]]
    ) -> list[dict[str, list[Candidate]]]:
        """By attribute. The spans are vetted already."""
        stated, denied = (
            zip(*map(self._stated, products, spans), strict=True) if products else ((), ())
        )
        weights: Sequence[Mapping[str, Mapping[str, Evidence]]] = [{}] * len(products)
        if self.chooser:
            asked = [
                {name: keys for name, keys in own.items() if name in self.weighed} for own in stated
            ]
            guessable = [self._guessable(product.category) for product in products]
            weights = self.chooser.weigh(products, asked, guessable)
        return [
            {
                name: self._candidates(product, name, own.get(name, {}), more.get(name), no)
                for name in sorted(own.keys() | more.keys())
            }
            for product, own, more, no in zip(products, stated, weights, denied, strict=True)
        ]

    def _stated(
        self, product: Product, spans: Sequence[Value]
    ) -> tuple[dict[str, dict[str, Stated]], set[tuple[str, str]]]:
        """By attribute and answer, and the answers that the text names only to deny or qualify."""

        def key(value: Value) -> str:
            return value_key(self.rules.answer(product.category, value.attribute, value.value))

        stated: dict[str, dict[str, Stated]] = defaultdict(dict)
        for value in chain.from_iterable(self._parts(product, span) for span in spans):
            answer = key(value) if value.attribute in self.weighed else value.value
            stated[value.attribute].setdefault(answer, Stated(value, value.score))
        if not self.chooser:
            return stated, set()
        mentions, denied = self._mentions.find(product, self._weighed_in(product.category)), set()
        for value, meant in zip(
            mentions, vet_each(product, mentions, self.rules.spellings), strict=True
        ):
            if meant and not self.rules.is_unlisted(product.category, meant.attribute, meant.value):
                stated[meant.attribute].setdefault(key(meant), Stated(meant, None))
            denied |= {(value.attribute, key(value))} if meant != value else set()
        return stated, denied

    def _parts(self, product: Product, span: Value) -> list[Value]:
        parts = self.rules.parts(product.category, span.attribute, span.value)
        if parts == [span.value] or not all(
            part in span.value for part in parts
        ):  # as of an entity
            return [span]
        at, values = 0, []
        for part in parts:
            at = span.value.find(part, at) + len(part)
            end = span.place[0] + at
            values.append(span._replace(value=part, start=end - len(part), end=end))
        return values

    def _candidates(
        self,
        product: Product,
        name: str,
        stated: Mapping[str, Stated],
        weights: Mapping[str, Evidence] | None,
        denied: Set[tuple[str, str]],
    ) -> list[Candidate]:
        category, candidates, is_settled = product.category, [], False
        rule, scores = (
            self.rules.of(category, name),
            [each.span_score or 0.0 for each in stated.values()],
        )
        for place, (key, (value, score)) in enumerate(stated.items()):
            is_unlisted = self.rules.is_unlisted(category, name, value.value)
            evidence = self._span_evidence(value, score, scores[:place] + scores[place + 1 :])
            if weights is not None:
                usual = self.agreement.get(name_key(name), {}).get(USUAL, 0.0)
                evidence = (
                    _stated_evidence(product, value, score, evidence, usual, len(stated))
                    | weights[key]
                )
                is_settled |= not is_unlisted and (
                    (score or 0) >= CREDIBLE or evidence["agreement"] >= log_odds(CREDIBLE)
                )
                evidence = _of_kind("listed" if "applies" in evidence else "free", name, evidence)
            is_weighed = weights is not None and not is_unlisted
            marks = {
                "is_chosen": " listed" in evidence,
                "is_unusual": " listed unusual" in evidence,
            }
            candidates.append(
                Candidate(value, evidence, is_weighed, rule.multiple, is_unlisted, **marks)
            )
        for key, evidence in {} if is_settled else (weights or {}).items():
            if key not in stated and (name, key) not in denied:
                entry = self.rules.normalize(category, name, key) or key
                guess = Value(
                    name, entry, None, None, None, (math.tanh(evidence["margin"]) + 1) / 2
                )
                evidence = _of_kind(
                    "inferred",
                    name,
                    evidence | {"others": bool(stated), "rival": max(scores, default=0)},
                )
                candidates.append(Candidate(guess, evidence, True, rule.multiple, is_chosen=True))
        return candidates

    def _span_evidence(self, value: Value, score: float | None, rivals: list[float]) -> Evidence:
        odds, rival = log_odds(score) if score is not None else 0.0, max(rivals, default=0.0)
        fixed, own_score = self._value_evidence(value.attribute, value.value)
        return fixed | {
            SCORE: odds,
            own_score: odds * OWN_SLOPE,
            " rival": rival,
            " beaten": rival > (score or 0),
            " description": value.field == "description",
        }

    @cached_property
    def _value_evidence(self) -> Callable[[str, str], tuple[Evidence, str]]:
        """What a value has wherever it stands, and the name of its attribute's own score."""

        @lru_cache(maxsize=2**16)
        def evidence(attribute: str, value: str) -> tuple[Evidence, str]:
            name, is_known = name_key(attribute), self.rules.spellings.knows(attribute, value)
            agreement = self.agreement.get(name, {}).get(value_key(value), 0.0)
            fixed = {KNOWN: is_known, " agreement": agreement, name: 1.0}
            return fixed | {f"{KNOWN} of {name}": is_known}, f"{SCORE} of {name}"

        return evidence

    def _guessable(self, category: str) -> "Guessable":
        if category not in self._guessables:
            names = (
                name for name in self._weighed_in(category) if self.rules.of(category, name).infer
            )
            self._guessables[category] = {
                name: partial(self._allowed, category, name) for name in names
            }
        return self._guessables[category]

    def _allowed(self, category: str, name: str, likeliest: Sequence[str]) -> list[str]:
        listed = [key for key in likeliest if key and self.rules.normalize(category, name, key)]
        return listed if self.rules.of(category, name).multiple else listed[:1]

    def _weighed_in(self, category: str) -> set[str]:
        return {name for name in self.attributes.get(category, ()) if name in self.weighed}

    @cached_property
    def _guessables(self) -> dict[str, "Guessable"]:
        return {}

    @cached_property
    def _mentions(self) -> Mentions:
        return Mentions(self.rules, self.weighed)


def _stated_evidence(
    product: Product, value: Value, score: float | None, span: Evidence, usual: float, count: int
) -> Evidence:
    text = getattr(product, value.field or "")
    return {
        name.strip(): span[name] for name in (SCORE, KNOWN, " rival", " beaten", " description")
    } | {
        "span": score is not None,
        "agreement": usual + span[" agreement"],
        "others": count > 1,
        "first": value.start == 0,
        "last": len(text) - value.place[1] < 12,
        "words": min(value.value.count(" "), 3),
    }


def _of_kind(kind: str, name: str, evidence: Evidence) -> Evidence:
    """Each kind of candidate has weights of its own, and each attribute a few more."""
    own = {f" {kind} {key}": amount for key, amount in evidence.items()} | {f" {kind}": 1.0}
    slopes = (key for key in ("score", "odds") if key in evidence)
    return (
        own
        | {f" {kind} in {name}": 1.0}
        | {f" {kind} {key} in {name}": evidence[key] * OWN_SLOPE / 2 for key in slopes}
    )
