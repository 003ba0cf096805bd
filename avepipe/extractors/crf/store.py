"""The CRF model's folder."""

import json
from functools import cache, lru_cache
from pathlib import Path

from pydantic import BaseModel
from safetensors.numpy import load_file, save

from avepipe.extractors.crf.extractor import CrfExtractor, Tagger
from avepipe.extractors.crf.tagger import Crf
from avepipe.extractors.crf.vectors import Vectors
from avepipe.extractors.options import LoadOptions
from avepipe.io.manifest import Manifest

ARRAYS = ("feature_weights", "vector_weights", "transitions")
LOADED_CATEGORIES = 128  # a few MB each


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
