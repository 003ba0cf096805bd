"""A model: its extractors' values, vetted, normalized and given a confidence."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from avepipe.cleaning.calibration import Calibration, Candidate
from avepipe.cleaning.rules import Rules
from avepipe.cleaning.schema_checks import SchemaSource, load_schema
from avepipe.cleaning.spellings import Spellings
from avepipe.cleaning.vetting import vetted
from avepipe.config import TARGET_PRECISION, Inference
from avepipe.core.categories import Categories
from avepipe.core.products import Extractor, Failed, Product, Value, in_chunks, select_values
from avepipe.core.schema import Schema
from avepipe.errors import InputError, some_of
from avepipe.extractors.candidates import Proposer
from avepipe.extractors.kinds import LoadOptions, load_extractor, read_model_manifest
from avepipe.extractors.manifest import Manifest

if TYPE_CHECKING:  # it needs scipy
    from avepipe.extractors.choice.categorizer import Categorizer

CATEGORIES_FILE = "categories.json"
SPELLINGS_FILE, CALIBRATION_FILE, SCHEMA_FILE = "spellings.json", "calibration.json", "schema.json"


@dataclass(frozen=True)
class Model:
    spans: Extractor | None
    proposer: Proposer
    calibration: Calibration
    rules: Rules  # the model's schema, under any that was given
    version: str = ""
    categorizer: "Categorizer | None" = None
    target_precision: float = TARGET_PRECISION  # which an inferred category must meet

    @property
    def attributes(self) -> Mapping[str, Sequence[str]]:
        return self.proposer.attributes

    @cached_property
    def categories(self) -> Categories:
        return self.rules.schema.known_categories(self.attributes)

    def extract(self, products: Sequence[Product]) -> list[list[Value]]:
        chunks = in_chunks(products, getattr(self.spans, "chunk_scale", 1))
        return [values for chunk in chunks for values in self._extract(chunk)]

    def completed(
        self, categories: Sequence[str], found: Sequence[Mapping[str, list[Candidate]]]
    ) -> list[list[Value]]:
        return [
            sorted(
                (v for name, some in own.items() for v in self._rated(category, name, some)),
                key=lambda value: (-value.score, value.value, value.attribute),
            )
            for category, own in zip(categories, found, strict=True)
        ]

    def _rated(self, category: str, name: str, candidates: list[Candidate]) -> list[Value]:
        """A list's entry may lie inside a span. Of two such, the one that fits the rule stays."""
        values = [
            value._replace(normalized=self.rules.normalize(category, name, value.value))
            for value in self.calibration.with_confidence(candidates)
            if value.field or self.rules.of(category, name).infer
        ]
        if len(values) < 2:
            return values
        return select_values(values, lambda v: (v.normalized is None, -(v.confidence or 0)))

    def read_as(self, products: Sequence[Product]) -> list[tuple[Product, Value | None]]:
        """Each product in its known category or in none, and the guess that was made, if any."""
        read = list(map(self.categories.read, products))
        unknown = [n for n, product in enumerate(read) if not product.category]
        guesses = {}
        if unknown and self.categorizer:
            guesses = dict(
                zip(unknown, self.categorizer.predict([read[n] for n in unknown]), strict=True)
            )
        for number, guess in guesses.items():
            if (guess.confidence or 0) >= self.target_precision:
                read[number] = self.categories.read(replace(read[number], category=guess.value))
        return [(product, guesses.get(number)) for number, product in enumerate(read)]

    def _extract(self, products: Sequence[Product]) -> list[list[Value]]:
        read, guesses = zip(*self.read_as(products), strict=True)
        spans = self.spans.extract(read) if self.spans else [[] for _ in read]
        spellings = self.rules.spellings
        kept = [vetted(p, values, spellings) for p, values in zip(read, spans, strict=True)]
        # The name as given may have rules of its own, though the model knows only its ancestor.
        names = [
            (own if guess else given).category
            for given, own, guess in zip(products, read, guesses, strict=True)
        ]
        found = self.completed(names, self.proposer.candidates(read, kept))
        return [
            own if isinstance(own, Failed) else [guess, *values] if guess else values
            for own, values, guess in zip(spans, found, guesses, strict=True)
        ]


def load_model(
    path: str | Path,
    inference: Inference | None = None,
    *,
    threads: int | None = None,
    schema: SchemaSource = None,
    threshold: float | None = None,
    target_precision: float = TARGET_PRECISION,
) -> Model:
    """Open a model folder, after checking its files. It uses every core unless told otherwise.

    A `schema` changes the rules of the attributes that it names. A `threshold` takes the place of a
    span model's own, to see what it would find. An inferred category must meet `target_precision`.
    """
    manifest = read_model_manifest(folder := Path(path).expanduser())
    model = load_without_spans(folder, manifest, load_schema(schema), target_precision)
    options = LoadOptions(inference or Inference(), threads, threshold)
    return replace(model, spans=load_extractor(folder, manifest, options))


def load_without_spans(folder: Path, manifest: Manifest, given: Schema, target: float) -> Model:
    spellings = Spellings.model_validate_json((folder / SPELLINGS_FILE).read_bytes())
    calibration = Calibration.model_validate_json((folder / CALIBRATION_FILE).read_bytes())
    own, chooser, categorizer = Rules(stored_schema(folder), spellings), None, None
    is_same = given.version in (own.schema.version, Schema().version)
    rules = own if is_same else Rules(own.schema.under(given), spellings)
    if weighed := frozenset(manifest.settings.get("weighed", ())):
        from avepipe.extractors.choice.chooser import load_chooser

        chooser = load_chooser(folder)
    if rules.schema.infer_category:
        from avepipe.extractors.choice.categorizer import load_categorizer

        check_infers_categories(manifest)
        categorizer = load_categorizer(folder)
    proposer = Proposer(manifest.attributes, own, calibration.agreement, chooser, weighed)
    return Model(None, proposer, calibration, rules, manifest.model_version, categorizer, target)


def check_infers_categories(manifest: Manifest) -> None:
    if CATEGORIES_FILE not in manifest.checksums:
        raise InputError(
            "This model cannot infer a category. Name one, or train it again with "
            f"`infer_category: true` in its schema. It knows {some_of(manifest.attributes)}."
        )


def stored_schema(folder: Path) -> Schema:
    """A model of format 1 has none."""
    file = folder / SCHEMA_FILE
    return Schema.model_validate_json(file.read_bytes()) if file.exists() else Schema()
