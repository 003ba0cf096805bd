"""Drafting a schema from a catalog, or writing out a warehouse's."""

from collections.abc import Sequence

from pyspark.sql import DataFrame, SparkSession

from avepipe.config import Config, Training
from avepipe.core.steps import step
from avepipe.errors import InputError
from avepipe.io.schema_files import schema_writer
from avepipe.pipelines.catalog_labels import accepted_rows, seller_sample
from avepipe.schema.schema import Schema
from avepipe.spark.sampling import training_sample
from avepipe.spark.storage import Location, saving_file
from avepipe.training.drafting import LEAST_PRODUCTS, draft_schema, with_proposals
from avepipe.warehouse.commits import open_published
from avepipe.warehouse.settings import stored_settings

TEXTS = 3_000  # that are searched for attributes to propose


def schema(spark: SparkSession, config: Config, *, infer: bool = False) -> Schema:
    """Write `config.out`, from `config.catalog` or else from `config.warehouse`."""
    write = schema_writer(out := config.required("out"))
    with saving_file(spark, out) as path:
        if config.catalog:
            products, _ = accepted_rows(spark, config.catalog, config.layout)
            result, notes = _drafted(products, config.training, config.placeholders, infer)
        else:
            tables = open_published(Location.of(spark, config.required("warehouse")))
            result = stored_settings(tables.root, tables.last_run()).schema
            notes = {}
        write(path, result, notes)
    return result


@step("draft the schema")
def _drafted(
    products: DataFrame, training: Training, placeholders: Sequence[str], infer: bool
) -> tuple[Schema, dict[str, str]]:
    sellers = (
        seller_sample(products, training, placeholders) if "attributes" in products.columns else []
    )
    sizes = {row.category: row["count"] for row in products.groupBy("category").count().collect()}
    result, notes = draft_schema(sellers, sizes, infer=infer)
    result, notes = with_proposals(result, notes, training_sample(products, TEXTS, training.seed))
    if not result.attributes:
        raise InputError(
            f"No attribute has a value for {LEAST_PRODUCTS} products, given or in the text. "
            "Name the columns that hold them, as in --attribute-column Brand=Vendor, or write a "
            "schema."
        )
    return result, notes
