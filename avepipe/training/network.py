"""Training the span model for the attributes that need it, and having it answer held-out rows."""

import random
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from avepipe.config import Training
from avepipe.core.labels import Labelled, without_attributes
from avepipe.core.products import Extractor, Product, Value
from avepipe.errors import InputError
from avepipe.schema.spellings import learn_spellings
from avepipe.text.vetting import vetted
from avepipe.training.cross_fitting import HeldOutSpans
from avepipe.training.distillation import distilled, worth_distilling
from avepipe.training.families import each_family_once, held_out_share, hold_out
from avepipe.training.sellers import as_spans
from avepipe.training.training_set import TrainingSet, only_attributes


class Distillation(NamedTuple):
    products: Sequence[Product]
    # From the attributes to teach, and the labels that it may see:
    teacher: Callable[[dict[str, list[str]], Sequence[Labelled]], Extractor]


def train_network(
    data: TrainingSet,
    asked: Collection[str],
    training: Training,
    distillation: Distillation | None,
    folder: Path,
) -> tuple[HeldOutSpans, dict[str, Any]]:
    """Train and save the network. Returns its answers for the held-out rows, and its settings."""
    from avepipe.extractors.span.languages import with_suitable_encoder
    from avepipe.extractors.span.train import new_student, train_student

    training = with_suitable_encoder(training, [row.product for row in data.rows])
    rows = only_attributes(data.rows, asked)
    is_held = _split(data._replace(rows=rows), training)
    learned = [row for row in compress(rows, ~is_held) if row.attributes or not data.partial]
    most = round(training.max_products * np.mean(~is_held))
    learned = _with_fewer_sellers(learned, most, training.seed)
    held = list(compress(rows, is_held))
    unasked = sorted(set(data.reader.names) - set(asked))
    attributes = without_attributes(data.reader.attributes, unasked)
    schema = data.rules.schema
    descriptions = {n: rule.description for _, n, rule in schema.every_rule() if rule.description}
    student = new_student(as_spans(learned, data.rules), attributes, descriptions, training)
    taught = []
    if distillation:
        categories = schema.known_categories(attributes)
        products = worth_distilling(distillation.products, data.rows, categories)
        teacher = distillation.teacher(attributes, list(compress(data.rows, ~is_held)))
        taught = distilled(teacher, products, attributes)
    judged = as_spans(held, data.rules)
    spans = train_student(student, taught, judged, folder, training.seed, partial=data.partial)
    by_product = spans.extract([row.product for row in held])
    spans.maker.recipe.unasked = unasked
    settings = spans.maker.recipe.model_dump(by_alias=True)
    return held_out_spans(data, asked, is_held, by_product), settings


def held_out_spans(
    data: TrainingSet,
    asked: Collection[str],
    is_held: NDArray[np.bool_],
    by_product: Sequence[list[Value]],
) -> HeldOutSpans:
    """Vet the held-out rows' spans, knowing only the values of the other rows."""
    knows = learn_spellings(only_attributes(compress(data.rows, ~is_held), asked)).knows
    numbered = zip(np.flatnonzero(is_held).tolist(), by_product, strict=True)
    return HeldOutSpans(
        asked, {n: vetted(data.rows[n].product, values, knows) for n, values in numbered}
    )


def _split(data: TrainingSet, training: Training) -> NDArray[np.bool_]:
    once = each_family_once(data.rows, data.families, partial=data.partial)
    share = training.held_out_share or held_out_share(list(once.values()))
    is_held = hold_out(data.rows, data.families, share, training.seed)
    if not is_held.any():
        raise InputError(
            f"{len(data.rows)} labelled products are too few to hold some out of a network. Label "
            f"at least {round(1 / share)} of one category, or give --preset none. "
            "Variants of a product count once."
        )
    return is_held


def _with_fewer_sellers(labels: Sequence[Labelled], most: int, seed: int) -> list[Labelled]:
    """Every label, and `most` sellers' rows from each category in turn: a network learns slowly."""
    sellers = [number for number, row in enumerate(labels) if row.by_seller]
    random.Random(seed).shuffle(sellers)
    taken = Counter[str]()

    def turn(number: int) -> int:
        category = labels[number].product.category
        taken[category] += 1
        return taken[category]

    dropped = set(sorted(sellers, key=turn)[most:])
    return [row for number, row in enumerate(labels) if number not in dropped]
