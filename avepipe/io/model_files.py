"""The files of a model's folder: arrays, and `model.json`, whose checksums prove it whole."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, ValidationError
from safetensors.numpy import load_file, save
from scipy import sparse

from avepipe.errors import InputError
from avepipe.io.files import checksum

FORMAT_VERSION = 3
MANIFEST_FILE = "model.json"
PARTS = ("indices", "indptr", "shape")


class Manifest(BaseModel):
    format_version: int
    kind: str
    attributes: dict[str, list[str]]
    settings: dict[str, Any]
    held_out: dict[str, Any]
    checksums: dict[str, str]
    model_version: str


def write_manifest(folder: Path, kind: str, **content: dict[str, Any]) -> Manifest:
    """Seal `folder`, once its other files are written."""
    checksums = {path.name: checksum(path) for path in sorted(folder.iterdir())}
    fields = {"format_version": FORMAT_VERSION, "kind": kind, **content, "checksums": checksums}
    fields["model_version"] = _content_hash(fields)
    (folder / MANIFEST_FILE).write_text(json.dumps(fields, indent=1))
    return Manifest.model_validate(fields)


def read_manifest(folder: Path) -> Manifest:
    """The manifest of a folder whose every file has been checked against it."""
    if not (folder / MANIFEST_FILE).is_file():
        raise InputError(
            f"No model or vectors at {folder}: it has no {MANIFEST_FILE}. "
            "Give the --out folder of the command that trained them."
        )
    try:
        fields = json.loads((folder / MANIFEST_FILE).read_bytes())
        if fields["format_version"] > FORMAT_VERSION:
            raise InputError(
                f"{folder} has model format {fields['format_version']}, and this avepipe reads "
                f"up to {FORMAT_VERSION}. Upgrade avepipe."
            )
        manifest = Manifest.model_validate(fields)
    except (ValueError, KeyError, TypeError, ValidationError):
        raise _damaged(folder / MANIFEST_FILE) from None
    if fields.pop("model_version") != _content_hash(fields):
        raise _damaged(folder / MANIFEST_FILE)
    for name, expected in manifest.checksums.items():
        if not (folder / name).is_file() or checksum(folder / name) != expected:
            raise _damaged(folder / name)
    return manifest


def _damaged(path: Path) -> InputError:
    return InputError(f"{path} is missing, damaged or edited. Copy the folder again, or retrain.")


def _content_hash(fields: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(fields, sort_keys=True).encode()).hexdigest()[:16]


def save_arrays(path: Path, arrays: Mapping[str, Any]) -> None:
    flat = {name: array for name, array in arrays.items() if not sparse.issparse(array)}
    for name in arrays.keys() - flat.keys():
        flat |= {f"{name}.{part}": np.int32(getattr(arrays[name], part)) for part in PARTS}
        flat[f"{name}.data"] = arrays[name].data.astype(np.float16)
    path.write_bytes(save(flat))


def load_arrays(path: Path) -> dict[str, Any]:
    arrays: dict[str, Any] = load_file(path)
    for name in [name.removesuffix(".data") for name in arrays if name.endswith(".data")]:
        data, indices, indptr, shape = (arrays.pop(f"{name}.{part}") for part in ("data", *PARTS))
        arrays[name] = sparse.csr_array((data.astype(np.float32), indices, indptr), tuple(shape))
    return arrays
