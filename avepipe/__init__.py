"""Attribute values from the text of product listings. Spark steps are in `avepipe.spark`."""

import os

# ONNX Runtime reads this as it is imported, and Spark's workers import avepipe before that.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

from avepipe.config import Config, Inference, Layout, Training, load_config
from avepipe.errors import GateError, InputError
from avepipe.label_files import read_labels
from avepipe.labels import Labelled
from avepipe.models import evaluate, load_model, load_vectors, train
from avepipe.products import Extractor, Product, Value

__all__ = [
    "Config",
    "Extractor",
    "GateError",
    "Inference",
    "InputError",
    "Labelled",
    "Layout",
    "Product",
    "Training",
    "Value",
    "evaluate",
    "load_config",
    "load_model",
    "load_vectors",
    "read_labels",
    "train",
]
