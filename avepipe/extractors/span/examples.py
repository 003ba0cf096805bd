"""From labels to what each passage should answer."""

import random
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from avepipe.core.labels import Labelled
from avepipe.extractors.span.passages import Passage, PassageMaker
from avepipe.text.texts import Text, read_texts
from avepipe.text.tokens import Span, best_spans

NO_VALUE = (0, 0)
# With partial labels, most attributes that a row leaves out are in fact absent. A faint pull
# towards "no value" keeps the model from answering for all of them.
UNKNOWN_WEIGHT = 0.05
SAMPLED_NEGATIVES = 24
SURE = 0.8


class Example(NamedTuple):
    passage: Passage
    answers: list[list[Span]]  # for each attribute asked, in the passage's word numbers
    weights: list[float]


def make_examples(
    labels: Sequence[Labelled], maker: PassageMaker, rng: random.Random, *, partial: bool
) -> list[Example]:
    labels = [row for row in labels if row.product.category in maker.attributes]
    texts = [read_texts(row.product) for row in labels]
    located = [_locate(row, fields) for row, fields in zip(labels, texts, strict=True)]
    chosen = [
        [maker.numbers[name] for name in _to_ask(row, maker.attributes[row.product.category], rng)]
        for row in labels
    ]
    examples = []
    for passage in maker.passages([row.product for row in labels], chosen):
        row = labels[passage.product]
        spans = located[passage.product]
        labelled = row.attributes
        answers = []
        weights = []
        for name in (maker.names[number] for number in passage.attributes):
            answers.append(_within(passage, spans.get(name, [])) or [NO_VALUE])
            if name not in labelled:
                weights.append((UNKNOWN_WEIGHT if partial else 1.0) * row.checked)
            else:  # a value that the text spells another way is neither a span nor an absence
                weights.append(float(bool(spans[name]) or not labelled[name]))
        if any(weights):
            chances = [row.chances.get(maker.names[number], 1.0) for number in passage.attributes]
            examples.append(_softened(Example(passage, answers, weights), chances))
    return examples


def _softened(example: Example, chances: Sequence[float]) -> Example:
    """Ask twice about an answer that the teacher doubts: once with that answer, once with none."""
    passage, answers, weights = example
    doubted = [n for n, chance in enumerate(chances) if chance < SURE and answers[n] != [NO_VALUE]]
    if not doubted:
        return example
    return Example(
        passage._replace(attributes=passage.attributes + [passage.attributes[n] for n in doubted]),
        answers + [[NO_VALUE]] * len(doubted),
        [chances[n] if n in doubted else weight for n, weight in enumerate(weights)]
        + [1 - chances[n] for n in doubted],
    )


def masked(examples: Sequence[Example], maker: PassageMaker, rng: random.Random) -> list[Example]:
    """Hide some sub-words, so that the model learns to use context, as unseen values need."""
    special = maker.tokenizer.get_added_tokens_decoder()
    mask = next((id_ for id_, token in special.items() if "mask" in token.content.lower()), None)
    if mask is None or not (share := maker.recipe.mask_share):
        return list(examples)

    def hidden(passage: Passage) -> Passage:
        ids = [mask if id_ not in special and rng.random() < share else id_ for id_ in passage.ids]
        return passage._replace(ids=ids)

    return [example._replace(passage=hidden(example.passage)) for example in examples]


def make_targets(examples: Sequence[Example]) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
    """The answers and weights of a batch, as `total_loss` takes them."""
    asked = max(len(example.answers) for example in examples)
    most = max(len(spans) for example in examples for spans in example.answers)
    answers = np.full((len(examples), asked, most, 2), -1, dtype=np.int64)
    weights = np.zeros((len(examples), asked), dtype=np.float32)
    for row, example in enumerate(examples):
        weights[row, : len(example.weights)] = example.weights
        for column, spans in enumerate(example.answers):
            answers[row, column, : len(spans)] = spans
    return answers, weights


def _to_ask(row: Labelled, names: Sequence[str], rng: random.Random) -> list[str]:
    """The attributes with a value, and a sample each of those called absent and those left out."""
    asked = [name for name in names if row.attributes.get(name)]
    absent = [name for name in names if row.attributes.get(name) == []]
    left_out = [name for name in names if name not in row.attributes]
    for negatives in (absent, left_out):
        is_many = len(negatives) > SAMPLED_NEGATIVES
        asked += rng.sample(negatives, SAMPLED_NEGATIVES) if is_many else negatives
    return sorted(asked)


def _locate(row: Labelled, texts: Sequence[Text]) -> dict[str, list[tuple[str, Span]]]:
    return {
        name: [
            (text.field, span)
            for value in values
            for text in texts
            for span in best_spans(text.tokens, value)
        ]
        for name, values in row.attributes.items()
    }


def _within(passage: Passage, spans: Sequence[tuple[str, Span]]) -> list[Span]:
    shift = 1 - passage.window.start
    return [
        (first + shift, last + shift)
        for field, (first, last) in spans
        if field == passage.text.field and first in passage.window and last in passage.window
    ]
