"""A schema's rules at work on values, with what a model has learned of their spellings."""

from functools import cache, cached_property, lru_cache
from itertools import chain

import regex

from avepipe.core.labels import Labelled
from avepipe.core.names import name_key
from avepipe.core.products import Value
from avepipe.errors import InputError
from avepipe.schema.entries import Entries
from avepipe.schema.schema import Attribute, Schema
from avepipe.schema.spellings import Spellings, as_identifier
from avepipe.text import units
from avepipe.text.amounts import read_count, read_quantity
from avepipe.text.claims import ANSWERS, YES, claims, claims_absence
from avepipe.text.keys import plain, value_key
from avepipe.text.language import any_of, languages_of_terms

# Not inside brackets or a number, nor the slash of `w/`.
_OUTSIDE_BRACKETS = r"(?![^()]*\))"
PARTED = regex.compile(
    rf"\s*(?:[;|]|(?<!\d)[/,]|[/,](?!\d))(?<!\bw/){_OUTSIDE_BRACKETS}\s*", regex.IGNORECASE
)
_PERCENT = r"\d+(?:[.,]\d+)? ?%"
SHARE = regex.compile(rf"^{_PERCENT} *| *\(?{_PERCENT}\)?$")
_PARTED_IN_A_LIST = regex.compile(
    rf"{PARTED.pattern}|\s*[&+]\s*|\s+{any_of('conjunctions')}\s+|\s*\(?{_PERCENT}\)?\s*",
    regex.IGNORECASE,
)
# A list is in a language if this share of its own phrases is, or of the whole schema's.
OWN_SHARE = 0.05
SCHEMAS_SHARE = 0.02


class Rules:
    def __init__(self, schema: Schema, spellings: Spellings) -> None:
        self.schema = schema
        self.spellings = spellings
        self.of = lru_cache(maxsize=2**16)(schema.rule)
        self.normalize = lru_cache(maxsize=2**16)(self._normalize)
        self.as_published = lru_cache(maxsize=2**16)(self._as_published)
        self._lists: dict[tuple[int, str], Entries] = {}

    def entries(self, category: str, attribute: str) -> Entries:
        """The list's entries, or a yes-no attribute's claims. Empty for any other kind."""
        rule = self.of(category, attribute)
        name = name_key(attribute)
        if (id(rule), name) not in self._lists:  # most categories share one rule
            listed: dict[str, str] = {}
            if rule.yes_no:
                for claimed in [attribute, *rule.also]:
                    listed |= claims(claimed)
            firsts: dict[str, str] = {}  # `Slip-on` and `slip on` are one entry: the first
            for entry, synonyms in (rule.values or {}).items():
                first = firsts.setdefault(value_key(entry), entry)
                listed |= dict.fromkeys([entry, *synonyms], first)
            entries = ANSWERS if rule.yes_no else {value_key(p): e for p, e in listed.items()}
            learned = self.spellings.synonyms.get(name, {}).items()
            known = {key: entries[value_key(e)] for key, e in learned if value_key(e) in entries}
            languages = self._languages | languages_of_terms(_terms(attribute, rule), OWN_SHARE)
            self._lists[id(rule), name] = Entries(known | listed, languages)
        return self._lists[id(rule), name]

    def parts(self, category: str, attribute: str, value: str) -> list[str]:
        """`Black/White` is two values, where an attribute may have several."""
        rule = self.of(category, attribute)
        if not rule.multiple or (rule.is_listed and self.normalize(category, attribute, value)):
            return [value]
        if rule.is_listed:
            find = self.entries(category, attribute).find
            parts: list[str] = []
            for part in filter(None, _PARTED_IN_A_LIST.split(plain(value))):
                is_two = not find(part) and all(map(find, part.split("-")))  # `schwarz-weiß`
                parts += part.split("-") if is_two else [part]
            if any(map(find, parts)):
                return parts
        return list(filter(None, PARTED.split(plain(value)))) or [value]

    def part_values(self, category: str, span: Value) -> list[Value]:
        """A span's `parts`, each with its place."""
        parts = self.parts(category, span.attribute, span.value)
        # A part is not as written if it held an entity, which is decoded.
        if parts == [span.value] or not all(part in span.value for part in parts):
            return [span]
        at = 0
        values = []
        for part in parts:
            at = span.value.find(part, at) + len(part)
            end = span.place[0] + at
            values.append(span._replace(value=part, start=end - len(part), end=end))
        return values

    def answer(self, category: str, attribute: str, value: str) -> str:
        """What a value is judged as: its entry, if it has one."""
        is_listed = self.of(category, attribute).is_listed
        return (is_listed and self.normalize(category, attribute, value)) or value

    def answers(self, row: Labelled, attribute: str) -> list[str]:
        """The row's right answers."""
        category = row.product.category
        values = row.attributes.get(attribute, [])
        parts = (part for value in values for part in self.parts(category, attribute, value))
        answers = [self.answer(category, attribute, part) for part in parts]
        if self.of(category, attribute).is_listed:
            forms = row.normalized.get(attribute, [])
            answers = [self.answer(category, attribute, form) for form in forms] or answers
        return list(dict.fromkeys(answers))

    def _as_published(self, category: str, attribute: str, value: str) -> str | None:
        """A closed list's entry, the catalog's own word for yes or no, or else the value itself."""
        rule = self.of(category, attribute)
        if not rule.is_closed:
            return plain(value)
        entry = self.normalize(category, attribute, value)
        words = self.spellings.yes_and_no.get(name_key(attribute), {}) if rule.yes_no else {}
        return entry and words.get(entry, entry)

    def in_unit(self, category: str, attribute: str, value: str) -> str:
        """An amount in the rule's unit, such as `10000 mm` for `10 m`. Any other value as it is."""
        rule = self.of(category, attribute)
        number = (rule.unit or rule.count) and self.normalize(category, attribute, value)
        return with_unit(number, rule) if number else value

    def is_unlisted(self, category: str, attribute: str, value: str) -> bool:
        is_closed = self.of(category, attribute).is_closed
        return is_closed and not self.normalize(category, attribute, value)

    @cached_property
    def _languages(self) -> set[str]:
        terms = (term for _, name, rule in self.schema.every_rule() for term in _terms(name, rule))
        return languages_of_terms(terms, SCHEMAS_SHARE)

    def _normalize(self, category: str, attribute: str, value: str) -> str | None:
        rule = self.of(category, attribute)
        if rule.is_listed:
            # It is known to be a value of this attribute, so the handle `bla` can only be Blå.
            entry = self.entries(category, attribute).find(value, shortest=0)
            if rule.yes_no and not entry:
                is_listed = any(claims_absence(plain(value), n) for n in (attribute, *rule.also))
                return ANSWERS.get(value_key(value), YES if is_listed else None)
            return entry
        if rule.unit:
            return read_quantity(plain(value), _in_pint_units(rule.model_dump_json()))
        if rule.count or rule.identifier:
            return read_count(plain(value)) if rule.count else as_identifier(value)
        return self.spellings.normalize(category, attribute, value)


def with_unit(number: str, rule: Attribute) -> str:
    """A normalized amount as people write it."""
    unit = (rule.unit or "").replace("_", " ")
    return f"{number.replace('.', rule.decimal_mark or '.')} {unit}".strip()


def _terms(name: str, rule: Attribute) -> list[str]:
    return [name, *rule.also, *chain(rule.values or (), *(rule.values or {}).values())]


@cache
def _in_pint_units(rule: str) -> Attribute:
    return with_pint_units(Attribute.model_validate_json(rule))


def with_pint_units(rule: Attribute) -> Attribute:
    """The rule, with its units by Pint's names."""
    try:
        unit = units.pint_name(rule.unit or "")
        bare = rule.bare_unit and units.pint_name(rule.bare_unit)
        units.convert(1.0, bare or unit, unit)
        if bare and units.dimension_of(bare) != units.dimension_of(unit):
            raise ValueError(f"{bare} does not convert to {unit}")
    except Exception as error:  # Pint's parser raises whatever Python's does
        raise InputError(f"bad unit: {error}. Use Pint's names, such as cm, g or ml") from None
    return rule.model_copy(update={"unit": unit, "bare_unit": bare})
