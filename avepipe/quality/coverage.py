"""The check that the model knows at least one of the warehouse's categories."""

from pyspark.sql import functions as F

from avepipe.quality.checks import Check, Staged, Suite
from avepipe.warehouse.tables import PRODUCTS

NAMED = 5


def coverage_suite(staged: Staged) -> Suite | None:
    """None where it would pass: a product that this model has read is covered."""
    if not staged.extractions:  # a review
        return None
    extraction, products = staged.extractions[0], staged.draft.preview(PRODUCTS)
    is_as_read = staged.run.unchanged and not staged.run.from_older_model
    if is_as_read or extraction.table.name in staged.run.values_written:
        return None
    if products.where(extraction.covers()).count():  # a limit would break the worker's pipe
        return None
    sizes = products.groupBy("category").agg(F.count("*").alias("products"))
    nearest = {
        category: extraction.categories.nearest(category)
        for category, _ in sizes.orderBy(F.desc("products"), "category").head(NAMED)
    }
    if not nearest:
        return None
    named = products.sparkSession.createDataFrame(
        list(nearest.items()), "category string, nearest_known string"
    )
    wording = "no product is in a category that the model knows: {} are in others"
    check = Check(
        "coverage", F.col("products"), 0, wording, ("category", "products", "nearest_known")
    )
    return Suite("coverage", sizes.join(named, "category", "left"), [check])
