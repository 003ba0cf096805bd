"""Commands that need no Spark."""

import sys
from typing import Annotated

from typer import Argument, Option

from avepipe import models
from avepipe.cli import flags, show
from avepipe.config import load_config
from avepipe.errors import some_of
from avepipe.labels import read_labels
from avepipe.products import Product


def train(
    labels: flags.Labels = None,
    out: flags.OutFolder = None,
    partial: flags.Partial = None,
    preset: Annotated[str | None, Option(help="fast (the default) or paper.")] = None,
    encoder: Annotated[
        str | None, Option(help="A BERT-like encoder, by Hugging Face name or folder.")
    ] = None,
    epochs: Annotated[int | None, Option(help="Passes over the labels.")] = None,
    seed: Annotated[int | None, Option(help="Equal seeds give equal models.")] = None,
    config_file: flags.ConfigFile = None,
) -> None:
    """Train the Ask-and-Verify span model on labelled products."""
    training = {"preset": preset, "encoder": encoder, "epochs": epochs, "seed": seed}
    config = load_config(config_file, labels=labels, out=out, partial=partial, training=training)
    out = config.required("out")
    rows = read_labels(config.required("labels"))
    show.trained(models.train(rows, out, config.training, partial=config.partial), out)


def evaluate(
    model: flags.Model = None,
    labels: flags.Labels = None,
    partial: flags.Partial = None,
    as_json: Annotated[bool, Option("--json", help="Print the figures as JSON.")] = False,
    device: flags.Device = None,
    precision: flags.Precision = None,
    config_file: flags.ConfigFile = None,
) -> None:
    """Score a model against labels: precision, recall and F1, per attribute too."""
    inference = {"device": device, "precision": precision}
    config = load_config(
        config_file, model=model, labels=labels, partial=partial, inference=inference
    )
    rows = read_labels(config.required("labels"))
    extractor = models.load_model(config.required("model"), config.inference)
    scores = models.evaluate(extractor, rows, partial=config.partial)
    categories = sorted({row.product.category for row in rows})
    if unknown := [name for name in categories if not models.covers(extractor, name)]:
        print(
            f"Counted as missed, in categories the model lacks: {some_of(unknown)}", file=sys.stderr
        )
    if as_json:
        print(scores.model_dump_json(indent=1))
    else:
        show.evaluation(scores)


def predict(
    titles: Annotated[list[str], Argument(metavar="TITLE...")],
    model: flags.Model = None,
    category: Annotated[str | None, Option(metavar="NAME", help="The titles' category.")] = None,
    device: flags.Device = None,
    precision: flags.Precision = None,
    config_file: flags.ConfigFile = None,
) -> None:
    """Show the values in a few titles."""
    inference = {"device": device, "precision": precision}
    config = load_config(config_file, model=model, inference=inference)
    extractor = models.load_model(config.required("model"), config.inference)
    category = category or config.default_category
    if not category or not models.covers(extractor, category):
        raise models.unknown_category(extractor, category)
    found = extractor.extract([Product(category, title) for title in titles])
    for title, values in zip(titles, found, strict=True):
        show.values(title, values)
