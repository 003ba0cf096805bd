"""One category's CRF: tuned on held-out rows, then refitted on all. This runs on an executor."""

from collections.abc import Sequence
from typing import NamedTuple

from avepipe.config import CrfTraining
from avepipe.core.labels import Labelled
from avepipe.core.products import Value
from avepipe.extractors.crf.crfsuite import Encoder, as_arrays, fit
from avepipe.extractors.crf.extractor import CrfExtractor, Tagger
from avepipe.extractors.crf.tagger import Crf
from avepipe.extractors.crf.tags import bio_tags
from avepipe.extractors.crf.vectors import Vectors
from avepipe.text.texts import read_texts


class Task(NamedTuple):
    category: str
    labels: list[Labelled]
    is_held: list[bool]
    choices: dict[int, list[Vectors]]  # by the size of the in-domain vectors; 0 if there are none


class Tuned(NamedTuple):
    crf: Crf
    c2: float
    size: int
    held_out_values: list[list[Value]]  # from before the refit


def tune(task: Task, settings: CrfTraining) -> Tuned:
    learned, held = (
        [row for row, is_held in zip(task.labels, task.is_held, strict=True) if is_held == side]
        for side in (False, True)
    )
    size = min(task.choices)
    c2 = sorted(settings.c2)[len(settings.c2) // 2]
    held_out_values: list[list[Value]] = []
    best = -1.0
    if held:
        for candidate, vectors in task.choices.items():
            trials = _fit(learned, vectors, settings.c2, settings)
            for weight, trial in zip(settings.c2, trials, strict=True):
                model = CrfExtractor(
                    {task.category: []}, {task.category: Tagger(trial, vectors)}.__getitem__
                )
                if (score := model.token_f1(held)[task.category]) > best:
                    best = score
                    size = candidate
                    c2 = weight
                    held_out_values = model.extract([row.product for row in held])
    (crf,) = _fit(task.labels, task.choices[size], [c2], settings)
    return Tuned(crf, c2, size, held_out_values)


def _fit(
    labels: Sequence[Labelled],
    vectors: Sequence[Vectors],
    c2s: Sequence[float],
    settings: CrfTraining,
) -> list[Crf]:
    texts = [(text, row) for row in labels for text in read_texts(row.product)]
    encoder = Encoder(vectors)
    items = [encoder.items(text.words) for text, _ in texts]
    tags = [bio_tags(text, row.attributes) for text, row in texts]
    return [as_arrays(fit(items, tags, c2, settings), encoder) for c2 in c2s]
