"""Precision, recall and F1 as the published benchmarks count them.

Only a product's best-scored value of each attribute is judged, and it is right when it equals a
labelled value, letter case included. Listed scores judge the attributes that a product's labels
name; strict scores also count a value for any other attribute as wrong.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from pydantic import BaseModel

from avepipe.core.labels import Labelled
from avepipe.core.names import by_key
from avepipe.core.products import Value, best_values
from avepipe.schema.rules import Rules
from avepipe.text.keys import is_right


class Score(BaseModel):
    """Percentages, and the number of labelled answers behind them."""

    precision: float
    recall: float
    f1: float
    support: int


class Scores(BaseModel):
    micro: Score
    macro: Score
    attributes: dict[str, Score]


class Evaluation(BaseModel):
    products: int
    values_per_product: float
    listed: Scores
    strict: Scores | None  # partial labels cannot say that an unlisted value is wrong
    token_f1: dict[str, float] | None = None  # of a CRF, by category

    @property
    def f1(self) -> float:
        """The strictest micro F1 that the labels support."""
        return (self.strict or self.listed).micro.f1


def evaluate_values(
    labels: Sequence[Labelled], by_product: Sequence[Sequence[Value]], *, partial: bool = False
) -> Evaluation:
    answers = [best_values(values) for values in by_product]
    return Evaluation(
        products=len(labels),
        values_per_product=sum(map(len, answers)) / max(len(labels), 1),
        listed=_judge(labels, answers, strict=False),
        strict=None if partial else _judge(labels, answers, strict=True),
    )


def as_normalized(
    labels: Sequence[Labelled], by_product: Sequence[Sequence[Value]]
) -> tuple[list[Labelled], list[list[Value]]]:
    """The labels' and the model's normalized forms. A value with no such form is no answer."""
    answers = [
        [v._replace(value=v.normalized) for v in best_values(values).values() if v.normalized]
        for values in by_product
    ]
    return [Labelled(row.product, row.normalized) for row in labels], answers


def product_counts(
    labels: Sequence[Labelled], by_product: Sequence[Sequence[Value]], *, strict: bool
) -> list[tuple[int, int]]:
    """For each product: its right answers, and its answers plus its labelled ones."""
    counts = []
    for row, values in zip(labels, by_product, strict=True):
        truth = row.truth
        best = {key: v.value for key, v in best_values(values).items() if strict or key in truth}
        right = sum(
            is_right(value, truth.get(key, ()), exactly=True) for key, value in best.items()
        )
        counts.append((right, len(best) + sum(map(bool, truth.values()))))
    return counts


def _judge(
    labels: Sequence[Labelled], answers: Sequence[dict[str, Value]], *, strict: bool
) -> Scores:
    right = Counter[str]()
    predicted = Counter[str]()
    labelled = Counter[str]()
    names: dict[str, str] = {}
    for row, best in zip(labels, answers, strict=True):
        truth = row.truth
        names |= by_key(row.attributes)
        labelled.update(key for key, values in truth.items() if values)
        for key, answer in best.items():
            if strict or key in truth:
                names.setdefault(key, answer.attribute)
                predicted[key] += 1
                right[key] += is_right(answer.value, truth.get(key, ()), exactly=True)
    attributes = {
        names[key]: _score(right[key], predicted[key], labelled[key])
        for key in sorted(labelled | predicted)
    }
    return Scores(
        micro=_score(right.total(), predicted.total(), labelled.total()),
        macro=_mean([score for score in attributes.values() if score.support]),
        attributes=attributes,
    )


def _score(right: int, predicted: int, labelled: int) -> Score:
    return Score(
        precision=100 * right / max(predicted, 1),
        recall=100 * right / max(labelled, 1),
        f1=200 * right / max(predicted + labelled, 1),
        support=labelled,
    )


def _mean(scores: Sequence[Score]) -> Score:
    if not scores:
        return _score(0, 0, 0)
    return Score(
        precision=fmean(score.precision for score in scores),
        recall=fmean(score.recall for score in scores),
        f1=fmean(score.f1 for score in scores),
        support=sum(score.support for score in scores),
    )


def as_answers(
    labels: Sequence[Labelled], by_product: Sequence[Sequence[Value]], rules: Rules
) -> tuple[list[Labelled], list[list[Value]]]:
    """The labels and values as list entries. A value that a closed list lacks is no answer."""
    truth = [
        replace(row, attributes={n: rules.answers(row, n) for n in row.attributes})
        for row in labels
    ]
    answers = [
        [
            value._replace(value=rules.answer(row.product.category, value.attribute, value.value))
            for value in values
            if not rules.is_unlisted(row.product.category, value.attribute, value.value)
        ]
        for row, values in zip(labels, by_product, strict=True)
    ]
    return truth, answers
