"""How an extractor is to be loaded."""

from typing import NamedTuple

from avepipe.config import Inference


class LoadOptions(NamedTuple):
    inference: Inference
    threads: int | None
    threshold: float | None  # in place of the stored least score of a span
