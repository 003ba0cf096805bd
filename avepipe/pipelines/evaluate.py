"""Scoring a model against labels."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from pydantic import BaseModel

from avepipe.core.labels import Labelled, with_first_spellings
from avepipe.core.products import Extractor, Failed, Value
from avepipe.core.steps import log
from avepipe.errors import InputError, some_of
from avepipe.model.model import Model
from avepipe.schema.categories import Categories
from avepipe.training.metrics import (
    Evaluation,
    as_answers,
    as_normalized,
    evaluate_values,
    product_counts,
)

RESAMPLES = 2_000
MOST_LOST = 0.02  # losing a larger share of products would move F1 by a point


class Comparison(BaseModel):
    models: list[Evaluation]
    # The second's micro F1 less the first's, and the 95% interval of that over products.
    differences: dict[str, tuple[float, float, float]]


def evaluate(
    model: Extractor, labels: Sequence[Labelled], *, partial: bool = False, normalized: bool = False
) -> Evaluation:
    scores = evaluate_values(*_judged(model, labels, normalized), partial=partial)
    token_f1 = getattr(getattr(model, "spans", None), "token_f1", None)
    if token_f1 and isinstance(model, Model) and not (partial or normalized):
        rows = with_first_spellings(labels, model.attributes)
        scores.token_f1 = token_f1(
            [replace(r, product=model.categories.read(r.product)) for r in rows]
        )
    return scores


def compare(
    models: Sequence[Extractor],
    labels: Sequence[Labelled],
    *,
    partial: bool = False,
    normalized: bool = False,
) -> Comparison:
    """Compare two models. Both are scored on each resample, so that shared luck cancels."""
    judged = [_judged(model, labels, normalized) for model in models]
    rng = np.random.default_rng(0)
    differences = {}
    size = len(judged[0][0])
    for name in ["listed"] if partial else ["listed", "strict"]:
        counts = np.array(
            [
                product_counts(*truth_and_answers, strict=name == "strict")
                for truth_and_answers in judged
            ]
        )
        draws = (rng.integers(size, size=size) for _ in range(RESAMPLES))
        sums = np.array([counts.sum(1), *(counts[:, draw].sum(1) for draw in draws)])
        gaps = np.diff(200 * sums[..., 0] / sums[..., 1].clip(min=1))[:, 0]
        differences[name] = (gaps[0], *np.quantile(gaps[1:], [0.025, 0.975]))
    scores = [evaluate_values(*truth_and_answers, partial=partial) for truth_and_answers in judged]
    return Comparison(models=scores, differences=differences)


def _judged(
    model: Extractor, labels: Sequence[Labelled], normalized: bool
) -> tuple[list[Labelled], list[list[Value]]]:
    """The right answers and the model's, for the checked rows."""
    if not (labels := [row for row in labels if row.checked]):
        raise InputError("No row of these labels is checked. Correct some, and set `checked`.")
    if normalized and not any(row.normalized for row in labels):
        raise InputError("These labels have no `normalized` values. Leave out --normalized.")
    known = getattr(model, "categories", None) or Categories(model.attributes)
    labels = with_first_spellings(labels, model.attributes)
    unknown = sorted(
        {row.product.category for row in labels if not known.find(row.product.category)}
    )
    if len(unknown) == len({row.product.category for row in labels}):
        raise unknown_category(model, unknown[0])
    if unknown:
        log.warning("Counted as missed, in categories the model lacks: %s", some_of(unknown))
    by_product = model.extract([row.product for row in labels])
    if failures := [values.reason for values in by_product if isinstance(values, Failed)]:
        lost = f"{len(failures):,} of {len(by_product):,} products could not be read"
        if len(failures) > MOST_LOST * len(by_product):
            raise InputError(
                f"{lost} ({some_of(dict.fromkeys(failures), 3)}), so a score would mislead. "
                "Mend the cause, and run again."
            )
        log.warning("Counted as missed: %s.", lost)
    if normalized:
        return as_normalized(labels, by_product)
    return (
        as_answers(labels, by_product, model.rules)
        if hasattr(model, "rules")
        else (labels, by_product)
    )


def unknown_category(model: Extractor, category: str) -> InputError:
    return InputError(
        f"Unknown category {category!r}. The model knows {some_of(model.attributes)}."
    )
