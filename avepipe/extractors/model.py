"""A model: its extractors' values, vetted, normalized and given a confidence."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from avepipe.cleaning.calibration import Calibration, Candidate
from avepipe.cleaning.rules import Rules
from avepipe.cleaning.schema_checks import SchemaSource, load_schema
from avepipe.cleaning.spellings import Spellings
from avepipe.cleaning.vetting import vetted
from avepipe.config import Inference
from avepipe.core.categories import Categories
from avepipe.core.products import Extractor, Failed, Product, Value, in_chunks
from avepipe.core.schema import Schema
from avepipe.extractors.candidates import Proposer
from avepipe.extractors.kinds import LoadOptions, load_extractor, read_model_manifest

SPELLINGS_FILE, CALIBRATION_FILE, SCHEMA_FILE = "spellings.json", "calibration.json", "schema.json"


@dataclass(frozen=True)
class Model:
    spans: Extractor | None
    proposer: Proposer
    calibration: Calibration
    rules: Rules  # the model's schema, under any that was given
    version: str = ""

    @property
    def attributes(self) -> Mapping[str, Sequence[str]]:
        return self.proposer.attributes

    @cached_property
    def categories(self) -> Categories:
        return self.rules.schema.known_categories(self.attributes)

    def extract(self, products: Sequence[Product]) -> list[list[Value]]:
        return [values for chunk in in_chunks(products) for values in self._extract(chunk)]

    def completed(
        self, categories: Sequence[str], found: Sequence[Mapping[str, list[Candidate]]]
    ) -> list[list[Value]]:
        return [
            sorted(
                (
                    value._replace(normalized=self.rules.normalize(category, name, value.value))
                    for name, candidates in own.items()
                    for value in self.calibration.with_confidence(candidates)
                    if value.field or self.rules.of(category, name).infer
                ),
                key=lambda value: (-value.score, value.value, value.attribute),
            )
            for category, own in zip(categories, found, strict=True)
        ]

    def _extract(self, products: Sequence[Product]) -> list[list[Value]]:
        read = list(map(self.categories.read, products))
        spans = self.spans.extract(read) if self.spans else [[] for _ in read]
        kept = [
            vetted(p, values, self.rules.spellings) for p, values in zip(read, spans, strict=True)
        ]
        found = self.completed([p.category for p in products], self.proposer.candidates(read, kept))
        return [
            own if isinstance(own, Failed) else all_ for own, all_ in zip(spans, found, strict=True)
        ]


def load_model(
    path: str | Path,
    inference: Inference | None = None,
    *,
    threads: int | None = None,
    schema: SchemaSource = None,
    threshold: float | None = None,
) -> Model:
    """Open a model folder, after checking its files. It uses every core unless told otherwise.

    A `schema` changes the rules of the attributes that it names. A `threshold` takes the place of a
    span model's own, to see what it would find.
    """
    manifest, given = read_model_manifest(folder := Path(path).expanduser()), load_schema(schema)
    spellings = Spellings.model_validate_json((folder / SPELLINGS_FILE).read_bytes())
    calibration = Calibration.model_validate_json((folder / CALIBRATION_FILE).read_bytes())
    own, chooser = stored_schema(folder), None
    if weighed := frozenset(manifest.settings.get("weighed", ())):
        from avepipe.extractors.choice.chooser import load_chooser

        chooser = load_chooser(folder)
    return Model(
        load_extractor(folder, manifest, LoadOptions(inference or Inference(), threads, threshold)),
        Proposer(
            manifest.attributes,
            rules := Rules(own, spellings),
            calibration.agreement,
            chooser,
            weighed,
        ),
        calibration,
        rules
        if given.version in (own.version, Schema().version)
        else Rules(own.under(given), spellings),
        manifest.model_version,
    )


def stored_schema(folder: Path) -> Schema:
    """A model of format 1 has none."""
    file = folder / SCHEMA_FILE
    return Schema.model_validate_json(file.read_bytes()) if file.exists() else Schema()
