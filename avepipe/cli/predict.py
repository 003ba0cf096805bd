"""Trying a model on titles, without Spark."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from avepipe.cli import show
from avepipe.cli.flags import INFERENCE, with_config
from avepipe.cli.remote import fetched
from avepipe.config import Config
from avepipe.core.products import Product, Value
from avepipe.errors import InputError
from avepipe.io.files import read_text
from avepipe.io.schema_files import load_schema
from avepipe.model.folder import load_model, read_model_manifest
from avepipe.pipelines.evaluate import unknown_category
from avepipe.publishing.precedence import Policy, Suggestion
from avepipe.schema.categories import ANY_CATEGORY
from avepipe.schema.schema import CATEGORY, Schema
from avepipe.text.placeholders import placeholder_test


@with_config("model", "schema", "target_precision", *INFERENCE)
def predict(
    config: Config,
    titles: Annotated[list[str] | None, Argument(metavar="[TITLE]...")] = None,
    category: Annotated[
        str | None, Option(metavar="NAME", help="Without it, it is inferred.")
    ] = None,
    file: Annotated[
        str | None, Option("--file", metavar="FILE", help="More titles, one a line, in UTF-8.")
    ] = None,
) -> None:
    """Show the values in titles, and which would be published. Without any, read standard input."""
    schema = load_schema(config.schema)
    category = category or config.default_category or ""
    folder = Path(fetched(config.required("model"), config.spark)).expanduser()
    needs_no_inference = category or ANY_CATEGORY in read_model_manifest(folder).attributes
    extractor = load_model(
        folder,
        config.inference,
        schema=schema if needs_no_inference else schema.overridden_by(Schema(infer_category=True)),
        target_precision=config.target_precision,
    )
    if not extractor.categorizer and not extractor.categories.find(category):
        raise unknown_category(extractor, category)
    titles = _titles(titles or [], file)
    by_product = extractor.extract([Product(category, title) for title in titles])
    policy = Policy(config.target_precision, placeholder_test(config.placeholders), extractor.rules)
    for title, values in zip(titles, by_product, strict=True):
        show.values(title, values, _published(policy, category, values))


def _published(policy: Policy, category: str, values: list[Value]) -> list[Value]:
    """For a product with no seller's values. Each suggestion carries its value's number."""
    category = next((v.value for v in values if v.attribute == CATEGORY and not v.field), category)
    suggestions = [
        Suggestion(v.attribute, v.value, v.normalized, v.confidence, str(n), v.score, v.source)
        for n, v in enumerate(values)
    ]
    decisions = policy.decide(category, [], suggestions, [])
    return [
        values[int(suggestion.model_version)]
        for decision in decisions
        for suggestion in decision.filled
    ]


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
