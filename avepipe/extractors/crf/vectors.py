"""Word vectors as the CRF reads them: of unit length, and zero for an unknown word."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save
from tokenizers import Tokenizer

from avepipe.extractors.crf.features import lowered


@dataclass(frozen=True)
class Vectors:
    """A row for each word of a vocabulary, or for each sub-word of a tokenizer."""

    vocabulary: dict[str, int] | Tokenizer
    matrix: NDArray[np.float16]

    def __call__(self, words: Sequence[str]) -> NDArray[np.float64]:
        summed = np.zeros((len(words), self.matrix.shape[1]))
        if isinstance(self.vocabulary, dict):
            pieces = [[self.vocabulary[w]] if w in self.vocabulary else [] for w in words]
        else:  # with a space, so that a byte-level vocabulary gives whole-word pieces
            spaced = [f" {word}" if word else "" for word in words]
            encodings = self.vocabulary.encode_batch_fast(spaced, add_special_tokens=False)
            pieces = [encoding.ids for encoding in encodings]
        if known := [number for number, word_pieces in enumerate(pieces) if word_pieces]:
            starts = np.cumsum([0, *(len(pieces[number]) for number in known[:-1])])
            rows = self.matrix[list(chain(*pieces))].astype(float)
            summed[known] = np.add.reduceat(rows, starts)
        summed /= np.linalg.norm(summed, axis=1, keepdims=True).clip(min=1e-9)
        return summed

    def only(self, words: Iterable[str]) -> "Vectors":
        """Only these words' vectors, which are all that a training task needs."""
        wanted = sorted(set(map(lowered, words)))
        return word_vectors(wanted, self(wanted))

    def save(self, folder: Path, name: str) -> None:
        (folder / f"{name}.safetensors").write_bytes(save({"matrix": self.matrix}))
        if isinstance(self.vocabulary, dict):
            (folder / f"{name}.words.json").write_text(json.dumps(self.vocabulary))
        else:
            self.vocabulary.save(str(folder / f"{name}.tokenizer.json"), pretty=False)

    @classmethod
    def load(cls, folder: Path, name: str) -> "Vectors":
        matrix = load_file(folder / f"{name}.safetensors")["matrix"]
        if (words := folder / f"{name}.words.json").exists():
            return cls(json.loads(words.read_bytes()), matrix)
        return cls(Tokenizer.from_file(str(folder / f"{name}.tokenizer.json")), matrix)


def word_vectors(words: Sequence[str], matrix: NDArray[np.floating]) -> Vectors:
    """Vectors by lower-case word. Where words differ only in letter case, the first counts."""
    rows = {word.lower(): row for row, word in reversed(list(enumerate(words)))}
    return Vectors(rows, np.ascontiguousarray(matrix, dtype=np.float16))


def embed(words: Sequence[str], vectors: Sequence[Vectors]) -> NDArray[np.float64]:
    """Each word's vectors from all the sources, side by side."""
    forms = [lowered(word) for word in words]
    return np.hstack([np.zeros((len(words), 0)), *(source(forms) for source in vectors)])
