"""Scoring a model against labels."""

from collections.abc import Sequence

from avepipe.core.labels import Labelled, with_first_spellings
from avepipe.core.metrics import Evaluation, evaluate_normalized, evaluate_values
from avepipe.core.products import Extractor
from avepipe.errors import InputError, some_of
from avepipe.extractors.model import Model


def evaluate(
    model: Extractor, labels: Sequence[Labelled], *, partial: bool = False, normalized: bool = False
) -> Evaluation:
    if normalized and not any(row.normalized for row in labels):
        raise InputError("These labels have no `normalized` values. Leave out --normalized.")
    labels = with_first_spellings(labels, model.attributes)
    if not any(row.product.category in model.attributes for row in labels):
        raise unknown_category(model, labels[0].product.category)
    found = model.extract([row.product for row in labels])
    if normalized:
        return evaluate_normalized(labels, found, partial=partial)
    scores = evaluate_values(labels, found, partial=partial)
    spans = model.spans if isinstance(model, Model) else model
    if not partial and hasattr(spans, "token_f1"):
        scores.token_f1 = spans.token_f1(labels)
    return scores


def unknown_category(model: Extractor, category: str | None) -> InputError:
    cause = f"Unknown category {category!r}" if category else "Missing --category"
    return InputError(f"{cause}. The model knows {some_of(model.attributes)}.")
