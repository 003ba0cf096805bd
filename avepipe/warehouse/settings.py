"""A warehouse keeps its settings until it is given others. A schema is stored once, as a file."""

import json
from collections.abc import Callable

from avepipe.publishing.settings import PublishingSettings
from avepipe.schema.schema import Schema
from avepipe.spark.storage import Location
from avepipe.warehouse.older_formats import pop_rules
from avepipe.warehouse.records import Findings, Run

SCHEMAS = "_schemas"


def stored_settings(root: Location, run: Run | None) -> PublishingSettings:
    """The settings that the tables are derived by, after this run."""
    fields = json.loads(run.cleaning) if run else {}
    fields.pop("model_schema", None)
    schema = pop_rules(fields) or _read(root, fields.get("schema"))
    return PublishingSettings(**fields | {"schema": schema})


def next_settings(
    root: Location, last: Run | None, overrides: PublishingSettings, model: Schema | None
) -> tuple[PublishingSettings, Schema]:
    """The stored settings, overridden by a new model's schema, and then by the run's own.

    Returns the settings and the model's schema, which for a run with no model is the last one's.
    """
    stored = stored_settings(root, last)
    earlier = json.loads(last.cleaning if last else "{}").get("model_schema")
    model = model or _read(root, earlier)
    schema = stored.schema
    if model.version != earlier:
        schema = schema.overridden_by(model)
    if "schema" in overrides.model_fields_set:
        schema = schema.overridden_by(overrides.schema)
    chosen = {name: getattr(overrides, name) for name in overrides.model_fields_set} | {
        "schema": schema
    }
    return stored.model_copy(update=chosen), model


def wanted_attributes(root: Location, run: Run | None) -> Callable[[str], list[str]]:
    """A function from a category to the attributes that the last model's schema wants there."""
    return _read(root, json.loads(run.cleaning if run else "{}").get("model_schema")).wanted


def keep_settings(root: Location, settings: PublishingSettings, model: Schema) -> Findings:
    kept = {"schema": _keep(root, settings.schema), "model_schema": _keep(root, model)}
    return {"cleaning": json.dumps(settings.model_dump(exclude={"schema"}) | kept)}


def keep_verdicts(run: Run, settings: PublishingSettings) -> Findings:
    verdicts = settings.model_dump(include={"verdicts"})
    return {"cleaning": json.dumps(json.loads(run.cleaning) | verdicts)}


def _read(root: Location, version: str | None) -> Schema:
    return (
        Schema.model_validate_json((root / SCHEMAS / f"{version}.json").read_text())
        if version
        else Schema()
    )


def _keep(root: Location, schema: Schema) -> str:
    if not (file := root / SCHEMAS / f"{schema.version}.json").exists():
        file.publish_text(schema.as_json)
    return schema.version
