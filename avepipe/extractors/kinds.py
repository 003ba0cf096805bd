"""Each kind of model folder, and the module whose `load(folder, manifest, options)` opens it."""

from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from avepipe.config import Inference
from avepipe.core.products import Extractor
from avepipe.errors import InputError
from avepipe.extractors.manifest import Manifest, read_manifest

SPAN, CRF, CHOICE = "ask-and-verify", "crf", "choice"
KINDS = {
    SPAN: "avepipe.extractors.span.extractor",
    CRF: "avepipe.extractors.crf.store",
    CHOICE: None,
}  # the last finds no spans


class LoadOptions(NamedTuple):
    inference: Inference
    threads: int | None
    threshold: float | None


def load_extractor(folder: Path, manifest: Manifest, options: LoadOptions) -> Extractor | None:
    """Imported only now, so that no model needs another kind's libraries."""
    module = KINDS[manifest.kind]
    return import_module(module).load(folder, manifest, options) if module else None


def read_model_manifest(folder: Path) -> Manifest:
    manifest = read_manifest(folder)
    if manifest.kind not in KINDS:
        raise InputError(
            f"{folder} holds {manifest.kind}, which finds no values. "
            "Give the --out folder of `train` or `train-ner`."
        )
    return manifest
