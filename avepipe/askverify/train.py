"""From labels to a finished model folder."""

import random
from collections.abc import Sequence
from pathlib import Path

import torch
import transformers
from safetensors.torch import save
from tokenizers import Tokenizer

from avepipe.askverify import engines
from avepipe.askverify.examples import Example, make_examples
from avepipe.askverify.export import export_int8
from avepipe.askverify.extractor import SpanExtractor
from avepipe.askverify.fit import fit
from avepipe.askverify.network import Network
from avepipe.askverify.passages import MAX_QUESTION_PIECES, PassageMaker
from avepipe.askverify.readers import OnePassReader
from avepipe.askverify.recipe import Recipe, recipe_for
from avepipe.askverify.swaps import swap_values
from avepipe.cleaning.finishing import save_finishing
from avepipe.config import Training
from avepipe.encoders import load_encoder
from avepipe.errors import InputError
from avepipe.labels import Labelled, attributes_by_category, held_out_share, hold_out
from avepipe.manifest import SPANS, Manifest, write_manifest
from avepipe.metrics import Evaluation, evaluate_values
from avepipe.products import Value, name_key

CALIBRATION_PASSAGES = 256
THRESHOLDS = [step / 20 for step in range(1, 20)]


def train_model(
    labels: Sequence[Labelled], training: Training, folder: Path, *, partial: bool
) -> Manifest:
    attributes = attributes_by_category(labels)
    share = training.held_out_share or held_out_share(labels)
    learnt, held = hold_out(labels, share, training.seed)
    if not held:
        raise InputError(
            f"{len(labels)} labelled products are too few to hold some out for the threshold. "
            f"Label at least {round(1 / share)} of one category."
        )
    torch.manual_seed(training.seed)
    tokenizer, encoder = load_encoder(recipe_for(training).encoder)
    recipe = _fitted_recipe(training, encoder, attributes)
    maker = PassageMaker(tokenizer, recipe, attributes)
    network = Network(encoder, recipe, attributes)
    if isinstance(network.reader, OnePassReader):
        questions = [recipe.question(name) for name in maker.names]
        network.reader.names.data = _encode_names(questions, tokenizer, encoder)

    def draw(rng: random.Random) -> list[Example]:
        return make_examples(swap_values(learnt, recipe.swap_share, rng), maker, partial=partial)

    fit(network, draw, training.seed)

    rng = random.Random(training.seed)
    samples = rng.choices(draw(rng), k=CALIBRATION_PASSAGES)
    export_int8(network, [example.passage for example in samples], folder / engines.ONNX_FILE)
    # Not `save_file`, whose output only its owner may read.
    (folder / engines.WEIGHTS_FILE).write_bytes(save(network.state_dict()))
    encoder.config.to_json_file(folder / engines.ENCODER_FILE)
    tokenizer.save(str(folder / engines.TOKENIZER_FILE), pretty=False)

    # Judged through the int8 graph, since that is what will run.
    choices = [training.threshold] if training.threshold else THRESHOLDS
    eager = SpanExtractor(maker, engines.onnx_engine(folder, None), choices[0], attributes)
    found = eager.extract([row.product for row in held])
    recipe.threshold, scores = best_threshold(held, found, choices, partial=partial)
    shipped = [[value for value in values if value.score > recipe.threshold] for values in found]
    save_finishing(folder, labels, held, shipped, partial=partial)
    return write_manifest(
        folder,
        SPANS,
        attributes=attributes,
        settings=recipe.model_dump(),
        held_out=scores.model_dump(),
    )


def best_threshold(
    labels: Sequence[Labelled],
    found: Sequence[Sequence[Value]],
    choices: Sequence[float] = THRESHOLDS,
    *,
    partial: bool,
) -> tuple[float, Evaluation]:
    """The threshold with the best F1, and of equals the one nearest to the paper's 0.5."""
    scores = {
        threshold: evaluate_values(
            labels,
            [[value for value in values if value.score > threshold] for values in found],
            partial=partial,
        )
        for threshold in choices
    }
    best = max(scores, key=lambda threshold: (scores[threshold].f1, -abs(threshold - 0.5)))
    return best, scores[best]


def _fitted_recipe(
    training: Training, encoder: transformers.PreTrainedModel, attributes: dict[str, list[str]]
) -> Recipe:
    """The recipe with the user's descriptions, and a window that the encoder can hold."""
    recipe = recipe_for(training)
    room = encoder.config.max_position_embeddings - MAX_QUESTION_PIECES - 8  # special tokens
    recipe.window_tokens = min(recipe.window_tokens, room)
    described = {
        name_key(name): description
        for chosen in training.attributes.values()
        for name, description in chosen.items()
        if description
    }
    names = sorted({name for names in attributes.values() for name in names})
    recipe.descriptions = {n: described[name_key(n)] for n in names if name_key(n) in described}
    return recipe


@torch.no_grad()
def _encode_names(
    questions: Sequence[str], tokenizer: Tokenizer, encoder: transformers.PreTrainedModel
) -> torch.Tensor:
    """Mean states of the pretrained encoder, so that similar names start with similar queries."""
    means = [
        encoder(torch.tensor([encoding.ids[:MAX_QUESTION_PIECES]])).last_hidden_state.mean(1)
        for encoding in tokenizer.encode_batch(questions)
    ]
    return torch.nn.functional.layer_norm(torch.cat(means), [encoder.config.hidden_size])
