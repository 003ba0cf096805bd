"""Taking people's corrections into the warehouse."""

from collections.abc import Mapping, Sequence
from typing import Any

from pyspark.sql import Row, SparkSession
from pyspark.sql import functions as F

from avepipe.config import Config
from avepipe.core.names import by_key, name_key
from avepipe.errors import InputError, some_of
from avepipe.io.exports import join_cell, split_cell
from avepipe.io.review_files import ReviewRow
from avepipe.publishing.corrections import Stale, Standing, corrected_values
from avepipe.publishing.precedence import SPOT_CHECK, UNLISTED
from avepipe.publishing.settings import Cleaning, given_cleaning
from avepipe.quality.checks import Staged
from avepipe.quality.gate import audit, check_gate
from avepipe.spark.columns import with_keys
from avepipe.spark.storage import Location
from avepipe.text.keys import plain
from avepipe.warehouse.decisions import decide, whole_families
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
    check_gate(spark, config.gate)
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
        run.note({"corrections": len(rows)})
        run.note(audit(Staged(run.draft, run.record, run.last, []), config.gate))
        return run.publish(), skipped


def _corrections(
    draft: Draft, settings: Cleaning, reviewed: Sequence[ReviewRow]
) -> tuple[list[tuple[Any, ...]], list[str]]:
    ids = [(each.product_id,) for each in reviewed]
    named = whole_families(draft, draft.root.spark.createDataFrame(ids, "product_id string"))
    values, stored = draft.read(ATTRIBUTE_VALUES), draft.read(PRODUCTS)
    is_wide = any(each.seen.get("reason") == UNLISTED for each in reviewed)
    asked = stored if is_wide else stored.join(named, "product_id", "left_semi")
    decisions = decide(draft, asked, settings).join(
        named.withColumn("is_named", F.lit(True)), "product_id", "left"
    )
    decisions = decisions.where(F.isnotnull("is_named") | (F.col("review") == UNLISTED))
    decided = {(row.product_id, name_key(row.attribute)): row for row in decisions.collect()}
    standing = {
        key: Standing(
            row.attribute,
            row.source,
            row.published,
            row.suggested,
            row.review,
            settings.schema.rule(row.category, row.attribute).multiple,
        )
        for key, row in decided.items()
    }
    reviewed = _for_all_alike(reviewed, decided)
    answered = draft.root.spark.createDataFrame(
        [each[1:2] for each in reviewed], "product_id string"
    )
    products = {
        row.product_id: row for row in stored.join(answered, "product_id", "left_semi").collect()
    }
    used = values.select("attribute").union(draft.read(ENRICHED).select("attribute")).distinct()
    names = by_key(name for (name,) in used.collect())

    checked = draft.read(CORRECTIONS).where(F.isnotnull("was_right")).collect()
    checks = {(r.product_id, r.attribute_key, tuple(r.corrected)): r.was_right for r in checked}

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
        was_right = checks.get((product.product_id, key, tuple(corrected)))
        if each.seen.get("reason") == SPOT_CHECK:
            was_right = {*corrected} == {*split_cell(each.seen.get("suggestion", ""))}
        rows.append((product.product_id, name, corrected, sellers, *text, draft.run_id, was_right))
    return rows, skipped


def _for_all_alike(
    reviewed: Sequence[ReviewRow], decided: Mapping[tuple[str, str], Row]
) -> list[ReviewRow]:
    """A question has one row in the queue, whose answer serves every product that shares it."""
    own = {(each.product_id, name_key(each.attribute)): each for each in reviewed}
    answers = {
        row.question: each
        for key, each in own.items()
        if (row := decided.get(key))
        and row.review == each.seen.get("reason")
        and plain(each.seen.get("suggestion", "")) == (join_cell(row.suggested) or "")
    }
    return [*reviewed] + [
        answer._replace(product_id=row.product_id, seen={})
        for key, row in decided.items()
        if row.question and key not in own and (answer := answers.get(row.question))
    ]
