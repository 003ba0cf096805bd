"""The nightly job."""

from functools import cache

from pyspark.sql import DataFrame, SparkSession

from avepipe.config import NO_CATEGORY, Config
from avepipe.errors import without_passwords
from avepipe.publishing.settings import given_settings
from avepipe.quality.checks import Staged
from avepipe.quality.expectations import import_meanwhile
from avepipe.quality.gate import audit, check_gate
from avepipe.spark.catalog.reader import read_catalog
from avepipe.spark.jvm import unreadable_as_input_error
from avepipe.spark.storage import Location
from avepipe.warehouse.changes import count_seller_changes
from avepipe.warehouse.enriched import stage_enriched
from avepipe.warehouse.exports.shops import describe_export
from avepipe.warehouse.folder import MARKER
from avepipe.warehouse.lifecycle import new_run
from avepipe.warehouse.plans.execution import stage_products, stage_values
from avepipe.warehouse.plans.extractions import (
    Extraction,
    count_unread,
    model_versions,
    open_extractions,
)
from avepipe.warehouse.plans.night import stage_night_plan, stage_removals
from avepipe.warehouse.records import Run


def enrich(spark: SparkSession, config: Config) -> Run:
    """Merge `config.catalog` into `config.warehouse`, reading only the text that is new."""
    root = Location.of(spark, config.required("warehouse"))
    path = config.required("catalog")

    @cache
    def models() -> list[Extraction]:
        return open_extractions(spark, config.required("model"), config.ner, config.inference)

    @cache
    def catalog(infers_categories: bool) -> DataFrame:
        layout = config.layout.without_categories() if infers_categories else config.layout
        return read_catalog(spark, path, layout, snapshot=config.snapshot)

    check_gate(spark, config.gate)
    import_meanwhile()
    overrides = given_settings(config)
    if not (root / MARKER).exists():  # a mistyped first command leaves no warehouse behind
        catalog(models()[0].overridden_by(overrides).infers_categories)
    feed = {"catalog": without_passwords(path), "snapshot": config.snapshot}
    with new_run(root, "enrich", config.database, **feed) as run:
        settings = run.settings(overrides, models()[0].model)
        draft = run.draft
        extractions = [extraction.overridden_by(settings) for extraction in models()]
        rows = catalog(extractions[0].infers_categories)
        run.note(model_versions(extractions))
        with unreadable_as_input_error(path):
            run.note(
                stage_night_plan(draft, rows, extractions, config.default_category or NO_CATEGORY)
            )
        run.note(stage_removals(draft, run.record.as_of) if config.snapshot else {})
        run.note(stage_values(draft, extractions))
        run.note(stage_products(draft))
        run.note(describe_export(spark, path, config.layout) if run.record.shop_format else {})
        run.record.fail_if_all_rejected()
        run.note(stage_enriched(draft, settings, run.last))
        run.note({**count_seller_changes(draft), **count_unread(draft, extractions)})
        run.note(audit(Staged(draft, run.record, run.last, extractions), config.gate))
        return run.publish()
