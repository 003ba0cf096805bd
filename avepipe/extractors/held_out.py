"""Judging a model on rows that it has not seen, and saving what turns its spans into values."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from avepipe.cleaning.agreement import learn_agreement
from avepipe.cleaning.calibration import Calibration, Candidate, Judged, calibrate
from avepipe.cleaning.rules import Rules
from avepipe.cleaning.spellings import Commonest, learn_spellings
from avepipe.cleaning.vetting import vetted
from avepipe.core.answers import is_right
from avepipe.core.families import each_family_once, families
from avepipe.core.labels import Labelled
from avepipe.core.products import Value
from avepipe.core.schema import Schema
from avepipe.core.steps import step
from avepipe.extractors.candidates import Proposer
from avepipe.extractors.model import CALIBRATION_FILE, SCHEMA_FILE, SPELLINGS_FILE, Model
from avepipe.extractors.trained_on import save_trained_on


class HeldOut:
    """Rows to judge a model by, and what it could know without their families."""

    def __init__(self, labels: Sequence[Labelled], rows: Sequence[Labelled], *, partial: bool):
        family = families(labels)
        unseen = {family[row.product] for row in rows}
        self.labels, self.rows, self.partial = labels, rows, partial
        self.learnt = [row for row in labels if family[row.product] not in unseen]
        self.spellings = learn_spellings(self.learnt)

    def vetted(self, found: Sequence[Sequence[Value]]) -> list[list[Value]]:
        pairs = zip(self.rows, found, strict=True)
        return [vetted(row.product, values, self.spellings) for row, values in pairs]


@step("calibrate")
def save_cleaning(
    folder: Path,
    held: HeldOut,
    spans: Sequence[Sequence[Value]],
    attributes: Mapping[str, Sequence[str]],
    schema: Schema,
    weighed: Collection[str] = (),
    sellers: Commonest | None = None,
) -> tuple[list[list[Value]], Calibration]:
    """`spans` are the vetted ones in the held-out rows. Returns the model's values for those rows.

    The chooser that is judged has not seen them either. The one that is saved has.
    """
    rules, chooser = Rules(schema, held.spellings), None
    if weighed:
        from avepipe.extractors.choice.train import train_chooser

        chooser = train_chooser(held.learnt, weighed, rules, partial=held.partial)
    agreement = learn_agreement(each_family_once(held.learnt, partial=held.partial), rules)
    proposer = Proposer(attributes, rules, agreement, chooser, weighed)
    found = proposer.candidates([row.product for row in held.rows], spans)
    calibration = calibrate(list(_judged(held, found, rules)), agreement)
    if weighed:
        train_chooser(held.labels, weighed, rules, partial=held.partial).save(folder)

    known = {"sellers": sellers or {}, "synonyms": held.spellings.synonyms}
    spellings = learn_spellings(held.labels).model_copy(update=known)
    (folder / SPELLINGS_FILE).write_bytes(spellings.model_dump_json().encode())
    (folder / CALIBRATION_FILE).write_bytes(calibration.model_dump_json().encode())
    save_trained_on(folder, held.labels, rules)
    (folder / SCHEMA_FILE).write_text(schema.as_json)
    categories = [row.product.category for row in held.rows]
    return Model(None, proposer, calibration, rules).completed(categories, found), calibration


def _judged(
    held: HeldOut, found: Sequence[Mapping[str, list[Candidate]]], rules: Rules
) -> Iterator[Judged]:
    for row, own in zip(held.rows, found, strict=True):
        for name, candidates in own.items():
            listed = [each for each in candidates if not each.is_unlisted]
            if listed and row.is_fair and (name in row.attributes or not held.partial):
                truth, category = rules.answers(row, name), row.product.category
                answers = (rules.answer(category, name, each.value.value) for each in listed)
                yield Judged(listed, [is_right(answer, truth) for answer in answers], row.weight)
