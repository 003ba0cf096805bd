"""Attribute values from the text of product listings. Spark steps are in `avepipe.spark`."""

from avepipe.config import Config, Inference, Training, load_config
from avepipe.errors import InputError
from avepipe.labels import Labelled, read_labels
from avepipe.models import evaluate, load_model, load_vectors, train
from avepipe.products import Extractor, Product, Value

__all__ = [
    "Config",
    "Extractor",
    "Inference",
    "InputError",
    "Labelled",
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
