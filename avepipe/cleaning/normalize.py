"""A value's `normalized` form: by the config's rule, or else by the model's spellings."""

from collections.abc import Callable, Mapping
from functools import lru_cache, partial

from avepipe.cleaning.numbers import read_count, read_quantity, with_pint_units
from avepipe.cleaning.spellings import Spellings, as_identifier
from avepipe.config import ClosedList, Quantity, Rule
from avepipe.core.answers import plain, value_key
from avepipe.core.names import name_key
from avepipe.errors import InputError

Normalize = Callable[[str, str, str], str | None]  # of a category, an attribute and a value


def normalizer(rules: Mapping[str, Rule], spellings: Spellings) -> Normalize:
    readers = {name_key(name): _reader(name, rule) for name, rule in rules.items()}

    @lru_cache(maxsize=2**16)
    def normalize(category: str, attribute: str, value: str) -> str | None:
        if reader := readers.get(name_key(attribute)):
            return reader(plain(value))
        return spellings.normalize(category, attribute, value)

    return normalize


def check_rules(rules: Mapping[str, Rule]) -> None:
    """Raise now what a worker would raise after the model has run."""
    normalizer(rules, Spellings())


def _reader(attribute: str, rule: Rule) -> Callable[[str], str | None]:
    match rule:
        case Quantity():
            return partial(read_quantity, rule=with_pint_units(attribute, rule))
        case ClosedList():
            meanings = _meanings(attribute, rule)
            return lambda value: meanings.get(value_key(value))
    return read_count if rule == "count" else as_identifier


def _meanings(attribute: str, rule: ClosedList) -> dict[str, str]:
    meanings: dict[str, str] = {}
    for value, synonyms in rule.values.items():
        for spelling in (value, *(synonyms or [])):
            if (first := meanings.setdefault(value_key(spelling), value)) != value:
                raise InputError(
                    f"normalize.{attribute} lists {spelling!r} under both {first!r} and "
                    f"{value!r}. Keep one."
                )
    return meanings
