"""word2vec on the executors: each corpus is one task's, which spools it to its own disk."""

import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import product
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
    """The categories, largest first. Names that differ only in letter case are one."""
    counts = (
        with_keys(tokens).groupBy("category_key").agg(F.min("category"), F.count("*")).collect()
    )
    return sorted((Category(*row) for row in counts), key=lambda c: (-c.texts, c.key))


def train_corpora(tokens: DataFrame, large: list[Category], settings: Embedding) -> DataFrame:
    """The vector files (`corpus`, `name`, `content`) of the catalog and its `large` categories."""
    numbers = [(category.key, number) for number, category in enumerate(large, WHOLE_CATALOG + 1)]
    corpora = tokens.sparkSession.createDataFrame(numbers, "category_key string, own int")
    lines = (
        with_keys(tokens)
        .join(F.broadcast(corpora), "category_key", "left")
        .select(
            F.explode(F.array_compact(F.array(F.lit(WHOLE_CATALOG), "own"))).alias("corpus"),
            F.array_join("tokens", " ").alias("line"),
            F.xxhash64("product_id", "field").alias("order"),
        )
        .repartitionByRange(len(large) + 1, "corpus")
        # Shuffled, since feeds come sorted by brand, but alike each time, so that vectors are too.
        .sortWithinPartitions("corpus", "order", "line")
        .drop("order")
    )
    return lines.mapInPandas(partial(_train, settings), "corpus int, name string, content binary")


def _train(settings: Embedding, batches: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    task = TaskContext.get()
    assert task
    # Beside Spark's own scratch files: /tmp is often small, or in memory.
    with tempfile.TemporaryDirectory(dir=shipped()) as scratch:
        tokens = Counter[int]()
        for batch in batches:
            for corpus, lines in batch.groupby("corpus")["line"]:
                text = "".join(f"{line}\n" for line in lines).lower()
                tokens[number := int(str(corpus))] += text.count(" ") + len(lines)
                with Path(scratch, str(number)).open("a", encoding="utf-8") as file:
                    file.write(text)
        for number, size in product(tokens, settings.sizes):
            vectors = train_vectors(
                Path(scratch, str(number)), tokens[number], size, settings, task.cpus()
            )
            if vectors is not None:
                path = Path(scratch, file_name(number, size))
                vectors.save_word2vec_format(str(path), binary=True)
                yield pd.DataFrame([(number, path.name, path.read_bytes())])
