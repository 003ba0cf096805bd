"""Commands that train, score and try a span model."""

from functools import partial
from typing import Annotated

from typer import Option

from avepipe.cli import show
from avepipe.cli.flags import INFERENCE, LAYOUT, LLM, brief_spark, model_folder, with_config
from avepipe.cli.remote import fetched
from avepipe.config import Config
from avepipe.core.labels import Labelled, attributes_by_category
from avepipe.core.names import by_key
from avepipe.core.products import Extractor
from avepipe.errors import InputError
from avepipe.extractors.llm.extractor import LlmExtractor
from avepipe.io.label_files import read_labels
from avepipe.io.schema_files import load_schema
from avepipe.model.folder import load_model
from avepipe.training.metrics import Evaluation


@with_config(
    "labels",
    "catalog",
    "warehouse",
    "schema",
    "out",
    "partial",
    "unlabelled",
    "teacher",
    "preset",
    "encoder",
    "epochs",
    "seed",
    "device",
    *LLM,
    *LAYOUT,
)
def train(config: Config) -> None:
    """Train a model on labels, a catalog's own values, a warehouse's corrections, or a schema."""
    from avepipe.pipelines.train import train

    with model_folder(config, out := config.required("out")) as folder:
        trained, labels, gathered = train(partial(brief_spark, config), config, folder)
    if gathered:
        show.gathered(gathered, config.warehouse)
    planned = by_key(plan.attribute for plan in trained.plans)
    labelled = by_key(
        [*(name for row in labels for name in row.attributes), *config.attribute_columns]
    )
    show.plans(trained, [name for key, name in labelled.items() if key not in planned])
    show.trained(trained, out)


@with_config("labels", "schema", "partial", *LLM, *INFERENCE, *LAYOUT)
def evaluate(
    config: Config,
    model: Annotated[
        list[str] | None, Option(metavar="DIR", help="A trained model. Give two to compare them.")
    ] = None,
    normalized: Annotated[
        bool, Option("--normalized", help="Judge normalized values by the labels' `normalized`.")
    ] = False,
    as_json: Annotated[bool, Option("--json", help="Print the figures as JSON.")] = False,
) -> None:
    """Score a model against labels: precision, recall and F1, per attribute too."""
    from avepipe.pipelines.evaluate import compare, evaluate

    rows = read_labels(config.required("labels"), config.layout)
    folders = model or ([] if config.llm.name else [config.required("model")])
    models: list[Extractor] = [
        load_model(fetched(f, config.spark), config.inference, schema=config.schema)
        for f in folders
    ]
    if config.llm.name:
        models.append(_llm(config, rows))
    if len(models) > 2:
        raise InputError("Give one model, or two to compare.")
    options = {"partial": config.partial, "normalized": normalized}
    result = (
        compare(models, rows, **options) if models[1:] else evaluate(models[0], rows, **options)
    )
    if as_json:
        print(result.model_dump_json(indent=1))
    elif isinstance(result, Evaluation):
        show.evaluation(result)
    else:
        show.comparison([*folders, config.llm.name or ""], result)


def _llm(config: Config, rows: list[Labelled]) -> LlmExtractor:
    """It sees no labels, since it is judged by them."""
    schema = load_schema(config.schema)
    known = attributes_by_category(rows)
    wanted = {c: schema.wanted(c) if schema.names else names for c, names in known.items()}
    return LlmExtractor(config.llm, schema, wanted)
