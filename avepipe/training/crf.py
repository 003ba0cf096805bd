"""From labels and vectors to a CRF model's folder. The caller says where the fitting runs."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from avepipe.config import CrfTraining, Training
from avepipe.core.labels import Labelled
from avepipe.core.products import Value
from avepipe.core.steps import step
from avepipe.extractors.crf.extractor import Entry, save_crf
from avepipe.extractors.crf.general import general_vectors
from avepipe.extractors.crf.vectors import Vectors, word_vectors
from avepipe.extractors.crf.word2vec import WHOLE_CATALOG, read_index, read_vectors
from avepipe.io.model_files import Manifest
from avepipe.model.folder import CRF
from avepipe.schema.rules import Rules
from avepipe.schema.schema import Schema
from avepipe.schema.spellings import Spellings
from avepipe.text.texts import read_texts
from avepipe.training.crf_tuning import Task, Tuned
from avepipe.training.cross_fitting import fit_selector
from avepipe.training.families import hold_out
from avepipe.training.metrics import Evaluation
from avepipe.training.network import held_out_spans
from avepipe.training.saving import held_out_scores, save_model
from avepipe.training.sellers import as_spans, unfound_values
from avepipe.training.training_set import training_set
from avepipe.training.wanted import wanted_labels

HELD_OUT_SHARE = 0.3


class TrainedCrfs(NamedTuple):
    manifest: Manifest
    held_out: Evaluation | None
    notes: dict[str, list[str]]  # what the user should know, and the categories it holds for


class Sources:
    """The vectors that the user gave, by the names that they take in the model's folder."""

    def __init__(self, folder: Path | None, general: str | None, settings: CrfTraining) -> None:
        self.folder = folder
        self.index = read_index(folder) if folder else None
        self.general = (
            {"general": general_vectors(general, settings.general_size)} if general else {}
        )
        self._read = lru_cache(maxsize=8)(self._read_domain)

    @property
    def configuration(self) -> str:
        if self.index:
            return "BASE+ALL" if self.general else "BASE+DOM"
        return "BASE+GEN" if self.general else "BASE"

    def named(self, category: str, size: int) -> dict[str, Vectors]:
        if not self.index:
            return self.general
        corpus = self.index.corpus(category)
        return {f"domain-{corpus}-{size}d": self._read(corpus, size), **self.general}

    def task(self, category: str, labels: list[Labelled], is_held: NDArray[np.bool_]) -> Task:
        words = {t.text for row in labels for text in read_texts(row.product) for t in text.tokens}
        choices = {
            size: [vectors.only(words) for vectors in self.named(category, size).values()]
            for size in (self.index.sizes if self.index else [0])
        }
        return Task(category, labels, is_held.tolist(), choices)

    def _read_domain(self, corpus: int, size: int) -> Vectors:
        assert self.folder
        read = read_vectors(self.folder, corpus, size)
        return word_vectors(read.index_to_key, read.vectors)


@step("train the CRFs")
def train_crfs(
    labels: Sequence[Labelled],
    schema: Schema,
    sources: Sources,
    folder: Path,
    seed: int,
    tune_all: Callable[[list[Task]], Iterable[Tuned]],
) -> TrainedCrfs:
    rows = as_spans(wanted_labels(labels, schema), Rules(schema, Spellings()))
    unfound_values(rows).fail_if_all()
    groups: dict[str, list[Labelled]] = {}
    for row in rows:
        groups.setdefault(row.product.category, []).append(row)
    usable = {
        name: group for name, group in sorted(groups.items()) if not unfound_values(group).is_all
    }
    rows = list(chain(*usable.values()))
    data = training_set(rows, schema, Training(seed=seed), partial=False, only_labelled=True)
    is_held = hold_out(rows, data.families, HELD_OUT_SHARE, seed)
    sides = np.split(is_held, np.cumsum([len(group) for group in usable.values()])[:-1])
    tasks = [sources.task(*group, side) for group, side in zip(usable.items(), sides, strict=True)]
    entries: dict[str, dict[str, Any]] = {}
    held_out_values: list[list[Value]] = []
    for number, (category, tuned) in enumerate(zip(usable, tune_all(tasks), strict=True)):
        vectors = sources.named(category, tuned.size)
        entry = Entry(crf=f"crf-{number}", vectors=list(vectors), c2=tuned.c2, size=tuned.size)
        save_crf(tuned.crf, folder, entry.crf)
        for name, source in vectors.items():
            if not (folder / f"{name}.safetensors").exists():
                source.save(folder, name)
        entries[category] = entry.model_dump()
        held_out_values += tuned.held_out_values

    asked = [plan.attribute for plan in data.plans if plan.is_learned and not plan.is_closed]
    spans = held_out_spans(data, asked, is_held, held_out_values)
    fitted = fit_selector(data, spans)
    scores = held_out_scores(data, fitted, spans)
    settings = {"configuration": sources.configuration, "categories": entries}
    manifest = save_model(folder, CRF, data, fitted, scores, settings)
    notes = {
        "Left out, since no labelled value stands in their text": sorted(groups.keys() - usable),
        "Not tuned, since they have too few labels": [
            t.category for t in tasks if not any(t.is_held)
        ],
        "Using the whole catalog's vectors, having none of their own": [
            name for name in usable if sources.index and sources.index.corpus(name) == WHOLE_CATALOG
        ],
    }
    notes = {note: names for note, names in notes.items() if names}
    return TrainedCrfs(manifest, scores if is_held.any() else None, notes)
