"""The flags that say how to read a user's file, declared once for every command that reads one."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

from typer import Option

from avepipe.config import Config
from avepipe.errors import InputError
from avepipe.label_files import labels_layout

Settings = dict[str, Any]


def _flag(metavar: str, text: str) -> Any:
    return Option(metavar=metavar, help=text, rich_help_panel="Reading the file")


def _settings(
    column: Annotated[
        list[str] | None, _flag("OURS=YOURS", "Map a column, as in product_id=sku. Repeatable.")
    ] = None,
    attribute_column: Annotated[
        list[str] | None,
        _flag("NAME=YOURS", "A column of sellers' values, as in Brand=Vendor. Repeatable."),
    ] = None,
    default_category: Annotated[
        str | None, _flag("NAME", "The category of rows and files that have none.")
    ] = None,
    date_format: Annotated[
        str | None, _flag("PATTERN", "Of updated_at, as in 'd/M/yyyy H:mm'.")
    ] = None,
    header_row: Annotated[int | None, _flag("N", "The row of column names, from 1.")] = None,
    sheet: Annotated[str | None, _flag("NAME", "The sheet of a workbook.")] = None,
    encoding: Annotated[str | None, _flag("NAME", "Of a CSV file, as in cp1250.")] = None,
    delimiter: Annotated[str | None, _flag("MARK", "A comma, a semicolon, | or tab.")] = None,
    quotes: Annotated[
        bool | None, _flag("", "Whether quotation marks enclose cells, or are plain text.")
    ] = None,
) -> Settings:
    return {
        "columns": _pairs("--column", column),
        "attribute_columns": _pairs("--attribute-column", attribute_column),
        "default_category": default_category,
        "date_format": date_format,
        "header_row": header_row,
        "sheet": sheet,
        "encoding": encoding,
        "quotes": quotes,
        "delimiter": "\t" if delimiter in ("tab", r"\t") else delimiter,
    }


def with_layout(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command these flags. It gets their settings as its first argument."""
    _, *own = inspect.signature(command).parameters.values()
    shared = inspect.signature(_settings).parameters

    @wraps(command)
    def run(**flags: Any) -> None:
        command(_settings(**{name: flags.pop(name) for name in shared}), **flags)

    parameters = [*own, *shared.values()]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def _pairs(flag: str, given: list[str] | None) -> dict[str, str]:
    for pair in given or []:
        if "=" not in pair:
            raise InputError(f"{flag} takes two names joined by =, not {pair!r}.")
    return dict(pair.split("=", 1) for pair in given or [])


def for_labels(config: Config, flags: Settings) -> Config:
    """For a command that reads no catalog, and whose flags therefore describe the labels."""
    given = {name: getattr(config, name) for name, flag in flags.items() if flag not in (None, {})}
    return config.model_copy(update={**dict(labels_layout(config)), **given, "catalog": None})
