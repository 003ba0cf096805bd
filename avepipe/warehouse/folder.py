"""A warehouse's folder: its format, and what it keeps of each model beside the tables."""

import json
from collections.abc import Iterable
from pathlib import Path

from avepipe.errors import InputError
from avepipe.model.folder import SPELLINGS_FILE, TRAINED_ON_FILE
from avepipe.spark.inference import ModelFolder
from avepipe.spark.jvm import SPARK_ERRORS, cause
from avepipe.spark.storage import Location
from avepipe.warehouse.delta_tables import version
from avepipe.warehouse.tables import Table

FORMAT_VERSION = 3
MARKER, STAGING, LEASES = "_warehouse.json", "_staging", "_leases"
WHOLE = "-whole"  # ends the name of staged rows that replace their table, columns and all
RUNNING = "_running.json"  # a run's record, from its start until it is in `runs`
MODEL_FILES = "_spellings"


def check_format(root: Location) -> int:
    if not (root / MARKER).exists():
        raise InputError(f"No warehouse at {root}. Give the folder that `enrich` wrote.")
    stored: int = json.loads((root / MARKER).read_text())["format_version"]
    if stored > FORMAT_VERSION:
        raise InputError(
            f"{root} has warehouse format {stored}, and this avepipe reads up to "
            f"{FORMAT_VERSION}. Upgrade avepipe."
        )
    return stored


def create(root: Location) -> None:
    if foreign := [name for name in root.names() if not name.startswith(".")]:
        raise InputError(
            f"{root} holds {foreign[0]} and is not a warehouse. "
            "Give --warehouse a new or empty folder."
        )
    mark_format(root)


def mark_format(root: Location) -> None:
    try:
        (root / MARKER).publish_text(json.dumps({"format_version": FORMAT_VERSION}))
    except SPARK_ERRORS as error:
        raise InputError(f"Cannot write {root}: {cause(error)}. Check the path.") from None


def latest_versions(root: Location, tables: Iterable[Table]) -> dict[str, int]:
    versions = {table.name: version(root, table) for table in tables}
    return {name: latest for name, latest in versions.items() if latest is not None}


def keep_model_files(root: Location, model: ModelFolder) -> None:
    if (copy := root / MODEL_FILES / f"{model.version}.json").exists():
        return
    if (seen := model.folder / TRAINED_ON_FILE).exists():
        (root / MODEL_FILES / f"{model.version}.bin").write_bytes(seen.read_bytes())
    copy.publish_text((model.folder / SPELLINGS_FILE).read_text(encoding="utf-8"))


def stored_spellings(root: Location, version: str) -> str:
    return (root / MODEL_FILES / f"{version}.json").read_text()


def stored_trained_on(root: Location, version: str) -> Path | None:
    file = root / MODEL_FILES / f"{version}.bin"
    return file.on_local_disk() if file.exists() else None
