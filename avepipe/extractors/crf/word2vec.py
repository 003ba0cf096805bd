"""In-domain vectors: training them on one corpus, and the folder that holds them all."""

from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import BaseModel

from avepipe.config import Embedding
from avepipe.core.names import by_key, name_key
from avepipe.errors import InputError
from avepipe.io.model_files import read_manifest, write_manifest

if TYPE_CHECKING:  # `import avepipe` must stay quick
    from gensim.models import KeyedVectors

VECTORS = "word2vec"  # the kind of folder
WHOLE_CATALOG = 0  # its corpus number; categories follow, largest first
MAX_COUNTED_WORDS = 2_000_000  # bounds memory while the vocabulary is counted


class VectorIndex(BaseModel):
    """Files go by corpus number, so that any category name is safe."""

    sizes: list[int]
    corpora: dict[str, int]  # the categories that have vectors of their own

    def corpus(self, category: str | None) -> int:
        name = by_key(self.corpora).get(name_key(category or ""), "")
        return self.corpora.get(name, WHOLE_CATALOG)


def file_name(corpus: int, size: int) -> str:
    return f"{corpus}-{size}d.bin"


def min_count(tokens: int) -> int:
    """The paper's 50 from 25 million tokens up, and less for a small corpus, to keep its words."""
    return min(max(round(tokens**0.5 / 100), 2), 50)


def epochs(tokens: int) -> int:
    """word2vec's usual five, and more for a corpus too small to settle in that many."""
    return min(max(1_000_000 // max(tokens, 1), 5), 20)


def train_vectors(
    corpus: Path, tokens: int, size: int, settings: Embedding, threads: int
) -> "KeyedVectors | None":
    """Train on a file with one text a line. Returns None if no word is common enough."""
    from gensim.models import Word2Vec

    model = Word2Vec(
        vector_size=size,
        sg=1,
        window=settings.window,
        negative=settings.negatives,
        sample=settings.down_sampling,
        min_count=settings.min_count or min_count(tokens),
        epochs=settings.epochs or epochs(tokens),
        max_vocab_size=MAX_COUNTED_WORDS,
        seed=settings.seed,
        workers=threads,
    )
    model.build_vocab(corpus_file=str(corpus))
    if not len(model.wv):
        return None
    model.train(corpus_file=str(corpus), total_words=model.corpus_total_words, epochs=model.epochs)
    return model.wv


def write_index(folder: Path, index: VectorIndex) -> None:
    write_manifest(folder, VECTORS, attributes={}, settings=index.model_dump(), held_out={})


def read_index(folder: Path) -> VectorIndex:
    manifest = read_manifest(folder)
    if manifest.kind != VECTORS:
        raise InputError(f"{folder} holds a model, not vectors. Give the --out folder of `embed`.")
    return VectorIndex.model_validate(manifest.settings)


def read_vectors(folder: Path, corpus: int, size: int) -> "KeyedVectors":
    from gensim.models import KeyedVectors

    return KeyedVectors.load_word2vec_format(str(folder / file_name(corpus, size)), binary=True)


def load_vectors(
    path: str | Path, category: str | None = None, size: int | None = None
) -> "KeyedVectors":
    """A category's vectors from `embed`, or the whole catalog's if it has none of its own."""
    index = read_index(folder := Path(path).expanduser())
    if size and size not in index.sizes:
        raise InputError(f"{path} has no vectors of size {size}. It has {index.sizes}.")
    return read_vectors(folder, index.corpus(category), size or index.sizes[0])
