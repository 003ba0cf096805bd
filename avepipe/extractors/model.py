"""A model: an extractor whose values are vetted, normalized and given a confidence."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from avepipe.cleaning.calibration import Calibration, calibrate
from avepipe.cleaning.normalize import Normalize, normalizer
from avepipe.cleaning.spellings import Commonest, Spellings, learn_spellings
from avepipe.cleaning.vetting import vetted
from avepipe.config import Cleaning, Inference, Rule
from avepipe.core.answers import by_attribute
from avepipe.core.families import each_family_once, families
from avepipe.core.labels import Labelled
from avepipe.core.names import by_key, name_key
from avepipe.core.products import Extractor, Failed, Product, Value
from avepipe.extractors.kinds import LoadOptions, load_extractor, read_model_manifest

SPELLINGS_FILE, CALIBRATION_FILE = "spellings.json", "calibration.json"


@dataclass(frozen=True)
class Model:
    spans: Extractor
    spellings: Spellings
    calibration: Calibration
    normalize: Normalize

    @property
    def version(self) -> str:
        return self.spans.version

    @property
    def attributes(self) -> Mapping[str, Sequence[str]]:
        return self.spans.attributes

    def covers(self, category: str) -> bool:
        return name_key(category) in self._categories

    def extract(self, products: Sequence[Product]) -> list[list[Value]]:
        known = self._categories
        products = [replace(p, category=known.get(name_key(p.category), "")) for p in products]
        found = zip(products, self.spans.extract(products), strict=True)
        return [v if isinstance(v, Failed) else self._completed(p, v) for p, v in found]

    @cached_property
    def _categories(self) -> dict[str, str]:
        return by_key(self.attributes)

    def _completed(self, product: Product, values: Sequence[Value]) -> list[Value]:
        values = vetted(product, values, self.spellings)
        confidences = {  # held-out rows judged only an attribute's best
            rivals[0]: self.calibration.confidence(rivals, self.spellings)
            for rivals in by_attribute(values).values()
        }
        return [
            value._replace(
                normalized=self.normalize(product.category, value.attribute, value.value),
                confidence=confidences.get(value),
            )
            for value in values
        ]


class HeldOut:
    """Rows to judge a model by, and what it could know without their families."""

    def __init__(self, labels: Sequence[Labelled], rows: Sequence[Labelled], *, partial: bool):
        family = families(labels)
        unseen = {family[row.product] for row in rows}
        learnt = [row for row in labels if family[row.product] not in unseen]
        self.labels, self.rows, self.partial = labels, rows, partial
        self.learnt = each_family_once(learnt, partial=partial)
        self.spellings = learn_spellings(learnt)

    def vetted(self, found: Sequence[Sequence[Value]]) -> list[list[Value]]:
        pairs = zip(self.rows, found, strict=True)
        return [vetted(row.product, values, self.spellings) for row, values in pairs]


def save_cleaning(
    folder: Path, held: HeldOut, found: Sequence[Sequence[Value]], sellers: Commonest
) -> None:
    """`found` are the vetted values in the held-out rows, of a model that had not seen them."""
    calibration = calibrate(held.learnt, held.spellings, held.rows, found, partial=held.partial)
    spellings = learn_spellings(held.labels).model_copy(update={"sellers": sellers})
    for name, content in {SPELLINGS_FILE: spellings, CALIBRATION_FILE: calibration}.items():
        (folder / name).write_bytes(content.model_dump_json().encode())


def load_model(
    path: str | Path,
    inference: Inference | None = None,
    *,
    threads: int | None = None,
    normalize: Mapping[str, Rule] | None = None,
    threshold: float | None = None,
) -> Model:
    """Open a model folder, after checking its files. It uses every core unless told otherwise.

    A `threshold` takes the place of a span model's own, to see what it would find.
    """
    manifest = read_model_manifest(folder := Path(path).expanduser())
    spans = load_extractor(
        folder, manifest, LoadOptions(inference or Inference(), threads, threshold)
    )
    spellings = Spellings.model_validate_json((folder / SPELLINGS_FILE).read_bytes())
    rules = Cleaning(normalize=dict(normalize or {})).normalize
    return Model(spans, spellings, load_calibration(folder), normalizer(rules, spellings))


def load_calibration(folder: Path) -> Calibration:
    return Calibration.model_validate_json((folder / CALIBRATION_FILE).read_bytes())
