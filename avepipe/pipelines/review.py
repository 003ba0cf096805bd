"""Taking people's corrections into the warehouse."""

from collections.abc import Sequence
from typing import Any

from pyspark.sql import Row, SparkSession
from pyspark.sql import functions as F

from avepipe.cleaning.corrections import Stale, Standing, corrected_values
from avepipe.cleaning.precedence import UNLISTED
from avepipe.cleaning.settings import Cleaning, given_cleaning
from avepipe.config import Config
from avepipe.core.answers import plain
from avepipe.core.names import by_key, name_key
from avepipe.errors import InputError, some_of
from avepipe.io.review_files import ReviewRow
from avepipe.spark.columns import with_keys
from avepipe.spark.storage import Location
from avepipe.warehouse.changes import count_changes
from avepipe.warehouse.decisions import decide
from avepipe.warehouse.draft import Draft
from avepipe.warehouse.enriched import stage_enriched
from avepipe.warehouse.folder import check_format
from avepipe.warehouse.running import new_run
from avepipe.warehouse.runs import Run
from avepipe.warehouse.tables import ATTRIBUTE_VALUES, CORRECTIONS, ENRICHED, PRODUCTS


def review(
    spark: SparkSession, config: Config, reviewed: Sequence[ReviewRow]
) -> tuple[Run, list[str]]:
    """Publish the reviewed rows. Returns the run, and why each row that was skipped was."""
    root = Location.of(spark, config.required("warehouse"))
    check_format(root)
    given = given_cleaning(config)
    with new_run(root, "review") as run:
        settings = run.settings(given)
        rows, skipped = _corrections(run.draft, settings, reviewed)
        if not rows:
            raise InputError(f"No row applies: {some_of(skipped, 5)}. Export the queue again.")
        corrections = with_keys(spark.createDataFrame(rows, CORRECTIONS.schema))
        replaced = corrections.groupBy("product_id").agg(
            F.collect_list("attribute_key").alias("only")
        )
        run.draft.stage_change(CORRECTIONS, corrections, replaced)
        run.note(stage_enriched(run.draft, settings, run.last))
        run.note({**count_changes(run.draft), "corrections": len(rows)})
        return run.publish(), skipped


def _corrections(
    draft: Draft, settings: Cleaning, reviewed: Sequence[ReviewRow]
) -> tuple[list[tuple[Any, ...]], list[str]]:
    values, corrections = draft.read(ATTRIBUTE_VALUES), draft.read(CORRECTIONS)
    if any(each.seen.get("reason") == UNLISTED for each in reviewed):
        decisions = decide(draft.root, draft.read(PRODUCTS), values, corrections, settings)
        reviewed = _for_all_alike(reviewed, decisions.where(F.col("review") == UNLISTED).collect())
    named = draft.root.spark.createDataFrame(
        [(each.product_id,) for each in reviewed], "product_id string"
    )
    chosen = draft.read(PRODUCTS).join(named, "product_id", "left_semi")
    products = {product.product_id: product for product in chosen.collect()}
    standing = {
        (row.product_id, name_key(row.attribute)): Standing(
            row.attribute, row.source, row.published, row.suggested, row.review
        )
        for row in decide(draft.root, chosen, values, corrections, settings).collect()
    }
    used = values.select("attribute").union(draft.read(ENRICHED).select("attribute")).distinct()
    names = by_key(name for (name,) in used.collect())

    rows, skipped = [], []
    for each in reviewed:
        product, key = products.get(each.product_id), name_key(each.attribute)
        decision = standing.get((each.product_id, key))
        try:
            if not (name := decision.attribute if decision else names.get(key)):
                raise Stale(f"no attribute {each.attribute!r}")
            corrected = corrected_values(each, product.title if product else None, decision)
        except Stale as cause:
            skipped.append(f"row {each.row} ({cause})")
            continue
        assert product
        given = (product.attributes or {}).items()
        sellers = [value for own, some in given if name_key(own) == key for value in some]
        text = (product.category, product.title, product.description)
        rows.append((product.product_id, name, corrected, sellers, *text, draft.run_id))
    return rows, skipped


def _for_all_alike(reviewed: Sequence[ReviewRow], unlisted: Sequence[Row]) -> list[ReviewRow]:
    """An unlisted value has one row in the queue, whose answer serves every product that has it."""
    answers = {
        (name_key(each.attribute), plain(each.seen.get("suggestion", "")).lower()): each
        for each in reviewed
        if each.seen.get("reason") == UNLISTED
    }
    own = {(each.product_id, name_key(each.attribute)) for each in reviewed}
    return [*reviewed] + [
        answer._replace(product_id=row.product_id, seen={})
        for row in unlisted
        if (answer := answers.get((name_key(row.attribute), row.suggested[0].lower())))
        and (row.product_id, name_key(row.attribute)) not in own
    ]
