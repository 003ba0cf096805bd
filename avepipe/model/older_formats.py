"""Models of formats 1 and 2, which rank candidates by a logistic regression over named features.

The names are those of the stored coefficients, spaces and all, so none of them can change.
"""

import json
import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import expit, softmax

from avepipe.core.names import name_key
from avepipe.core.products import Product, Value, select_values
from avepipe.extractors.mentions import Proposer
from avepipe.extractors.phrases import PhraseMatcher
from avepipe.extractors.tfidf import Vocabulary, features_of, hashed
from avepipe.io.model_files import Manifest, load_arrays
from avepipe.model.categorizer import Categorizer, load_classifier
from avepipe.schema.rules import Rules
from avepipe.text.keys import value_key

OWN_SLOPE = 0.3  # scales the features that belong to one attribute
LEAST_CHANCE = 0.25
CREDIBLE = 0.5  # a stated value with this score, or this often the answer, rules guesses out
SHARPNESS = 4  # turns an SVM's margins into rough odds
LEAST_SIMILARITY = 0.08
APPLIES = 0.45  # of the chance that sellers give an attribute for the products that have it
UNUSUAL = 0.15  # below that chance itself, even a stated value gets no confidence
ROWS_AT_ONCE = 500

Features = dict[str, float]
ByAnswer = dict[str, dict[str, Features]]  # of one product: attribute, then `value_key`


class Stated(NamedTuple):
    value: Value
    span_score: float | None  # None if only a phrase found it


class Candidate(NamedTuple):
    value: Value
    features: Features
    is_reranked: bool  # its chance then takes the place of its score
    is_unlisted: bool = False


class Calibration:
    def __init__(self, stored: Mapping[str, Any]) -> None:
        self.coefficients = stored.get("offsets", {})
        self.intercept = stored.get("bias", 0.0)
        self.agreement = stored.get("agreement", {})
        self.curves = stored.get("curves", {})
        if "slope" in stored:  # format 1
            self.coefficients |= {" score": stored["slope"], " known": stored["known"]}

    def rank(self, features: Features) -> float:
        return float(sum(self.coefficients.get(name, 0.0) * x for name, x in features.items()))

    def confidence(self, name: str, rank: float, score: float) -> float | None:
        """Format 1 has one curve, with no name, for all the attributes that lack their own."""
        curve = self.curves.get(name) or ("\t" not in name and self.curves.get(""))
        if not curve:
            return None
        place = bisect_right(curve["ranks"], rank + 1e-3)  # stored ranks are rounded
        return float(
            curve["precisions"][place - 1] if place else min(curve["precisions"][0], score)
        )

    def rated(self, candidates: Sequence[Candidate], *, is_multiple: bool) -> Iterator[Value]:
        ranked = []
        for candidate in candidates:
            rank = self.rank(candidate.features)
            value = candidate.value
            if candidate.is_reranked and self.coefficients:
                value = value._replace(score=float(expit(rank + self.intercept)))
            if not candidate.is_reranked or value.score >= LEAST_CHANCE:
                ranked.append((value, rank, candidate))
        is_first = True
        for value, rank, candidate in sorted(ranked, key=lambda row: (-row[0].score, row[0].value)):
            curve = name_key(value.attribute) + ("" if is_first or is_multiple else "\tfurther")
            if " listed unusual" not in candidate.features:
                value = value._replace(confidence=self.confidence(curve, rank, value.score))
            yield value
            is_first &= candidate.is_unlisted


@dataclass(frozen=True)
class Classifier:
    """For each attribute, a row of weights for whether it applies, and then one for each class."""

    choices: dict[str, dict[str, Any]]
    vocabulary: Vocabulary
    weights: sparse.csr_array
    biases: NDArray[np.float32]
    titles: sparse.csr_array  # by feature and training product
    answered: sparse.csr_array  # by training product and answer
    answers: NDArray[np.int64]  # their hashes

    def add_features(
        self, products: Sequence[Product], answers: list[ByAnswer], rules: Rules
    ) -> None:
        """Add features to each product's stated answers, and add its guesses."""
        vectors = self.vocabulary.vectors(list(map(features_of, products)))
        asked = defaultdict(list)
        for number, by_name in enumerate(answers):
            for name in by_name.keys() & self.choices.keys():
                asked[name].append(number)
        for name, numbers in asked.items():
            choice = self.choices[name]
            rows = slice(choice["first"], choice["first"] + 1 + len(choice["classes"]))
            margins = (self.weights[rows] @ vectors[numbers].T).toarray().T + self.biases[rows]
            for number, row in zip(numbers, margins, strict=True):
                self._classify(products[number].category, name, row, answers[number][name], rules)
        for start in range(0, len(products), ROWS_AT_ONCE):
            self._add_votes(
                vectors[start : start + ROWS_AT_ONCE], answers[start : start + ROWS_AT_ONCE]
            )

    def _classify(
        self,
        category: str,
        name: str,
        row: NDArray[np.float32],
        answers: dict[str, Features],
        rules: Rules,
    ) -> None:
        classes = self.choices[name]["classes"]
        rule = rules.of(category, name)
        chance = (float(row[0].clip(-1, 1)) + 1) / 2
        margins = row[1:]
        applies = chance >= APPLIES * (self.choices[name]["usual"] or 0)
        if applies and rule.infer:
            likeliest = (classes[column] for column in np.argsort(-margins)[:3])
            listed = [key for key in likeliest if key and rules.normalize(category, name, key)]
            answers |= {key: {} for key in (listed if rule.multiple else listed[:1])}
        shares = softmax(SHARPNESS * margins) if answers else margins
        for key, features in answers.items():
            column, kind = (classes.index(key), "") if key in classes else (0, "unlisted ")
            features[f"{kind}margin"] = margins.item(column)
            features |= {f"{kind}odds": _log_odds(shares.item(column)), f"{kind}class": 1}
            features["applies"] = chance
            if not applies and chance < UNUSUAL:
                features["unusual"] = 1

    def _add_votes(self, vectors: sparse.csr_array, answers: Sequence[ByAnswer]) -> None:
        """Add the votes of training products with a similar title, and with nearly the same one."""
        similarity = vectors @ self.titles
        similarity.data[similarity.data < LEAST_SIMILARITY] = 0
        similarity.eliminate_zeros()
        for kind, power, scale in (("near", 2, 20), ("twins", 5, 50)):
            votes = similarity.power(power) @ self.answered
            keys = self.answers[votes.indices].tolist()
            amounts = (votes.data * scale).tolist()
            for by_name, (start, stop) in zip(answers, pairwise(votes.indptr), strict=True):
                by_hash = dict(zip(keys[start:stop], amounts[start:stop], strict=True))
                for name, by_key in by_name.items():
                    total = by_hash.get(hashed(f"{name}\t"), 0)
                    for key, features in by_key.items():
                        same = by_hash.get(hashed(f"{name}\t{key}"), 0)
                        features[f"{kind} for"] = math.log1p(same)
                        features[f"{kind} against"] = math.log1p(max(total - same, 0))
                        features[f"{kind} share"] = (2 * same - total) / (total + 0.5)


@dataclass(frozen=True)
class OlderSelector:
    calibration: Calibration
    classifier: Classifier | None
    matcher: PhraseMatcher  # of the attributes that are reranked, with the rules of training

    def values(
        self,
        products: Sequence[Product],
        spans: Sequence[Sequence[Value]],
        categories: Sequence[str],
        rules: Rules,
    ) -> list[list[Value]]:
        stated, denied = zip(*map(self._stated, products, spans), strict=True)
        answers: list[ByAnswer] = [
            {
                name: {key: {} for key in by_name.get(name, ())}
                for name in self.matcher.attributes.get(product.category, ())
            }
            for product, by_name in zip(products, stated, strict=True)
        ]
        if self.classifier:
            self.classifier.add_features(products, answers, self.matcher.rules)
        selected = []
        for number, (product, category) in enumerate(zip(products, categories, strict=True)):
            values = []
            for name in stated[number].keys() | answers[number].keys():
                mentioned = stated[number].get(name, {})
                features = answers[number].get(name)
                candidates = self._candidates(product, name, mentioned, features, denied[number])
                is_multiple = self.matcher.rules.of(product.category, name).multiple
                rated = self.calibration.rated(candidates, is_multiple=is_multiple)
                values += _normalized(rated, category, rules)
            selected.append(sorted(values, key=lambda v: (-v.score, v.value, v.attribute)))
        return selected

    def _stated(
        self, product: Product, spans: Sequence[Value]
    ) -> tuple[dict[str, dict[str, Stated]], set[tuple[str, str]]]:
        """The stated values by attribute and answer, and the answers that the text only denies."""
        rules = self.matcher.rules
        category = product.category
        reranked = self.matcher.attributes.get(category, ())

        def key(attribute: str, value: str) -> str:
            return value_key(rules.answer(category, attribute, value))

        stated: dict[str, dict[str, Stated]] = defaultdict(dict)
        denied = self.matcher.ruled_out(product)
        for span in select_values(spans):
            for value in rules.part_values(category, span):
                answer = key(*value[:2]) if value.attribute in reranked else value.value
                if (value.attribute, answer) not in denied:
                    stated[value.attribute].setdefault(answer, Stated(value, value.score))
        for mention in self.matcher.mentions(product):
            name = mention.attribute
            answer = key(*mention[:2])
            is_phrase = mention.proposer <= Proposer.USED and not mention.in_own_phrase
            is_meant = not mention.is_denied and (name, answer) not in denied
            if is_phrase and is_meant and mention.field != "keywords":
                lateness = mention.tokens_before / (
                    mention.tokens_before + mention.tokens_after + 1
                )
                score = 0.5 + (mention.field == "title") * (1 + lateness) / 10
                stated[name].setdefault(answer, Stated(Value(*mention[:5], score), None))
        return stated, denied

    def _candidates(
        self,
        product: Product,
        name: str,
        stated: Mapping[str, Stated],
        answers: Mapping[str, Features] | None,
        denied: Set[tuple[str, str]],
    ) -> list[Candidate]:
        rules = self.matcher.rules
        category = product.category
        scores = [span_score or 0.0 for _, span_score in stated.values()]
        candidates = []
        is_settled = False
        for place, (key, (value, span_score)) in enumerate(stated.items()):
            is_unlisted = rules.is_unlisted(category, name, value.value)
            rival = max(scores[:place] + scores[place + 1 :], default=0.0)
            features = self._span_features(value, span_score, rival)
            if answers is not None:
                features = self._stated_features(product, value, features) | answers[key]
                features |= {"span": span_score is not None, "others": len(stated) > 1}
                is_credible = (span_score or 0) >= CREDIBLE or features["agreement"] >= 0
                is_settled |= is_credible and not is_unlisted
                features = _of_kind("listed" if "applies" in features else "free", name, features)
            is_reranked = answers is not None and not is_unlisted
            candidates.append(Candidate(value, features, is_reranked, is_unlisted))
        if not is_settled:
            for key, features in (answers or {}).items():
                if key not in stated and (name, key) not in denied:
                    entry = rules.normalize(category, name, key) or key
                    guess = Value(
                        name, entry, None, None, None, (math.tanh(features["margin"]) + 1) / 2
                    )
                    features |= {"others": bool(stated), "rival": max(scores, default=0)}
                    candidates.append(Candidate(guess, _of_kind("inferred", name, features), True))
        return candidates

    def _span_features(self, value: Value, score: float | None, rival: float) -> Features:
        name = name_key(value.attribute)
        odds = 0.0 if score is None else _log_odds(score)
        is_known = self.matcher.rules.spellings.knows(value.attribute, value.value)
        return {
            name: 1.0,
            " score": odds,
            f" score of {name}": odds * OWN_SLOPE,
            " known": is_known,
            f" known of {name}": is_known,
            " agreement": self.calibration.agreement.get(name, {}).get(value_key(value.value), 0.0),
            " rival": rival,
            " beaten": rival > (score or 0),
            " description": value.field == "description",
        }

    def _stated_features(self, product: Product, value: Value, span: Features) -> Features:
        usual = self.calibration.agreement.get(name_key(value.attribute), {}).get("", 0.0)
        kept = ("score", "known", "rival", "beaten", "description")
        return {name: span[f" {name}"] for name in kept} | {
            "agreement": usual + span[" agreement"],
            "first": value.start == 0,
            "last": len(getattr(product, value.field or "")) - value.place[1] < 12,
            "words": min(value.value.count(" "), 3),
        }


def load_selector(folder: Path, manifest: Manifest, rules: Rules) -> OlderSelector:
    calibration = Calibration(json.loads((folder / "calibration.json").read_bytes()))
    reranked = set(manifest.settings.get("weighed", ()))
    classifier = None
    if reranked:
        arrays = load_arrays(folder / "choices.safetensors")
        vocabulary = Vocabulary(arrays.pop("hashes"), arrays.pop("rarities"))
        choices = json.loads((folder / "choices.json").read_bytes())
        classifier = Classifier(choices, vocabulary, **arrays)
    attributes = {
        category: [name for name in names if name in reranked]
        for category, names in manifest.attributes.items()
    }
    labelled = Rules(rules.schema, rules.spellings.model_copy(update={"sellers": {}}))
    return OlderSelector(calibration, classifier, PhraseMatcher(labelled, attributes))


def load_categorizer(folder: Path) -> Categorizer:
    classifier, settings, _ = load_classifier(folder)
    calibration = Calibration(settings["calibration"])
    columns = {" odds": "margin", " lead": "lead", " familiar": "familiar"}

    def confidence(table: pd.DataFrame) -> NDArray[np.float64]:
        rows = table[list(columns.values())].to_numpy().tolist()
        ranks = (calibration.rank(dict(zip(columns, row, strict=True))) for row in rows)
        pairs = zip(ranks, table["score"], strict=True)
        return np.array([calibration.confidence("category", *pair) for pair in pairs], float)

    floors = {columns[name]: least for name, least in settings["floors"].items()}
    return Categorizer(classifier, confidence, floors)


def _normalized(rated: Iterator[Value], category: str, rules: Rules) -> list[Value]:
    """Normalize the values. Where two overlap, the one that fits the rule stays."""
    values = [
        value._replace(normalized=rules.normalize(category, value.attribute, value.value))
        for value in rated
        if value.field or rules.of(category, value.attribute).infer
    ]
    return select_values(values, lambda value: (value.normalized is None, -(value.confidence or 0)))


def _of_kind(kind: str, name: str, features: Features) -> Features:
    """Each kind of candidate has coefficients of its own, and each attribute a few more."""
    renamed = {f" {kind} {key}": amount for key, amount in features.items()}
    renamed |= {f" {kind}": 1.0, f" {kind} in {name}": 1.0}
    for key in features.keys() & {"score", "odds"}:
        renamed[f" {kind} {key} in {name}"] = features[key] * OWN_SLOPE / 2
    return renamed


def _log_odds(chance: float) -> float:
    return math.log((chance + 1e-4) / (1 - chance + 1e-4))
