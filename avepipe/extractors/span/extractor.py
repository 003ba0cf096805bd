"""A trained Ask-and-Verify model as an `Extractor`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from avepipe.core.labels import without
from avepipe.core.products import Failed, Product, Value, in_chunks, select_values
from avepipe.extractors.kinds import LoadOptions
from avepipe.extractors.manifest import Manifest
from avepipe.extractors.span.engines import TOKENIZER_FILE, Engine, Pending, onnx_engine
from avepipe.extractors.span.passages import Passage, PassageMaker, make_batch
from avepipe.extractors.span.recipe import Recipe
from avepipe.extractors.span.stems import cut_to_stem

OVERFLOW = "the model's scores are not numbers; see --precision float32"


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
        found: list[list[Value]] = []
        size, running = 0, list[tuple[list[Passage], Pending]]()
        for chunk in in_chunks(products):
            passages = self.maker.passages(chunk)  # while a GPU works on the chunk before
            found += self._collect(size, running)
            batches = equal_length_batches(passages, self.engine.batch_tokens)
            size, running = len(chunk), [(b, self.engine.start(make_batch(b))) for b in batches]
        return found + self._collect(size, running)

    def _collect(
        self, products: int, running: list[tuple[list[Passage], Pending]]
    ) -> list[list[Value]]:
        candidates: list[list[Value]] = [[] for _ in range(products)]
        failed: set[int] = set()
        for batch, pending in running:
            attributes, firsts, lasts, scores = pending()
            failed.update(batch[row].product for row in np.nonzero(np.isnan(scores))[0])
            passed = np.nonzero(scores > self.threshold)
            spans = (
                passed[0],
                attributes[passed[:2]],
                firsts[passed],
                lasts[passed],
                scores[passed],
            )
            for row, number, first, last, score in zip(*(c.tolist() for c in spans), strict=True):
                name = self.maker.names[number]
                if value := _span_value(batch[row], name, first, last, score):
                    stems = self.maker.recipe.stems.get(name)
                    candidates[batch[row].product].append(
                        cut_to_stem(value, stems) if stems else value
                    )
        return [
            Failed(OVERFLOW) if number in failed else select_values(values)
            for number, values in enumerate(candidates)
        ]


def load(folder: Path, manifest: Manifest, options: LoadOptions) -> SpanExtractor:
    inference, threads, threshold = options
    recipe = Recipe.model_validate(manifest.settings)
    attributes = without(manifest.attributes, recipe.unasked)
    device = "cpu" if inference.device == "auto" else inference.device
    tuned = inference.precision == "auto"
    if device == "cpu" and tuned:
        engine = onnx_engine(folder, threads)
    else:
        from avepipe.extractors.span.torch_engine import load_network, torch_engine

        network = load_network(folder, recipe, attributes)
        engine = torch_engine(network, device, half=tuned, threads=threads)
    tokenizer = Tokenizer.from_file(str(folder / TOKENIZER_FILE))
    maker = PassageMaker(tokenizer, recipe, attributes)
    threshold = recipe.threshold if threshold is None else threshold
    return SpanExtractor(maker, engine, threshold, manifest.model_version)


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
