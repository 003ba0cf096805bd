"""Flags that several commands share. Each defaults to None, which leaves it to the config."""

from typing import Annotated

from typer import Option

ConfigFile = Annotated[
    str | None, Option("--config", metavar="FILE", help="YAML settings. Flags override them.")
]
Catalog = Annotated[
    str | None,
    Option(metavar="PATH", help="Listings in CSV, TSV, xlsx, Parquet, Delta or JSON Lines."),
]
Labels = Annotated[
    str | None, Option(metavar="FILE", help="Labelled products: JSON Lines or a spreadsheet.")
]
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
Force = Annotated[
    list[str] | None,
    Option(metavar="CHECK", help="Publish although this check fails. Recorded, and repeatable."),
]
TargetPrecision = Annotated[
    float | None, Option(metavar="SHARE", help="How right filled values must be (0.9).")
]
