"""What is wanted: the attributes of each category, and what kind of value each has."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain
from typing import Any, Literal

from pydantic import Field, model_validator

from avepipe.config import Section
from avepipe.core.names import by_key, name_key
from avepipe.schema.categories import Categories, CategoryPath, path_of

VALUE_KINDS = ("unit", "count", "identifier", "values", "yes_no")
_BARE_KINDS = ("count", "identifier", "yes-no")
_OF_ITS_KIND = {*VALUE_KINDS, "decimals", "bare_unit", "decimal_mark", "open", "infer"}


class Attribute(Section, populate_by_name=True):
    description: str | None = None
    unit: str | None = None
    decimals: int | None = Field(default=None, ge=0, le=12)  # by default, six significant digits
    bare_unit: str | None = None  # what a number with no unit is in
    decimal_mark: Literal[".", ","] | None = None  # settles 1,500
    count: bool = False
    identifier: bool = False
    yes_no: bool = Field(default=False, alias="yes-no")
    values: dict[str, list[str]] | None = None  # each entry with its synonyms
    open: bool = False
    multiple: bool = False
    infer: bool = False
    also: list[str] = []  # other names, by which a listing may give it
    column: str | None = None  # the shop's field that an update writes it to

    @model_validator(mode="before")
    @classmethod
    def _short_forms(cls, written: Any) -> Any:
        if isinstance(written, str):
            if written not in _BARE_KINDS and " " not in written:
                raise ValueError(f"{written!r} is not count, identifier or yes-no")
            return {written: True} if written in _BARE_KINDS else {"description": written}
        if not isinstance(written := {} if written is None else written, dict):
            return written
        written = {
            key: True if key in _BARE_KINDS and v is None else v for key, v in written.items()
        }
        if isinstance(written.get("also"), str):
            written["also"] = [written["also"]]
        if isinstance(values := written.get("values"), list):
            values = written["values"] = {str(entry): None for entry in values}
        if isinstance(values, dict):
            written["values"] = {
                e: [s] if isinstance(s, str) else s or [] for e, s in values.items()
            }
        return written

    @property
    def is_listed(self) -> bool:
        return self.values is not None or self.yes_no

    @property
    def is_closed(self) -> bool:
        return self.is_listed and not self.open

    def overridden_by(self, override: "Attribute") -> "Attribute":
        """This rule with a category's keys. A rule of another kind inherits none of this kind's."""
        keys = override.model_fields_set
        if not keys:
            return self
        is_other = any(getattr(override, kind) and not getattr(self, kind) for kind in VALUE_KINDS)
        kept = self.model_dump(exclude=_OF_ITS_KIND if is_other else None, exclude_unset=True)
        return Attribute(**kept | override.model_dump(include=keys))


PLAIN = Attribute()
CATEGORY = "category"  # the attribute under which an inferred category is given


class Category(Section):
    attributes: dict[str, Attribute] = {}
    also: list[str] = []

    @model_validator(mode="before")
    @classmethod
    def _short_forms(cls, written: Any) -> Any:
        return written if isinstance(written, Category) else long_category(written)


class Schema(Section):
    attributes: dict[str, Attribute] = {}
    categories: dict[str, Category] = {}
    infer_category: bool | None = None

    def category(self, category: str) -> str | None:
        """The schema's category that a product's category is read as."""
        return self._categories.find(category)

    def rule(self, category: str, attribute: str) -> Attribute:
        if (key := name_key(attribute)) == CATEGORY and self.infer_category:
            return Attribute(infer=True)
        return self._own(self.category(category)).get(key) or self._shared.get(key, PLAIN)

    def wanted(self, category: str) -> list[str]:
        """The category's attributes, and those that no category names."""
        return [self.names[key] for key in (*self._own(self.category(category)), *self._unclaimed)]

    def every_rule(self) -> Iterator[tuple[str, str, Attribute]]:
        """Each category and attribute that has a rule of its own. The category "" is any other."""
        yield from (("", name, rule) for name, rule in self.attributes.items())
        for category, content in self.categories.items():
            for name in (
                name for name, override in content.attributes.items() if override.model_fields_set
            ):
                yield category, name, self.rule(category, name)

    def overridden_by(self, top: "Schema") -> "Schema":
        """Override this schema's rules with `top`'s, for the attributes that `top` names."""
        attributes = {n: a for n, a in self.attributes.items() if name_key(n) not in top.names}
        categories = dict(top.categories)
        named = by_key(top.categories)
        for name, old in self.categories.items():
            new = categories.get(name := named.get(name_key(name), name), Category(also=old.also))
            kept = {n: a for n, a in old.attributes.items() if name_key(n) not in top.names}
            categories[name] = Category(attributes=kept | new.attributes, also=new.also)
        infers = self.infer_category if top.infer_category is None else top.infer_category
        attributes |= top.attributes
        return Schema(attributes=attributes, categories=categories, infer_category=infers)

    def without_columns(self) -> "Schema":
        """The schema less its `column` keys, on which no model depends."""
        content = json.loads(self.as_json)
        for section in (content, *content["categories"].values()):
            for rule in section["attributes"].values():
                rule.pop("column", None)
        return Schema.model_validate(content)

    def known_categories(self, names: Iterable[str]) -> Categories:
        return Categories(
            names, ([name, *section.also] for name, section in self.categories.items())
        )

    @cached_property
    def as_json(self) -> str:
        """The same for equal schemas. A category's rule keeps only the keys that it sets."""
        categories = {
            category: {
                "attributes": {
                    n: a.model_dump(by_alias=True, exclude_unset=True)
                    for n, a in section.attributes.items()
                },
                "also": section.also,
            }
            for category, section in self.categories.items()
        }
        attributes = {
            n: a.model_dump(by_alias=True, exclude_defaults=True)
            for n, a in self.attributes.items()
        }
        top = self.model_dump(include={"infer_category"}, exclude_none=True)
        return json.dumps({"attributes": attributes, "categories": categories, **top})

    @cached_property
    def version(self) -> str:
        content = json.dumps(json.loads(self.as_json), sort_keys=True)
        return hashlib.sha256(content.encode()).hexdigest()[:16]

    @cached_property
    def names(self) -> dict[str, str]:
        """Every attribute's name, by its key."""
        return by_key(
            chain(*(section.attributes for section in self.categories.values()), self.attributes)
        )

    def _own(self, category: str | None) -> dict[str, Attribute]:
        return self._by_category.get(category or "", {})

    @cached_property
    def _shared(self) -> dict[str, Attribute]:
        return {name_key(name): rule for name, rule in self.attributes.items()}

    @cached_property
    def _unclaimed(self) -> list[str]:
        claimed = set(chain(*self._by_category.values()))
        return [key for key in self._shared if key not in claimed]

    @cached_property
    def _categories(self) -> Categories:
        return self.known_categories(self.categories)

    @cached_property
    def _by_category(self) -> dict[str, dict[str, Attribute]]:
        """Each category's rules, which start from those of its nearest ancestor."""
        by_path: dict[CategoryPath, dict[str, Attribute]] = {(): {}}
        for category in sorted(self.categories, key=lambda name: len(path_of(name))):
            path = path_of(category)
            parent = next(path[:n] for n in reversed(range(len(path))) if path[:n] in by_path)
            rules = by_path[path] = dict(by_path[parent])
            for name, override in self.categories[category].attributes.items():
                key = name_key(name)
                inherited = rules.get(key) or self._shared.get(key, PLAIN)
                rules[key] = inherited.overridden_by(override)
        return {category: by_path[path_of(category)] for category in self.categories}


def long_category(written: Any) -> Any:
    """Expand a category's short forms: just its attributes, or just a list of their names."""
    if isinstance(written, list) or (
        isinstance(written, dict) and not written.keys() & {"attributes", "also"}
    ):
        written = {"attributes": written}
    if not isinstance(written := written or {}, dict):
        return written
    written = {key: [v] if isinstance(v, str) else v for key, v in written.items() if v is not None}
    if isinstance(names := written.get("attributes"), list):
        written["attributes"] = dict.fromkeys(map(str, names))
    return written
