"""For each attribute: how it is learned, or why it is not and what would mend that."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from avepipe.config import TARGET_PRECISION
from avepipe.core.labels import Labelled
from avepipe.core.names import name_key
from avepipe.core.products import Value, read_texts
from avepipe.core.schema import Schema
from avepipe.core.tokens import find_spans

LEAST_FOUND = 5
UNSTATED = "the text seldom states it: map a description, or give it `values` and `infer`"
TOO_FEW = "too few held-out answers to measure precision by: give it more values"


@dataclass
class Account:
    attribute: str
    given: int = 0  # products with a value
    stated: int = 0  # and with it in their text
    by_spans: bool = False
    is_weighed: bool = False  # with lists and the chooser
    fills: float | None = None  # the share of held-out values that would be published
    note: str = ""

    @property
    def is_learned(self) -> bool:
        return self.by_spans or self.is_weighed


def accounts_for(
    labels: Sequence[Labelled], spans: Sequence[Labelled], schema: Schema, least_share: float
) -> list[Account]:
    """`spans` are the same rows, with the values as the text has them."""
    accounts = {name: Account(name) for name in schema.names.values()}
    labelled, by_sellers, yes_no = set[str](), set[str](), Counter[str]()
    for row, located in zip(labels, spans, strict=True):
        texts = [] if row.by_seller else read_texts(row.product)
        for name, values in row.attributes.items():
            account = accounts.setdefault(name, Account(name))
            account.given += bool(values)
            found = located.attributes[name]
            account.stated += (
                bool(found)
                if row.by_seller
                else any(find_spans(t.tokens, v) for t in texts for v in found)
            )
            yes_no[name] += any(value.lower() in ("yes", "no", "true", "false") for value in values)
            (by_sellers if row.by_seller else labelled).add(name)

    rules = defaultdict(list)
    for _, name, rule in schema.every_rule():
        rules[schema.names[name_key(name)]].append(rule)
    for name, account in accounts.items():
        is_listed, may_infer = (
            any(r.is_listed for r in rules[name]),
            any(r.infer for r in rules[name]),
        )
        is_asked_for = not is_listed and (name in labelled or bool(schema.names))
        least = 1 if is_asked_for else max(LEAST_FOUND, least_share * account.given)
        if not account.given:
            account.note = "no product has a value: label some, or map it with --attribute-column"
        elif yes_no[name] > account.given / 2 and not is_listed:
            account.note = "its values are yes and no: make it `yes-no` in a schema"
        elif any(rule.yes_no for rule in rules[name]):
            account.is_weighed = may_infer or account.stated > 0
            account.note = (
                "" if account.is_weighed else "no text claims it: name it as the listings do"
            )
        else:
            account.by_spans = account.stated >= least
            account.is_weighed = (
                (may_infer or account.stated > 0)
                if is_listed
                else (account.by_spans and name in by_sellers)
            )
            if not account.is_learned:
                account.note = UNSTATED
    return sorted(accounts.values(), key=lambda account: (-account.given, account.attribute))


def note_fills(
    accounts: Sequence[Account], held: Sequence[Labelled], found: Sequence[Sequence[Value]]
) -> None:
    """What the default target would publish, of the held-out products that have a value."""
    given, judged, filled = Counter[str](), set(), Counter[str]()
    for row, values in zip(held, found, strict=True):
        given.update(names := {name for name, own in row.attributes.items() if own})
        judged |= {value.attribute for value in values if value.confidence is not None}
        filled.update(
            names & {v.attribute for v in values if (v.confidence or 0) >= TARGET_PRECISION}
        )
    for account in (account for account in accounts if account.is_learned):
        name = account.attribute
        account.fills = filled[name] / given[name] if given[name] else None
        if name not in judged:
            account.note = TOO_FEW
        elif not filled[name]:
            account.note = (
                "none is sure enough yet: give it more values, or lower --target-precision"
            )
