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
    """What the tables are derived by, after this run."""
    fields = json.loads(run.cleaning) if run else {}
    fields.pop("model_schema", None)
    schema = pop_rules(fields) or _read(root, fields.get("schema"))
    return PublishingSettings(**fields | {"schema": schema})


def next_settings(
    root: Location, last: Run | None, given: PublishingSettings, model: Schema | None
) -> tuple[PublishingSettings, Schema]:
    """A new model's schema lies over the stored one, and a given one over both.

    Returns the settings and the model's schema, which for a run with no model is the last one's.
    """
    stored, earlier = (
        stored_settings(root, last),
        json.loads(last.cleaning if last else "{}").get("model_schema"),
    )
    model, schema = model or _read(root, earlier), stored.schema
    if model.version != earlier:
        schema = schema.overridden_by(model)
    if "schema" in given.model_fields_set:
        schema = schema.overridden_by(given.schema)
    chosen = {name: getattr(given, name) for name in given.model_fields_set} | {"schema": schema}
    return stored.model_copy(update=chosen), model


def wanted_attributes(root: Location, run: Run | None) -> Callable[[str], list[str]]:
    """Each category's, by the last model's schema. The stored one keeps those that were dropped."""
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
