"""Labels that stop short of a word's end, as `Men` does for a title that says `Mens`.

The span model reads whole words. It learns such a value as the whole word, and cuts its answer
where the labels did.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from avepipe.core.labels import Labelled
from avepipe.core.products import Value
from avepipe.text.texts import Text, read_texts
from avepipe.text.tokens import find_spans, tokenize

Stems = dict[str, dict[str, int]]  # attribute, word in lower case, how many letters to drop

LEAST_LETTERS = 3  # `M` begins many words by chance
LEAST_LABELS = 2  # one may be a slip


def learn_stems(labels: Sequence[Labelled]) -> Stems:
    """The words that an attribute's labels cut more often than they keep whole."""
    counts = Counter[tuple[str, str, int]]()
    for row in labels:
        texts = read_texts(row.product)
        for name, values in row.attributes.items():
            for value in values:
                for last in tokenize(value)[-1:]:
                    rest = _rest_of_word(texts, value)
                    counts[name, (last.text + rest).lower(), len(rest)] += 1
    stems: Stems = {}
    for (name, word, spare), count in counts.most_common():
        if count >= LEAST_LABELS and count > counts[name, word, 0]:
            stems.setdefault(name, {}).setdefault(word, spare)
    return stems


def with_whole_words(labels: Sequence[Labelled], stems: Stems) -> list[Labelled]:
    """The labels as a reader of whole words should answer them."""

    def completed(row: Labelled, name: str, value: str) -> str:
        if name not in stems:
            return value
        whole = value + _rest_of_word(read_texts(row.product), value)
        return whole if whole != value and _last_word(whole) in stems[name] else value

    return [
        replace(
            row,
            attributes={
                name: [completed(row, name, value) for value in values]
                for name, values in row.attributes.items()
            },
        )
        for row in labels
    ]


def cut_to_stem(value: Value, stems: Mapping[str, int]) -> Value:
    if not (spare := stems.get(_last_word(value.value))):
        return value
    return value._replace(value=value.value[:-spare], end=value.place[1] - spare)


def _last_word(value: str) -> str:
    return tokenize(value)[-1].text.lower()


def _rest_of_word(texts: Sequence[Text], value: str) -> str:
    """The letters after a value that the texts hold only as the start of a longer word."""
    words = [token.text.casefold() for token in tokenize(value)]
    if not words or len(stem := words[-1]) < LEAST_LETTERS or not stem.isalpha():
        return ""
    if any(find_spans(text.tokens, value) for text in texts):
        return ""
    for text in texts:
        for token in text.tokens:
            rest = token.text[len(stem) :]
            if token.text.casefold().startswith(stem) and find_spans(text.tokens, value + rest):
                return rest
    return ""
