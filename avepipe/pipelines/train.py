"""Training the span model, without Spark."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from avepipe.cleaning.spellings import Commonest
from avepipe.config import Inference, Training
from avepipe.core.labels import Labelled, Unfound, narrow, unfound_values, with_first_spellings
from avepipe.core.metrics import Evaluation
from avepipe.core.products import Extractor, Product
from avepipe.errors import InputError
from avepipe.extractors.manifest import Manifest
from avepipe.extractors.model import Model, load_calibration, load_model
from avepipe.extractors.span.stems import learn_stems, with_whole_words
from avepipe.io.files import replacing_folder
from avepipe.labelling.distillation import distilled, teachers_training, worth_distilling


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
    labels = narrow(with_first_spellings(labels), training.attributes)
    unfound = unfound_values(with_whole_words(labels, learn_stems(labels)))
    unfound.fail_if_all()
    with replacing_folder(out, "train") as folder:
        from avepipe.extractors.span.train import new_student, train_student

        student, taught = new_student(labels, training, partial=partial), []
        if unlabelled is not None:
            products = worth_distilling(unlabelled, labels)
            teacher = teacher or _new_teacher(labels, training, partial)
            taught = distilled(teacher, products, student.maker.attributes)
        manifest = train_student(student, taught, training, folder, seller_spellings or {})
        is_calibrated = bool(load_calibration(folder).curves)
    return Trained(manifest, Evaluation.model_validate(manifest.held_out), unfound, is_calibrated)


def load_teacher(path: str | Path) -> Model:
    """A model on the device that training uses."""
    from avepipe.extractors.span.fit import training_device

    return load_model(path, Inference(device=training_device().type))


def _new_teacher(labels: Sequence[Labelled], student: Training, partial: bool) -> Model:
    with tempfile.TemporaryDirectory() as scratch:
        train(labels, Path(scratch, "teacher"), teachers_training(student), partial=partial)
        return load_teacher(Path(scratch, "teacher"))
