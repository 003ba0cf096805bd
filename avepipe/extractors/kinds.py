"""Each kind of model folder, and the module whose `load(folder, manifest, options)` opens it."""

from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from avepipe.config import Inference
from avepipe.core.products import Extractor
from avepipe.errors import InputError
from avepipe.extractors.manifest import Manifest, read_manifest

SPAN, CRF = "ask-and-verify", "crf"
KINDS = {SPAN: "avepipe.extractors.span.extractor", CRF: "avepipe.extractors.crf.store"}


class LoadOptions(NamedTuple):
    inference: Inference
    threads: int | None
    threshold: float | None


def load_extractor(folder: Path, manifest: Manifest, options: LoadOptions) -> Extractor:
    """Imported only now, so that no model needs another kind's libraries."""
    extractor: Extractor = import_module(KINDS[manifest.kind]).load(folder, manifest, options)
    return extractor


def read_model_manifest(folder: Path) -> Manifest:
    manifest = read_manifest(folder)
    if manifest.kind not in KINDS:
        raise InputError(
            f"{folder} holds {manifest.kind}, which finds no values. "
            "Give the --out folder of `train` or `train-ner`."
        )
    return manifest
