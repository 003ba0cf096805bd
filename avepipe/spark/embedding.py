"""word2vec on the executors: a task for each corpus, which it spools to its own disk."""

import tempfile
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from pyspark import TaskContext
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from avepipe.config import Embedding
from avepipe.extractors.crf.word2vec import WHOLE_CATALOG, file_name, train_vectors
from avepipe.spark.columns import with_keys
from avepipe.spark.jvm import shipped


class Category(NamedTuple):
    key: str
    name: str
    texts: int


def categories(tokens: DataFrame) -> list[Category]:
    """Largest first. Names that differ only in letter case are one category."""
    counts = (
        with_keys(tokens).groupBy("category_key").agg(F.min("category"), F.count("*")).collect()
    )
    return sorted((Category(*row) for row in counts), key=lambda c: (-c.texts, c.key))


def train_corpora(tokens: DataFrame, own: list[Category], settings: Embedding) -> DataFrame:
    """The vector files (`corpus`, `name`, `content`) of the whole catalog and of each of `own`."""
    numbers = [(category.key, number) for number, category in enumerate(own, WHOLE_CATALOG + 1)]
    corpora = tokens.sparkSession.createDataFrame(numbers, "category_key string, own int")
    lines = (
        with_keys(tokens)
        .join(F.broadcast(corpora), "category_key", "left")
        .select(
            F.explode(F.array_compact(F.array(F.lit(WHOLE_CATALOG), "own"))).alias("corpus"),
            F.array_join("tokens", " ").alias("line"),
            F.xxhash64("product_id", "field").alias("order"),
        )
        .repartitionById(len(own) + 1, "corpus")
        # Shuffled, since feeds come sorted by brand, but alike each time, so that vectors are too.
        .sortWithinPartitions("order", "line")
        .drop("order")
    )
    return lines.mapInPandas(partial(_train, settings), "corpus int, name string, content binary")


def _train(settings: Embedding, batches: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    task = TaskContext.get()
    assert task
    # Beside Spark's own scratch files: /tmp is often small, or in memory.
    with tempfile.TemporaryDirectory(dir=shipped()) as scratch:
        corpus, tokens = Path(scratch, "corpus.txt"), 0
        with corpus.open("w", encoding="utf-8") as file:
            for batch in batches:
                text = "".join(f"{line}\n" for line in batch["line"]).lower()
                tokens += text.count(" ") + len(batch)
                file.write(text)
        for size in settings.sizes:
            vectors = train_vectors(corpus, tokens, size, settings, task.cpus())
            if vectors is not None:
                path = Path(scratch, file_name(task.partitionId(), size))
                vectors.save_word2vec_format(str(path), binary=True)
                yield pd.DataFrame([(task.partitionId(), path.name, path.read_bytes())])
