"""Trying a model on titles, without Spark."""

import sys
from typing import Annotated

from typer import Argument, Option

from avepipe import models
from avepipe.cli import flags, show
from avepipe.config import load_config
from avepipe.errors import InputError
from avepipe.files import read_text
from avepipe.products import Product


def predict(
    titles: Annotated[list[str] | None, Argument(metavar="[TITLE]...")] = None,
    model: flags.Model = None,
    category: Annotated[str | None, Option(metavar="NAME", help="The titles' category.")] = None,
    file: Annotated[
        str | None, Option("--file", metavar="FILE", help="More titles, one a line, in UTF-8.")
    ] = None,
    target_precision: flags.TargetPrecision = None,
    device: flags.Device = None,
    precision: flags.Precision = None,
    config_file: flags.ConfigFile = None,
) -> None:
    """Show the values in titles, and which would be published. Without any, read standard input."""
    inference = {"device": device, "precision": precision}
    config = load_config(
        config_file, model=model, inference=inference, target_precision=target_precision
    )
    extractor = models.load_model(
        config.required("model"), config.inference, normalize=config.normalize
    )
    category = category or config.default_category
    if not category or not models.covers(extractor, category):
        raise models.unknown_category(extractor, category)
    titles = _titles(titles or [], file)
    found = extractor.extract([Product(category, title) for title in titles])
    for title, values in zip(titles, found, strict=True):
        show.values(title, values, config)


def _titles(arguments: list[str], file: str | None) -> list[str]:
    titles = [title for title in arguments if title != "-"]
    if file and file != "-":
        titles += read_text(file, "titles").split("\n")
    if "-" in (*arguments, file) or not (arguments or file or sys.stdin.isatty()):
        titles += _standard_input().split("\n")
    if not (titles := [title.strip() for title in titles if title.strip()]):
        raise InputError("No titles. Give some as arguments, with --file, or on standard input.")
    return titles


def _standard_input() -> str:
    try:
        return sys.stdin.buffer.read().decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError("Standard input is not UTF-8 text. Save the titles as UTF-8.") from None
