"""Flags that several commands share. Each defaults to None, which leaves it to the config."""

from typing import Annotated

from typer import Option

from avepipe.errors import InputError

ConfigFile = Annotated[
    str | None, Option("--config", metavar="FILE", help="YAML settings. Flags override them.")
]
Catalog = Annotated[
    str | None, Option(metavar="PATH", help="Listings in Parquet, Delta or JSON Lines.")
]
Columns = Annotated[
    list[str] | None,
    Option(
        "--column", metavar="OURS=YOURS", help="Map a column, as in product_id=sku. Repeatable."
    ),
]
DefaultCategory = Annotated[
    str | None, Option(metavar="NAME", help="The category of rows and files that have none.")
]
Labels = Annotated[str | None, Option(metavar="FILE", help="Labelled products in JSON Lines.")]
Partial = Annotated[
    bool | None,
    Option(
        "--partial/--complete",
        help="Whether an attribute that a row leaves out is unknown, or absent (the default).",
    ),
]
Model = Annotated[str | None, Option(metavar="DIR", help="A trained model.")]
Ner = Annotated[str | None, Option(metavar="DIR", help="A second model, which fills ner_entities.")]
Warehouse = Annotated[str | None, Option(metavar="DIR", help="A folder or URI of Delta tables.")]
OutFolder = Annotated[
    str | None, Option(metavar="DIR", help="A new folder, or one of avepipe's to replace.")
]
Device = Annotated[
    str | None,
    Option(help="auto (the GPU that Spark assigns, else the CPU), cpu, cuda or cuda:N."),
]
Precision = Annotated[str | None, Option(help="auto (int8 on a CPU, float16 on a GPU) or float32.")]


def pairs(flag: str, given: list[str] | None) -> dict[str, str]:
    for pair in given or []:
        if "=" not in pair:
            raise InputError(f"{flag} takes two names joined by =, not {pair!r}.")
    return dict(pair.split("=", 1) for pair in given or [])
