"""Commands that train, score and try a span model."""

from pathlib import Path
from typing import Annotated

from typer import Option

from avepipe.cleaning.schema_checks import load_schema
from avepipe.cleaning.spellings import Commonest
from avepipe.cli import show
from avepipe.cli.flags import INFERENCE, LAYOUT, LLM, start_spark, with_config
from avepipe.cli.remote import fetched, model_folder
from avepipe.config import Config
from avepipe.core.labels import Labelled, as_partial, attributes_by_category
from avepipe.core.metrics import Evaluation
from avepipe.core.names import by_key
from avepipe.core.products import Extractor
from avepipe.errors import InputError
from avepipe.extractors.llm.extractor import LlmExtractor
from avepipe.extractors.model import load_model
from avepipe.io.label_files import read_labels
from avepipe.pipelines.train import load_teacher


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
    """Train the span model on labels, a catalog's own values, or a warehouse's corrections."""
    from avepipe.pipelines.train import train

    out = config.required("out")
    if (
        config.teacher
        and Path(config.teacher).expanduser().resolve() == Path(out).expanduser().resolve()
    ):
        raise InputError("--out would replace the teacher. Give it another folder.")
    llm = config.llm if config.llm.name and config.unlabelled else None
    teacher = load_teacher(config.teacher, config.training) if config.teacher else llm
    spellings = None
    if is_from_catalog := bool(config.catalog or config.warehouse):
        rows, spellings = _catalog_labels(config)
    elif config.labels:
        rows = read_labels(config.labels, config.labels_layout)
    else:
        raise InputError("Missing --labels or --catalog. Give one or both to learn from.")
    unlabelled = None
    if config.unlabelled:
        from avepipe.pipelines.catalog_labels import unlabelled_products

        spark = start_spark(config)
        unlabelled = unlabelled_products(
            spark,
            config.unlabelled,
            config.layout,
            rows,
            load_schema(config.schema),
            config.training,
        )
    with model_folder(out, config.spark) as folder:
        trained = train(
            rows,
            folder,
            config.training,
            schema=config.schema,
            partial=config.partial or is_from_catalog,
            unlabelled=unlabelled,
            teacher=teacher,
            seller_spellings=spellings,
        )
    accounts = by_key(account.attribute for account in trained.accounts)
    others = by_key([*(name for row in rows for name in row.attributes), *config.attribute_columns])
    show.accounts(trained, [name for key, name in others.items() if key not in accounts])
    show.trained(trained, out)


def _catalog_labels(config: Config) -> tuple[list[Labelled], Commonest]:
    given = read_labels(config.labels, config.labels_layout) if config.labels else []
    spark = start_spark(config)
    from avepipe.pipelines.catalog_labels import LabelSources, catalog_labels

    sources = LabelSources(
        config.catalog,
        config.layout,
        config.warehouse,
        given if config.partial else as_partial(given),
        bool(load_schema(config.schema).infer_category),
    )
    labels, counts, corrections, spellings = catalog_labels(
        spark, sources, config.training, config.placeholders
    )
    if counts and counts.rejected:
        show.line(
            f"Left out {counts.rejected:,} rejected rows: {show.counted(counts.reject_reasons)}"
        )
    if corrections is not None:
        show.line(f"Took {corrections:,} corrections from {config.warehouse}")
    elif config.warehouse:
        show.line(f"There is no warehouse at {config.warehouse}, so there are no corrections.")
    show.line(f"Learning from {len(labels):,} products.")
    return labels, spellings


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
    models += [_llm(config, rows)] if config.llm.name else []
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
    schema, known = load_schema(config.schema), attributes_by_category(rows)
    wanted = {c: schema.wanted(c) if schema.names else names for c, names in known.items()}
    return LlmExtractor(config.llm, schema, wanted)
