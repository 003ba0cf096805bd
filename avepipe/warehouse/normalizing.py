"""Normalizing stored rows without the models that found them. A warehouse keeps their spellings."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache

import pyarrow as pa
from pyspark.sql import DataFrame

from avepipe.schema.rules import Rules
from avepipe.schema.schema import Schema
from avepipe.schema.spellings import Spellings
from avepipe.warehouse.draft import Draft


def shipped_rules(
    draft: Draft, rows: DataFrame, schema: Schema
) -> Callable[[], Callable[[str | None], Rules]]:
    """What a task calls to get the rules for each `model_version` in `rows`."""
    versions = [v for (v,) in rows.select("model_version").distinct().collect() if v]
    texts = {version: draft.spellings(version) for version in versions}
    as_json = schema.as_json

    def of_version(version: str | None) -> Rules:
        return _rules(as_json, texts[version] if version else "{}")

    return lambda: cache(of_version)


def normalized_again(draft: Draft, values: DataFrame, schema: Schema) -> DataFrame:
    open_rules, place = shipped_rules(draft, values, schema), values.columns.index("normalized")

    def normalize(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        rules = open_rules()
        for batch in batches:
            names = ("model_version", "category", "attribute", "value")
            rows = zip(*(batch[name].to_pylist() for name in names), strict=True)
            results = [rules(version).normalize(*value) for version, *value in rows]
            yield batch.set_column(place, "normalized", pa.array(results, pa.string()))

    return values.mapInArrow(normalize, values.schema)


@lru_cache(maxsize=4)  # for a worker's next task
def _rules(schema: str, spellings: str) -> Rules:
    return Rules(Schema.model_validate_json(schema), Spellings.model_validate_json(spellings))
