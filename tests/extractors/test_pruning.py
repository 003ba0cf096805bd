import pytest
import torch
from helpers import TINY
from transformers import AutoConfig, AutoModel

import avepipe
from avepipe import Inference, InputError, Training
from avepipe.extractors.span.pruning import keep_busiest_units, keep_lower_layers
from avepipe.training.distillation import teachers_training

IDS = [[2, 7, 9, 3], [2, 11, 3]]


def random_encoder(kind):
    sizes = {"hidden_size": 16, "intermediate_size": 32, "num_attention_heads": 2}
    config = AutoConfig.for_model(kind, vocab_size=20, num_hidden_layers=3, **sizes)
    return AutoModel.from_config(config).eval()


@pytest.mark.parametrize("kind", ["bert", "roberta", "mpnet"])
def test_cutting_idle_units_and_upper_layers_leaves_the_lower_states_as_they_were(kind):
    encoder, ids = random_encoder(kind), torch.tensor(IDS[:1])
    for layer in encoder.encoder.layer:
        layer.intermediate.dense.bias.data[0::4] = -100  # these never fire
        layer.output.dense.weight.data[:, 1::4] = 0  # and these are never heard
    before = encoder(ids, output_hidden_states=True).hidden_states[2]
    keep_lower_layers(encoder, 2)
    keep_busiest_units(encoder, 16, IDS)

    stored = AutoModel.from_config(encoder.config).eval()
    stored.load_state_dict(encoder.state_dict())
    assert (stored.config.num_hidden_layers, stored.config.intermediate_size) == (2, 16)
    assert torch.allclose(stored(ids).last_hidden_state, before, atol=1e-5)


def test_an_encoder_that_is_built_otherwise_is_refused():
    with pytest.raises(InputError, match="Cannot cut down an encoder of type distilbert"):
        keep_lower_layers(random_encoder("distilbert"), 2)


def test_fastest_learns_its_labels_and_reloads_in_both_engines(tmp_path, labels, encoder):
    training = Training(preset="fastest", encoder=encoder, inner_size=64, epochs=25, **TINY)
    avepipe.train(labels, tmp_path / "m", training)
    assert AutoConfig.from_pretrained(tmp_path / "m" / "encoder.json").intermediate_size == 64
    for inference in (Inference(), Inference(precision="float32")):
        assert avepipe.evaluate(avepipe.load_model(tmp_path / "m", inference), labels).f1 > 70


def test_tiny_learns_its_labels_and_reloads_in_both_engines(tmp_path, labels, encoder):
    avepipe.train(labels, tmp_path / "m", Training(preset="tiny", encoder=encoder, epochs=30))
    for inference in (Inference(), Inference(precision="float32")):
        assert avepipe.evaluate(avepipe.load_model(tmp_path / "m", inference), labels).f1 > 85


def test_a_teacher_is_never_cut_down():
    assert teachers_training(Training(preset="fastest")) == Training(preset="accurate")
    student = Training(preset="fastest", encoder="other", layers=2, inner_size=8, seed=3)
    assert teachers_training(student) == Training(preset="fast", encoder="other", seed=3)
