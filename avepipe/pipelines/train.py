"""Training a model, without Spark."""

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from avepipe.cleaning.rules import Rules
from avepipe.cleaning.schema_checks import SchemaSource, load_schema
from avepipe.cleaning.spellings import Commonest
from avepipe.config import Inference, Llm, Training
from avepipe.core.labels import Labelled, Unfound
from avepipe.core.metrics import Evaluation, evaluate_values
from avepipe.core.products import Extractor, Product, Value
from avepipe.core.schema import Schema
from avepipe.errors import InputError
from avepipe.extractors.held_out import save_cleaning
from avepipe.extractors.kinds import CHOICE, SPAN
from avepipe.extractors.llm.extractor import LlmExtractor
from avepipe.extractors.manifest import Manifest, write_manifest
from avepipe.extractors.model import Model, load_model
from avepipe.extractors.span.threshold import THRESHOLDS, above, best_threshold
from avepipe.io.files import replacing_folder
from avepipe.labelling.accounts import Account, note_fills
from avepipe.labelling.distillation import distilled, teachers_training, worth_distilling
from avepipe.labelling.training_set import TrainingSet, training_set
from avepipe.labelling.wanted import in_schemas_categories
from avepipe.pipelines.evaluate import as_answers

FAINTEST = 0.1
MOST_CATEGORIES = 200  # of more, inferring is learned only if the schema asks for it


class Trained(NamedTuple):
    manifest: Manifest
    held_out: Evaluation
    unfound: Unfound
    accounts: list[Account]
    lacking: int  # checked held-out answers, without which it fills no gaps
    category_accuracy: float | None


class Distillation(NamedTuple):
    products: Sequence[Product]
    teacher: Callable[[TrainingSet], Extractor]


def train(
    labels: Sequence[Labelled],
    out: str | Path,
    training: Training | None = None,
    *,
    schema: SchemaSource = None,
    partial: bool = False,
    unlabelled: Sequence[Product] | None = None,
    teacher: Extractor | Llm | None = None,
    seller_spellings: Commonest | None = None,
) -> Trained:
    """Train the span model, a chooser and a categorizer, and save them as the folder `out`.

    It learns from `unlabelled` products too, as a `teacher` labels them. With no teacher, one is
    trained first on the same labels.
    """
    from avepipe.extractors.span.languages import with_suitable_encoder

    training = asked = training or Training()
    schema = load_schema(schema)
    if teacher and unlabelled is None:
        raise InputError("A teacher needs products to label. Add --unlabelled.")

    def teacher_for(data: TrainingSet) -> Extractor:
        if isinstance(teacher, Llm):
            return LlmExtractor(teacher, schema, data.span_attributes, data.held.learnt)
        return teacher or _new_teacher(labels, asked, schema, partial)

    with replacing_folder(out, "train") as folder:
        if schema.names or any(row.attributes for row in labels) or not schema.infer_category:
            training = with_suitable_encoder(training, [row.product for row in labels])
        data = training_set(labels, schema, training, partial=partial)
        found: list[list[Value]] = [[] for _ in data.held.rows]
        settings: dict[str, Any] = {}
        if data.span_attributes:
            distillation = None if unlabelled is None else Distillation(unlabelled, teacher_for)
            found, settings = _train_spans(data, training, distillation, folder)
        held, weighed = data.held, [each.attribute for each in data.accounts if each.is_weighed]
        found, calibration = save_cleaning(
            folder, held, found, data.attributes, schema, set(weighed), seller_spellings
        )
        note_fills(data.accounts, held.rows, found)
        rules = Rules(schema, held.spellings)
        scores = evaluate_values(*as_answers(data.judged, found, rules), partial=partial)
        accuracy = _save_categorizer(labels, schema, training, folder)
        manifest = write_manifest(
            folder,
            SPAN if data.span_attributes else CHOICE,
            attributes=data.attributes,
            settings=settings | {"weighed": weighed},
            held_out=scores.model_dump(),
        )
    return Trained(manifest, scores, data.unfound, data.accounts, calibration.lacking, accuracy)


def _save_categorizer(
    labels: Sequence[Labelled], schema: Schema, training: Training, folder: Path
) -> float | None:
    from avepipe.extractors.choice.train_categorizer import train_categorizer

    rows = in_schemas_categories(labels, schema)
    if not schema.infer_category and len({row.product.category for row in rows}) > MOST_CATEGORIES:
        return None
    categorizer, accuracy = train_categorizer(rows, training.seed)
    categorizer.save(folder)
    return accuracy


def load_teacher(path: str | Path, training: Training) -> Model:
    """On the device that training uses. Its faint values teach too, by their scores."""
    return load_model(path, Inference(device=training.device), threshold=FAINTEST)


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
        taught = distilled(distillation.teacher(data), products, attributes)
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
    is_weighed = all(each.is_weighed for each in data.accounts if each.by_spans)
    if is_weighed and any(row.is_fair for row in held.rows):
        recipe.threshold = choices[0]  # other evidence sorts the faint spans
    return above(found, recipe.threshold), recipe.model_dump()


def _new_teacher(
    labels: Sequence[Labelled], student: Training, schema: Schema, partial: bool
) -> Model:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "teacher")
        train(labels, folder, teachers_training(student), schema=schema, partial=partial)
        return load_teacher(folder, student)
