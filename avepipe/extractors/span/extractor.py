"""A trained Ask-and-Verify model as an `Extractor`."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from avepipe.core.labels import without_attributes
from avepipe.core.products import Failed, Product, Value, in_chunks, select_values
from avepipe.extractors.devices import LoadOptions, usable_device
from avepipe.extractors.span.engines import TOKENIZER_FILE, Engine, onnx_engine
from avepipe.extractors.span.passages import Passage, PassageMaker, make_batch
from avepipe.extractors.span.recipe import Recipe
from avepipe.extractors.span.stems import cut_to_stem
from avepipe.io.model_files import Manifest

GPU_CHUNKS = 10  # a chunk must fill several of its batches
OVERFLOW = "the model's scores are not numbers; see --precision float32"


REMEMBERED_PASSAGES = 50_000  # of descriptions

Spans = list[tuple[int, int, int, float]] | None  # attribute, first, last, score; None if it failed


@dataclass(frozen=True)
class SpanExtractor:
    maker: PassageMaker
    engine: Engine
    threshold: float
    version: str = ""
    _known: dict[Hashable, Spans] = field(default_factory=dict, init=False)

    @property
    def attributes(self) -> Mapping[str, Sequence[str]]:
        return self.maker.attributes

    @property
    def chunk_scale(self) -> int:
        return GPU_CHUNKS if self.engine.pads else 1

    def extract(self, products: Sequence[Product]) -> list[list[Value]]:
        return [v for chunk in in_chunks(products, self.chunk_scale) for v in self._extract(chunk)]

    def _extract(self, products: Sequence[Product]) -> list[list[Value]]:
        """Each distinct description is read once, as a product with no title."""
        keys = dict.fromkeys((p.category, p.description) for p in products if p.description)
        titles = (Product(p.category, p.title) if p.description else p for p in products)
        by_text = self._read([*titles, *(Product(category, "", text) for category, text in keys)])
        described = dict(zip(keys, by_text[len(products) :], strict=True))
        both = (
            (in_title, described.get((p.category, p.description or ""), []))
            for p, in_title in zip(products, by_text, strict=False)
        )
        return [
            Failed(OVERFLOW)
            if title_values is None or more is None
            else select_values(title_values + more)
            for title_values, more in both
        ]

    def _read(self, products: Sequence[Product]) -> list[list[Value] | None]:
        """Boilerplate is read once too, since a description's passages are remembered."""
        if len(known := self._known) > REMEMBERED_PASSAGES:
            known.clear()
        passages = self.maker.passages(products)
        keys = [
            n
            if p.text.field == "title"
            else (p.category, *p.attributes[:1], *p.ids, *p.marks, *p.words)
            for n, p in enumerate(passages)
        ]
        due = {
            key: passage for key, passage in zip(keys, passages, strict=True) if key not in known
        }
        spans = dict(zip(due, self._spans(list(due.values())), strict=True))
        known.update(
            (key, passage_spans) for key, passage_spans in spans.items() if not isinstance(key, int)
        )
        by_product: list[list[Value] | None] = [[] for _ in products]
        for key, passage in zip(keys, passages, strict=True):
            passage_spans = spans[key] if key in spans else known[key]
            values = by_product[passage.product]
            if passage_spans is None or values is None:
                by_product[passage.product] = None
            elif passage_spans:
                values += filter(None, (self._value(passage, *span) for span in passage_spans))
        return by_product

    def _spans(self, passages: Sequence[Passage]) -> list[Spans]:
        engine = self.engine
        results = list[Spans]([] for _ in passages)
        groups = batches([len(p.ids) for p in passages], engine.batch_tokens, pads=engine.pads)
        # All are started first, so that a GPU works while the next ones are put together.
        running = [(g, engine.start(make_batch([passages[n] for n in g]))) for g in groups]
        for group, pending in running:
            attributes, firsts, lasts, scores = pending()
            passed = np.nonzero(scores > self.threshold)
            columns = attributes[passed[:2]], firsts[passed], lasts[passed], scores[passed]
            spans = list(zip(*(column.tolist() for column in columns), strict=True))
            edges = np.searchsorted(passed[0], np.arange(len(group) + 1)).tolist()
            failed = np.isnan(scores.sum((1, 2))).tolist()
            for number, (start, stop), is_failed in zip(
                group, pairwise(edges), failed, strict=True
            ):
                results[number] = None if is_failed else spans[start:stop]
        return results

    def _value(
        self, passage: Passage, number: int, first: int, last: int, score: float
    ) -> Value | None:
        part = passage.part
        window = passage.window
        name = self.maker.names[number]
        first = window[first - 1]
        last = window[last - 1]
        # A span at a cut edge may be the stump of a value, and the next window sees it whole.
        if part.start < first == window.start or last + 1 == window.stop < part.stop:
            return None
        value = passage.text.value(name, first, last, score)
        stems = self.maker.recipe.stems.get(name)
        return cut_to_stem(value, stems) if value and stems else value


def load(folder: Path, manifest: Manifest, options: LoadOptions) -> SpanExtractor:
    inference, threads, threshold = options
    recipe = Recipe.model_validate(manifest.settings)
    attributes = without_attributes(manifest.attributes, recipe.unasked)
    device = usable_device(inference.device)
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


def batches(lengths: Sequence[int], tokens: int, *, pads: bool) -> Iterator[list[int]]:
    """Group the passages' numbers into batches. Unless it `pads`, a batch has one length."""
    batch: list[int] = []
    for number in sorted(range(len(lengths)), key=lengths.__getitem__):
        size = lengths[number]
        if batch and (size * (len(batch) + 1) > tokens or not (pads or size == lengths[batch[0]])):
            yield batch
            batch = []
        batch.append(number)
    if batch:
        yield batch
