"""From labels to a finished model folder."""

import random
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import torch
import transformers
from safetensors.torch import save
from tokenizers import Tokenizer

from avepipe.cleaning.spellings import Commonest
from avepipe.config import Training
from avepipe.core.families import each_family_once, held_out_share, hold_out
from avepipe.core.labels import Labelled, attributes_by_category
from avepipe.errors import InputError
from avepipe.extractors.encoders import load_encoder
from avepipe.extractors.kinds import SPAN
from avepipe.extractors.manifest import Manifest, write_manifest
from avepipe.extractors.model import HeldOut, save_cleaning
from avepipe.extractors.span import engines
from avepipe.extractors.span.examples import Example, make_examples, masked
from avepipe.extractors.span.export import export_int8
from avepipe.extractors.span.extractor import SpanExtractor
from avepipe.extractors.span.fit import fit
from avepipe.extractors.span.network import Network
from avepipe.extractors.span.passages import MAX_QUESTION_PIECES, Passage, PassageMaker
from avepipe.extractors.span.readers import OnePassReader
from avepipe.extractors.span.recipe import Recipe, recipe_for
from avepipe.extractors.span.stems import learn_stems, with_whole_words
from avepipe.extractors.span.swaps import swap_values
from avepipe.extractors.span.thinning import keep_busiest_units, keep_lower_layers
from avepipe.extractors.span.threshold import THRESHOLDS, above, best_threshold

SAMPLE_SIZE = 256  # of the passages by which units are chosen, and int8 scales set


class Student(NamedTuple):
    """A network that is ready to train. Whatever could fail before the long wait, has."""

    maker: PassageMaker
    network: Network
    learnt: Sequence[Labelled]
    held: HeldOut


def new_student(labels: Sequence[Labelled], training: Training, *, partial: bool) -> Student:
    attributes = attributes_by_category(labels)
    learnt, held = split(labels, training, partial=partial)
    torch.manual_seed(training.seed)
    recipe = recipe_for(training, attributes)
    recipe.stems = learn_stems(learnt)
    return Student(
        *untrained(recipe, attributes, learnt), learnt, HeldOut(labels, held, partial=partial)
    )


def train_student(
    student: Student,
    taught: Sequence[Labelled],
    training: Training,
    folder: Path,
    sellers: Commonest,
) -> Manifest:
    """`taught` rows have a teacher's answers for labels."""
    maker, network, learnt, held_out = student
    recipe, rng = network.recipe, random.Random(training.seed)
    held, partial = held_out.rows, held_out.partial
    learnt, taught = (with_whole_words(rows, recipe.stems) for rows in (learnt, taught))
    plain = [example.passage for example in make_examples(learnt, maker, rng, partial=partial)]
    recipe.epochs = recipe.epochs_for(sum(len(passage.ids) for passage in plain))
    lessons = [row for _ in range(recipe.taught_passes) for row in rng.sample(taught, len(taught))]

    def draw(epoch: int) -> list[Example]:
        swapped = swap_values(learnt, recipe.swap_share, rng)
        start, stop = (len(lessons) * n // recipe.epochs for n in (epoch, epoch + 1))
        examples = make_examples(swapped, maker, rng, partial=partial)
        examples += make_examples(lessons[start:stop], maker, rng, partial=False)
        return masked(examples, maker, rng)

    fit(network, draw, rng)
    _save(network, maker, rng.choices(plain, k=SAMPLE_SIZE), folder)

    # Judged through the int8 graph, since that is what will run.
    choices = [training.threshold] if training.threshold else THRESHOLDS
    eager = SpanExtractor(maker, engines.onnx_engine(folder, None), choices[0])
    found = held_out.vetted(eager.extract([row.product for row in held]))
    recipe.threshold, scores = best_threshold(held, found, choices, partial=partial)
    save_cleaning(folder, held_out, above(found, recipe.threshold), sellers)
    return write_manifest(
        folder,
        SPAN,
        attributes=dict(maker.attributes),
        settings=recipe.model_dump(),
        held_out=scores.model_dump(),
    )


def split(
    labels: Sequence[Labelled], training: Training, *, partial: bool
) -> tuple[list[Labelled], list[Labelled]]:
    """The rows to learn from, and those to judge by."""
    share = training.held_out_share or held_out_share(each_family_once(labels, partial=partial))
    learnt, held = hold_out(labels, share, training.seed)
    if not held:
        raise InputError(
            f"{len(labels)} labelled products are too few to hold some out for the threshold. "
            f"Label at least {round(1 / share)} of one category. Variants of a product count once."
        )
    return learnt, each_family_once(held, partial=partial)


def untrained(
    recipe: Recipe, attributes: dict[str, list[str]], rows: Sequence[Labelled]
) -> tuple[PassageMaker, Network]:
    tokenizer, encoder = load_encoder(recipe.encoder)
    room = encoder.config.max_position_embeddings - MAX_QUESTION_PIECES - 8  # special tokens
    recipe.window_tokens = min(recipe.window_tokens, room)
    maker = PassageMaker(tokenizer, recipe, attributes)
    if recipe.layers:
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
