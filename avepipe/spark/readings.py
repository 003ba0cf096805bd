"""The two extractors of a warehouse: what each has read, and staging what it reads next."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import or_

from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from avepipe.cleaning.normalize import check_rules
from avepipe.config import Config
from avepipe.products import name_key
from avepipe.spark.columns import look_up
from avepipe.spark.inference import Model, extract_values, open_model
from avepipe.spark.normalizing import keep_spellings
from avepipe.spark.tables import ATTRIBUTE_VALUES, NER_ENTITIES, PRODUCTS, Run, Table
from avepipe.spark.warehouse import Warehouse


@dataclass(frozen=True)
class Slot:
    """The place of `--model` or `--ner`: its table, its columns in `products`, tonight's model."""

    name: str
    table: Table
    model: Model | None

    @property
    def version(self) -> str:
        """The model that read all of the product's present text, if any has."""
        return f"{self.name}_version"

    @property
    def patch(self) -> str:
        """The last model to redo just some attributes since, and which."""
        return f"{self.name}_patch"

    @property
    def reads(self) -> str:
        """In a plan: the model reads this product now."""
        return f"{self.name}_reads"

    @property
    def replaces(self) -> str:
        """In a plan: the product's stored values go."""
        return f"{self.name}_replaces"

    @property
    def only(self) -> str:
        """In a plan that has this column: the attributes to read and replace."""
        return f"{self.name}_only"

    @property
    def tonights(self) -> Column:
        """The version of tonight's model."""
        return F.lit(self.model and self.model.version).cast("string")

    def covers(self, category: Column) -> Column:
        return self.model.covers(category) if self.model else F.lit(False)

    def knows(self) -> Column:
        """Over values: tonight's model has this attribute in this category."""
        attributes = self.model.manifest.attributes if self.model else {}
        known = {name_key(key): list(map(name_key, names)) for key, names in attributes.items()}
        names = look_up(known, F.lower("category"))
        return F.coalesce(F.array_contains(names, F.lower("attribute")), F.lit(False))

    def has_other_model(self) -> Column:
        """Over `products`: some of the values come from another model than tonight's."""
        if not self.model:
            return F.lit(False)
        differs = F.coalesce(F.col(self.version) != self.model.version, F.lit(False))
        return differs | F.isnotnull(self.patch)


def open_slots(spark: SparkSession, config: Config) -> tuple[Slot, Slot]:
    check_rules(config.normalize)
    model = open_model(spark, config.required("model"), config.inference)
    ner = open_model(spark, config.ner, config.inference) if config.ner else None
    return Slot("model", ATTRIBUTE_VALUES, model), Slot("ner", NER_ENTITIES, ner)


def name_models(run: Run, slots: Sequence[Slot]) -> None:
    run.model_version, run.ner_version = (s.model.version if s.model else None for s in slots)


def stage_values(warehouse: Warehouse, run: Run, slot: Slot, plan: DataFrame) -> None:
    """Run the slot's model as `plan` says, and stage the change to its table."""
    to_read, to_replace = plan.agg(F.count_if(slot.reads), F.count_if(slot.replaces)).collect()[0]
    if not to_replace:
        return
    if slot.model and to_read:
        values = extract_values(plan.where(slot.reads), slot.model, to_read, run.settings.normalize)
        keep_spellings(warehouse.root, slot.model)
    else:
        values = warehouse.read(slot.table).limit(0)
    only = [F.col(slot.only).alias("only")] if slot.only in plan.columns else []
    replaced = plan.where(slot.replaces).select("product_id", *only)
    if only:
        is_wanted = F.array_contains("only", F.lower("attribute"))
        values = values.join(replaced, "product_id", "inner").where(is_wanted)
    written = warehouse.stage_change(run, slot.table, values, replaced).count()
    if to_read:
        run.values_written[slot.table.name] = run.values_written.get(slot.table.name, 0) + written


def count_older(warehouse: Warehouse, slots: Sequence[Slot]) -> int:
    """Products that will still have another model's values once the run is published."""
    is_older = reduce(or_, (slot.has_other_model() for slot in slots))
    return warehouse.after(PRODUCTS).where(is_older).count()
