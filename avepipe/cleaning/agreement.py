"""How often a value that stands in a product's text is its label.

`Cotton` in a title is nearly always the seller's material, but `Steel` is often `Alloy Steel`.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

from avepipe.core.answers import value_key
from avepipe.core.labels import Labelled
from avepipe.core.products import read_texts
from avepipe.core.tokens import tokenize

Agreement = dict[str, dict[str, float]]  # attribute, value: log-odds above the attribute's usual

MOST_TOKENS = 5
PRIOR_CASES = 2


def learn_agreement(labels: Sequence[Labelled]) -> Agreement:
    keys: dict[str, dict[tuple[str, ...], str]] = defaultdict(dict)
    for row in labels:
        for name, values in row.truth.items():
            for value in values:
                words = tuple(token.text.casefold() for token in tokenize(value))
                keys[name][words] = value_key(value)
    stands: dict[str, Counter[str]] = defaultdict(Counter)
    agrees: dict[str, Counter[str]] = defaultdict(Counter)
    for row in labels:
        phrases = _phrases(row)
        for name, values in row.truth.items():
            known = keys[name]
            present = {known[phrase] for phrase in phrases if phrase in known}
            stands[name].update(present)
            agrees[name].update(present.intersection(map(value_key, values)))
    return {name: _log_odds(agrees[name], stands[name]) for name in sorted(stands)}


def _phrases(row: Labelled) -> set[tuple[str, ...]]:
    texts = ([token.text.casefold() for token in text.tokens] for text in read_texts(row.product))
    return {
        tuple(words[first : first + size])
        for words in texts
        for size in range(1, MOST_TOKENS + 1)
        for first in range(len(words))
    }


def _log_odds(agrees: Counter[str], stands: Counter[str]) -> dict[str, float]:
    usual = (agrees.total() + 1) / (stands.total() + 2)

    def of(value: str) -> float:
        share = (agrees[value] + PRIOR_CASES * usual) / (stands[value] + PRIOR_CASES)
        return round(math.log(share / (1 - share) * (1 - usual) / usual), 2)

    return {value: of(value) for value in sorted(stands)}
