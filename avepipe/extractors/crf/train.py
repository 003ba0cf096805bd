"""From labels and vectors to a CRF model's folder. The caller says where the fitting runs."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from avepipe.config import CrfTraining
from avepipe.core.labels import Labelled, unfound_values
from avepipe.core.metrics import Evaluation, evaluate_values
from avepipe.core.products import Value, read_texts
from avepipe.core.schema import Schema
from avepipe.core.steps import step
from avepipe.extractors.crf.general import general_vectors
from avepipe.extractors.crf.store import Entry, save_crf
from avepipe.extractors.crf.tags import OUTSIDE
from avepipe.extractors.crf.tune import Task, Tuned
from avepipe.extractors.crf.vectors import Vectors, word_vectors
from avepipe.extractors.crf.word2vec import WHOLE_CATALOG, read_index, read_vectors
from avepipe.extractors.held_out import HeldOut, save_cleaning
from avepipe.extractors.kinds import CRF
from avepipe.extractors.manifest import Manifest, write_manifest


class TrainedCrfs(NamedTuple):
    manifest: Manifest
    held_out: Evaluation | None
    notes: dict[str, list[str]]  # what the user should know, and the categories it holds for


class Sources:
    """The vectors that the user gave, by the names that they take in the model's folder."""

    def __init__(self, folder: Path | None, general: str | None, settings: CrfTraining) -> None:
        self.folder, self.index = folder, read_index(folder) if folder else None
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

    def task(self, category: str, labels: list[Labelled]) -> Task:
        words = {t.text for row in labels for text in read_texts(row.product) for t in text.tokens}
        choices = {
            size: [vectors.only(words) for vectors in self.named(category, size).values()]
            for size in (self.index.sizes if self.index else [0])
        }
        return Task(category, labels, choices)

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
    tune_all: Callable[[list[Task]], Iterable[Tuned]],
) -> TrainedCrfs:
    groups: dict[str, list[Labelled]] = {}
    for row in labels:
        groups.setdefault(row.product.category, []).append(row)
    unfound_values(labels).fail_if_all()
    usable = {
        category: rows
        for category, rows in sorted(groups.items())
        if not unfound_values(rows).is_all
    }

    tasks = [sources.task(category, rows) for category, rows in usable.items()]
    entries, attributes, untuned = {}, {}, []
    held: list[Labelled] = []
    found: list[list[Value]] = []
    for number, (category, tuned) in enumerate(zip(usable, tune_all(tasks), strict=True)):
        vectors = sources.named(category, tuned.size)
        entry = Entry(crf=f"crf-{number}", vectors=list(vectors), c2=tuned.c2, size=tuned.size)
        save_crf(tuned.crf, folder, entry.crf)
        for name, source in vectors.items():
            if not (folder / f"{name}.safetensors").exists():
                source.save(folder, name)
        entries[category] = entry.model_dump()
        attributes[category] = sorted({tag[2:] for tag in tuned.crf.tags if tag != OUTSIDE})
        held += tuned.held
        found += tuned.found
        untuned += [] if tuned.held else [category]

    held_out = HeldOut(labels, held, partial=False)
    found = held_out.vetted(found)
    scores = evaluate_values(held, found) if held else None
    save_cleaning(folder, held_out, found, attributes, schema)
    manifest = write_manifest(
        folder,
        CRF,
        attributes=attributes,
        settings={"configuration": sources.configuration, "categories": entries},
        held_out=scores.model_dump() if scores else {},
    )
    notes = {
        "Left out, since no labelled value stands in their text": sorted(groups.keys() - usable),
        "Not tuned, since they have too few labels": untuned,
        "Using the whole catalog's vectors, having none of their own": [
            name for name in usable if sources.index and sources.index.corpus(name) == WHOLE_CATALOG
        ],
    }
    return TrainedCrfs(manifest, scores, {note: names for note, names in notes.items() if names})
