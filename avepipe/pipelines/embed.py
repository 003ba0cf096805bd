"""word2vec for each category."""

from typing import NamedTuple

from pyspark.sql import DataFrame, SparkSession

from avepipe.config import Config
from avepipe.core.steps import step
from avepipe.errors import InputError
from avepipe.extractors.crf.word2vec import WHOLE_CATALOG, VectorIndex, write_index
from avepipe.pipelines.tokenize import write_tokens
from avepipe.spark.catalog.sources import read_source
from avepipe.spark.catalog.tally import Tally
from avepipe.spark.embedding import categories, train_corpora
from avepipe.spark.jvm import unreadable_as_input_error
from avepipe.spark.storage import Location, saving_folder, scratch_beside, staged


class Embedded(NamedTuple):
    counts: Tally | None  # of the catalog's rows, if a catalog was read
    with_vectors: list[str]  # categories, largest first
    borrowing: list[str]  # those that use the whole catalog's


def embed(spark: SparkSession, config: Config) -> Embedded:
    out = Location.of(spark, config.required("out"))
    settings = config.embedding
    with saving_folder(out, "embed") as folder, scratch_beside(out) as scratch:
        if config.tokens:
            counts = None
            tokens = _read_tokens(Location.of(spark, config.tokens))
        else:
            counts, tokens = write_tokens(
                config.required("catalog"), config.layout, scratch / "tokens", scratch
            )
        with unreadable_as_input_error(config.tokens), step("train vectors"):
            every = categories(tokens)
            large = [category for category in every if category.texts >= settings.min_texts]
            files = staged(train_corpora(tokens, large, settings), scratch / "vectors")

        trained = {corpus for (corpus,) in files.select("corpus").collect()}
        if WHOLE_CATALOG not in trained:
            raise InputError("No word is common enough to learn a vector for. Give more listings.")
        for file in files.toLocalIterator():
            (folder / file.name).write_bytes(file.content)
        corpora = {c.name: n for n, c in enumerate(large, WHOLE_CATALOG + 1) if n in trained}
        write_index(folder, VectorIndex(sizes=settings.sizes, corpora=corpora))
    return Embedded(counts, list(corpora), [c.name for c in every if c.name not in corpora])


def _read_tokens(location: Location) -> DataFrame:
    tokens = read_source(location.spark, str(location)) if location.exists() else None
    if tokens is None or not {"product_id", "category", "field", "tokens"} <= set(tokens.columns):
        raise InputError(f"No tokens at {location}. Give the --out folder of `tokenize`.")
    return tokens
