"""A run's two extractions, `--model` and `--ner`: the table that each fills, and with what."""

from collections.abc import Sequence
from dataclasses import dataclass

from pyspark.sql import Column, SparkSession
from pyspark.sql import functions as F

from avepipe.config import Inference
from avepipe.core.names import by_key, name_key
from avepipe.spark.columns import any_of, look_up
from avepipe.spark.inference import ModelFolder, open_model
from avepipe.warehouse.draft import Draft
from avepipe.warehouse.runs import Findings
from avepipe.warehouse.tables import ATTRIBUTE_VALUES, NER_ENTITIES, PRODUCTS, Table


@dataclass
class Extraction:
    name: str
    table: Table
    model: ModelFolder | None
    attributes: Sequence[str] = ()  # the only ones to redo, if not all

    def __post_init__(self) -> None:
        # Its columns in `products`:
        self.version = f"{self.name}_version"  # the model that read all of the present text
        self.patch = f"{self.name}_patch"  # the last to redo just some attributes since, and which
        # And in the plan:
        self.reads = f"{self.name}_reads"  # the model reads this product now
        self.replaces = f"{self.name}_replaces"  # the product's stored values go
        self.only = f"{self.name}_only"  # those of `attributes` that its category has
        self.model_version = self.model.version if self.model else None

    def covers(self, category: Column) -> Column:
        return self.model.covers(category) if self.model else F.lit(False)

    def known(self) -> Column:
        """The keys of the model's attributes in a row's category."""
        attributes = self.model.manifest.attributes if self.model else {}
        known = {name_key(category): list(by_key(names)) for category, names in attributes.items()}
        return look_up(known, F.col("category_key"))

    def knows(self) -> Column:
        """Over values: the model has this attribute in this category."""
        return F.coalesce(F.array_contains(self.known(), F.col("attribute_key")), F.lit(False))

    def has_other_model(self) -> Column:
        """Over `products`: some of the values come from another model than this run's."""
        if not self.model:
            return F.lit(False)
        differs = F.coalesce(F.col(self.version) != self.model.version, F.lit(False))
        return differs | F.isnotnull(self.patch)


def open_extractions(
    spark: SparkSession, model: str, ner: str | None, inference: Inference
) -> list[Extraction]:
    return [
        Extraction("model", ATTRIBUTE_VALUES, open_model(spark, model, inference)),
        Extraction("ner", NER_ENTITIES, open_model(spark, ner, inference) if ner else None),
    ]


def model_versions(extractions: Sequence[Extraction]) -> Findings:
    return {each.version: each.model_version for each in extractions}


def count_older(draft: Draft, extractions: Sequence[Extraction]) -> Findings:
    """Products that will still have another model's values once the run is published."""
    is_older = any_of(each.has_other_model() for each in extractions)
    return {"from_older_model": draft.preview(PRODUCTS).where(is_older).count()}
