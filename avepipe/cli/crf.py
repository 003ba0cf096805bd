"""Commands for word vectors and the CRF."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from avepipe.cli import show
from avepipe.cli.flags import LAYOUT, start_spark, with_config
from avepipe.cli.remote import fetched
from avepipe.config import Config
from avepipe.errors import InputError, some_of
from avepipe.extractors.crf.word2vec import WHOLE_CATALOG, load_vectors, read_index


@with_config("catalog", "out", *LAYOUT)
def tokenize(config: Config) -> None:
    """Write a catalog's tokens, with their offsets, as Parquet."""
    spark = start_spark(config, "catalog", "out")
    from avepipe.pipelines.tokenize import tokenize
    from avepipe.spark.outputs import REJECTS_FOLDER

    show.tally(tokenize(spark, config), f"{config.out}/{REJECTS_FOLDER}", done="tokenized")
    show.line(f"Wrote tokens to {config.out}")


@with_config("catalog", "tokens", "out", "size", *LAYOUT)
def embed(config: Config) -> None:
    """Train word2vec vectors for each category."""
    spark = start_spark(config, "tokens" if config.tokens else "catalog", "out")
    from avepipe.pipelines.embed import embed

    counts, large, borrowing = embed(spark, config)
    if counts:
        show.tally(counts, "them with `tokenize`", done="tokenized")
    show.line(f"Categories with vectors of their own: {len(large):,}")
    if borrowing:
        show.line(
            f"Too small for that, and using the whole catalog's: {len(borrowing):,} "
            f"({some_of(borrowing, 5)})"
        )
    show.line(f"Wrote vectors to {config.out}")


@with_config("vectors")
def neighbours(
    config: Config,
    words: Annotated[list[str], Argument(metavar="WORD...")],
    category: Annotated[
        str | None, Option(metavar="NAME", help="Without it, the whole catalog.")
    ] = None,
) -> None:
    """Show the words nearest to these in a category's vectors."""

    folder = Path(fetched(config.required("vectors"), config.spark)).expanduser()
    if category and read_index(folder).corpus(category) == WHOLE_CATALOG:
        show.line(f"{category!r} has no vectors of its own. These are the whole catalog's.")
    space = load_vectors(folder, category)
    if unknown := [word for word in words if word.lower() not in space]:
        raise InputError(
            f"No vector for {some_of(map(repr, unknown))}. "
            "Give single tokens that are common in the category."
        )
    for word in words:
        show.heading(word)
        show.table(
            ["", ""], [(w, f"{cosine:.2f}") for w, cosine in space.most_similar(word.lower())]
        )


@with_config("labels", "schema", "out", "vectors", "general", "optimizer", *LAYOUT)
def train_ner(config: Config) -> None:
    """Train a CRF for each category, on complete labels only.

    A CRF reads every unlabelled token as no entity, so each row must give all of its values.
    """
    spark = start_spark(config, "labels", "out")
    from avepipe.pipelines.train_ner import train_ner

    manifest, held_out, notes = train_ner(spark, config)
    for note, categories in notes.items():
        show.line(f"{note}: {some_of(categories)}")
    if held_out:
        show.line(f"{show.held_out(held_out)}, before the refit on all.")
    show.line(
        f"Wrote {manifest.settings['configuration']} model {manifest.model_version} "
        f"of {len(manifest.attributes):,} categories to {config.out}"
    )
