"""What both kinds of model do last: vet each value, normalize it, and give it a confidence."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from avepipe.cleaning.calibration import Calibration, by_attribute, calibrate
from avepipe.cleaning.normalize import Normalize, normalizer
from avepipe.cleaning.spellings import Commonest, Spellings, learn_spellings
from avepipe.cleaning.vetting import vetted
from avepipe.config import Rule
from avepipe.families import each_family_once, families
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
        return [self._finish(product, values) for product, values in found]

    def _finish(self, product: Product, values: Sequence[Value]) -> list[Value]:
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


def save_finishing(
    folder: Path, held: HeldOut, found: Sequence[Sequence[Value]], sellers: Commonest
) -> None:
    """`found` are the vetted values in the held-out rows, of a model that had not seen them."""
    calibration = calibrate(held.learnt, held.spellings, held.rows, found, partial=held.partial)
    spellings = learn_spellings(held.labels).model_copy(update={"sellers": sellers})
    for name, content in {SPELLINGS_FILE: spellings, CALIBRATION_FILE: calibration}.items():
        (folder / name).write_bytes(content.model_dump_json().encode())


def load_finishing(folder: Path, spans: Extractor, rules: Mapping[str, Rule]) -> Finished:
    spellings = Spellings.model_validate_json((folder / SPELLINGS_FILE).read_bytes())
    return Finished(spans, spellings, load_calibration(folder), normalizer(rules, spellings))


def load_calibration(folder: Path) -> Calibration:
    return Calibration.model_validate_json((folder / CALIBRATION_FILE).read_bytes())
