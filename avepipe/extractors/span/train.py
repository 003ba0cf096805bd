"""From labels to a span model's files."""

import random
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import torch
import transformers
from safetensors.torch import save
from tokenizers import Tokenizer

from avepipe.config import Training
from avepipe.core.labels import Labelled
from avepipe.extractors.devices import usable_device
from avepipe.extractors.encoders import load_encoder
from avepipe.extractors.span import engines
from avepipe.extractors.span.convolutions import convolutions_over
from avepipe.extractors.span.examples import Example, make_examples, masked
from avepipe.extractors.span.export import export_int8
from avepipe.extractors.span.extractor import SpanExtractor
from avepipe.extractors.span.fit import fit
from avepipe.extractors.span.languages import cut_vocabulary
from avepipe.extractors.span.network import Network
from avepipe.extractors.span.passages import MAX_QUESTION_PIECES, Passage, PassageMaker
from avepipe.extractors.span.pruning import keep_busiest_units, keep_lower_layers
from avepipe.extractors.span.readers import OnePassReader
from avepipe.extractors.span.recipe import Recipe, recipe_for
from avepipe.extractors.span.sentence_filter import learn_sentence_filter
from avepipe.extractors.span.stems import learn_stems, with_whole_words
from avepipe.extractors.span.swaps import swap_values

SAMPLE_SIZE = 256  # of the passages by which units are chosen, and int8 scales set


class Student(NamedTuple):
    """A network that is ready to train. All checks that could fail have been made."""

    maker: PassageMaker
    network: Network
    learned: Sequence[Labelled]
    device: str


def new_student(
    learned: Sequence[Labelled],
    attributes: dict[str, list[str]],
    descriptions: dict[str, str],
    training: Training,
) -> Student:
    torch.manual_seed(training.seed)
    recipe = recipe_for(training)
    recipe.stems = learn_stems(learned)
    recipe.descriptions = descriptions
    if recipe.reader == "one-pass":
        recipe.sentence_filter = learn_sentence_filter(learned)
    device = usable_device(training.device)
    return Student(*untrained(recipe, attributes, learned), learned, device)


def train_student(
    student: Student,
    taught: Sequence[Labelled],
    held_out: Sequence[Labelled],
    folder: Path,
    seed: int,
    *,
    partial: bool,
) -> SpanExtractor:
    """Train and export the network, and return the int8 graph. `taught` rows are a teacher's."""
    maker, network, learned, device = student
    recipe = network.recipe
    rng = random.Random(seed)
    learned, taught = (with_whole_words(rows, recipe.stems) for rows in (learned, taught))
    plain = [example.passage for example in make_examples(learned, maker, rng, partial=partial)]
    recipe.epochs = recipe.epochs_for(sum(len(passage.ids) for passage in plain))
    once = make_examples(taught, maker, rng, partial=False)
    lessons = [
        example for _ in range(recipe.taught_passes) for example in rng.sample(once, len(once))
    ]

    def draw(epoch: int) -> list[Example]:
        swapped = swap_values(learned, recipe.swap_share, rng)
        start, stop = (len(lessons) * n // recipe.epochs for n in (epoch, epoch + 1))
        examples = make_examples(swapped, maker, rng, partial=partial)
        return masked(examples + lessons[start:stop], maker, rng)

    # A teacher's labels are spread over the epochs, and to stop early would leave some unread.
    judged = [] if taught else with_whole_words(held_out, recipe.stems)
    fit(
        network,
        draw,
        make_examples(judged, maker, random.Random(0), partial=partial),
        rng,
        torch.device(device),
    )
    _save(network, maker, rng.choices(plain, k=SAMPLE_SIZE), folder)

    return SpanExtractor(maker, engines.onnx_engine(folder, None), recipe.threshold)


def untrained(
    recipe: Recipe, attributes: dict[str, list[str]], rows: Sequence[Labelled]
) -> tuple[PassageMaker, Network]:
    tokenizer, encoder = load_encoder(recipe.encoder)
    tokenizer = cut_vocabulary(tokenizer, encoder, [row.product for row in rows])
    if recipe.convolutions:
        encoder = convolutions_over(encoder, recipe.convolutions, recipe.layers or 4)
    else:
        room = encoder.config.max_position_embeddings - MAX_QUESTION_PIECES - 8  # special tokens
        recipe.window_tokens = min(recipe.window_tokens, room)
    maker = PassageMaker(tokenizer, recipe, attributes)
    if recipe.layers and not recipe.convolutions:
        keep_lower_layers(encoder, recipe.layers)
    if recipe.inner_size:
        products = [row.product for row in random.Random(0).choices(rows, k=SAMPLE_SIZE)]
        samples = [passage.ids for passage in maker.passages(products)[:SAMPLE_SIZE]]
        keep_busiest_units(encoder, recipe.inner_size, samples)
    network = Network(encoder, recipe, attributes)
    if isinstance(network.reader, OnePassReader):
        questions = [recipe.question(name) for name in maker.names]
        network.reader.names.data = _encode_names(questions, tokenizer, encoder)
    return maker, network


def _save(network: Network, maker: PassageMaker, samples: list[Passage], folder: Path) -> None:
    export_int8(network, samples, folder / engines.ONNX_FILE)
    # Not `save_file`, whose output only its owner may read.
    (folder / engines.WEIGHTS_FILE).write_bytes(save(network.state_dict()))
    network.reader.encoder.config.to_json_file(folder / engines.ENCODER_FILE)
    maker.tokenizer.save(str(folder / engines.TOKENIZER_FILE), pretty=False)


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
