"""Hashes of the answers that a model has seen, so that a comparison can leave them out."""

import zlib
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from avepipe.core.labels import Labelled
from avepipe.schema.rules import Rules
from avepipe.text.keys import value_key

TRAINED_ON_FILE = "trained_on.bin"


def case_hash(title: str, attribute: str, value: str) -> int:
    return zlib.crc32("\t".join(map(value_key, (title, attribute, value))).encode(errors="replace"))


def save_trained_on(folder: Path, labels: Iterable[Labelled], rules: Rules) -> None:
    hashes = {
        case_hash(row.product.title, name, part)
        for row in labels
        for name, values in row.attributes.items()
        for value in values or [""]
        for part in rules.parts(row.product.category, name, value)
    }
    np.array(sorted(hashes), "<u4").tofile(folder / TRAINED_ON_FILE)


def load_trained_on(file: Path) -> set[int]:
    return set(np.fromfile(file, "<u4").tolist())
