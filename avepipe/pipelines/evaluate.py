"""Scoring a model against labels."""

from collections.abc import Sequence
from dataclasses import replace

from avepipe.cleaning.rules import Rules
from avepipe.core.categories import Categories
from avepipe.core.labels import Labelled, with_first_spellings
from avepipe.core.metrics import Evaluation, evaluate_normalized, evaluate_values
from avepipe.core.products import Extractor, Value
from avepipe.errors import InputError, some_of
from avepipe.extractors.llm.extractor import LlmExtractor
from avepipe.extractors.model import Model


def evaluate(
    model: Extractor, labels: Sequence[Labelled], *, partial: bool = False, normalized: bool = False
) -> Evaluation:
    if normalized and not any(row.normalized for row in labels):
        raise InputError("These labels have no `normalized` values. Leave out --normalized.")
    known = model.categories if isinstance(model, Model) else Categories(model.attributes)
    labels = with_first_spellings(labels, model.attributes)
    if not any(known.find(row.product.category) for row in labels):
        raise unknown_category(model, labels[0].product.category)
    found = model.extract([row.product for row in labels])
    if normalized:
        return evaluate_normalized(labels, found, partial=partial)
    if not isinstance(model, Model | LlmExtractor):
        return evaluate_values(labels, found, partial=partial)
    scores = evaluate_values(*as_answers(labels, found, model.rules), partial=partial)
    if not partial and (token_f1 := getattr(getattr(model, "spans", None), "token_f1", None)):
        scores.token_f1 = token_f1(
            [replace(row, product=known.read(row.product)) for row in labels]
        )
    return scores


def as_answers(
    labels: Sequence[Labelled], found: Sequence[Sequence[Value]], rules: Rules
) -> tuple[list[Labelled], list[list[Value]]]:
    """A listed value is judged as its entry, and one that a closed list lacks is no answer."""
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
        for row, values in zip(labels, found, strict=True)
    ]
    return truth, answers


def unknown_category(model: Extractor, category: str) -> InputError:
    return InputError(
        f"Unknown category {category!r}. The model knows {some_of(model.attributes)}."
    )
