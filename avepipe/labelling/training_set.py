"""From labels and a schema to what each part of a model learns from, and is judged by."""

import random
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from avepipe.cleaning.rules import Rules
from avepipe.cleaning.spellings import Spellings
from avepipe.config import Training
from avepipe.core.families import each_family_once, held_out_share, hold_out
from avepipe.core.labels import Labelled, Unfound, unfound_values, without
from avepipe.core.schema import Schema
from avepipe.core.steps import step
from avepipe.errors import InputError
from avepipe.extractors.held_out import HeldOut
from avepipe.extractors.span.recipe import recipe_for
from avepipe.extractors.span.stems import learn_stems, with_whole_words
from avepipe.labelling.accounts import Account, accounts_for
from avepipe.labelling.sellers import as_spans
from avepipe.labelling.synonyms import learn_synonyms
from avepipe.labelling.wanted import served_attributes, wanted_labels


class TrainingSet(NamedTuple):
    schema: Schema
    accounts: list[Account]
    attributes: dict[str, list[str]]  # the learned ones, by category
    held: HeldOut
    judged: list[Labelled]  # the held-out rows, with each value as the text spells it too
    span_attributes: dict[str, list[str]]
    span_rows: list[Labelled]
    held_spans: list[Labelled]
    unfound: Unfound


@step("prepare the labels")
def training_set(
    given: Sequence[Labelled], schema: Schema, training: Training, *, partial: bool
) -> TrainingSet:
    labels = wanted_labels(given, schema)
    if schema.infer_category and not schema.names and not any(row.attributes for row in labels):
        return _of_categories_alone(labels, schema)
    learnt, held = split(labels, training, partial=partial)
    spellings = Spellings(
        synonyms=learn_synonyms(
            learnt, Rules(schema, Spellings()), lambda texts: _embed(training, texts)
        )
    )
    rules = Rules(schema, spellings)
    spans = as_spans(labels, rules)
    spans = with_whole_words(spans, learn_stems(spans))
    accounts = accounts_for(labels, spans, schema, training.min_found_share)
    if not (learned := {account.attribute for account in accounts if account.is_learned}):
        causes = (f"{account.attribute}: {account.note}" for account in accounts[:20])
        raise InputError("No attribute can be learned.\n  " + "\n  ".join(causes))
    attributes = served_attributes(labels, learned, schema)
    asked = {account.attribute for account in accounts if account.by_spans}
    labels, held = _only(labels, learned), _only(held, learned)
    held_out = HeldOut(labels, held, partial=partial)
    held_out.spellings.synonyms = spellings.synonyms

    most = round(training.max_products * len(learnt) / len(spans))
    teaching = [row for row in _only(learnt, asked) if row.attributes or not partial]
    span_rows = as_spans(_evenly(teaching, most, training.seed), rules)
    held_spans = as_spans(held, rules)
    judged = [
        replace(
            row,
            attributes={
                n: v + own.attributes[n] * row.by_seller for n, v in row.attributes.items()
            },
        )
        for row, own in zip(held, held_spans, strict=True)
    ]
    unfound = unfound_values(_only([row for row in spans if not row.by_seller], asked))
    span_attributes = without(attributes, learned - asked)
    return TrainingSet(
        schema,
        accounts,
        attributes,
        held_out,
        judged,
        span_attributes,
        span_rows,
        held_spans,
        unfound,
    )


def split(
    labels: Sequence[Labelled], training: Training, *, partial: bool
) -> tuple[list[Labelled], list[Labelled]]:
    """The rows to learn from, and those to judge by."""
    if not any(values for row in labels for values in row.attributes.values()):
        raise InputError(
            "No product has a value for a wanted attribute. Check the schema's names of attributes "
            "and categories, and map the columns of values, as in --attribute-column Brand=Vendor."
        )
    share = training.held_out_share or held_out_share(each_family_once(labels, partial=partial))
    learnt, held = hold_out(labels, share, training.seed)
    if not held:
        raise InputError(
            f"{len(labels)} labelled products are too few to hold some out for the threshold. "
            f"Label at least {round(1 / share)} of one category. Variants of a product count once."
        )
    return learnt, each_family_once([row for row in held if row.is_fair] or held, partial=partial)


def _of_categories_alone(labels: Sequence[Labelled], schema: Schema) -> TrainingSet:
    known: dict[str, list[str]] = {row.product.category: [] for row in labels}
    held = HeldOut([], [], partial=True)
    return TrainingSet(schema, [], known, held, [], {}, [], [], Unfound([], 0))


def _only(labels: Iterable[Labelled], names: Collection[str]) -> list[Labelled]:
    rows = (
        replace(row, attributes={n: v for n, v in row.attributes.items() if n in names})
        for row in labels
    )
    return [row for row in rows if row.attributes or not row.by_seller]


def _evenly(labels: Sequence[Labelled], most: int, seed: int) -> list[Labelled]:
    """Every label, and sellers' rows from each category in turn: the span model learns slowly."""
    sellers, places = [number for number, row in enumerate(labels) if row.by_seller], Counter[str]()
    random.Random(seed).shuffle(sellers)

    def turn(number: int) -> int:
        places[category := labels[number].product.category] += 1
        return places[category]

    spare = set(sorted(sellers, key=turn)[most:])
    return [row for number, row in enumerate(labels) if number not in spare]


def _embed(training: Training, texts: Sequence[str]) -> NDArray[np.float32]:
    from avepipe.extractors.encoders import mean_states

    return mean_states(recipe_for(training).encoder, texts)
