"""Commands that bring a warehouse's results to people, and their corrections back."""

from typing import Annotated

from typer import Option

from avepipe.cli import show
from avepipe.cli.flags import start_spark, with_config
from avepipe.cli.remote import fetched
from avepipe.config import Config, Layout
from avepipe.errors import some_of
from avepipe.io.review_files import read_answers


@with_config("warehouse", "out")
def report(
    config: Config,
    json_file: Annotated[
        str | None, Option("--json", metavar="FILE", help="Write the figures here too, for alerts.")
    ] = None,
) -> None:
    """Write the report on the last enrich or backfill, as an .html or .json file."""
    spark = start_spark(config, "warehouse", "out")
    from avepipe.pipelines.report import report

    figures = report(spark, config, json_file)
    show.line(f"Run {figures['run']['run_id']} is {figures['run']['status']}. Open {config.out}")


@with_config("warehouse", "out", "catalog", "schema", "encoding", "sheet", flags_only=["catalog"])
def export(
    config: Config,
    review: Annotated[
        bool, Option("--review", help="Write the review queue instead, also as .html.")
    ] = False,
    normalized: Annotated[
        bool, Option("--normalized", help="Add each attribute's normalized form beside it.")
    ] = False,
    since: Annotated[
        str | None,
        Option(
            metavar="last|RUN_ID", help="Only what changed since that run, or the last such export."
        ),
    ] = None,
    reset_since: Annotated[
        bool, Option("--reset-since", help="Let --since last go on from this full export.")
    ] = False,
    shop: Annotated[
        str | None,
        Option(
            "--format",
            metavar="NAME",
            help="An update for shopify, woocommerce, magento or google, made from --catalog or "
            "else from the last night's file.",
        ),
    ] = None,
) -> None:
    """Write the enriched catalog or the review queue, as a .csv, .tsv, .xlsx or .parquet file."""
    from avepipe.pipelines import export

    export.check_export(out := config.required("out"), review, since, shop, reset_since)
    spark = start_spark(config, "warehouse")
    if shop:
        show.update(export.export_update(spark, config, shop), out)
    elif since:
        rows, run_id = export.export_changes(spark, config, since)
        start = f"since run {run_id}" if run_id else "since the warehouse was empty"
        show.line(f"Wrote {rows:,} changes to {out}, {start}")
    else:
        options = {"review": review, "normalized": normalized, "reset_since": reset_since}
        rows = export.export(spark, config, since=None, shop=None, **options)
        show.line(f"Wrote {rows:,} {'values to review' if review else 'products'} to {out}")


@with_config("warehouse", "schema", "force", "partial")
def review(
    config: Config,
    apply: Annotated[str, Option(metavar="FILE", help="Answers to `export --review`, or labels.")],
    sheet: Annotated[str | None, Option(metavar="NAME", help="The sheet of a workbook.")] = None,
    encoding: Annotated[str | None, Option(metavar="NAME", help="Of a CSV file.")] = None,
) -> None:
    """Publish people's answers, and the values that their samples stand for."""
    layout = Layout(sheet=sheet, encoding=encoding)
    reviewed = read_answers(fetched(apply, config.spark), layout, partial=config.partial)
    spark = start_spark(config, "warehouse")
    from avepipe.pipelines.review import review

    run, skipped = review(spark, config, reviewed)
    if skipped:
        show.line(f"Skipped {len(skipped):,}: {some_of(skipped, 50)}")
    show.verdicts(run)
    show.changes(run)
    show.line(f"Published {run.corrections:,} corrections. Run {run.run_id} is {run.status}.")
