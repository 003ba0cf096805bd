"""Text that the default encoders cannot read, and a multilingual encoder cut down to it."""

import json
import re
from collections.abc import Sequence
from itertools import chain

import torch
from tokenizers import Tokenizer
from transformers import PreTrainedModel

from avepipe.config import Training
from avepipe.core.products import Product
from avepipe.core.steps import log
from avepipe.extractors.encoders import load_tokenizer
from avepipe.extractors.span.recipe import recipe_for
from avepipe.text.texts import read_texts

MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
LAYERS = {"fast": 6}  # as many as its own encoder, so that it is as fast
SURELY_ENGLISH = 0.68  # the share of words that are whole entries of the vocabulary
SAMPLE = 2_000
LARGE_VOCABULARY = 100_000
SPARE_PIECES = 20_000
_WORD = re.compile(r"[^\W\d_]{4,}|[^\x00-\u052f\W]+")


def with_suitable_encoder(training: Training, products: Sequence[Product]) -> Training:
    """Take the multilingual encoder if the titles need it, unless the user has named an encoder."""
    recipe = recipe_for(training)
    if training.encoder or suits(recipe.encoder, products):
        return training
    log.info("The titles are not English, so the encoder is %s.", MULTILINGUAL)
    layers = recipe.layers or LAYERS.get(training.preset or "fast")
    rate = training.learning_rate or (3e-4 if training.preset == "accurate" else None)
    chosen = {"encoder": MULTILINGUAL, "layers": layers, "learning_rate": rate}
    return training.model_copy(update=chosen)


def suits(encoder: str, products: Sequence[Product]) -> bool:
    """Rare names are cut to pieces by any tokenizer, and foreign words only by the English one."""
    sample = products[:: len(products) // SAMPLE + 1]
    words = [word.lower() for product in sample for word in _WORD.findall(product.title)]

    def pieces(name: str) -> list[int]:
        encodings = load_tokenizer(name).encode_batch(words, add_special_tokens=False)
        return [
            len(encoding) + len(word) * ("[UNK]" in encoding.tokens)
            for encoding, word in zip(encodings, words, strict=True)
        ]

    english = pieces(encoder)
    is_surely_english = english.count(1) >= SURELY_ENGLISH * len(english)
    return is_surely_english or sum(english) <= sum(pieces(MULTILINGUAL))


def cut_vocabulary(
    tokenizer: Tokenizer, encoder: PreTrainedModel, products: Sequence[Product]
) -> Tokenizer:
    """Keep the pieces that the text uses, every character, and common pieces of its alphabet."""
    content = json.loads(tokenizer.to_str())
    pieces = content["model"]["vocab"]
    if content["model"]["type"] != "Unigram" or len(pieces) < LARGE_VOCABULARY:
        return tokenizer
    # Words come one by one, and a lone mark for a space must not stand for the word after it.
    unspaced = {"type": "Replace", "pattern": {"Regex": r" (?=[\p{Han}\P{L}])"}, "content": ""}
    steps = filter(None, [content["normalizer"], unspaced])
    content["normalizer"] = {"type": "Sequence", "normalizers": list(steps)}
    marker = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "never", "split": True}
    content["pre_tokenizer"] = marker
    words = sorted({word for p in products for text in read_texts(p) for word in text.words})
    encodings = Tokenizer.from_str(json.dumps(content)).encode_batch(words)
    letters = {*"".join(words), "▁"}
    spare = [n for n, (piece, _) in enumerate(pieces) if letters.issuperset(piece)][:SPARE_PIECES]
    single = (number for number, (piece, _) in enumerate(pieces) if len(piece) == 1)
    special = (token["id"] for token in content["added_tokens"])
    # The special tokens come first, and keep their ids. Only the mask lies at the end.
    kept = sorted({*chain(*(encoding.ids for encoding in encodings)), *spare, *single, *special})
    content["model"]["vocab"] = [pieces[number] for number in kept]
    for token in content["added_tokens"]:
        token["id"] = kept.index(token["id"])
    table = next(encoder.get_input_embeddings().parameters())
    encoder.set_input_embeddings(torch.nn.Embedding.from_pretrained(table.detach()[kept], False))
    encoder.config.vocab_size = len(kept)
    return Tokenizer.from_str(json.dumps(content))
