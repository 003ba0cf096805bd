"""Commands that bring a warehouse's results to people, and their corrections back."""

from typing import Annotated

from typer import Option

from avepipe.cleaning.reviews import read_verdicts
from avepipe.cli import flags, show
from avepipe.cli.catalogs import start_spark
from avepipe.config import Layout, load_config
from avepipe.errors import some_of
from avepipe.exports import writer_for


def report(
    warehouse: flags.Warehouse = None,
    out: Annotated[
        str | None, Option(metavar="FILE", help="An .html file, or a .json one.")
    ] = None,
    json_file: Annotated[
        str | None, Option("--json", metavar="FILE", help="Write the figures here too, for alerts.")
    ] = None,
    config_file: flags.ConfigFile = None,
) -> None:
    """Write the quality report on the last enrich or backfill, also one that failed."""
    config = load_config(config_file, warehouse=warehouse, out=out)
    spark = start_spark(config, "warehouse", "out")
    from avepipe.pipelines.report import report

    figures = report(spark, config, json_file)
    show.line(f"Run {figures['run']['run_id']} is {figures['run']['status']}. Open {config.out}")


def export(
    warehouse: flags.Warehouse = None,
    out: Annotated[
        str | None, Option(metavar="FILE", help="A .csv, .tsv, .xlsx or .parquet file.")
    ] = None,
    review: Annotated[bool, Option("--review", help="Write the review queue instead.")] = False,
    normalized: Annotated[
        bool, Option("--normalized", help="Add each attribute's normalized form beside it.")
    ] = False,
    config_file: flags.ConfigFile = None,
) -> None:
    """Write the enriched catalog, a row per product, or the review queue."""
    config = load_config(config_file, warehouse=warehouse, out=out)
    writer_for(config.required("out"))
    spark = start_spark(config, "warehouse")
    from avepipe.pipelines.export import export

    rows = export(spark, config, review=review, normalized=normalized)
    show.line(f"Wrote {rows:,} {'values to review' if review else 'products'} to {config.out}")


def review(
    apply: Annotated[str, Option(metavar="FILE", help="A filled-in `export --review` file.")],
    warehouse: flags.Warehouse = None,
    sheet: Annotated[str | None, Option(metavar="NAME", help="The sheet of a workbook.")] = None,
    encoding: Annotated[str | None, Option(metavar="NAME", help="Of a CSV file.")] = None,
    config_file: flags.ConfigFile = None,
) -> None:
    """Publish the decisions and corrections in a review queue."""
    config = load_config(config_file, warehouse=warehouse)
    verdicts = read_verdicts(apply, Layout(sheet=sheet, encoding=encoding))
    spark = start_spark(config, "warehouse")
    from avepipe.pipelines.review import review

    run, skipped = review(spark, config, verdicts)
    if skipped:
        show.line(f"Skipped {len(skipped):,}: {some_of(skipped, 50)}")
    show.changes(run)
    show.line(f"Published {run.corrections:,} corrections. Run {run.run_id} is {run.status}.")
