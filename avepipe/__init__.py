"""Attribute values from the text of product listings. Spark steps are in `avepipe.spark`."""

import os

# ONNX Runtime reads this as it is imported, and Spark's workers import avepipe before that.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

from avepipe.config import Config, Inference, Layout, Training
from avepipe.core.labels import Labelled
from avepipe.core.products import Extractor, Product, Value
from avepipe.errors import GateError, InputError
from avepipe.extractors.crf.word2vec import load_vectors
from avepipe.io.label_files import read_labels
from avepipe.io.schema_files import load_schema
from avepipe.io.yaml_files import load_config
from avepipe.model.folder import load_model
from avepipe.pipelines.evaluate import evaluate
from avepipe.schema.schema import Schema
from avepipe.training.train import train

__all__ = [
    "Config",
    "Extractor",
    "GateError",
    "Inference",
    "InputError",
    "Labelled",
    "Layout",
    "Product",
    "Schema",
    "Training",
    "Value",
    "evaluate",
    "load_config",
    "load_model",
    "load_schema",
    "load_vectors",
    "read_labels",
    "train",
]
