"""From people's answers to rows of `overrides`."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from pyspark.sql import Column, DataFrame, Row
from pyspark.sql import functions as F

from avepipe.core.names import by_key, name_key
from avepipe.core.products import PERSON, SELLER
from avepipe.io.exports import split_cell
from avepipe.io.review_files import LABEL, UNLABELLED, ReviewRow
from avepipe.publishing.corrections import Stale, Standing, corrected_values
from avepipe.publishing.precedence import SAMPLE, SPOT_CHECK, UNLISTED, UNSURE
from avepipe.publishing.settings import PublishingSettings
from avepipe.schema.rules import Rules
from avepipe.schema.spellings import Spellings
from avepipe.spark.columns import stacked
from avepipe.text.keys import plain, value_key
from avepipe.warehouse.decisions import decide, whole_families
from avepipe.warehouse.draft import Draft
from avepipe.warehouse.review.samples import attributes_to_judge
from avepipe.warehouse.tables import ATTRIBUTE_VALUES, CORRECTIONS, ENRICHED, PRODUCTS

Cell = tuple[str, str]  # a product, and an attribute's key


class Taken(NamedTuple):
    rows: list[dict[str, Any]]
    skipped: list[str]  # each row that was, and why
    sampled: set[str]  # the attributes whose samples these answers may settle


def take_answers(draft: Draft, settings: PublishingSettings, answers: Sequence[ReviewRow]) -> Taken:
    answers = _with_ids(draft, answers)
    rules = Rules(settings.schema, Spellings())
    decisions = _decisions(draft, settings, answers)
    standings = {cell: _standing(decision, rules) for cell, decision in decisions.items()}
    answers = [row for row in answers if _says_anything(row, standings.get(_cell(row)))]
    answers += _for_all_alike(answers, decisions, standings)
    products = _among(draft.read(PRODUCTS), "product_id", (row.product_id for row in answers))
    stored = {row.product_id: row for row in products.collect()}
    has_new_cells = any(_cell(answer) not in standings for answer in answers)
    names = _attribute_names(draft, settings) if has_new_cells else {}
    checked = draft.read(CORRECTIONS).where(F.isnotnull("was_right")).collect()
    checks = {(row.product_id, row.attribute_key): row for row in checked}

    rows = {}
    skipped = []
    for answer in answers:
        product = stored.get(answer.product_id)
        cell = _cell(answer)
        standing = standings.get(cell)
        decision = decisions.get(cell)
        try:
            if not (name := standing.attribute if standing else names.get(cell[1])):
                raise Stale(f"no attribute {answer.attribute!r}")
            corrected = corrected_values(answer, product.title if product else None, standing)
        except Stale as cause:
            skipped.append(f"row {answer.row} ({cause})")
            continue
        assert product
        sellers = (product.attributes or {}).items()
        copied = ("product_id", "category", "title", "description")
        rows[cell] = {
            **{column: product[column] for column in copied},
            "attribute": name,
            "corrected": corrected,
            "seller_values": [v for n, values in sellers if name_key(n) == cell[1] for v in values],
            **_spot_check(answer, corrected, decision, checks.get(cell), rules),
        }
    sampled = attributes_to_judge(draft, [decisions[cell] for cell in rows.keys() & decisions])
    return Taken(list(rows.values()), list(dict.fromkeys(skipped)), sampled)


def _cell(answer: ReviewRow) -> Cell:
    return answer.product_id, name_key(answer.attribute)


def _attribute_names(draft: Draft, settings: PublishingSettings) -> dict[str, str]:
    """Every attribute of the schema or the warehouse, by its key."""
    used = stacked(draft.read(table).select("attribute") for table in (ATTRIBUTE_VALUES, ENRICHED))
    return settings.schema.names | by_key(name for (name,) in used.distinct().collect())


def _among(rows: DataFrame, column: str | Column, texts: Iterable[str]) -> DataFrame:
    listed = F.from_json(F.lit(json.dumps(sorted(set(texts)))), "array<string>")
    wanted = rows.sparkSession.range(1, numPartitions=1).select(F.explode(listed).alias("wanted"))
    key = F.col(column) if isinstance(column, str) else column
    return rows.join(F.broadcast(wanted), key == F.col("wanted"), "left_semi")


def _with_ids(draft: Draft, answers: Sequence[ReviewRow]) -> list[ReviewRow]:
    """Give a label with no id to each product that has its title."""
    titles = [answer.seen.get("title", "").strip() for answer in answers if not answer.product_id]
    ids = defaultdict(list)
    if titles:
        products = _among(draft.read(PRODUCTS), F.trim("title"), titles)
        for product_id, title in products.select("product_id", F.trim("title")).collect():
            ids[title].append(product_id)
    return [
        answer._replace(product_id=product_id)
        for answer in answers
        for product_id in ([] if answer.product_id else ids[answer.seen.get("title", "").strip()])
        or [answer.product_id]
    ]


def _decisions(
    draft: Draft, settings: PublishingSettings, answers: Sequence[ReviewRow]
) -> dict[Cell, Row]:
    """The present decisions for the answered families, and for all that share their questions."""
    products = draft.read(PRODUCTS)
    answered = _among(products, "product_id", (answer.product_id for answer in answers))
    named = whole_families(draft, answered.select("product_id")).withColumn("is_named", F.lit(True))
    if not any(answer.seen.get("reason") == UNLISTED for answer in answers):
        products = products.join(named, "product_id", "left_semi")
    decisions = decide(draft, products, settings).join(named, "product_id", "left")
    decisions = decisions.where(F.isnotnull("is_named") | (F.col("review") == UNLISTED))
    return {(row.product_id, name_key(row.attribute)): row for row in decisions.collect()}


def _standing(decision: Row, rules: Rules) -> Standing:
    category = decision.category
    name = decision.attribute
    return Standing(
        name,
        decision.source,
        decision.published,
        decision.suggested,
        decision.review,
        rules.of(category, name).multiple,
        [rules.in_unit(category, name, value) for value in decision.suggested],
    )


def _says_anything(answer: ReviewRow, standing: Standing | None) -> bool:
    """False for a label that only repeats the seller, or that leaves out what nobody suggested."""
    if answer.seen.get("reason") == UNLABELLED:
        return bool(standing and standing.suggested and standing.source not in (SELLER, PERSON))
    if answer.seen.get("reason") == LABEL and standing and standing.source == SELLER:
        return bool(standing.review) or {*split_cell(answer.correction)} != {*standing.values}
    return True


def _for_all_alike(
    answers: Sequence[ReviewRow], decisions: Mapping[Cell, Row], standings: Mapping[Cell, Standing]
) -> list[ReviewRow]:
    """Copy each answer to the other products that share its question."""
    by_question = {}
    for answer in answers:
        decision = decisions.get(_cell(answer))
        reason = answer.seen.get("reason")
        is_asked = decision and decision.review == (UNSURE if reason == SAMPLE else reason)
        if (
            decision
            and is_asked
            and standings[_cell(answer)].suggests(answer.seen.get("suggestion", ""))
        ):
            by_question[decision.question] = answer
    answered = set(map(_cell, answers))
    return [
        by_question[decision.question]._replace(product_id=decision.product_id, seen={})
        for cell, decision in decisions.items()
        if decision.question and decision.question in by_question and cell not in answered
    ]


def _spot_check(
    answer: ReviewRow, corrected: list[str], decision: Row | None, earlier: Row | None, rules: Rules
) -> dict[str, Any]:
    """Whether the model's value was right, if this answer or an earlier one checked it."""
    is_check = answer.seen.get("reason") == SPOT_CHECK
    if not decision or not (earlier or (is_check and decision.model_version)):
        return {}

    def keys(values: Iterable[str]) -> set[str]:
        where = decision.category, decision.attribute
        return {value_key(rules.normalize(*where, plain(value)) or value) for value in values}

    if earlier and not is_check:
        was_right = earlier.was_right and keys(corrected) == keys(earlier.corrected)
    else:
        was_right = keys(corrected) == keys(split_cell(answer.seen.get("suggestion", "")))
    return {"was_right": was_right, "model_version": (earlier or decision).model_version}
