"""Commands that train, score and try a span model."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from avepipe import models
from avepipe.cleaning.sellers import Carried
from avepipe.cleaning.spellings import Commonest
from avepipe.cli import flags, show
from avepipe.cli.catalogs import start_spark
from avepipe.cli.layout import Settings, for_labels, with_layout
from avepipe.config import Config, load_config
from avepipe.errors import InputError, some_of
from avepipe.label_files import configured_labels, read_labels
from avepipe.labels import Labelled
from avepipe.products import Extractor, Product


@with_layout
def train(
    layout: Settings,
    labels: flags.Labels = None,
    catalog: flags.Catalog = None,
    warehouse: Annotated[
        str | None, Option(metavar="DIR", help="Learn from this warehouse's corrections too.")
    ] = None,
    out: flags.OutFolder = None,
    partial: flags.Partial = None,
    unlabelled: Annotated[
        str | None, Option(metavar="CATALOG", help="More products, for a teacher to label.")
    ] = None,
    teacher: Annotated[
        str | None, Option(metavar="DIR", help="That teacher, in place of training one.")
    ] = None,
    preset: Annotated[
        str | None, Option(help="fast (the default), fastest, accurate or paper.")
    ] = None,
    encoder: Annotated[
        str | None, Option(help="A BERT-like encoder, by Hugging Face name or folder.")
    ] = None,
    epochs: Annotated[int | None, Option(help="Passes over the labels.")] = None,
    seed: Annotated[int | None, Option(help="Equal seeds give equal models.")] = None,
    config_file: flags.ConfigFile = None,
) -> None:
    """Train the Ask-and-Verify span model on labels, or on a catalog's own values."""
    training = {"preset": preset, "encoder": encoder, "epochs": epochs, "seed": seed}
    paths = {"labels": labels, "catalog": catalog, "warehouse": warehouse, "out": out}
    paths |= {"unlabelled": unlabelled, "teacher": teacher}
    config = load_config(config_file, **paths, partial=partial, training=training, **layout)
    out = config.required("out")
    teaching = _teacher(config.teacher, out) if config.teacher else None
    carried: list[Carried] = []
    spellings = None
    if is_from_catalog := bool(config.catalog or config.warehouse):
        rows, carried, spellings = _catalog_labels(config)
    elif config.labels:
        rows = configured_labels(config)
    else:
        raise InputError("Missing --labels or --catalog. Give one or both to learn from.")
    trained = models.train(
        rows,
        out,
        config.training,
        partial=config.partial or is_from_catalog,
        unlabelled=_unlabelled(config, rows) if config.unlabelled else None,
        teacher=teaching,
        seller_spellings=spellings,
    )
    show.carried(carried, trained.held_out)
    show.trained(trained, out)


def _teacher(path: str, out: str) -> Extractor:
    if Path(path).expanduser().resolve() == Path(out).expanduser().resolve():
        raise InputError("--out would replace the teacher. Give it another folder.")
    return models.load_teacher(path)


def _unlabelled(config: Config, labels: list[Labelled]) -> list[Product]:
    spark = start_spark(config)
    from avepipe.pipelines.unlabelled import unlabelled_products

    return unlabelled_products(spark, config, labels)


def _catalog_labels(config: Config) -> tuple[list[Labelled], list[Carried], Commonest]:
    spark = start_spark(config)
    from avepipe.pipelines.catalog_labels import catalog_labels

    labels, counts, carried, corrections, spellings = catalog_labels(spark, config)
    if counts and counts.rejected:
        show.line(
            f"Left out {counts.rejected:,} rejected rows: {show.counted(counts.reject_reasons)}"
        )
    if corrections is not None:
        show.line(f"Took {corrections:,} corrections from {config.warehouse}")
    elif config.warehouse:
        show.line(f"There is no warehouse at {config.warehouse}, so there are no corrections.")
    show.line(f"Learning from {len(labels):,} products.")
    return labels, carried, spellings


@with_layout
def evaluate(
    layout: Settings,
    model: flags.Model = None,
    labels: flags.Labels = None,
    partial: flags.Partial = None,
    normalized: Annotated[
        bool, Option("--normalized", help="Judge normalized values by the labels' `normalized`.")
    ] = False,
    as_json: Annotated[bool, Option("--json", help="Print the figures as JSON.")] = False,
    device: flags.Device = None,
    precision: flags.Precision = None,
    config_file: flags.ConfigFile = None,
) -> None:
    """Score a model against labels: precision, recall and F1, per attribute too."""
    inference = {"device": device, "precision": precision}
    config = load_config(
        config_file, model=model, labels=labels, partial=partial, inference=inference, **layout
    )
    rows = read_labels(config.required("labels"), for_labels(config, layout))
    extractor = models.load_model(
        config.required("model"), config.inference, normalize=config.normalize
    )
    scores = models.evaluate(extractor, rows, partial=config.partial, normalized=normalized)
    categories = sorted({row.product.category for row in rows})
    if unknown := [name for name in categories if not models.covers(extractor, name)]:
        print(
            f"Counted as missed, in categories the model lacks: {some_of(unknown)}", file=sys.stderr
        )
    if as_json:
        print(scores.model_dump_json(indent=1))
    else:
        show.evaluation(scores)
