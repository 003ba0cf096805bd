"""Deriving `enriched_catalog` from the other tables, by the cleaning settings."""

from collections import Counter

from pyspark.sql import Observation
from pyspark.sql import functions as F

from avepipe.cleaning.filling import MODEL, REASONS
from avepipe.config import Cleaning
from avepipe.spark.decisions import decide
from avepipe.spark.normalizing import normalized_again
from avepipe.spark.tables import ATTRIBUTE_VALUES, ENRICHED, NER_ENTITIES, OVERRIDES, PRODUCTS, Run
from avepipe.spark.warehouse import Warehouse


def cleaning_json(given: Cleaning, last: Run | None) -> str:
    """What `given` sets, and for the rest what the `last` run had."""
    chosen = {
        name: getattr(given, name) for name in given.model_fields_set & {*Cleaning.model_fields}
    }
    return (last.settings if last else Cleaning()).model_copy(update=chosen).model_dump_json()


def stage_enriched(warehouse: Warehouse, run: Run, last: Run | None) -> None:
    """For the products that the run changes, or for all if its settings are not the last run's."""
    cleaning, products = run.settings, warehouse.after(PRODUCTS)
    if last and last.settings != cleaning:
        run.derived_again, run.settings_changed = True, _differences(last.settings, cleaning)
        changed = warehouse.read(PRODUCTS).select("product_id")
        if last.settings.normalize != cleaning.normalize:
            _stage_normalized_again(warehouse, run)
    elif (change := warehouse.changes.get(PRODUCTS, warehouse.changes.get(OVERRIDES))) is not None:
        changed = change.where("deletes").select("product_id")
        products = products.join(changed, "product_id", "left_semi")
    else:
        return
    values, overrides = warehouse.after(ATTRIBUTE_VALUES), warehouse.after(OVERRIDES)
    is_filled, counts = F.col("source") == MODEL, Observation()
    decisions = decide(warehouse.root, products, values, overrides, cleaning).observe(
        counts,
        F.count_if(is_filled).alias("filled"),
        *(F.count_if(F.col("review") == reason).alias(reason) for reason in REASONS),
    )
    rows = decisions.select(
        "product_id",
        "category",
        "attribute",
        F.inline(F.arrays_zip("published", "normalized")).alias("value", "normalized"),
        "source",
        *(F.when(is_filled, F.col(name)).alias(name) for name in ("confidence", "model_version")),
    )
    warehouse.stage_change(run, ENRICHED, rows, changed)
    counted = Counter(counts.get)
    run.filled += counted.pop("filled", 0)
    run.to_review = dict(counted + Counter(run.to_review))


def _differences(old: Cleaning, new: Cleaning) -> list[str]:
    rules = old.normalize.keys() | new.normalize.keys()
    changed = [
        f"normalize.{n}" for n in sorted(rules) if old.normalize.get(n) != new.normalize.get(n)
    ]
    if old.placeholders != new.placeholders:
        changed.append("placeholders")
    if old.target_precision != new.target_precision:
        changed.append(f"target_precision from {old.target_precision} to {new.target_precision}")
    return changed


def _stage_normalized_again(warehouse: Warehouse, run: Run) -> None:
    for table in (ATTRIBUTE_VALUES, NER_ENTITIES):
        rows = normalized_again(warehouse.root, warehouse.after(table), run.settings)
        # Put aside first, since they are read from the change that they are about to replace.
        rows = warehouse.stage(run, f"{table.name}-again", rows)
        warehouse.stage_change(run, table, rows, warehouse.read(PRODUCTS).select("product_id"))
