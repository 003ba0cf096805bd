"""Checking a schema, with all of its faults reported together."""

import copy
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import chain
from typing import Any

from pydantic import ValidationError

from avepipe.core.names import by_key, name_key
from avepipe.errors import InputError, problems_of
from avepipe.schema.categories import CategoryPath, path_of
from avepipe.schema.rules import with_pint_units
from avepipe.schema.schema import VALUE_KINDS, Attribute, Schema
from avepipe.text.keys import value_key

Lines = list[tuple[tuple[str, ...], int]]  # where each key stands, by the keys above it
Problem = tuple[tuple[str, ...], str]  # the keys that lead to it, and what is wrong
MOST_SHOWN = 50


def checked_schema(content: object, name: str, lines: Lines, unit: str) -> Schema:
    """Validate a schema. Each fault names its line or row, as `unit` says, if `lines` has it."""
    if not isinstance(content, Mapping):
        raise InputError(f"{name} must hold `attributes:`, with a line for each below it.")
    content, problems = _sound_part(content)
    schema = Schema.model_validate(content)
    problems += [*_repeated(lines), *_undefined(schema, content), *_shared_names(schema)]
    for category, attribute, rule in schema.every_rule():
        place = (*(["categories", category] if category else []), "attributes", attribute)
        problems += [((*place, key), what) for key, what in _contradictions(attribute, rule)]
    if problems:
        raise InputError(f"{name} has faults:\n{_listed(problems, lines, unit)}")
    return schema


def _sound_part(written: Mapping[str, Any]) -> tuple[dict[str, Any], list[Problem]]:
    """The content without the keys that do not parse, so that the rest can be checked too."""
    content = copy.deepcopy({key: value for key, value in written.items() if value is not None})
    if isinstance(names := content.get("attributes"), list):
        content["attributes"] = dict.fromkeys(map(str, names))
    try:
        Schema.model_validate(content)
    except ValidationError as error:
        problems = problems_of(error)
    else:
        return content, []
    for (section, *names), _ in problems:
        if names and isinstance(content.get(section), dict):
            content[section] = {
                n: None if str(n) == names[0] else v for n, v in content[section].items()
            }
        else:
            content.pop(section, None)
    return content, problems


def _repeated(lines: Lines) -> Iterator[Problem]:
    """Keys that are given twice, of which YAML would silently keep the last."""
    seen = set()
    for place, _ in lines:
        if (keys := tuple(map(name_key, place))) in seen and "values" not in keys[2:-1]:
            yield place, "is given twice"
        seen.add(keys)


def _undefined(schema: Schema, content: Mapping[str, Any]) -> Iterator[Problem]:
    """Names in a category's list that the schema does not define. They are likely mistyped."""
    defined = by_key(chain(schema.attributes, (name for _, name, _ in schema.every_rule())))
    places = defaultdict(list)
    if schema.attributes:
        for category, section in content.get("categories", {}).items():
            names = section.get("attributes") if isinstance(section, dict) else section
            for name in map(str, names if isinstance(names, list) else []):
                if name_key(name) not in defined:
                    above = ["categories", category]
                    if isinstance(section, dict):
                        above.append("attributes")
                    places[name_key(name)].append((*above, name))
    for first, *others in places.values():
        where = f"all {len(others) + 1} categories that name it" if others else "this category"
        yield first, f"is not among `attributes`. Add it there, or take it out of {where}"


def _shared_names(schema: Schema) -> Iterator[Problem]:
    owners: dict[CategoryPath, str] = {}
    for category, section in schema.categories.items():
        for name in (category, *section.also):
            if (owner := owners.setdefault(path_of(name), category)) != category:
                yield ("categories", category, "also", name), f"is also a name of {owner!r}"


def _contradictions(name: str, rule: Attribute) -> Iterator[tuple[str, str]]:
    if not name.strip():
        yield "", "has no name"
    if len(kinds := [kind.replace("_", "-") for kind in VALUE_KINDS if getattr(rule, kind)]) > 1:
        yield kinds[1], f"cannot go with {kinds[0]}"
    needs = dict.fromkeys(["decimals", "bare_unit", "decimal_mark"], ("unit", bool(rule.unit)))
    needs["open"] = "values", bool(rule.values)
    needs["infer"] = "values", rule.is_listed or rule.count or bool(rule.unit)
    for key, (needed, is_there) in needs.items():
        if getattr(rule, key) not in (None, False) and not is_there:
            yield key, f"needs `{needed}`"
    if rule.yes_no and rule.multiple:
        yield "multiple", "cannot go with yes-no"
    if rule.values == {}:
        yield "values", "is empty"
    meanings: dict[str, str] = {}
    for entry, synonyms in (rule.values or {}).items():
        for spelling in (entry, *synonyms):
            first = meanings.setdefault(value_key(spelling), entry)
            if value_key(first) != value_key(entry):
                yield "values", f"lists {spelling!r} under both {first!r} and {entry!r}"
    try:
        rule.unit and with_pint_units(rule)
    except InputError as error:
        yield "unit", str(error)


def _listed(problems: list[Problem], lines: Lines, unit: str) -> str:
    numbers = dict(lines)

    def number(place: tuple[str, ...]) -> int:
        return next(
            (numbers[place[:n]] for n in range(len(place), 0, -1) if place[:n] in numbers), 0
        )

    shown = [
        f"  {f'{unit} {at}: ' if at else ''}{'.'.join(filter(None, place))}: {what}"
        for at, place, what in sorted({(number(place), place, what) for place, what in problems})
    ]
    if len(shown) > MOST_SHOWN:
        shown[MOST_SHOWN:] = [f"  and {len(shown) - MOST_SHOWN:,} more"]
    return "\n".join(shown)
