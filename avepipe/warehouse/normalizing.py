"""Normalizing stored rows without the models that found them. A warehouse keeps their spellings."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache

import pyarrow as pa
from pyspark.sql import DataFrame

from avepipe.cleaning.normalize import Normalize, normalizer
from avepipe.cleaning.spellings import Spellings
from avepipe.config import Cleaning
from avepipe.extractors.model import SPELLINGS_FILE
from avepipe.spark.inference import ModelFolder
from avepipe.spark.storage import Location

FOLDER = "_spellings"
Normalizers = Callable[[str | None], Normalize]  # by model version


def keep_spellings(root: Location, model: ModelFolder) -> None:
    copy = root / FOLDER / f"{model.version}.json"
    if not copy.exists():
        copy.publish_text((model.folder / SPELLINGS_FILE).read_text(encoding="utf-8"))


def shipped_normalizers(
    root: Location, rows: DataFrame, cleaning: Cleaning
) -> Callable[[], Normalizers]:
    """What a task calls to get a normalizer for each `model_version` in `rows`."""
    versions = [v for (v,) in rows.select("model_version").distinct().collect() if v]
    texts = {version: (root / FOLDER / f"{version}.json").read_text() for version in versions}

    def of_version(version: str | None) -> Normalize:
        spellings = Spellings.model_validate_json(texts[version]) if version else Spellings()
        return normalizer(cleaning.normalize, spellings)

    return lambda: cache(of_version)


def normalized_again(root: Location, values: DataFrame, cleaning: Cleaning) -> DataFrame:
    open_normalizers = shipped_normalizers(root, values, cleaning)
    place = values.columns.index("normalized")

    def normalize(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        normalizers = open_normalizers()
        for batch in batches:
            names = ("model_version", "category", "attribute", "value")
            rows = zip(*(batch[name].to_pylist() for name in names), strict=True)
            results = [normalizers(version)(*value) for version, *value in rows]
            yield batch.set_column(place, "normalized", pa.array(results, pa.string()))

    return values.mapInArrow(normalize, values.schema)
