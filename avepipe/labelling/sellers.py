"""Labels for the span model from values as sellers give them, which the text may not state."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from avepipe.cleaning.mentions import Mentions
from avepipe.cleaning.rules import Rules
from avepipe.core.labels import Labelled
from avepipe.core.products import Text, read_texts
from avepipe.core.tokens import find_spans, stands_free


def real_values(
    given: Mapping[str, list[str]], is_placeholder: Callable[[str], bool]
) -> dict[str, list[str]]:
    real = {
        name: [v for v in values if not is_placeholder(v)] for name, values in sorted(given.items())
    }
    return {name: values for name, values in real.items() if values}


def as_spans(labels: Sequence[Labelled], rules: Rules) -> list[Labelled]:
    """Values are respelled as the text has them, synonyms too.

    A seller's value that the text lacks makes the attribute absent there, so that the model learns
    to say "none". A label's stays, and teaches nothing.
    """
    listed = {name for _, name, rule in rules.schema.every_rule() if rule.is_listed}
    mentions = Mentions(rules, listed)

    def located(row: Labelled) -> Labelled:
        category, texts, attributes = row.product.category, read_texts(row.product), {}
        mentioned = mentions.find(row.product, row.attributes.keys()) if listed else []
        for name, values in row.attributes.items():
            parts = [part for value in values for part in rules.parts(category, name, value)]
            found = [] if rules.of(category, name).yes_no else _spelled(texts, name, parts)
            found += [
                each.value
                for each in mentioned
                if each.attribute == name
                and rules.answer(category, name, each.value) in rules.answers(row, name)
            ]
            is_respelled = (
                row.by_seller or (found and name in listed) or rules.of(category, name).yes_no
            )
            attributes[name] = list(dict.fromkeys(found)) if is_respelled else parts
        return replace(row, attributes=attributes)

    return [located(row) if row.by_seller or rules.schema.names else row for row in labels]


def _spelled(texts: Sequence[Text], name: str, values: Sequence[str]) -> list[str]:
    spelled = (
        text.value(name, *span, 1.0)
        for value in values
        for text in texts
        for span in find_spans(text.tokens, value)
        if stands_free(text.tokens, span)
    )
    return [found.value for found in spelled if found]
