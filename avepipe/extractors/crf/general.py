"""Out-of-domain vectors: a word2vec or GloVe file, or a pretrained encoder's embedding table."""

import csv
from pathlib import Path

import numpy as np
import pandas as pd
from gensim.models import KeyedVectors
from numpy.typing import NDArray

from avepipe.errors import InputError
from avepipe.extractors.crf.vectors import Vectors, word_vectors
from avepipe.extractors.linear import principal_components

MAX_WORDS = 200_000  # such files list their commonest words first
FILE_SUFFIXES = {".txt", ".vec", ".bin", ".gz", ".bz2"}


def general_vectors(source: str, size: int) -> Vectors:
    """Load the vectors, with at most `size` dimensions: each one slows CRFsuite's training."""
    path = Path(source).expanduser()
    if path.is_file() or path.suffix in FILE_SUFFIXES:
        words, matrix = _read_file(path)
        return word_vectors(words, principal_components(matrix, size))
    from avepipe.extractors.encoders import load_encoder

    tokenizer, encoder = load_encoder(source)
    table = next(encoder.get_input_embeddings().parameters()).detach().numpy()
    return Vectors(tokenizer, principal_components(table, size).astype(np.float16))


def _read_file(path: Path) -> tuple[list[str], NDArray[np.float32]]:
    try:
        words, matrix = _read_binary(path) if ".bin" in path.suffixes else _read_text(path)
        if not matrix.size or not np.isfinite(matrix).all():
            raise ValueError("it has none, or some are not numbers")
        return words, matrix
    except (OSError, ValueError, EOFError) as error:
        raise InputError(
            f"Cannot read the vectors {path}: {error}. Give --general a GloVe or word2vec text "
            "file, a word2vec .bin file, or an encoder's name."
        ) from None


def _read_binary(path: Path) -> tuple[list[str], NDArray[np.float32]]:
    # The original word2vec cuts long words in mid-character.
    read = KeyedVectors.load_word2vec_format(
        str(path), binary=True, limit=MAX_WORDS, unicode_errors="replace"
    )
    return read.index_to_key, read.vectors


def _read_text(path: Path) -> tuple[list[str], NDArray[np.float32]]:
    def read(skipped: int, rows: int) -> pd.DataFrame:
        return pd.read_csv(
            path,
            sep=r"\s+",
            header=None,
            skiprows=skipped,
            nrows=rows,
            quoting=csv.QUOTE_NONE,
            na_filter=False,
            dtype={0: str},
            encoding_errors="replace",
            on_bad_lines="skip",  # GloVe has a few phrases with spaces, which no token can be
        )

    has_counts = read(0, 1).shape[1] == 2  # word2vec's first line, which GloVe lacks
    table = read(int(has_counts), MAX_WORDS)
    return table[0].tolist(), table.iloc[:, 1:].to_numpy(np.float32)
