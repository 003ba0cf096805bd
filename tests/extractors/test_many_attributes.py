"""A category with a thousand attributes."""

import random

import numpy as np
import pytest
import torch

from avepipe import Labelled, Product
from avepipe.extractors.encoders import load_encoder
from avepipe.extractors.span import engines
from avepipe.extractors.span.examples import SAMPLED_NEGATIVES, make_examples
from avepipe.extractors.span.export import export_int8
from avepipe.extractors.span.network import MOST_VERIFIED, Network
from avepipe.extractors.span.passages import PADDING, PassageMaker, make_batch
from avepipe.extractors.span.recipe import PRESETS

NAMES = [f"a{number:03}" for number in range(1_000)]
ATTRIBUTES = {"All": NAMES, "Few": ["a500", "a501"]}


@pytest.mark.parametrize("preset", ["fast", "paper"])
def test_training_asks_every_value_and_a_fresh_sample_of_the_rest(encoder, preset):
    maker = PassageMaker(load_encoder(encoder)[0], PRESETS[preset], ATTRIBUTES)
    row, rng = Labelled(Product("All", "tan boot"), {"a007": ["tan"], "a008": []}), random.Random(0)

    def asked():
        examples = make_examples([row], maker, rng, partial=True)
        return {number for example in examples for number in example.passage.attributes}

    first, second = asked(), asked()
    assert len(first) == 2 + SAMPLED_NEGATIVES
    assert first != second
    assert {7, 8} <= first & second


def test_inference_verifies_only_the_likeliest_of_a_category(tmp_path, encoder):
    tokenizer, pretrained = load_encoder(encoder)
    maker = PassageMaker(tokenizer, PRESETS["fast"], ATTRIBUTES)
    torch.manual_seed(0)
    network = Network(pretrained, PRESETS["fast"], ATTRIBUTES).eval()
    torch.nn.init.normal_(network.reader.names)
    passages = maker.passages([Product("All", "tan boot"), Product("Few", "black clogs")])
    batch = make_batch(passages)
    export_int8(network, passages, tmp_path / engines.ONNX_FILE)
    verified, _, _, scores = engines.onnx_engine(tmp_path, 1).start(batch)()

    network.prunes = False
    absence = network(*map(torch.from_numpy, batch)).start[0, :, 0]
    assert verified.shape == (2, MOST_VERIFIED)
    assert set(absence.argsort()[: MOST_VERIFIED // 2].tolist()) <= set(verified[0])
    assert set(verified[1]) == {500, 501, PADDING}
    assert np.all(scores[verified == PADDING] < 1e-6)
