"""Commands that take a catalog through Spark."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from avepipe.cli import flags, show
from avepipe.cli.layout import Settings, with_layout
from avepipe.config import Config, load_config

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


def start_spark(config: Config, *required: str) -> "SparkSession":
    """A session, once the required flags are known to be there."""
    for name in required:
        config.required(name)
    from avepipe.spark.session import spark_session

    return spark_session(config.spark)


@with_layout
def extract(
    layout: Settings,
    catalog: flags.Catalog = None,
    model: flags.Model = None,
    out: flags.OutFolder = None,
    device: flags.Device = None,
    precision: flags.Precision = None,
    config_file: flags.ConfigFile = None,
) -> None:
    """Write a catalog's values as plain Parquet."""
    config = load_config(
        config_file,
        catalog=catalog,
        model=model,
        out=out,
        **layout,
        inference={"device": device, "precision": precision},
    )
    spark = start_spark(config, "catalog", "model", "out")
    from avepipe.pipelines.extract import extract
    from avepipe.pipelines.one_off import REJECTS_FOLDER

    counts, values = extract(spark, config)
    show.tally(counts, f"{config.out}/{REJECTS_FOLDER}")
    show.line(f"Wrote {values:,} values to {config.out}")


@with_layout
def enrich(
    layout: Settings,
    catalog: flags.Catalog = None,
    model: flags.Model = None,
    ner: flags.Ner = None,
    warehouse: flags.Warehouse = None,
    snapshot: Annotated[
        bool | None,
        Option(help="The catalog is complete: remove the stored products that it lacks."),
    ] = None,
    target_precision: flags.TargetPrecision = None,
    force: flags.Force = None,
    device: flags.Device = None,
    precision: flags.Precision = None,
    config_file: flags.ConfigFile = None,
) -> None:
    """Merge a catalog and its values into a Delta warehouse: the nightly job."""
    config = load_config(
        config_file,
        catalog=catalog,
        model=model,
        ner=ner,
        warehouse=warehouse,
        snapshot=snapshot,
        target_precision=target_precision,
        gate={"force": force or None},
        **layout,
        inference={"device": device, "precision": precision},
    )
    spark = start_spark(config, "catalog", "model", "warehouse")
    from avepipe.pipelines.enrich import enrich

    show.run(enrich(spark, config), config.required("warehouse"))


def backfill(
    model: flags.Model = None,
    ner: flags.Ner = None,
    warehouse: flags.Warehouse = None,
    attribute: Annotated[
        list[str] | None, Option(metavar="NAME", help="Fill only this attribute. Repeatable.")
    ] = None,
    category: Annotated[
        list[str] | None, Option(metavar="NAME", help="Fill only this category. Repeatable.")
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Only say how much work there is.")] = False,
    target_precision: flags.TargetPrecision = None,
    force: flags.Force = None,
    device: flags.Device = None,
    precision: flags.Precision = None,
    config_file: flags.ConfigFile = None,
) -> None:
    """Redo what an older model did, or fill a new attribute, from the stored text."""
    config = load_config(
        config_file,
        model=model,
        ner=ner,
        warehouse=warehouse,
        target_precision=target_precision,
        gate={"force": force or None},
        backfill={"attributes": attribute or None, "categories": category or None},
        inference={"device": device, "precision": precision},
    )
    spark = start_spark(config, "model", "warehouse")
    from avepipe.pipelines import backfill

    if dry_run:
        show.dry_run(backfill.dry_run(spark, config))
    else:
        show.run(backfill.backfill(spark, config), config.required("warehouse"))


def undo(warehouse: flags.Warehouse = None, config_file: flags.ConfigFile = None) -> None:
    """Restore every table to before the last run that changed something. Repeat to go further."""
    config = load_config(config_file, warehouse=warehouse)
    spark = start_spark(config, "warehouse")
    from avepipe.pipelines.undo import undo

    run = undo(spark, config)
    show.line(
        f"Undid {run.command} run {run.run_id}" + (f" of {run.catalog}" if run.catalog else "")
    )
