"""The settings that a model is built and trained with, and their presets."""

from typing import Literal

from pydantic import BaseModel, Field

from avepipe.config import Training
from avepipe.extractors.span.sentence_filter import SentenceFilter
from avepipe.extractors.span.stems import Stems

LEAST_EPOCHS = 2


class Recipe(BaseModel):
    reader: Literal["one-pass", "pair"]
    encoder: str
    layers: int | None = None  # how many of the encoder's are kept
    inner_size: int | None = None  # the same for the units of each feed-forward block
    convolutions: int | None = None  # their width, if they take the place of its layers
    verify_size: int = 256
    epochs: int
    max_tokens: int | None = None  # over all epochs: a large training set needs fewer passes
    stops_early: bool = True
    batch_size: int
    learning_rate: float
    head_learning_rate: float
    layer_decay: float  # each encoder layer's learning rate, as a share of the next one's
    top_k: int
    max_span_words: int
    window_tokens: int
    swap_share: float
    mask_share: float
    taught_passes: int = 2  # over the products that a teacher labelled
    taught_products: int = 20_000  # unless `max_products` is given
    threshold: float = 0.1  # low, since the ranker sorts out the faint spans
    # With it, a description is read sentence by sentence. The alias is its stored name.
    sentence_filter: SentenceFilter | None = Field(default=None, alias="skimming")
    descriptions: dict[str, str] = {}
    stems: Stems = {}
    unasked: list[str] = []  # the model's attributes that the network is not asked for

    def epochs_for(self, tokens: int) -> int:
        if not self.max_tokens:
            return self.epochs
        return min(self.epochs, max(round(self.max_tokens / tokens), LEAST_EPOCHS))

    def question(self, attribute: str) -> str:
        """The words by which the encoder knows an attribute."""
        description = self.descriptions.get(attribute)
        return f"{attribute}: {description}" if description else attribute


_FAST = Recipe(
    reader="one-pass",
    encoder="sentence-transformers/all-MiniLM-L6-v2",
    epochs=24,
    max_tokens=1_000_000,
    batch_size=16,
    learning_rate=4e-4,
    head_learning_rate=1e-3,
    layer_decay=0.8,
    top_k=5,
    max_span_words=16,
    window_tokens=128,
    swap_share=0.3,
    mask_share=0.1,
)
PRESETS = {
    "fast": _FAST,
    "fastest": _FAST.model_copy(
        update={
            "layers": 3,
            "inner_size": 768,
            "batch_size": 32,
            "learning_rate": 6e-4,
            "taught_passes": 6,
        }
    ),
    "tiny": _FAST.model_copy(
        update={
            "convolutions": 192,
            "layers": 4,
            "verify_size": 64,
            "top_k": 2,
            "max_span_words": 12,
            "epochs": 100,
            "max_tokens": 3_500_000,
            "batch_size": 64,
            "learning_rate": 3e-3,
            "head_learning_rate": 3e-3,
            "layer_decay": 1.0,
            "taught_passes": 8,
            "taught_products": 100_000,
        }
    ),
    "accurate": _FAST.model_copy(
        update={
            "encoder": "sentence-transformers/all-mpnet-base-v2",
            "epochs": 16,
            "max_tokens": 420_000,
            "learning_rate": 1.5e-4,
            "layer_decay": 0.85,
        }
    ),
    "paper": Recipe(
        reader="pair",
        encoder="google-bert/bert-base-uncased",
        epochs=30,
        batch_size=48,
        learning_rate=3e-5,
        head_learning_rate=3e-5,
        layer_decay=1.0,
        top_k=5,
        max_span_words=5,
        window_tokens=448,  # of the paper's 512; the rest is for the attribute
        swap_share=0.0,
        mask_share=0.0,
    ),
}


def recipe_for(training: Training) -> Recipe:
    """The preset's recipe, overridden by the user's settings."""
    names = Recipe.model_fields.keys() - {"threshold"}  # the user's is of values, not of spans
    overrides = training.model_dump(include=names, exclude_none=True)
    if training.epochs:
        overrides |= {"max_tokens": None, "stops_early": False}
    return PRESETS[training.preset or "fast"].model_copy(update=overrides)
