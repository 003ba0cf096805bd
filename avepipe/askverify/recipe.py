"""The settings that a model is built and trained with, and their presets."""

from typing import Literal

from pydantic import BaseModel

from avepipe.config import Training

LEAST_EPOCHS = 3


class Recipe(BaseModel):
    reader: Literal["one-pass", "pair"]
    encoder: str
    epochs: int
    max_tokens: int | None = None  # over all epochs: a large training set needs fewer passes
    batch_size: int
    learning_rate: float
    head_learning_rate: float
    top_k: int
    max_span_words: int
    window_tokens: int
    swap_share: float
    threshold: float = 0.5
    descriptions: dict[str, str] = {}

    def epochs_for(self, tokens: int) -> int:
        if not self.max_tokens:
            return self.epochs
        return min(self.epochs, max(round(self.max_tokens / tokens), LEAST_EPOCHS))

    def question(self, attribute: str) -> str:
        """The words by which the encoder knows an attribute."""
        description = self.descriptions.get(attribute)
        return f"{attribute}: {description}" if description else attribute


PRESETS = {
    "fast": Recipe(
        reader="one-pass",
        encoder="sentence-transformers/all-MiniLM-L6-v2",
        epochs=24,
        max_tokens=1_500_000,
        batch_size=16,
        learning_rate=3e-4,
        head_learning_rate=1e-3,
        top_k=5,
        max_span_words=16,
        window_tokens=128,
        swap_share=0.3,
    ),
    "paper": Recipe(
        reader="pair",
        encoder="google-bert/bert-base-uncased",
        epochs=30,
        batch_size=48,
        learning_rate=3e-5,
        head_learning_rate=3e-5,
        top_k=5,
        max_span_words=5,
        window_tokens=448,  # of the paper's 512; the rest is for the attribute
        swap_share=0.0,
    ),
}


def recipe_for(training: Training) -> Recipe:
    overrides = training.model_dump(include=set(Recipe.model_fields), exclude_none=True)
    if training.epochs:
        overrides["max_tokens"] = None
    return PRESETS[training.preset].model_copy(update=overrides)
