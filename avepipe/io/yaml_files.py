"""YAML files, the config among them. Words stay as typed, where plain YAML reads `010` as 8."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from avepipe.config import Config
from avepipe.errors import InputError, describe_problems
from avepipe.io.files import read_text

_NULL, _MERGE, _TEXT = (f"tag:yaml.org,2002:{kind}" for kind in ("null", "merge", "str"))


class _AsTyped(yaml.SafeLoader):
    def compose_node(self, parent: yaml.Node | None, index: Any) -> Any:
        node = super().compose_node(parent, index)
        if isinstance(node, yaml.ScalarNode) and node.tag != _MERGE:
            is_entry = parent and node.value and not isinstance(index, yaml.Node)  # key or item
            node.tag = _TEXT if is_entry or node.tag != _NULL else _NULL
        return node


def load_yaml(text: str, typed_by_yaml: Collection[str] = ()) -> Any:
    """Every scalar is text, for pydantic to convert, except under the given keys, such as `a.b`."""
    content = yaml.load(text, _AsTyped)
    for *above, key in (dotted.split(".") for dotted in typed_by_yaml):
        with suppress(LookupError, TypeError):  # it is not there
            typed = reduce(getitem, [*above, key], yaml.safe_load(text))
            reduce(getitem, above, content)[key] = typed
    return content


def yaml_lines(text: str) -> Iterator[tuple[tuple[str, ...], int]]:
    """The line of each key and each plain item of a list, repeats too, by the keys above it."""

    def walk(node: yaml.Node, above: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], int]]:
        if len(above) > 6 or isinstance(node, yaml.ScalarNode):  # an alias may hold itself
            return
        for item in node.value:
            key, below = item if isinstance(item, tuple) else (item, item)
            if isinstance(key, yaml.ScalarNode):
                yield (*above, key.value), key.start_mark.line + 1
                yield from walk(below, (*above, key.value))

    if root := yaml.compose(text, yaml.SafeLoader):
        yield from walk(root, ())


def load_config(path: str | Path | None = None, **flags: Any) -> Config:
    """The file's settings, overridden by the flags. A flag that is None was not given."""
    try:
        settings = (
            load_yaml(read_text(path, "config"), ["gate", "spark", "llm.options"]) if path else None
        )
    except yaml.YAMLError as error:
        raise InputError(f"The config file {path} is not valid YAML: {error}") from None
    if not isinstance(settings, dict | None):
        raise InputError(f"The config file {path} must hold `key: value` lines.")
    try:
        return Config.model_validate(_overlay(settings or {}, flags))
    except ValidationError as error:
        raise InputError(
            f"Bad settings: {describe_problems(error)}. "
            "docs/reference/configuration.md lists them all."
        ) from None


def _overlay(settings: dict[str, Any], flags: dict[str, Any]) -> dict[str, Any]:
    merged = {key: value for key, value in settings.items() if value is not None}
    for key, flag in flags.items():
        if isinstance(flag, dict):
            section = merged.get(key, {})
            merged[key] = _overlay(section, flag) if isinstance(section, dict) else section
        elif flag is not None:
            merged[key] = flag
    return merged
