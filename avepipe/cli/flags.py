"""Every flag that stands for a setting, declared once. Flags override the config file."""

import inspect
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from avepipe.cli.remote import Summary, fetched
from avepipe.config import Config, Spark
from avepipe.core.steps import step
from avepipe.errors import InputError
from avepipe.io.files import check_replaceable
from avepipe.io.schema_files import load_schema
from avepipe.io.yaml_files import load_config

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


# Each flag's placeholder and help. One with no placeholder is a switch.
LAYOUT = {
    "format": ("NAME", "shopify, woocommerce, magento, google or plain. The header tells."),
    "column": ("OURS=YOURS...", "Map a column, as in product_id=sku."),
    "attribute_column": ("NAME=YOURS...", "A column of sellers' values, as in Brand=Vendor."),
    "keyword_column": ("NAME...", "A column of tags or other short texts to find values in."),
    "default_category": ("NAME", "The category of rows and files that have none."),
    "date_format": ("PATTERN", "Of updated_at, as in 'd/M/yyyy H:mm'."),
    "header_row": ("N", "The row of column names, from 1."),
    "sheet": ("NAME", "The sheet of a workbook."),
    "encoding": ("NAME", "Of a CSV file, as in cp1250."),
    "delimiter": ("MARK", "A comma, a semicolon, | or tab."),
    "quotes": ("", "Whether quotation marks enclose cells, or are plain text."),
}
INFERENCE = {
    "device": ("NAME", "auto (a GPU if there is one, else the CPU), cpu, cuda or cuda:N."),
    "precision": ("NAME", "auto (int8 on a CPU, float16 on a GPU) or float32."),
}
LLM = {
    "llm": ("NAME", "A language model, by its name at --llm-url."),
    "llm_url": ("URL", "An OpenAI-compatible endpoint, which is sent the listings."),
}
PUBLISHING = {
    "schema": ("FILE", "The attributes that are wanted, and their rules: YAML or a spreadsheet."),
    "target_precision": ("SHARE", "How right filled values must be (0.9)."),
    "register": ("NAME", "A database in which to name the warehouse's tables."),
    "summary": ("URI", "Write the outcome here as JSON, whatever it is."),
    "force": ("CHECK...", "Publish although this check fails."),
}
FLAGS = {
    **LAYOUT,
    **INFERENCE,
    **PUBLISHING,
    **LLM,
    "count": ("N", "How many products (300)."),
    "catalog": ("PATH", "A shop's export, CSV, xlsx, Parquet, Delta, JSON, or table:NAME."),
    "labels": ("FILE", "Labelled products: JSON Lines or a spreadsheet."),
    "partial": ("", "Whether an attribute that a row leaves out is unknown, or absent."),
    "model": ("DIR", "A trained model."),
    "ner": ("DIR", "A second model, which fills ner_entities."),
    "warehouse": ("DIR", "A folder or URI of Delta tables."),
    "out": ("PATH", "A new place, or this command's earlier output to replace."),
    "snapshot": ("", "The catalog is complete: remove the products that it lacks."),
    "attribute": ("NAME...", "Only this attribute."),
    "category": ("NAME...", "Only this category."),
    "unlabelled": ("CATALOG", "More products, for a teacher to label."),
    "teacher": ("DIR", "That teacher, in place of training one."),
    "preset": ("NAME", "The network: fast, fastest, tiny, accurate, paper or none."),
    "encoder": ("NAME", "A BERT-like encoder, by Hugging Face name or folder."),
    "epochs": ("N", "Passes over the labels."),
    "seed": ("N", "Equal seeds give equal models."),
    "tokens": ("DIR", "The output of `tokenize`, in place of a catalog."),
    "size": ("N...", "Dimensions (100). Give several for train-ner to choose from."),
    "vectors": ("DIR", "The output of `embed`."),
    "general": ("FILE_OR_ENCODER", "A word2vec or GloVe file, or an encoder's name."),
    "optimizer": ("NAME", "lbfgs (the default) or the paper's sgd."),
    "config": ("FILE", "YAML settings. Flags override them."),
}
# The config's key, where it is not the flag's name.
KEYS = {name: f"training.{name}" for name in ("preset", "encoder", "epochs", "seed")}
KEYS |= {name: f"inference.{name}" for name in INFERENCE}
KEYS |= {"column": "columns", "attribute_column": "attribute_columns", "force": "gate.force"}
KEYS |= {"attribute": "backfill.attributes", "category": "backfill.categories"}
KEYS |= {"keyword_column": "keyword_columns"}
KEYS |= {"llm": "llm.name", "llm_url": "llm.url"}
KEYS |= {"size": "embedding.sizes", "optimizer": "tagging.optimizer"}
Command = Callable[..., Any]
ON_THE_DRIVER = ("schema", "labels", "teacher", "general")  # these may be URIs too


def with_config(*names: str, flags_only: Sequence[str] = ()) -> Callable[[Command], Command]:
    """Give a command these flags and `--config`. It gets the settings as its first argument.

    What the config file says of `flags_only` is meant for other commands.
    """

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(config: str | None, **arguments: Any) -> None:
            flags = {n: flag for n in names if (flag := arguments.pop(n)) not in (None, [])}
            summary = Summary(command.__name__, flags.get("summary"))
            try:
                flags = dict.fromkeys(flags_only, "") | flags
                settings = configured(config and fetched(config, Spark()), flags, names)
                if "summary" in names:
                    summary.out = settings.summary
                    summary.spark = settings.spark
                summary.write("running", None)
                record = command(settings, **arguments)
            except Exception as error:
                summary.write_failure(error)
                raise
            summary.write("done", 0, record)

        _, *extras = inspect.signature(command).parameters.values()
        extras = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in extras]
        parameters = [*map(_parameter, names), *extras, _parameter("config")]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate


def start_spark(config: Config, *required: str, publishes: bool = False) -> "SparkSession":
    """A session that suits the size of the inputs, once the required flags are there."""
    for name in required:
        config.required(name)
    with step("start Spark"):
        from avepipe.spark.session import spark_session
        from avepipe.spark.small_runs import are_small

        products = config.warehouse and f"{config.warehouse}/products"
        inputs = filter(None, [config.catalog, config.unlabelled, config.tokens, products])
        return spark_session(
            config.spark, small=are_small(inputs), publishes=publishes, for_command=True
        )


@contextmanager
def brief_spark(config: Config) -> Iterator["SparkSession"]:
    """For a command that goes on without Spark. A JVM that it starts ends with the block."""
    from avepipe.spark.jvm import end_jvm, has_jvm

    was_running = has_jvm()
    try:
        yield start_spark(config)
    finally:
        if not was_running:
            end_jvm()


@contextmanager
def model_folder(config: Config, out: str) -> Iterator[str | Path]:
    """Yield where `train` should write. For a URI, Spark runs only before and after the block."""
    if "://" not in out:
        yield out
        return
    from avepipe.spark.storage import Location, saving_folder, scratch_beside

    with brief_spark(config) as spark, scratch_beside(target := Location.of(spark, out)):
        check_replaceable(target, "train")  # now, and not after the long wait
    with TemporaryDirectory() as scratch:
        yield Path(scratch, "model")
        with saving_folder(Location.of(start_spark(config), out), "train") as folder:
            shutil.copytree(Path(scratch, "model"), folder, dirs_exist_ok=True)


def _parameter(name: str) -> inspect.Parameter:
    metavar, text = FLAGS[name]
    is_repeated = metavar.endswith("...")
    names = ["--partial/--complete"] if name == "partial" else []
    panel = "Reading the file" if name in LAYOUT else None
    text += " Repeatable." if is_repeated else ""
    option = Option(*names, metavar=metavar.rstrip("."), help=text, rich_help_panel=panel)
    kind = Annotated[(list[str] if is_repeated else str if metavar else bool) | None, option]  # type: ignore[valid-type]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)


def configured(file: str | None, flags: dict[str, Any], offered: Sequence[str]) -> Config:
    if "catalog" in flags and "tokens" in flags:
        raise InputError("Give --catalog or --tokens, not both.")
    settings: dict[str, Any] = {"tokens": ""} if "catalog" in flags else {}
    keys = KEYS | ({"device": "training.device"} if "preset" in offered else {})
    for name, flag in flags.items():
        section, _, key = keys.get(name, name).rpartition(".")
        (settings.setdefault(section, {}) if section else settings)[key] = _parsed(name, flag)
    # A flag for one of the two beats the config file's setting for the other.
    if "llm" in offered and ("llm" in flags) != ("model" in flags):
        settings |= {"model": ""} if "llm" in flags else {"llm": {"name": "", "url": ""}}
    if "warehouse" in flags and "catalog" not in flags and "schema" not in offered:
        settings["catalog"] = ""  # `schema --warehouse` must not draft from the config's catalog
    config = load_config(file, **settings)
    paths = {name: getattr(config, name) for name in ON_THE_DRIVER if name in offered}
    copies = {n: fetched(path, config.spark) for n, path in paths.items() if isinstance(path, str)}
    config = config.model_copy(update=copies)
    if "schema" in offered and config.schema is not None:  # its faults show before Spark starts
        config = config.model_copy(update={"schema": load_schema(config.schema)})
    if "labels" in offered and "catalog" not in offered:  # so the flags describe the labels
        from_flags = {key: getattr(config, key) for key in settings}
        return config.model_copy(
            update={**dict(config.labels_layout), **from_flags, "catalog": None, "unlabelled": None}
        )
    return config


def _parsed(name: str, flag: Any) -> Any:
    if name == "delimiter" and flag in ("tab", r"\t"):
        return "\t"
    if name not in ("column", "attribute_column"):
        return flag
    if unpaired := [pair for pair in flag if "=" not in pair]:
        raise InputError(
            f"--{name.replace('_', '-')} takes two names joined by =, not {unpaired[0]!r}."
        )
    return dict(pair.split("=", 1) for pair in flag)
