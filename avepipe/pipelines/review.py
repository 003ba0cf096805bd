"""Taking people's answers into the warehouse."""

from collections.abc import Sequence
from typing import Any

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from avepipe.config import Config
from avepipe.errors import NothingApplies, some_of
from avepipe.io.review_files import ReviewRow
from avepipe.publishing.settings import PublishingSettings, given_settings
from avepipe.quality.checks import Staged
from avepipe.quality.expectations import import_meanwhile
from avepipe.quality.gate import audit, check_gate
from avepipe.spark.columns import with_keys
from avepipe.spark.storage import Location
from avepipe.warehouse.enriched import stage_enriched
from avepipe.warehouse.folder import check_format
from avepipe.warehouse.lifecycle import new_run
from avepipe.warehouse.records import Run
from avepipe.warehouse.review.answers import take_answers
from avepipe.warehouse.review.samples import settle
from avepipe.warehouse.settings import stored_settings
from avepipe.warehouse.tables import CORRECTIONS


def review(
    spark: SparkSession, config: Config, answers: Sequence[ReviewRow]
) -> tuple[Run, list[str]]:
    """Publish the answers, and what they release. Returns the run, and why any were skipped."""
    root = Location.of(spark, config.required("warehouse"))
    check_format(root)
    check_gate(spark, config.gate)
    overrides = given_settings(config)
    with new_run(root, "review") as run:
        settings = run.settings(overrides)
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
        earlier = stored_settings(root, run.last)
        if settings.changes_from(earlier):  # or else the gate has nothing built in to check
            import_meanwhile()
        attributes = _changed_attributes(earlier, settings, rows)
        run.note(stage_enriched(run.draft, settings, run.last, attributes))
        run.note({"corrections": len(rows)})
        run.note(audit(Staged(run.draft, run.record, run.last, []), config.gate))
        return run.publish(), skipped


def _changed_attributes(
    old: PublishingSettings, new: PublishingSettings, corrections: Sequence[dict[str, Any]]
) -> set[str]:
    """The attributes that were corrected or judged, or none if a new setting may change any."""
    if new.changes_from(old.model_copy(update={"verdicts": new.verdicts})):
        return set()
    return {row["attribute"] for row in corrections} | new.newly_judged(old).keys()
