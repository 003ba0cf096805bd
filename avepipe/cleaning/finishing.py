"""What both kinds of model do last: give each value its normalized form and its confidence."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from avepipe.cleaning.calibration import Calibration, calibrate
from avepipe.cleaning.normalize import Normalize, normalizer
from avepipe.cleaning.spellings import Spellings, learn_spellings
from avepipe.config import Rule
from avepipe.labels import Labelled
from avepipe.products import Extractor, Product, Value

SPELLINGS_FILE, CALIBRATION_FILE = "spellings.json", "calibration.json"


@dataclass(frozen=True)
class Finished:
    """An extractor whose values are complete."""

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

    def extract(self, products: Sequence[Product]) -> list[list[Value]]:
        found = zip(products, self.spans.extract(products), strict=True)
        return [self._finish(product.category, values) for product, values in found]

    def _finish(self, category: str, values: Sequence[Value]) -> list[Value]:
        finished, answered = [], set()
        for value in values:
            confidence = None
            if value.attribute not in answered:  # held-out rows judged only an attribute's best
                is_known = self.spellings.knows(value.attribute, value.value)
                confidence = self.calibration.confidence(value, is_known)
                answered.add(value.attribute)
            normalized = self.normalize(category, value.attribute, value.value)
            finished.append(value._replace(normalized=normalized, confidence=confidence))
        return finished


def save_finishing(
    folder: Path,
    labels: Sequence[Labelled],
    held: Sequence[Labelled],
    found: Sequence[Sequence[Value]],
    *,
    partial: bool,
) -> None:
    """`found` is what a model that had not seen the `held` rows found in them."""
    unseen = {row.product for row in held}
    learnt = learn_spellings([row for row in labels if row.product not in unseen])
    files = {
        SPELLINGS_FILE: learn_spellings(labels),
        CALIBRATION_FILE: calibrate(held, found, learnt, partial=partial),
    }
    for name, content in files.items():
        (folder / name).write_bytes(content.model_dump_json().encode())


def load_finishing(folder: Path, spans: Extractor, rules: Mapping[str, Rule]) -> Finished:
    spellings = Spellings.model_validate_json((folder / SPELLINGS_FILE).read_bytes())
    return Finished(spans, spellings, load_calibration(folder), normalizer(rules, spellings))


def load_calibration(folder: Path) -> Calibration:
    return Calibration.model_validate_json((folder / CALIBRATION_FILE).read_bytes())
