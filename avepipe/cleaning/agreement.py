"""How often a value that stands in a product's text is its label.

`Cotton` in a title is nearly always the seller's material, but `Steel` is often `Alloy Steel`.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

from avepipe.cleaning.mentions import Mentions
from avepipe.cleaning.rules import Rules
from avepipe.core.answers import is_right, value_key
from avepipe.core.labels import Labelled
from avepipe.core.names import name_key

Agreement = dict[str, dict[str, float]]  # attribute, value: log-odds above the attribute's usual
USUAL = ""  # in place of a value: the usual log-odds themselves
PRIOR_CASES = 2


def learn_agreement(labels: Sequence[Labelled], rules: Rules) -> Agreement:
    stands: dict[str, Counter[str]] = defaultdict(Counter)
    agrees: dict[str, Counter[str]] = defaultdict(Counter)
    mentions = Mentions(rules, {name for row in labels for name in row.attributes})
    for row in labels:
        for value in mentions.find(row.product, row.attributes.keys()):
            name, key = value.attribute, value_key(value.value)
            answer = rules.answer(row.product.category, name, value.value)
            stands[name_key(name)][key] += 1
            agrees[name_key(name)][key] += is_right(answer, rules.answers(row, name))
    return {name: _log_odds(agrees[name], stands[name]) for name in sorted(stands)}


def _log_odds(agrees: Counter[str], stands: Counter[str]) -> dict[str, float]:
    usual = (agrees.total() + 1) / (stands.total() + 2)

    def of(value: str) -> float:
        share = (agrees[value] + PRIOR_CASES * usual) / (stands[value] + PRIOR_CASES)
        return round(math.log(share / (1 - share) * (1 - usual) / usual), 2)

    return {USUAL: round(math.log(usual / (1 - usual)), 2)} | {
        key: of(key) for key in sorted(stands)
    }
