"""A run's two extractions, `--model` and `--ner`: the table that each fills, and with what."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from pyspark.sql import Column, SparkSession
from pyspark.sql import functions as F

from avepipe.config import Inference
from avepipe.core.names import by_key
from avepipe.publishing.settings import PublishingSettings
from avepipe.schema.categories import Categories
from avepipe.schema.schema import CATEGORY, Schema
from avepipe.spark.catalog.tally import NAMED_CATEGORIES
from avepipe.spark.columns import any_of, in_python
from avepipe.spark.inference import TEXT, ModelFolder, open_model
from avepipe.warehouse.draft import Draft
from avepipe.warehouse.records import Findings, Uncovered
from avepipe.warehouse.tables import ATTRIBUTE_VALUES, NER_ENTITIES, PRODUCTS, Table


@dataclass
class Extraction:
    name: str
    table: Table
    model: ModelFolder | None
    spark: SparkSession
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

    def overridden_by(self, settings: PublishingSettings) -> "Extraction":
        """Apply a run's settings. The `--ner` model never infers a category."""
        if self.model and self.name == "ner":
            named = settings.schema.overridden_by(Schema(infer_category=False))
            settings = settings.model_copy(update={"schema": named})
        return replace(self, model=self.model and self.model.overridden_by(settings))

    @cached_property
    def categories(self) -> Categories:
        return self.model.categories if self.model else Categories([])

    @property
    def infers_categories(self) -> bool:
        return bool(self.model and self.model.infers_categories)

    @property
    def uses_keywords(self) -> bool:
        return bool(self.model and self.model.uses_keywords)

    def read_as(self, *text: Column) -> Column:
        """The known category for a category, title and description: by default, the row's."""
        return self._reading(*(text or map(F.col, TEXT)))

    def covers(self, *text: Column) -> Column:
        return self.read_as(*text).isNotNull()

    def covers_among(self, categories: Iterable[str | None]) -> Callable[..., Column]:
        """A quicker `covers`, for rows of these categories only. It needs no Python worker."""
        if self.infers_categories:
            return self.covers
        covered = [name for name in categories if name and self.categories.find(name)]
        return lambda category, *_: F.coalesce(category.isin(covered), F.lit(False))

    @cached_property
    def _reading(self) -> Callable[..., Column]:
        return (
            self.model.reading(self.spark) if self.model else lambda *_: F.lit(None).cast("string")
        )

    def knows(self) -> Column:
        """For a row of values: whether the model has its attribute in its category."""
        known = self._known()
        return in_python(lambda category, key: key in known(category), "boolean")(
            "category", "attribute_key"
        )

    def wanted(self) -> Column:
        """The keys of those of `attributes` that the model has in a row's category."""
        known = self._known()
        keys = by_key(self.attributes).keys()
        return in_python(lambda category: sorted(known(category) & keys), "array<string>")(
            self.read_as()
        )

    def _known(self) -> Callable[[str], set[str]]:
        attributes = self.model.manifest.attributes if self.model else {}
        keys = {c: {*by_key(names), CATEGORY} for c, names in attributes.items()}
        categories = self.categories
        return lambda category: keys.get(categories.find(category) or "", set())

    def has_other_model(self) -> Column:
        """For a row of `products`: whether some of its values come from another model than this."""
        if not self.model:
            return F.lit(False)
        differs = F.coalesce(F.col(self.version) != self.model.version, F.lit(False))
        return differs | F.isnotnull(self.patch)


def open_extractions(
    spark: SparkSession, model: str, ner: str | None, inference: Inference
) -> list[Extraction]:
    return [
        Extraction("model", ATTRIBUTE_VALUES, open_model(spark, model, inference), spark),
        Extraction("ner", NER_ENTITIES, open_model(spark, ner, inference) if ner else None, spark),
    ]


def model_versions(extractions: Sequence[Extraction]) -> Findings:
    return {extraction.version: extraction.model_version for extraction in extractions}


def count_unread(draft: Draft, extractions: Sequence[Extraction]) -> Findings:
    """Products that will still have another model's values, or be uncovered, once published."""
    is_older = any_of(extraction.has_other_model() for extraction in extractions)
    counts = (F.count_if(is_older), F.count_if(F.isnull("model_version")))
    rows = draft.preview(PRODUCTS).groupBy("category").agg(*counts).collect()
    known = extractions[0].categories
    unread = Counter(
        {name: count for name, _, count in sorted(rows) if count and not known.find(name)}
    )
    return {
        "from_older_model": sum(older for _, older, _ in rows),
        "unknown_categories": [
            Uncovered(category=name, products=count, nearest_known=known.nearest(name))
            for name, count in unread.most_common(NAMED_CATEGORIES)
        ],
    }
