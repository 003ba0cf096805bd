"""Training a model, without Spark."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from avepipe.config import Inference, Llm, Training
from avepipe.core.labels import Labelled
from avepipe.core.products import Extractor, Product
from avepipe.core.steps import heartbeat, log
from avepipe.errors import InputError, some_of
from avepipe.extractors.llm.extractor import LlmExtractor
from avepipe.io.files import replacing_folder
from avepipe.io.model_files import Manifest
from avepipe.io.schema_files import SchemaSource, load_schema
from avepipe.model.folder import NO_SPANS, SPAN, load_model
from avepipe.model.model import Model
from avepipe.schema.schema import Schema
from avepipe.training.distillation import teachers_training
from avepipe.training.metrics import Evaluation
from avepipe.training.sellers import CatalogFacts, Unfound, as_spans, unfound_values
from avepipe.training.wanted import in_schemas_categories

if TYPE_CHECKING:  # `import avepipe` must stay quick
    from avepipe.training.plans import AttributePlan
    from avepipe.training.training_set import TrainingSet

FAINTEST = 0.1
MOST_CATEGORIES = 200  # with more, a categorizer is trained only if the schema asks


class Trained(NamedTuple):
    manifest: Manifest
    held_out: Evaluation
    unfound: Unfound
    plans: list["AttributePlan"]
    lacking: int  # checked answers, without which it fills no gaps
    category_accuracy: float | None


def train(
    labels: Sequence[Labelled],
    out: str | Path,
    training: Training | None = None,
    *,
    schema: SchemaSource = None,
    partial: bool = False,
    unlabelled: Sequence[Product] | None = None,
    teacher: Extractor | Llm | None = None,
    catalog: CatalogFacts | None = None,
) -> Trained:
    """Train a model, and save it as the folder `out`. With a schema, it needs no labels.

    Its network learns from `unlabelled` products too, as a `teacher` labels them. With no teacher,
    one is trained first on the same labels.
    """
    from avepipe.training.cross_fitting import HeldOutSpans, fit_selector
    from avepipe.training.network import Distillation, train_network
    from avepipe.training.saving import held_out_scores, save_model
    from avepipe.training.training_set import training_set

    training = training or Training()
    schema = load_schema(schema)
    if teacher and unlabelled is None:
        raise InputError("A teacher needs products to label. Add --unlabelled.")
    if training.preset == "none" and unlabelled is not None:
        raise InputError("Only a network learns from --unlabelled. Leave out --preset none.")

    def teacher_for(attributes: dict[str, list[str]], examples: Sequence[Labelled]) -> Extractor:
        if isinstance(teacher, Llm):
            return LlmExtractor(teacher, schema, attributes, examples)
        return teacher or _new_teacher(labels, training, schema, partial, catalog)

    with replacing_folder(out, "train") as folder, heartbeat():
        data = training_set(labels, schema, training, catalog, partial=partial)
        spans = HeldOutSpans()
        settings = dict[str, Any]()
        if asked := _asked_of_network(data, training, is_taught=unlabelled is not None):
            distillation = None if unlabelled is None else Distillation(unlabelled, teacher_for)
            spans, settings = train_network(data, asked, training, distillation, folder)
        fitted = fit_selector(data, spans, training.threshold)
        scores = held_out_scores(data, fitted, spans)
        accuracy = _save_categorizer(labels, schema, training, folder)
        manifest = save_model(folder, SPAN if asked else NO_SPANS, data, fitted, scores, settings)
    return Trained(manifest, scores, _unfound(data), data.plans, fitted.lacking, accuracy)


def load_teacher(path: str | Path, training: Training) -> Model:
    """Load a teacher on the training device, with a low threshold: faint values teach too."""
    return load_model(path, Inference(device=training.device), threshold=FAINTEST)


def _asked_of_network(data: "TrainingSet", training: Training, *, is_taught: bool) -> list[str]:
    from avepipe.training.plans import choose_for_network

    if training.preset == "none":
        return []
    is_asked_for = is_taught or any([training.preset, training.encoder, training.epochs])
    if asked := choose_for_network(data.plans, is_asked_for=is_asked_for):
        log.info("Training a network, to find new values of %s.", some_of(asked))
    else:
        log.info("No attribute needs a network: few of their values are new.")
    return asked


def _save_categorizer(
    labels: Sequence[Labelled], schema: Schema, training: Training, folder: Path
) -> float | None:
    from avepipe.training.categorizer import train_categorizer

    rows = in_schemas_categories(labels, schema)
    categories = {row.product.category for row in rows}
    if schema.infer_category and not rows:
        raise InputError("Inferring categories is learned from products. Give --catalog.")
    if not rows or (len(categories) > MOST_CATEGORIES and not schema.infer_category):
        return None
    return train_categorizer(rows, training.seed, folder)


def _unfound(data: "TrainingSet") -> Unfound:
    """The values that people gave and the text lacks, for attributes that must be stated."""
    from avepipe.extractors.span.stems import learn_stems, with_whole_words
    from avepipe.training.training_set import only_attributes

    stated = {plan.attribute for plan in data.plans if not plan.is_listed}
    rows = as_spans(
        only_attributes((row for row in data.rows if not row.by_seller), stated), data.rules
    )
    return unfound_values(with_whole_words(rows, learn_stems(rows)))


def _new_teacher(
    labels: Sequence[Labelled],
    student: Training,
    schema: Schema,
    partial: bool,
    catalog: CatalogFacts | None,
) -> Model:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "teacher")
        training = teachers_training(student)
        train(labels, folder, training, schema=schema, partial=partial, catalog=catalog)
        return load_teacher(folder, student)
