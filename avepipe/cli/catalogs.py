"""Commands that take a catalog through Spark."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from avepipe.cli import show
from avepipe.cli.dry_run import show_dry_run
from avepipe.cli.flags import INFERENCE, LAYOUT, LLM, PUBLISHING, start_spark, with_config
from avepipe.config import Config
from avepipe.io.label_files import labels_writer
from avepipe.io.schema_files import schema_writer

if TYPE_CHECKING:
    from avepipe.warehouse.records import Run


@with_config("catalog", "warehouse", "out", *LAYOUT)
def schema(
    config: Config,
    infer: Annotated[
        bool, Option("--infer", help="Let the model guess for lists, and yes or no.")
    ] = False,
) -> None:
    """Draft a schema from a catalog's values, or write out a warehouse's. YAML or a sheet."""
    schema_writer(config.required("out"))
    spark = start_spark(config, "warehouse" if config.warehouse else "catalog")
    from avepipe.pipelines.schema import schema

    written = schema(spark, config, infer=infer)
    counts = f"{len(written.names):,} attributes and {len(written.categories):,} categories"
    show.line(f"Wrote {counts} to {config.out}")


@with_config("catalog", "schema", "count", "model", "labels", "out", "seed", *LLM, *LAYOUT)
def label(config: Config) -> None:
    """Pick products to label, and write them with suggestions: .xlsx or .jsonl.

    Those in --labels are left out.
    """
    labels_writer(config.required("out"))
    spark = start_spark(config, "catalog")
    from avepipe.pipelines.label import label

    rows = label(spark, config)
    suggested = sum(len(values) for row in rows for values in row.attributes.values())
    show.line(f"Wrote {len(rows):,} products with {suggested:,} suggestions to {config.out}")
    show.line("Correct each row, and set `checked`.")


@with_config("catalog", "model", "schema", "target_precision", "out", *INFERENCE, *LAYOUT)
def extract(config: Config) -> None:
    """Write a catalog's values as plain Parquet."""
    spark = start_spark(config, "catalog", "model", "out")
    from avepipe.pipelines.extract import extract
    from avepipe.spark.outputs import REJECTS_FOLDER

    counts, values = extract(spark, config)
    show.tally(counts, f"{config.out}/{REJECTS_FOLDER}")
    show.line(f"Wrote {values:,} values to {config.out}")


@with_config("catalog", "model", "ner", "warehouse", "snapshot", *PUBLISHING, *INFERENCE, *LAYOUT)
def enrich(config: Config) -> "Run":
    """Merge a catalog and its values into a Delta warehouse: the nightly job."""
    spark = start_spark(config, "catalog", "model", "warehouse", publishes=True)
    from avepipe.pipelines.enrich import enrich

    show.run(run := enrich(spark, config), config.required("warehouse"))
    return run


@with_config("model", "ner", "warehouse", "attribute", "category", *PUBLISHING, *INFERENCE)
def backfill(
    config: Config,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Show what would change, from a sample.")
    ] = False,
) -> "Run":
    """Redo what an older model did, or fill a new attribute, from the stored text."""
    spark = start_spark(config, "model", "warehouse")
    from avepipe.pipelines import backfill

    if dry_run:
        show_dry_run(result := backfill.dry_run(spark, config))
        return result.run
    show.run(run := backfill.backfill(spark, config), config.required("warehouse"))
    return run


@with_config("warehouse")
def undo(config: Config) -> None:
    """Restore every table to before the last run that changed something. Repeat to go further."""
    spark = start_spark(config, "warehouse")
    from avepipe.pipelines.undo import undo

    run = undo(spark, config)
    show.line(
        f"Undid {run.command} run {run.run_id}" + (f" of {run.catalog}" if run.catalog else "")
    )
