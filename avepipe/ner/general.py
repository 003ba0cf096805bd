"""Out-of-domain vectors: a word2vec or GloVe file, or a pretrained encoder's embedding table."""

from pathlib import Path

import numpy as np
from gensim.models import KeyedVectors
from gensim.utils import open as open_packed
from numpy.typing import NDArray

from avepipe.errors import InputError
from avepipe.ner.vectors import Vectors, word_vectors

MAX_WORDS = 200_000  # such files list their commonest words first
FILE_SUFFIXES = {".txt", ".vec", ".bin", ".gz", ".bz2"}


def general_vectors(source: str, size: int) -> Vectors:
    """Reduced to `size` dimensions at most: CRFsuite's training time grows with each one."""
    path = Path(source).expanduser()
    if path.is_file() or path.suffix in FILE_SUFFIXES:
        read = _read_file(path)
        return word_vectors(read.index_to_key, _reduced(read.vectors, size))
    from avepipe.encoders import load_encoder

    tokenizer, encoder = load_encoder(source)
    table = next(encoder.get_input_embeddings().parameters()).detach().numpy()
    return Vectors(tokenizer, _reduced(table, size).astype(np.float16))


def _read_file(path: Path) -> KeyedVectors:
    try:
        with open_packed(str(path), "rb") as file:
            is_glove = len(file.readline().split()) != 2  # word2vec starts with two counts
        read = KeyedVectors.load_word2vec_format(
            str(path),
            binary=".bin" in path.suffixes,
            no_header=is_glove,
            limit=MAX_WORDS,
            encoding="utf-8-sig",
            unicode_errors="replace",  # the original word2vec cuts long words in mid-character
        )
        if not len(read) or not np.isfinite(read.vectors).all():
            raise ValueError("it has none, or some are not numbers")
        return read
    except (OSError, ValueError, EOFError, TypeError) as error:
        raise InputError(
            f"Cannot read the vectors {path}: {error}. Give --general a GloVe or word2vec text "
            "file, a word2vec .bin file, or an encoder's name."
        ) from None


def _reduced(matrix: NDArray[np.float32], size: int) -> NDArray[np.float32]:
    """The principal components."""
    centred = matrix - matrix.mean(0)
    _, axes = np.linalg.eigh(centred.T @ centred)
    reduced: NDArray[np.float32] = centred @ axes[:, ::-1][:, :size]
    return np.ascontiguousarray(reduced)
