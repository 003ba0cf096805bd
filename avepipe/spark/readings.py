"""The two extractors of a warehouse: what each has read, and staging what it reads next."""

from dataclasses import dataclass

from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from avepipe.config import Config
from avepipe.spark.inference import Model, extract_values, open_model
from avepipe.spark.tables import ATTRIBUTE_VALUES, NER_ENTITIES, Run, Table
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
        """Another model that has since redone some of its attributes."""
        return f"{self.name}_patch"

    @property
    def reads(self) -> str:
        """In a plan: the model reads this product now."""
        return f"{self.name}_reads"

    @property
    def replaces(self) -> str:
        """In a plan: the product's stored values go."""
        return f"{self.name}_replaces"

    def covers(self, category: Column) -> Column:
        return self.model.covers(category) if self.model else F.lit(False)

    def has_other_model(self) -> Column:
        """Over `products`: some of the values come from another model than tonight's."""
        if not self.model:
            return F.lit(False)
        differs = F.coalesce(F.col(self.version) != self.model.version, F.lit(False))
        return differs | F.isnotnull(self.patch)


def open_slots(spark: SparkSession, config: Config) -> tuple[Slot, Slot]:
    model = open_model(spark, config.required("model"), config.inference)
    ner = open_model(spark, config.ner, config.inference) if config.ner else None
    return Slot("model", ATTRIBUTE_VALUES, model), Slot("ner", NER_ENTITIES, ner)


def new_run(command: str, warehouse: Warehouse, slots: tuple[Slot, Slot]) -> Run:
    versions = {slot.version: slot.model.version for slot in slots if slot.model}
    return Run.model_validate(
        {"command": command, "versions_before": warehouse.versions(), **versions}
    )


def stage_values(
    warehouse: Warehouse, run: Run, slot: Slot, plan: DataFrame, only: list[str] | None = None
) -> None:
    """Run the slot's model as `plan` says, on every attribute or `only` on some."""
    counts = plan.agg(F.count_if(slot.reads), F.count_if(slot.replaces)).first()
    assert counts
    to_read, to_replace = counts
    if not to_replace:
        return
    replaced = plan.where(slot.replaces).select("product_id")
    if slot.model and to_read:
        values = extract_values(plan.where(slot.reads), slot.model, to_read)
    else:
        values = warehouse.read(slot.table).limit(0)
    if only:
        values = values.where(F.lower("attribute").isin(only))
        replaced = replaced.withColumn("only", F.lit(only))
    written = warehouse.stage_change(run, slot.table, values, replaced).count()
    run.values_written[slot.table.name] = run.values_written.get(slot.table.name, 0) + written
