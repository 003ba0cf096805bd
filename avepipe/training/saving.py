"""The last steps of every training: scoring the model, and writing its folder."""

from pathlib import Path
from typing import Any

import numpy as np

from avepipe.core.labels import Labelled
from avepipe.core.products import Value
from avepipe.io.model_files import Manifest, write_manifest
from avepipe.model.folder import SCHEMA_FILE, SPELLINGS_FILE, save_trained_on
from avepipe.model.listings import cell_keys
from avepipe.text.keys import is_right
from avepipe.training.cross_fitting import Fitted, HeldOutSpans
from avepipe.training.families import each_family_once
from avepipe.training.metrics import Evaluation, as_answers, evaluate_values
from avepipe.training.plans import note_fills
from avepipe.training.training_set import TrainingSet


def held_out_scores(data: TrainingSet, fitted: Fitted, spans: HeldOutSpans) -> Evaluation:
    """Score each checked family once. With a span model, only those that it did not learn from."""
    has_value = np.isin(cell_keys(fitted.cells), cell_keys(data.labels))
    note_fills(data.plans, data.reader.names, fitted.cells[has_value], fitted.values)
    numbers = [n for n in spans.by_row or range(len(data.rows)) if data.rows[n].checked]
    categories = [row.product.category for row in data.rows]
    values = fitted.selector.as_values(fitted.values, categories, data.rules)
    once = each_family_once(
        [data.rows[n] for n in numbers], data.families[numbers], partial=data.partial
    )
    rows, by_product = as_answers(
        list(once.values()), [values[numbers[n]] for n in once], data.rules
    )
    return evaluate_values(rows, list(map(_as_spelled, rows, by_product)), partial=data.partial)


def save_model(
    folder: Path,
    kind: str,
    data: TrainingSet,
    fitted: Fitted,
    scores: Evaluation,
    settings: dict[str, Any],
) -> Manifest:
    fitted.selector.save(folder)
    (folder / SPELLINGS_FILE).write_bytes(data.rules.spellings.model_dump_json().encode())
    (folder / SCHEMA_FILE).write_text(data.rules.schema.as_json)
    save_trained_on(folder, data.rows, data.rules)
    return write_manifest(
        folder,
        kind,
        attributes=dict(data.reader.attributes),
        settings=settings | {"uses_keywords": fitted.selector.uses_keywords},
        held_out=scores.model_dump(),
    )


def _as_spelled(row: Labelled, values: list[Value]) -> list[Value]:
    """Respell right values as their seller does, who need not spell them as the text does."""

    def respelled(value: Value) -> Value:
        seller_values = row.attributes.get(value.attribute, []) if row.by_seller else []
        spelling = next(
            (
                seller_value
                for seller_value in seller_values
                if is_right(value.value, [seller_value])
            ),
            value.value,
        )
        return value._replace(value=spelling)

    return list(map(respelled, values))
