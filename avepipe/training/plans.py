"""For each attribute: how it is learned, or why it is not and what would mend that."""

from collections import defaultdict
from collections.abc import Sequence, Set
from dataclasses import dataclass

import numpy as np
import pandas as pd

from avepipe.config import TARGET_PRECISION, Training
from avepipe.core.names import name_key
from avepipe.model.listings import ListingReader, cell_keys
from avepipe.schema.schema import Attribute
from avepipe.text.claims import ANSWERS

LEAST_FOUND = 5
# An attribute needs the network if only that could find so many of its values, and such a share.
# Its confidence then rests on the held-out rows alone, so a small gain pays only with many labels.
LEAST_NEW = 20
LEAST_NEW_SHARE = 0.2
PLENTY_NEW = 300
NO_VALUES = "no product has a value: label some, or map it with --attribute-column"
UNSTATED = "the text seldom states it: map a description, or give it `values` and `infer`"
TOO_FEW = "too few checked answers to measure precision by: give it more values"
UNSURE = "none is sure enough yet: give it more values, or lower --target-precision"


@dataclass
class AttributePlan:
    attribute: str
    labelled: int = 0  # products with a value
    stated: int = 0  # those whose text states it
    new: float = 0  # those whose value only a network could find
    families: float = 0  # `labelled`, with each family counted once as in `new`
    by_people: bool = False  # most of its labels are people's, not sellers'
    is_listed: bool = False
    is_closed: bool = False
    is_learned: bool = False  # from its labels; a schema's attribute is looked for either way
    by_network: bool = False
    fills: float | None = None  # the share of unseen products' values that would be published
    note: str = ""

    @property
    def needs_network(self) -> bool:
        least = max(LEAST_NEW, min(LEAST_NEW_SHARE * self.families, PLENTY_NEW))
        return self.is_learned and self.new >= least


def attribute_plans(
    reader: ListingReader, labels: pd.DataFrame, mentions: pd.DataFrame, training: Training
) -> list[AttributePlan]:
    """Plan each attribute, from the right answers and the labelled cells' mentions."""
    schema = reader.rules.schema
    rules = defaultdict(list)
    for _, name, rule in schema.every_rule():
        rules[name_key(name)].append(rule)
    totals = _totals(labels, mentions).reindex(range(len(reader.names)), fill_value=0)
    plans = [AttributePlan(name, note=NO_VALUES) for name in schema.names.values()]
    plans = [plan for plan in plans if plan.attribute not in reader.numbers]
    for name, row in zip(reader.names, totals.to_dict("records"), strict=True):
        plan = AttributePlan(
            name, int(row["labelled"]), int(row["stated"]), families=row["families"]
        )
        own_rules = rules[name_key(name)]
        plan.is_listed = any(rule.is_listed for rule in own_rules)
        plan.is_closed = bool(own_rules) and all(rule.is_closed for rule in own_rules)
        plan.by_people = row["by_people"] > plan.labelled / 2
        plan.new = 0 if plan.is_closed else row["new"]
        is_wanted = bool(schema.names) or row["by_people"] > 0
        least = 1 if is_wanted else max(LEAST_FOUND, training.min_found_share * plan.labelled)
        values = reader.rules.spellings.used(name_key(name))
        plan.note = _why_not(plan, own_rules, values, least - row["by_people"])
        plan.is_learned = not plan.note
        plans.append(plan)
    return sorted(plans, key=lambda plan: (-plan.labelled, plan.attribute))


def choose_for_network(plans: Sequence[AttributePlan], *, is_asked_for: bool) -> list[str]:
    """Mark the attributes that the network is to find, and return them.

    If the user asks for a network that no attribute needs, it is given all that the text states.
    """
    chosen = [plan for plan in plans if plan.needs_network]
    is_open = [plan for plan in plans if plan.is_learned and plan.stated and not plan.is_closed]
    if chosen:  # people's labels are few, and each attribute's teach the network the others too
        chosen += [plan for plan in is_open if plan.by_people and not plan.needs_network]
    elif is_asked_for:
        chosen = is_open
    for plan in chosen:
        plan.by_network = True
    return [plan.attribute for plan in chosen]


def note_fills(
    plans: Sequence[AttributePlan], names: Sequence[str], cells: pd.DataFrame, values: pd.DataFrame
) -> None:
    """Note on each plan the share of its labelled `cells` that the default target would fill."""
    filled = np.isin(cell_keys(cells), cell_keys(values[values["confidence"] >= TARGET_PRECISION]))
    shares = pd.Series(filled).groupby(cells["attribute"].to_numpy()).mean()
    fills = {names[number]: share for number, share in zip(shares.index, shares, strict=True)}
    measured = {names[number] for number in values["attribute"][values["confidence"].notna()]}
    for plan in (plan for plan in plans if plan.is_learned):
        plan.fills = fills.get(plan.attribute)
        if plan.attribute not in measured:
            plan.note = TOO_FEW
        elif not plan.fills:
            plan.note = UNSURE


def _totals(labels: pd.DataFrame, mentions: pd.DataFrame) -> pd.DataFrame:
    """For each attribute, sums over its cells that have a value."""
    right = mentions[mentions["is_right"] & ~mentions["is_denied"]]
    cells = labels.drop_duplicates(["product", "attribute"])
    is_found = np.isin(cell_keys(cells), cell_keys(right))
    is_stated = is_found | cells["is_spelled"]
    by_people = ~cells["by_seller"]  # people label only what the text states
    columns = {
        "labelled": 1,
        "stated": is_stated,
        "by_people": by_people,
        "families": cells["weight"],
        "new": cells["weight"] * ((is_stated | by_people) & ~is_found),
    }
    return pd.DataFrame(columns, cells.index).groupby(cells["attribute"]).sum()


def _why_not(
    plan: AttributePlan, rules: Sequence[Attribute], values: Set[str], least: float
) -> str:
    if not plan.labelled:
        return NO_VALUES
    if not plan.is_listed and values <= {key for key in ANSWERS if key.isalpha()}:
        return "its values are yes and no: make it `yes-no` in a schema"
    if plan.stated < least and not any(rule.infer for rule in rules):
        is_claim = any(rule.yes_no for rule in rules)
        return "no text claims it: name it as the listings do" if is_claim else UNSTATED
    return ""
