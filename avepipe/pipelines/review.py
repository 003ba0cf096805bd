"""Taking people's answers into the warehouse."""

from collections.abc import Sequence

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from avepipe.config import Config
from avepipe.errors import NothingApplies, some_of
from avepipe.io.review_files import ReviewRow
from avepipe.publishing.settings import given_cleaning
from avepipe.quality.checks import Staged
from avepipe.quality.gate import audit, check_gate
from avepipe.spark.columns import with_keys
from avepipe.spark.storage import Location
from avepipe.warehouse.answers import take_answers
from avepipe.warehouse.enriched import stage_enriched
from avepipe.warehouse.folder import check_format
from avepipe.warehouse.running import new_run
from avepipe.warehouse.runs import Run
from avepipe.warehouse.samples import settle
from avepipe.warehouse.tables import CORRECTIONS


def review(
    spark: SparkSession, config: Config, answers: Sequence[ReviewRow]
) -> tuple[Run, list[str]]:
    """Publish the answers, and what they release. Also returns why each skipped row was."""
    root = Location.of(spark, config.required("warehouse"))
    check_format(root)
    check_gate(spark, config.gate)
    given = given_cleaning(config)
    with new_run(root, "review") as run:
        settings = run.settings(given)
        rows, skipped, sampled = take_answers(run.draft, settings, answers)
        if not rows:
            why = some_of(skipped, 5) or "they only repeat the sellers' values"
            raise NothingApplies(f"No row applies: {why}. Export the queue again.")
        corrections = with_keys(spark.createDataFrame(rows, CORRECTIONS.schema))
        replaced = corrections.groupBy("product_id").agg(
            F.collect_list("attribute_key").alias("only")
        )
        run.draft.stage_change(CORRECTIONS, corrections, replaced)
        settings = settle(run, settings, sampled)
        run.note(stage_enriched(run.draft, settings, run.last))
        run.note({"corrections": len(rows)})
        run.note(audit(Staged(run.draft, run.record, run.last, []), config.gate))
        return run.publish(), skipped
