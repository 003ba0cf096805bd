"""Attributes that a catalog's text holds, though its sellers have not given them."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from avepipe.core.labels import Labelled
from avepipe.core.products import Product
from avepipe.io.files import read_text
from avepipe.io.shops.shop import first_named, is_private
from avepipe.io.yaml_files import load_yaml
from avepipe.schema.categories import ANY_CATEGORY
from avepipe.schema.schema import Schema
from avepipe.text.keys import field_key, plain
from avepipe.text.markup import shown_lines
from avepipe.training.families import families
from avepipe.training.labelling import phrase_model

LEAST_FAMILIES, LEAST_SHARE = 5, 0.01  # of all families
LEAST_IN_CATEGORY = 0.05  # of its products
MOST_WORDS = 4
LONGEST_VALUE = 40
MOST_BASE_COLOURS = 20
_NAME = r"[^\W\d_][\w/&'-]*(?: [\w/&'-]+){0,2}"
_LINE = re.compile(rf"\W*({_NAME}) ?: *(?!//)(.*\w.*?)\.?")
_TAG = re.compile(r"([^\W\d_][^_:]{1,24})[_:]([^_:]+)")
_NEXT_CELL = re.compile(r":?\s*</(?:t[dh]|dt)>\s*<(?:td|dd)\b[^>]*>|:?\t", re.IGNORECASE)

Rule = dict[str, Any]
Found = Mapping[int, list[str]]  # values, by the product's number


class Proposal(NamedTuple):
    name: str
    rule: Rule
    categories: list[str]
    families: int
    note: str


def propose(
    rows: Sequence[Labelled], schema: Schema, rule_for: Callable[[str, list[list[str]]], Rule]
) -> list[Proposal]:
    """The attributes that `schema` lacks, commonest first. `rule_for` drafts a rule from values."""
    family_of = families(rows).tolist()
    least = max(LEAST_FAMILIES, LEAST_SHARE * len(set(family_of)))
    sizes = Counter(row.product.category for row in rows)

    def proposal(name: str, rule: Rule, by_product: Found, example: str) -> Proposal:
        uses = Counter(rows[number].product.category for number in by_product)
        categories = [
            category
            for category, count in uses.items()
            if count >= LEAST_IN_CATEGORY * sizes[category]
        ]
        products = round(sum(rows[number].weight for number in by_product))
        note = f"proposed: {products:,} products state it, as in {example[:70]!r}"
        return Proposal(name, rule, categories, len({family_of[n] for n in by_product}), note)

    proposals = {}
    for name, by_product in _named_values(rows).items():
        once = list({family_of[number]: values for number, values in by_product.items()}.values())
        if len(once) >= least and not is_private(name) and _is_filter(rule := rule_for(name, once)):
            example = f"{name}: {Counter(values[0] for values in once).most_common(1)[0][0]}"
            proposals[field_key(name)] = proposal(name, rule, by_product, example)
    for name, rule, by_product, example in _starters(rows, schema):
        proposals[field_key(name)] = proposal(name, rule, by_product, example)
    new = (
        candidate
        for candidate in proposals.values()
        if not first_named([candidate.name], schema.names.values())
    )
    common = (
        candidate for candidate in new if candidate.families >= least and candidate.categories
    )
    return sorted(common, key=lambda candidate: (-candidate.families, candidate.name))


def _is_filter(rule: Rule) -> bool:
    """Whether it suits a filter, as free text, a code or a constant does not."""
    return len(rule.get("values", ())) > 1 or bool(rule.keys() & {"unit", "count", "yes-no"})


def _named_values(rows: Sequence[Labelled]) -> dict[str, Found]:
    """The values of named lines and tags, for the names whose values are mostly short."""
    by_name: dict[str, dict[int, list[str]]] = defaultdict(dict)
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for number, row in enumerate(rows):
        for name, value in _pairs(row.product):
            spellings[field_key(name)][name] += 1
            if len(value) <= LONGEST_VALUE and len(value.split()) <= MOST_WORDS:
                by_name[field_key(name)].setdefault(number, []).append(value)
    return {
        spellings[key].most_common(1)[0][0]: values
        for key, values in by_name.items()
        if 2 * sum(map(len, values.values())) >= spellings[key].total()
    }


def _pairs(product: Product) -> Iterator[tuple[str, str]]:
    lines = shown_lines(_NEXT_CELL.sub(": ", product.description or ""))
    tags = (product.keywords or "").splitlines()
    for match in (*map(_LINE.fullmatch, lines), *map(_TAG.fullmatch, tags)):
        if match and (value := plain(match[2])):
            name = match[1].strip()
            yield name.capitalize() if name.isupper() and len(name) > 3 else name, value


def _starters(rows: Sequence[Labelled], schema: Schema) -> Iterator[tuple[str, Rule, Found, str]]:
    rules = load_yaml(read_text(Path(__file__).with_name("starter_lists.yaml"), "starter"))
    model = phrase_model(Schema(attributes=rules), [ANY_CATEGORY])
    values = model.extract([replace(row.product, category=ANY_CATEGORY) for row in rows])
    for name, rule in rules.items():
        by_product = (
            [value for value in product_values if value.attribute == name and value.normalized]
            for product_values in values
        )
        stated = {
            number: product_values
            for number, product_values in enumerate(by_product)
            if product_values
        }
        entries_by_product = {
            number: [v.normalized or "" for v in product_values]
            for number, product_values in stated.items()
        }
        used = {entry for entries in entries_by_product.values() for entry in entries}
        if len(used) > 1:
            rule["values"] = {
                entry: more for entry, more in rule["values"].items() if entry in used
            }
            number, (first, *_) = max(stated.items(), key=lambda pair: pair[1][0].score)
            example = f"{plain(first.value)} in {rows[number].product.title}"
            yield _starter_name(name, schema), rule, entries_by_product, example


def _starter_name(name: str, schema: Schema) -> str:
    """A starter list's name.

    Beside a shop's many colours, such as `True Black`, it is Base color.
    """
    shops = schema.attributes.get(first_named([name], schema.attributes) or "")
    is_short_list = shops and shops.is_closed and len(shops.values or ()) <= MOST_BASE_COLOURS
    return "Base color" if name == "Color" and shops and not is_short_list else name
