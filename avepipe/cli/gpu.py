"""Checking a GPU against the CPU, with neither pyspark nor Java."""

import time
from itertools import cycle, islice
from typing import Annotated

from typer import Exit, Option

from avepipe.cli import show
from avepipe.cli.flags import with_config
from avepipe.config import Config, Inference
from avepipe.core.products import Product, Value
from avepipe.io.files import read_text
from avepipe.model.folder import load_model

COMPARED, TIMED = 2_000, 50_000  # titles
LEAST_AGREEMENT = 0.98


@with_config("model", "device")
def check_gpu(
    config: Config,
    file: Annotated[
        str | None,
        Option("--file", metavar="FILE", help="Titles, one a line. Without it, made-up ones."),
    ] = None,
) -> None:
    """Compare a GPU's values with the CPU's in float32, and print its titles a second."""
    from avepipe.sample import labelled_listings

    device = "cuda" if config.inference.device == "auto" else config.inference.device
    model = load_model(config.required("model"), Inference(device=device))
    exact = load_model(config.required("model"), Inference(device="cpu", precision="float32"))
    titles = (
        read_text(file, "titles").splitlines()
        if file
        else [r["title"] for r in labelled_listings(COMPARED, 0)]
    )
    products = list(map(Product, cycle(model.attributes), titles))
    ours, theirs = (_places(extractor.extract(products[:COMPARED])) for extractor in (model, exact))
    agreement = len(ours & theirs) / max(len(ours | theirs), 1)
    show.line(f"{agreement:.2%} of {len(ours | theirs):,} values are the same on {device}.")
    many = list(islice(cycle(products), TIMED if device != "cpu" else COMPARED))
    started = time.perf_counter()
    model.extract(many)
    show.line(
        f"{len(many) / (time.perf_counter() - started):,.0f} titles a second, in one process."
    )
    if agreement < LEAST_AGREEMENT:
        show.line("That is too few. Use --precision float32 on this device.")
        raise Exit(1)


def _places(by_product: list[list[Value]]) -> set[tuple[object, ...]]:
    return {(number, *value[:5]) for number, values in enumerate(by_product) for value in values}
