"""Labels for the span model from values as sellers give them, which the text may not state."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from avepipe.core.labels import Labelled, attributes_by_category
from avepipe.errors import InputError
from avepipe.extractors.phrases import PhraseMatcher
from avepipe.schema.rules import Rules
from avepipe.schema.spellings import Commonest
from avepipe.text.texts import Text, read_texts
from avepipe.text.tokens import find_spans, stands_free


def real_values(
    attributes: Mapping[str, list[str]], is_placeholder: Callable[[str], bool]
) -> dict[str, list[str]]:
    real = {
        name: [v for v in values if not is_placeholder(v)]
        for name, values in sorted(attributes.items())
    }
    return {name: values for name, values in real.items() if values}


def as_spans(labels: Sequence[Labelled], rules: Rules) -> list[Labelled]:
    """Respell each labelled value as the text has it, also where the text has a synonym.

    A seller's value that the text lacks makes the attribute absent there, so that the model learns
    to say "none". A label's stays, and teaches nothing.
    """
    listed = {name for _, name, rule in rules.schema.every_rule() if rule.is_listed}
    by_category = attributes_by_category(labels).items()
    matcher = PhraseMatcher(
        rules, {c: sorted(listed.intersection(names)) for c, names in by_category}
    )

    def located(row: Labelled) -> Labelled:
        category = row.product.category
        texts = read_texts(row.product)
        attributes = {}
        mentioned = matcher.values(replace(row.product, keywords=None))
        for name, values in row.attributes.items():
            parts = [part for value in values for part in rules.parts(category, name, value)]
            spellings = [] if rules.of(category, name).yes_no else _spelled(texts, name, parts)
            spellings += [
                mention.value
                for mention in mentioned
                if mention.attribute == name
                and rules.answer(category, name, mention.value) in rules.answers(row, name)
            ]
            is_respelled = (
                row.by_seller or (spellings and name in listed) or rules.of(category, name).yes_no
            )
            attributes[name] = list(dict.fromkeys(spellings)) if is_respelled else parts
        return replace(row, attributes=attributes)

    return [located(row) if row.by_seller or rules.schema.names else row for row in labels]


def _spelled(texts: Sequence[Text], name: str, values: Sequence[str]) -> list[str]:
    spelled = (
        text.value(name, *span, 1.0)
        for value in values
        for text in texts
        for span in find_spans(text.tokens, value)
        if stands_free(text.words, span)
    )
    return [span_value.value for span_value in spelled if span_value]


class Unfound(NamedTuple):
    """Labelled values that their text does not hold as whole words, so no model can learn."""

    values: list[str]
    out_of: int

    @property
    def is_all(self) -> bool:
        return len(self.values) == self.out_of

    def fail_if_all(self) -> None:
        if self.is_all:
            raise InputError(
                "No labelled value stands in its product's title or description. "
                "Label values as the text spells them."
            )


def unfound_values(labels: Iterable[Labelled]) -> Unfound:
    unfound = []
    total = 0
    for row in labels:
        texts = read_texts(row.product)
        for value in chain(*row.attributes.values()):
            total += 1
            if not any(find_spans(text.tokens, value) for text in texts):
                unfound.append(value)
    return Unfound(unfound, total)


class CatalogFacts(NamedTuple):
    """What is known of a whole catalog, beyond the sample that is learned from."""

    categories: Sequence[str] = ()
    spellings: Commonest = {}  # of sellers' values
