"""A first schema, from the values that sellers gave and those that the text holds."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

from avepipe.core.labels import Labelled
from avepipe.io.shops.shop import is_private
from avepipe.schema.rules import PARTED, SHARE, Rules
from avepipe.schema.schema import Attribute, Schema
from avepipe.schema.spellings import Spellings, commonest_spellings
from avepipe.text.amounts import read_count, read_quantity, written_unit
from avepipe.text.claims import ANSWERS
from avepipe.text.keys import plain, value_key
from avepipe.text.qualifiers import topics
from avepipe.training.families import families
from avepipe.training.proposals import propose
from avepipe.training.sellers import as_spans
from avepipe.training.wanted import in_schemas_categories, wanted_labels

LEAST_PRODUCTS = 5
MOST_PROPOSED = 12
LEAST_IN_CATEGORY = 0.005  # a smaller share of its products must be misfiled
MOST_SOUGHT = 200  # values in their text: the share that it states is then within 7 points
MOST_ENTRIES = 200
LONGEST_ENTRY = 60
CLOSED, LISTED = 0.9, 0.3  # the share of values that a list covers
FITTING = 0.8
SEVERAL = 0.15
_COUNTED = re.compile(r"count\b|pack|pieces|number of|quantity|qty", re.IGNORECASE)
_CODED = re.compile(
    r"\b(sku|upc|ean|gtin|mpn|isbn|asin|(part|model|item|stock) n(umber|o))\b", re.IGNORECASE
)


def draft_schema(
    labels: Sequence[Labelled], sizes: Mapping[str, int], *, infer: bool
) -> tuple[Schema, dict[str, str]]:
    """Draft a schema, with a note on each attribute. `sizes` count each category's products."""
    rows = wanted_labels(labels, Schema())
    by_attribute = defaultdict(list)
    uses = Counter[tuple[str, str]]()
    filled = Counter[str]()
    by_family: dict[str, set[tuple[int, tuple[str, ...]]]] = defaultdict(set)
    for row, family in zip(rows, families(rows).tolist(), strict=True):
        filled[row.product.category] += 1
        for name, values in row.attributes.items():
            by_attribute[name].append(values)
            by_family[name].add((family, tuple(map(plain, values))))
            uses[row.product.category, name] += 1
    names = sorted(by_attribute, key=lambda name: (-len(by_attribute[name]), name))
    attributes = {
        # Variants repeat a value without making it a common one.
        name: _rule(name, [list(values) for _, values in sorted(by_family[name])], infer)
        for name in names
        if len(by_attribute[name]) >= LEAST_PRODUCTS and not is_private(name)
    }
    categories = defaultdict(list)
    for (category, name), count in uses.most_common():
        if name in attributes and count >= LEAST_IN_CATEGORY * filled[category]:
            categories[category].append(name)
    used = set(chain(*categories.values()))
    schema = Schema.model_validate(
        {
            "attributes": {n: rule for n, rule in attributes.items() if n in used},
            "categories": dict(sorted(categories.items())),
        }
    )
    rare = {
        name: "left out, as it may be private"
        if is_private(name)
        else f"left out, with only {len(by_attribute[name]):,} values"
        for name in names
        if name not in used
    }
    return schema, _notes(rows, sizes, schema) | rare


def with_proposals(
    schema: Schema, notes: Mapping[str, str], products: Sequence[Labelled]
) -> tuple[Schema, dict[str, str]]:
    """Add the attributes that these products' text holds. All but the commonest become notes."""
    rows = in_schemas_categories(products, schema)
    proposals = propose(rows, schema, partial(_rule, infer=False))
    attributes: dict[str, Any] = dict(schema.attributes)
    categories = {name: list(section.attributes) for name, section in schema.categories.items()}
    for name, rule, own_categories, *_ in proposals[:MOST_PROPOSED]:
        attributes[name] = rule
        for category in own_categories:
            categories.setdefault(category, []).append(name)
    content = {"attributes": attributes, "categories": dict(sorted(categories.items()))}
    noted = {proposal.name: proposal.note for proposal in proposals[: 3 * MOST_PROPOSED]}
    return Schema.model_validate(content), {**notes, **noted}


def _notes(rows: Sequence[Labelled], sizes: Mapping[str, int], schema: Schema) -> dict[str, str]:
    products, filled, sought, stated = (defaultdict[str, float](float) for _ in range(4))
    for category, size in sizes.items():
        for name in schema.wanted(category):
            products[name] += size
    rows = wanted_labels(rows, schema)
    for row in rows:
        for name in row.attributes:
            filled[name] += row.weight
    for row in as_spans(_values_to_seek(rows, filled), Rules(schema, Spellings())):
        for name, spans in row.attributes.items():
            stands_for = max(row.weight, filled[name] / MOST_SOUGHT)
            sought[name] += stands_for
            stated[name] += stands_for * bool(spans)
    return {
        name: f"filled for {min(count / max(products[name], 1), 1):.0%}; "
        f"the text states {stated[name] / sought[name]:.0%} of those"
        for name, count in filled.items()
    }


def _values_to_seek(rows: Sequence[Labelled], filled: Mapping[str, float]) -> list[Labelled]:
    """About `MOST_SOUGHT` values of each attribute. A row's chance goes by its weight."""
    rng = random.Random(0)
    sample = []
    for row in rows:
        luck = rng.random()  # one for all of its attributes, so that few texts are read
        due = {
            name: values
            for name, values in row.attributes.items()
            if luck < MOST_SOUGHT * row.weight / filled[name]
        }
        if due:
            sample.append(replace(row, attributes=due))
    return sample


def _rule(name: str, by_product: list[list[str]], infer: bool) -> dict[str, Any]:
    uses = Counter(chain(*by_product))

    def share(fits: Callable[[str], object]) -> float:
        common = uses.most_common(500)
        return sum(count for value, count in common if fits(value)) / sum(n for _, n in common)

    guessed = {"infer": True} if infer else {}
    if share(lambda value: value.lower() in ANSWERS) >= CLOSED and not _COUNTED.search(name):
        return {"yes-no": True} | guessed
    if _CODED.search(name.replace("_", " ")):
        return {"identifier": True}
    units = Counter(written_unit(value) for value, _ in uses.most_common(500))
    unit = next((unit for unit, _ in units.most_common() if unit), None)
    if (unit == "count" or _COUNTED.search(name)) and share(read_count) >= FITTING:
        return {"count": True} | guessed
    # A few amounts, such as 4G and 5G, are better a list.
    if (
        unit
        and units[unit] > 3
        and share(lambda value: read_quantity(value, Attribute(unit=unit))) >= FITTING
    ):
        return {"unit": unit} | guessed
    if topics(name) & {"maker", "product"}:  # new ones keep coming
        return {}
    parts = [[part for value in values for part in _parts(value, uses)] for values in by_product]
    is_multiple = sum(len(product_parts) > 1 for product_parts in parts) >= SEVERAL * len(parts)
    values, covered = _entries(Counter(chain(*parts)) if is_multiple else uses)
    listed = (
        {"values": values, "open": covered < CLOSED, "infer": infer} if covered >= LISTED else {}
    )
    return {key: value for key, value in (listed | {"multiple": is_multiple}).items() if value}


def _parts(value: str, uses: Counter[str]) -> list[str]:
    """`Black/White` is two if sellers give one of them alone too, and so is a blend."""
    parts = [SHARE.sub("", part) for part in PARTED.split(value) if part]
    return (
        parts
        if len(parts) > 1 and ("%" in value or any(part in uses for part in parts))
        else [value]
    )


def _entries(uses: Counter[str]) -> tuple[dict[str, list[str]], float]:
    """The repeated values, each with its other spellings, and the share that they cover."""
    spellings = commonest_spellings({("", value): count for value, count in uses.items()})[""]
    groups: dict[str, Counter[str]] = defaultdict(Counter)
    for value, count in uses.items():
        if (key := value_key(value)) and len(value) <= LONGEST_ENTRY:
            groups[re.sub(r"(?<=[^\Ws]{3})s$|\.$", "", key)][spellings[key]] += count
    repeated = (group for group in groups.values() if group.total() > 1)
    kept = sorted(repeated, key=lambda group: (-group.total(), min(group)))[:MOST_ENTRIES]
    forms = ([spelling for spelling, _ in group.most_common()] for group in kept)
    return {entry: others for entry, *others in forms}, sum(g.total() for g in kept) / uses.total()
