"""Commands for word vectors and the CRF."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from avepipe import models
from avepipe.cli import flags, show
from avepipe.cli.catalogs import start_spark
from avepipe.cli.layout import Settings, for_labels, with_layout
from avepipe.config import load_config
from avepipe.errors import InputError, some_of

Vectors = Annotated[str | None, Option(metavar="DIR", help="The output of `embed`.")]


@with_layout
def tokenize(
    layout: Settings,
    catalog: flags.Catalog = None,
    out: flags.OutFolder = None,
    config_file: flags.ConfigFile = None,
) -> None:
    """Write a catalog's tokens, with their offsets, as Parquet."""
    config = load_config(config_file, catalog=catalog, out=out, **layout)
    spark = start_spark(config, "catalog", "out")
    from avepipe.pipelines.one_off import REJECTS_FOLDER
    from avepipe.pipelines.tokenize import tokenize

    show.tally(tokenize(spark, config), f"{config.out}/{REJECTS_FOLDER}", done="tokenized")
    show.line(f"Wrote tokens to {config.out}")


@with_layout
def embed(
    layout: Settings,
    catalog: flags.Catalog = None,
    tokens: Annotated[
        str | None, Option(metavar="DIR", help="The output of `tokenize`, in place of a catalog.")
    ] = None,
    out: flags.OutFolder = None,
    size: Annotated[
        list[int] | None, Option(help="Dimensions (100). Repeat it for train-ner to choose from.")
    ] = None,
    config_file: flags.ConfigFile = None,
) -> None:
    """Train word2vec vectors for each category."""
    if catalog and tokens:
        raise InputError("Give --catalog or --tokens, not both.")
    config = load_config(
        config_file,
        catalog=catalog,
        tokens="" if catalog else tokens,
        out=out,
        embedding={"sizes": size or None},
        **layout,
    )
    spark = start_spark(config, "tokens" if config.tokens else "catalog", "out")
    from avepipe.pipelines.embed import embed

    counts, own, borrowing = embed(spark, config)
    if counts:
        show.tally(counts, "them with `tokenize`", done="tokenized")
    show.line(f"Categories with vectors of their own: {len(own):,}")
    if borrowing:
        show.line(
            f"Too small for that, and using the whole catalog's: {len(borrowing):,} "
            f"({some_of(borrowing, 5)})"
        )
    show.line(f"Wrote vectors to {config.out}")


def neighbours(
    words: Annotated[list[str], Argument(metavar="WORD...")],
    vectors: Vectors = None,
    category: Annotated[
        str | None, Option(metavar="NAME", help="Without it, the whole catalog.")
    ] = None,
    config_file: flags.ConfigFile = None,
) -> None:
    """Show the words nearest to these in a category's vectors."""
    config = load_config(config_file, vectors=vectors)
    from avepipe.ner.word2vec import WHOLE_CATALOG, read_index

    folder = Path(config.required("vectors")).expanduser()
    if category and read_index(folder).corpus(category) == WHOLE_CATALOG:
        show.line(f"{category!r} has no vectors of its own. These are the whole catalog's.")
    space = models.load_vectors(folder, category)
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


@with_layout
def train_ner(
    layout: Settings,
    labels: flags.Labels = None,
    out: flags.OutFolder = None,
    vectors: Vectors = None,
    general: Annotated[
        str | None,
        Option(metavar="FILE_OR_ENCODER", help="A word2vec or GloVe file, or an encoder's name."),
    ] = None,
    optimizer: Annotated[str | None, Option(help="lbfgs (the default) or the paper's sgd.")] = None,
    config_file: flags.ConfigFile = None,
) -> None:
    """Train a CRF for each category, on complete labels only.

    A CRF reads every unlabelled token as no entity, so each row must give all of its values.
    """
    config = load_config(
        config_file,
        labels=labels,
        out=out,
        vectors=vectors,
        general=general,
        tagging={"optimizer": optimizer},
        **layout,
    )
    config = for_labels(config, layout)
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
