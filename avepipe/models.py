"""Train, load and judge a model, without Spark."""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from avepipe.cleaning.finishing import Finished, load_calibration, load_finishing
from avepipe.cleaning.spellings import Commonest
from avepipe.config import Cleaning, Inference, Rule, Training
from avepipe.errors import InputError, some_of
from avepipe.files import replacing_folder
from avepipe.labels import Labelled, Unfound, attributes_by_category, narrow, unfound_values
from avepipe.manifest import CRF, Manifest, read_model_manifest
from avepipe.metrics import Evaluation, evaluate_normalized, evaluate_values
from avepipe.products import Extractor, Product, name_key
from avepipe.stems import learn_stems, with_whole_words

if TYPE_CHECKING:
    from gensim.models import KeyedVectors


class Trained(NamedTuple):
    manifest: Manifest
    held_out: Evaluation
    unfound: Unfound
    is_calibrated: bool  # or else it fills no gaps


def train(
    labels: Sequence[Labelled],
    out: str | Path,
    training: Training | None = None,
    *,
    partial: bool = False,
    unlabelled: Sequence[Product] | None = None,
    teacher: Extractor | None = None,
    seller_spellings: Commonest | None = None,
) -> Trained:
    """Train Ask-and-Verify and save it as the folder `out`.

    It learns from `unlabelled` products too, as a `teacher` labels them. With no teacher, one is
    trained first on the same labels.
    """
    training = training or Training()
    if teacher and unlabelled is None:
        raise InputError("A teacher needs products to label. Add --unlabelled.")
    labels = narrow(labels, training.attributes)
    unfound = unfound_values(with_whole_words(labels, learn_stems(labels)))
    unfound.fail_if_all()
    with replacing_folder(out, "train") as folder:
        from avepipe.askverify.train import train_model

        taught = (
            [] if unlabelled is None else _taught(unlabelled, teacher, labels, training, partial)
        )
        manifest = train_model(
            labels, taught, training, folder, partial=partial, sellers=seller_spellings or {}
        )
        is_calibrated = bool(load_calibration(folder).curves)
    return Trained(manifest, Evaluation.model_validate(manifest.held_out), unfound, is_calibrated)


def _taught(
    unlabelled: Sequence[Product],
    teacher: Extractor | None,
    labels: Sequence[Labelled],
    training: Training,
    partial: bool,
) -> list[Labelled]:
    from avepipe.askverify.recipe import recipe_for
    from avepipe.askverify.teaching import taught_by, teachers_training, worth_teaching
    from avepipe.askverify.train import split, untrained

    # What can fail, fails before the long wait.
    products, attributes = worth_teaching(unlabelled, labels), attributes_by_category(labels)
    learnt, _ = split(labels, training, partial=partial)
    untrained(recipe_for(training, attributes), attributes, learnt)
    if not teacher:
        with tempfile.TemporaryDirectory() as scratch:
            train(labels, Path(scratch, "teacher"), teachers_training(training), partial=partial)
            teacher = load_teacher(Path(scratch, "teacher"))
    return taught_by(teacher, products, attributes)


def load_model(
    path: str | Path,
    inference: Inference | None = None,
    *,
    threads: int | None = None,
    normalize: Mapping[str, Rule] | None = None,
    threshold: float | None = None,
) -> Finished:
    """Open a model folder, after checking its files. It uses every core unless told otherwise.

    A `threshold` takes the place of a span model's own, to see what it would find.
    """
    folder = Path(path).expanduser()
    manifest = read_model_manifest(folder)
    spans: Extractor
    if manifest.kind == CRF:
        from avepipe.ner import store

        spans = store.load(folder, manifest)
    else:
        from avepipe.askverify import extractor

        spans = extractor.load(folder, manifest, inference or Inference(), threads)
        spans = spans if threshold is None else replace(spans, threshold=threshold)
    return load_finishing(folder, spans, Cleaning(normalize=dict(normalize or {})).normalize)


def load_teacher(path: str | Path) -> Finished:
    """A model on the device that training uses."""
    from avepipe.askverify.fit import training_device

    return load_model(path, Inference(device=training_device().type))


def load_vectors(
    path: str | Path, category: str | None = None, size: int | None = None
) -> "KeyedVectors":
    """A category's vectors from `embed`, or the whole catalog's if it has none of its own."""
    from avepipe.ner.word2vec import read_index, read_vectors

    folder = Path(path).expanduser()
    index = read_index(folder)
    if size and size not in index.sizes:
        raise InputError(f"{path} has no vectors of size {size}. It has {index.sizes}.")
    return read_vectors(folder, index.corpus(category), size or index.sizes[0])


def evaluate(
    model: Extractor, labels: Sequence[Labelled], *, partial: bool = False, normalized: bool = False
) -> Evaluation:
    if normalized and not any(row.normalized for row in labels):
        raise InputError("These labels have no `normalized` values. Leave out --normalized.")
    if not any(covers(model, row.product.category) for row in labels):
        raise unknown_category(model, labels[0].product.category)
    found = model.extract([row.product for row in labels])
    if normalized:
        return evaluate_normalized(labels, found, partial=partial)
    scores = evaluate_values(labels, found, partial=partial)
    spans = model.spans if isinstance(model, Finished) else model
    if not partial and hasattr(spans, "token_f1"):
        scores.token_f1 = spans.token_f1(labels)
    return scores


def covers(model: Extractor, category: str) -> bool:
    return name_key(category) in map(name_key, model.attributes)


def unknown_category(model: Extractor, category: str | None) -> InputError:
    cause = f"Unknown category {category!r}" if category else "Missing --category"
    return InputError(f"{cause}. The model knows {some_of(model.attributes)}.")
