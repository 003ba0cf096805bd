"""The check that the model knows at least one of the warehouse's categories."""

from difflib import get_close_matches

from pyspark.sql import functions as F

from avepipe.core.names import by_key, name_key
from avepipe.quality.checks import Check, Staged, Suite
from avepipe.warehouse.tables import PRODUCTS

NAMED = 5


def coverage_suite(staged: Staged) -> Suite | None:
    """None where it would pass: a product that was just read is covered."""
    model, products = staged.extractions[0].model, staged.draft.preview(PRODUCTS)
    if not model or staged.extractions[0].table.name in staged.run.values_written:
        return None
    if not products.where(model.covers(F.col("category"))).isEmpty():
        return None
    sizes = products.groupBy("category").agg(F.count("*").alias("products"))
    known = by_key(model.manifest.attributes)
    nearest = {
        category: known[get_close_matches(name_key(category), known, n=1, cutoff=0)[0]]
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
