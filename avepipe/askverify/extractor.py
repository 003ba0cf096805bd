"""A trained Ask-and-Verify model as an `Extractor`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from avepipe.askverify.engines import TOKENIZER_FILE, Engine, onnx_engine, torch_engine
from avepipe.askverify.passages import Passage, PassageMaker, make_batch
from avepipe.askverify.recipe import Recipe
from avepipe.config import Inference
from avepipe.manifest import Manifest
from avepipe.products import Product, Value, in_chunks, select_values
from avepipe.stems import cut_to_stem


@dataclass(frozen=True)
class SpanExtractor:
    maker: PassageMaker
    engine: Engine
    threshold: float
    version: str = ""

    @property
    def attributes(self) -> Mapping[str, Sequence[str]]:
        return self.maker.attributes

    def extract(self, products: Sequence[Product]) -> list[list[Value]]:
        return [values for chunk in in_chunks(products) for values in self._extract_chunk(chunk)]

    def _extract_chunk(self, products: Sequence[Product]) -> list[list[Value]]:
        candidates: list[list[Value]] = [[] for _ in products]
        for batch in equal_length_batches(self.maker.passages(products), self.engine.batch_tokens):
            for passage, name, first, last, score in self._passing_spans(batch):
                if value := _span_value(passage, name, first, last, score):
                    stems = self.maker.recipe.stems.get(name)
                    candidates[passage.product].append(
                        cut_to_stem(value, stems) if stems else value
                    )
        return [select_values(values) for values in candidates]

    def _passing_spans(
        self, batch: list[Passage]
    ) -> Iterator[tuple[Passage, str, int, int, float]]:
        attributes, firsts, lasts, scores = self.engine.run(make_batch(batch))
        passed = np.nonzero(scores > self.threshold)
        columns = (passed[0], attributes[passed[:2]], firsts[passed], lasts[passed], scores[passed])
        for row, number, first, last, score in zip(*(c.tolist() for c in columns), strict=True):
            yield batch[row], self.maker.names[number], first, last, score


def load(
    folder: Path, manifest: Manifest, inference: Inference, threads: int | None
) -> SpanExtractor:
    recipe = Recipe.model_validate(manifest.settings)
    device = "cpu" if inference.device == "auto" else inference.device
    tuned = inference.precision == "auto"
    if device == "cpu" and tuned:
        engine = onnx_engine(folder, threads)
    else:
        engine = torch_engine(
            folder, recipe, manifest.attributes, device=device, half=tuned, threads=threads
        )
    tokenizer = Tokenizer.from_file(str(folder / TOKENIZER_FILE))
    maker = PassageMaker(tokenizer, recipe, manifest.attributes)
    return SpanExtractor(maker, engine, recipe.threshold, manifest.model_version)


def equal_length_batches(passages: Sequence[Passage], tokens: int) -> Iterator[list[Passage]]:
    """With no padding, no arithmetic is wasted and no passage is touched by its neighbours."""

    def length(passage: Passage) -> int:
        return len(passage.ids)

    for size, group in groupby(sorted(passages, key=length), key=length):
        alike, rows = list(group), max(1, tokens // size)
        yield from (alike[start : start + rows] for start in range(0, len(alike), rows))


def _span_value(passage: Passage, name: str, first: int, last: int, score: float) -> Value | None:
    window = passage.window
    first, last = window[first - 1], window[last - 1]
    # A span at a cut edge may be the stump of a value, and the next window sees it whole.
    if 0 < first == window.start or last + 1 == window.stop < len(passage.text.tokens):
        return None
    return passage.text.value(name, first, last, score)
