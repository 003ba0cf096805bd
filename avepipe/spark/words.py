"""The tokenizer as a DataFrame step."""

from collections.abc import Iterable, Iterator

import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from avepipe.core.products import Product
from avepipe.text.texts import read_texts

TOKENS = """
    product_id string, category string, field string,
    tokens array<string>, starts array<int>, ends array<int>
"""
_ROWS_AT_ONCE = 1_000


def tokenize_products(products: DataFrame) -> DataFrame:
    """A row for each title, and each description, that holds a token."""
    description = "description" if "description" in products.columns else F.lit(None).cast("string")
    texts = products.select("product_id", "category", "title", description)
    return texts.mapInPandas(_tokenize, TOKENS)


def _tokenize(batches: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    for batch in batches:
        for start in range(0, len(batch), _ROWS_AT_ONCE):
            products = batch[start : start + _ROWS_AT_ONCE].to_numpy()
            rows = [
                (product_id, category, text.field, *text.columns())
                for product_id, category, title, description in products
                for text in read_texts(Product(category, title or "", description))
            ]
            if rows:
                yield pd.DataFrame(rows)
