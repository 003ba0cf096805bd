"""Training a model, without Spark."""

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from avepipe.cleaning.rules import Rules
from avepipe.cleaning.schema_checks import SchemaSource, load_schema
from avepipe.cleaning.spellings import Commonest
from avepipe.config import Inference, Training
from avepipe.core.labels import Labelled, Unfound
from avepipe.core.metrics import Evaluation, evaluate_values
from avepipe.core.products import Extractor, Product, Value
from avepipe.core.schema import Schema
from avepipe.errors import InputError
from avepipe.extractors.held_out import save_cleaning
from avepipe.extractors.kinds import CHOICE, SPAN
from avepipe.extractors.manifest import Manifest, write_manifest
from avepipe.extractors.model import Model, load_model
from avepipe.extractors.span.threshold import THRESHOLDS, above, best_threshold
from avepipe.io.files import replacing_folder
from avepipe.labelling.accounts import TOO_FEW, Account, note_fills
from avepipe.labelling.distillation import distilled, teachers_training, worth_distilling
from avepipe.labelling.training_set import TrainingSet, training_set
from avepipe.pipelines.evaluate import as_answers


class Trained(NamedTuple):
    manifest: Manifest
    held_out: Evaluation
    unfound: Unfound
    accounts: list[Account]

    @property
    def is_calibrated(self) -> bool:
        """Or else it fills no gaps."""
        return any(account.is_learned and account.note != TOO_FEW for account in self.accounts)


class Distillation(NamedTuple):
    products: Sequence[Product]
    teacher: Callable[[], Extractor]


def train(
    labels: Sequence[Labelled],
    out: str | Path,
    training: Training | None = None,
    *,
    schema: SchemaSource = None,
    partial: bool = False,
    unlabelled: Sequence[Product] | None = None,
    teacher: Extractor | None = None,
    seller_spellings: Commonest | None = None,
) -> Trained:
    """Train the span model, and a chooser for what is listed, and save them as the folder `out`.

    It learns from `unlabelled` products too, as a `teacher` labels them. With no teacher, one is
    trained first on the same labels.
    """
    training, schema = training or Training(), load_schema(schema)
    if teacher and unlabelled is None:
        raise InputError("A teacher needs products to label. Add --unlabelled.")
    with replacing_folder(out, "train") as folder:
        data = training_set(labels, schema, training, partial=partial)
        found: list[list[Value]] = [[] for _ in data.held.rows]
        settings: dict[str, Any] = {}
        if data.span_attributes:
            distillation = (
                None
                if unlabelled is None
                else Distillation(
                    unlabelled, lambda: teacher or _new_teacher(labels, training, schema, partial)
                )
            )
            found, settings = _train_spans(data, training, distillation, folder)
        held, weighed = data.held, [each.attribute for each in data.accounts if each.is_weighed]
        found = save_cleaning(
            folder, held, found, data.attributes, schema, set(weighed), seller_spellings
        )
        note_fills(data.accounts, held.rows, found)
        rules = Rules(schema, held.spellings)
        scores = evaluate_values(*as_answers(data.judged, found, rules), partial=partial)
        manifest = write_manifest(
            folder,
            SPAN if data.span_attributes else CHOICE,
            attributes=data.attributes,
            settings=settings | {"weighed": weighed},
            held_out=scores.model_dump(),
        )
    return Trained(manifest, scores, data.unfound, data.accounts)


def load_teacher(path: str | Path) -> Model:
    """A model on the device that training uses."""
    from avepipe.extractors.span.fit import training_device

    return load_model(path, Inference(device=training_device().type))


def _train_spans(
    data: TrainingSet, training: Training, distillation: Distillation | None, folder: Path
) -> tuple[list[list[Value]], dict[str, Any]]:
    """Returns the vetted spans of the held-out rows, and the model's settings."""
    from avepipe.extractors.span.train import new_student, train_student

    held, attributes, taught = data.held, data.span_attributes, []
    descriptions = {
        name: rule.description for _, name, rule in data.schema.every_rule() if rule.description
    }
    student = new_student(data.span_rows, attributes, descriptions, training)
    if distillation:
        products = worth_distilling(
            distillation.products, held.labels, data.schema.known_categories(attributes)
        )
        taught = distilled(distillation.teacher(), products, attributes)
    spans = train_student(student, taught, folder, training.seed, partial=held.partial)

    choices = [training.threshold] if training.threshold else THRESHOLDS
    found = held.vetted(
        replace(spans, threshold=choices[0]).extract([row.product for row in held.rows])
    )
    recipe = spans.maker.recipe
    recipe.unasked = [
        each.attribute for each in data.accounts if each.is_learned and not each.by_spans
    ]
    recipe.threshold, _ = best_threshold(data.held_spans, found, choices, partial=held.partial)
    if all(each.is_weighed for each in data.accounts if each.by_spans):
        recipe.threshold = choices[0]  # other evidence sorts the faint spans
    return above(found, recipe.threshold), recipe.model_dump()


def _new_teacher(
    labels: Sequence[Labelled], student: Training, schema: Schema, partial: bool
) -> Model:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "teacher")
        train(labels, folder, teachers_training(student), schema=schema, partial=partial)
        return load_teacher(folder)
