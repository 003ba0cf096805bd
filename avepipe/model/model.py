"""A model: what finds spans, and what chooses each product's values from all that is proposed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Protocol

from avepipe.config import TARGET_PRECISION
from avepipe.core.products import Extractor, Failed, Product, Value, in_chunks
from avepipe.schema.categories import ANY_CATEGORY, Categories
from avepipe.schema.rules import Rules
from avepipe.text.vetting import vetted

if TYPE_CHECKING:  # `import avepipe` must stay quick
    from avepipe.model.categorizer import Categorizer


class Selects(Protocol):
    """`selector.Selector`, or what stands for it in a model of an older format."""

    def values(
        self,
        products: Sequence[Product],
        spans: Sequence[Sequence[Value]],
        categories: Sequence[str],
        rules: Rules,
    ) -> list[list[Value]]: ...


@dataclass(frozen=True)
class Model:
    attributes: Mapping[str, Sequence[str]]
    rules: Rules  # the model's schema, overridden by any that was given
    selector: Selects
    spans: Extractor | None = None
    version: str = ""
    categorizer: "Categorizer | None" = None
    target_precision: float = TARGET_PRECISION  # which an inferred category must meet

    @cached_property
    def categories(self) -> Categories:
        return self.rules.schema.known_categories(self.attributes)

    def extract(self, products: Sequence[Product]) -> list[list[Value]]:
        chunks = in_chunks(products, getattr(self.spans, "chunk_scale", 1))
        return [values for chunk in chunks for values in self._extract(chunk)]

    def read_as(self, products: Sequence[Product]) -> list[tuple[Product, Value | None]]:
        """Each product in its known category or in none, and the guess that was made, if any."""
        read = list(map(self.categories.read, products))
        unknown = [n for n, product in enumerate(read) if product.category in ("", ANY_CATEGORY)]
        guesses = {}
        if unknown and self.categorizer:
            predicted = self.categorizer.predict([read[number] for number in unknown])
            guesses = dict(zip(unknown, predicted, strict=True))
        for number, guess in guesses.items():
            if (guess.confidence or 0) >= self.target_precision:
                read[number] = self.categories.read(replace(read[number], category=guess.value))
        return [(product, guesses.get(number)) for number, product in enumerate(read)]

    def _extract(self, products: Sequence[Product]) -> list[list[Value]]:
        read, guesses = zip(*self.read_as(products), strict=True)
        spans = self.spans.extract(read) if self.spans else [[] for _ in read]
        knows = self.rules.spellings.knows
        kept = [vetted(product, values, knows) for product, values in zip(read, spans, strict=True)]
        # The name as given may have rules of its own, though the model knows only its ancestor.
        categories = [
            (known if guess else product).category
            for product, known, guess in zip(products, read, guesses, strict=True)
        ]
        selected = self.selector.values(read, kept, categories, self.rules)
        return [
            product_spans
            if isinstance(product_spans, Failed)
            else [guess, *values]
            if guess
            else values
            for product_spans, values, guess in zip(spans, selected, guesses, strict=True)
        ]
