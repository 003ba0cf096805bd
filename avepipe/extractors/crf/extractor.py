"""The CRFs of all categories as one `Extractor`, and their files in a model's folder."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel
from safetensors.numpy import load_file, save

from avepipe.core.labels import Labelled
from avepipe.core.products import Product, Value, in_chunks, select_values
from avepipe.extractors.crf.tagger import Crf
from avepipe.extractors.crf.tags import bio_tags, tagged_spans, token_f1
from avepipe.extractors.crf.vectors import Vectors
from avepipe.extractors.devices import LoadOptions
from avepipe.io.model_files import Manifest
from avepipe.text.texts import Text, read_texts

ARRAYS = ("feature_weights", "vector_weights", "transitions")
LOADED_CATEGORIES = 128  # a few MB each


class Tagger(NamedTuple):
    crf: Crf
    vectors: Sequence[Vectors]


class Tagged(NamedTuple):
    product: int
    category: str
    text: Text
    tags: list[str]
    marginals: list[float]


@dataclass(frozen=True)
class CrfExtractor:
    attributes: Mapping[str, Sequence[str]]
    tagger: Callable[[str], Tagger]
    version: str = ""

    def extract(self, products: Sequence[Product]) -> list[list[Value]]:
        by_product: list[list[Value]] = [[] for _ in products]
        for product, _, text, tags, marginals in self.tag(products):
            for name, first, last in tagged_spans(tags):
                # An entity is no surer than its least sure tag.
                if value := text.value(name, first, last, min(marginals[first : last + 1])):
                    by_product[product].append(value)
        return [select_values(values) for values in by_product]

    def token_f1(self, labels: Sequence[Labelled]) -> dict[str, float]:
        """The paper's weighted token-level F1, by category."""
        pairs: dict[str, tuple[list[str], list[str]]] = {}
        for tagged in self.tag([row.product for row in labels]):
            truth, predicted = pairs.setdefault(tagged.category, ([], []))
            truth += bio_tags(tagged.text, labels[tagged.product].attributes)
            predicted += tagged.tags
        return {category: token_f1(*pairs[category]) for category in sorted(pairs)}

    def tag(self, products: Sequence[Product]) -> Iterator[Tagged]:
        done = 0
        for chunk in in_chunks(products):
            groups: dict[str, list[tuple[int, Text]]] = {}
            for number, product in enumerate(chunk, start=done):
                if product.category in self.attributes:
                    for text in read_texts(product):
                        groups.setdefault(product.category, []).append((number, text))
            for category, texts in groups.items():
                crf, vectors = self.tagger(category)
                results = crf.tag([text.words for _, text in texts], vectors)
                for (number, text), result in zip(texts, results, strict=True):
                    yield Tagged(number, category, text, *result)
            done += len(chunk)


class Entry(BaseModel):
    """A category in the manifest: the names of its files, and what tuning chose."""

    crf: str
    vectors: list[str]
    c2: float
    size: int


def save_crf(crf: Crf, folder: Path, name: str) -> None:
    (folder / f"{name}.safetensors").write_bytes(save({key: getattr(crf, key) for key in ARRAYS}))
    (folder / f"{name}.json").write_text(json.dumps({"tags": crf.tags, "features": crf.features}))


def load(folder: Path, manifest: Manifest, options: LoadOptions) -> CrfExtractor:
    @cache
    def vectors(name: str) -> Vectors:
        return Vectors.load(folder, name)

    @lru_cache(LOADED_CATEGORIES)
    def tagger(category: str) -> Tagger:
        entry = Entry.model_validate(manifest.settings["categories"][category])
        names = json.loads((folder / f"{entry.crf}.json").read_bytes())
        arrays = load_file(folder / f"{entry.crf}.safetensors")
        crf = Crf(names["tags"], names["features"], *(arrays[key] for key in ARRAYS))
        return Tagger(crf, [vectors(name) for name in entry.vectors])

    return CrfExtractor(manifest.attributes, tagger, manifest.model_version)
