"""Opening a model's folder. Libraries are imported only for the kind of model that needs them."""

import zlib
from collections.abc import Iterable
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import numpy as np

from avepipe.config import TARGET_PRECISION, Inference
from avepipe.core.labels import Labelled
from avepipe.core.products import Extractor
from avepipe.errors import InputError, some_of
from avepipe.extractors.devices import LoadOptions
from avepipe.io.model_files import FORMAT_VERSION, Manifest, read_manifest
from avepipe.io.schema_files import SchemaSource, load_schema
from avepipe.model.model import Model, Selects
from avepipe.schema.rules import Rules
from avepipe.schema.schema import Schema
from avepipe.schema.spellings import Spellings
from avepipe.text.keys import value_key

CATEGORIES_FILE, SPELLINGS_FILE, SCHEMA_FILE = "categories.json", "spellings.json", "schema.json"
SPAN, CRF, NO_SPANS = "ask-and-verify", "crf", "choice"
# Each kind of model, and the module whose `load(folder, manifest, options)` opens what finds spans.
KINDS = {
    SPAN: "avepipe.extractors.span.extractor",
    CRF: "avepipe.extractors.crf.extractor",
    NO_SPANS: None,
}
TRAINED_ON_FILE = "trained_on.bin"


def load_model(
    path: str | Path,
    inference: Inference | None = None,
    *,
    threads: int | None = None,
    schema: SchemaSource = None,
    threshold: float | None = None,
    target_precision: float = TARGET_PRECISION,
) -> Model:
    """Open a model folder, after checking its files. It uses every core unless told otherwise.

    A `schema` changes the rules of the attributes that it names. A `threshold` takes the place of
    the model's own, to see what it would find. An inferred category must meet `target_precision`.
    """
    manifest = read_model_manifest(folder := Path(path).expanduser())
    model = load_without_spans(folder, manifest, load_schema(schema), target_precision, threshold)
    if threshold and manifest.format_version == FORMAT_VERSION:  # the ranker is to see faint spans
        threshold = min(threshold, manifest.settings.get("threshold", threshold))
    options = LoadOptions(inference or Inference(), threads, threshold)
    return replace(model, spans=load_spans(folder, manifest, options))


def load_spans(folder: Path, manifest: Manifest, options: LoadOptions) -> Extractor | None:
    module = KINDS[manifest.kind]
    return import_module(module).load(folder, manifest, options) if module else None


def load_without_spans(
    folder: Path,
    manifest: Manifest,
    overrides: Schema,
    target: float,
    threshold: float | None = None,
) -> Model:
    from avepipe.model import categorizer, listings, older_formats, selector

    spellings = Spellings.model_validate_json((folder / SPELLINGS_FILE).read_bytes())
    trained = rules = Rules(stored_schema(folder), spellings)
    if overrides.version not in (trained.schema.version, Schema().version):
        rules = Rules(trained.schema.overridden_by(overrides), spellings)
    selects: Selects
    if manifest.format_version < FORMAT_VERSION:
        selects = older_formats.load_selector(folder, manifest, trained)
        load_categorizer = older_formats.load_categorizer
    else:
        reader = listings.ListingReader(trained, manifest.attributes)
        selects = selector.load_selector(folder, reader, threshold)
        load_categorizer = categorizer.load_categorizer
    model = Model(manifest.attributes, rules, selects, None, manifest.model_version, None, target)
    if not rules.schema.infer_category:
        return model
    check_infers_categories(manifest)
    return replace(model, categorizer=load_categorizer(folder))


def read_model_manifest(folder: Path) -> Manifest:
    manifest = read_manifest(folder)
    if manifest.kind not in KINDS:
        raise InputError(
            f"{folder} holds {manifest.kind}, which finds no values. "
            "Give the --out folder of `train` or `train-ner`."
        )
    return manifest


def check_infers_categories(manifest: Manifest) -> None:
    if CATEGORIES_FILE not in manifest.checksums:
        raise InputError(
            "This model cannot infer a category. Name one, or train it again with "
            f"`infer_category: true` in its schema. It knows {some_of(manifest.attributes)}."
        )


def stored_schema(folder: Path) -> Schema:
    """The schema that a model was trained with. A model of format 1 has none."""
    file = folder / SCHEMA_FILE
    return Schema.model_validate_json(file.read_bytes()) if file.exists() else Schema()


def case_hash(title: str, attribute: str, value: str) -> int:
    return zlib.crc32("\t".join(map(value_key, (title, attribute, value))).encode(errors="replace"))


def save_trained_on(folder: Path, labels: Iterable[Labelled], rules: Rules) -> None:
    hashes = {
        case_hash(row.product.title, name, part)
        for row in labels
        for name, values in row.attributes.items()
        for value in values or [""]
        for part in rules.parts(row.product.category, name, value)
    }
    np.array(sorted(hashes), "<u4").tofile(folder / TRAINED_ON_FILE)


def load_trained_on(file: Path) -> set[int]:
    return set(np.fromfile(file, "<u4").tolist())
