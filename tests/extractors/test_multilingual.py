import pytest
import torch

import avepipe
from avepipe import Product
from avepipe.extractors.encoders import load_encoder
from avepipe.extractors.span.languages import MULTILINGUAL, cut_vocabulary, with_suitable_encoder

pytestmark = pytest.mark.slow  # these download two encoders

SPANISH = ["Zapatillas deportivas de piel para hombre, negras", "Sartén antiadherente con tapa"]
CHINESE = ["男士运动鞋 黑色 真皮", "不锈钢炒锅32厘米"]
ENGLISH = ["Kestrov Glenhollow Snowboard Bindings", "Pavio Dryride Toughgrip Mitt"]


def products(titles):
    return [Product("c", title) for title in titles]


@pytest.mark.parametrize(
    ("titles", "encoder"), [(SPANISH, MULTILINGUAL), (CHINESE, MULTILINGUAL), (ENGLISH, None)]
)
def test_other_languages_get_the_multilingual_encoder(titles, encoder):
    assert with_suitable_encoder(avepipe.Training(), products(titles)).encoder == encoder


def test_a_cut_vocabulary_is_small_and_keeps_each_pieces_vector():
    whole, encoder = load_encoder(MULTILINGUAL)
    before = encoder.get_input_embeddings().weight.clone()
    cut = cut_vocabulary(whole, encoder, products(SPANISH + CHINESE))
    assert cut.get_vocab_size() == encoder.config.vocab_size < 40_000
    own = cut.encode(" Zapatillas")
    assert own.tokens == whole.encode("Zapatillas").tokens
    assert torch.equal(
        encoder.get_input_embeddings().weight[own.ids], before[whole.encode("Zapatillas").ids]
    )
    assert cut.encode(" 鞋", add_special_tokens=False).tokens == ["鞋"]
