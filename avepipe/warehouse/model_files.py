"""What a warehouse keeps of each model, so that its values can be judged again without it."""

from pathlib import Path

from avepipe.model.folder import SPELLINGS_FILE
from avepipe.model.trained_on import TRAINED_ON_FILE
from avepipe.spark.inference import ModelFolder
from avepipe.spark.storage import Location

FOLDER = "_spellings"


def keep_model_files(root: Location, model: ModelFolder) -> None:
    if (copy := root / FOLDER / f"{model.version}.json").exists():
        return
    if (seen := model.folder / TRAINED_ON_FILE).exists():
        (root / FOLDER / f"{model.version}.bin").write_bytes(seen.read_bytes())
    copy.publish_text((model.folder / SPELLINGS_FILE).read_text(encoding="utf-8"))


def stored_spellings(root: Location, version: str) -> str:
    return (root / FOLDER / f"{version}.json").read_text()


def stored_trained_on(root: Location, version: str) -> Path | None:
    file = root / FOLDER / f"{version}.bin"
    return file.on_local_disk() if file.exists() else None
