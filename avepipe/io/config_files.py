"""Reading a config file, under the flags."""

from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from avepipe.config import Config
from avepipe.errors import InputError, describe_problems
from avepipe.io.files import read_text
from avepipe.io.yaml_files import load_yaml


def load_config(path: str | Path | None = None, **flags: Any) -> Config:
    """The file's settings under the flags'. A flag that is None was not given."""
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
