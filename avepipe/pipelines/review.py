"""Taking people's corrections into the warehouse."""

from collections.abc import Sequence
from typing import Any

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from avepipe.cleaning.filling import Decision
from avepipe.cleaning.normalize import check_rules
from avepipe.cleaning.reviews import Stale, Verdict, corrected_values
from avepipe.config import Config
from avepipe.errors import InputError, some_of
from avepipe.products import name_key
from avepipe.spark.changes import count_changes
from avepipe.spark.decisions import decide
from avepipe.spark.enriched import cleaning_json, stage_enriched
from avepipe.spark.locations import Location
from avepipe.spark.runs import new_run
from avepipe.spark.tables import ATTRIBUTE_VALUES, ENRICHED, OVERRIDES, PRODUCTS, Run
from avepipe.spark.warehouse import Warehouse, check_format, writing


def review(
    spark: SparkSession, config: Config, verdicts: Sequence[Verdict]
) -> tuple[Run, list[str]]:
    """Publish the verdicts. Returns the run, and why each row that was skipped was."""
    root = Location.of(spark, config.required("warehouse"))
    check_format(root)
    check_rules(config.normalize)
    with writing(root) as warehouse, new_run(warehouse, "review") as (run, last):
        run.cleaning = cleaning_json(config, last)
        rows, skipped = _overrides(warehouse, run, verdicts)
        if not rows:
            raise InputError(f"No row applies: {some_of(skipped, 5)}. Export the queue again.")
        overrides = spark.createDataFrame(rows, OVERRIDES.schema)
        attributes = F.collect_list(F.lower("attribute")).alias("only")
        warehouse.stage_change(
            run, OVERRIDES, overrides, overrides.groupBy("product_id").agg(attributes)
        )
        stage_enriched(warehouse, run, last)
        count_changes(warehouse, run)
        run.corrections = len(rows)
        warehouse.publish(run)
    return run, skipped


def _overrides(
    warehouse: Warehouse, run: Run, verdicts: Sequence[Verdict]
) -> tuple[list[tuple[Any, ...]], list[str]]:
    ids = [(verdict.product_id,) for verdict in verdicts]
    named = warehouse.root.spark.createDataFrame(ids, "product_id string")
    chosen = warehouse.read(PRODUCTS).join(named, "product_id", "left_semi")
    values, overrides = warehouse.read(ATTRIBUTE_VALUES), warehouse.read(OVERRIDES)
    products = {product.product_id: product for product in chosen.collect()}
    standing = {
        (row.product_id, name_key(row.attribute)): Decision(*row[2:])
        for row in decide(warehouse.root, chosen, values, overrides, run.settings).collect()
    }
    used = values.select("attribute").union(warehouse.read(ENRICHED).select("attribute")).distinct()
    names = {name_key(name): name for (name,) in used.collect()}

    rows, skipped = [], []
    for verdict in verdicts:
        product, key = products.get(verdict.product_id), name_key(verdict.attribute)
        decision = standing.get((verdict.product_id, key))
        try:
            if not (name := decision.attribute if decision else names.get(key)):
                raise Stale(f"no attribute {verdict.attribute!r}")
            corrected = corrected_values(verdict, product.title if product else None, decision)
        except Stale as cause:
            skipped.append(f"row {verdict.row} ({cause})")
            continue
        assert product
        given = (product.attributes or {}).items()
        sellers = [value for own, some in given if name_key(own) == key for value in some]
        text = (product.category, product.title, product.description)
        rows.append((product.product_id, name, corrected, sellers, *text, run.run_id))
    return rows, skipped
