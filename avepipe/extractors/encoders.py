"""Pretrained BERT-like encoders, by hub name or folder."""

import os
from pathlib import Path
from typing import Any

import torch
import transformers
from tokenizers import Tokenizer

from avepipe.errors import InputError
from avepipe.io.files import cache_folder

# Of the default encoders, so that equal seeds go on giving equal models.
REVISIONS = {
    "google-bert/bert-base-uncased": "86b5e0934494bd15c9632b12f734a8a67f723594",
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "sentence-transformers/all-mpnet-base-v2": "e8c3b32edf5434bc2275fc9bab85f82640a19130",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": (
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
    ),
}


def load_encoder(name: str) -> tuple[Tokenizer, transformers.PreTrainedModel]:
    config = _pretrained(transformers.AutoConfig, name)
    config.attention_probs_dropout_prob = 0.0  # its random numbers slow training on a CPU
    encoder = _pretrained(transformers.AutoModel, name, config=config, dtype=torch.float32)
    tokenizer = load_tokenizer(name)
    if encoder.config.is_encoder_decoder or not any(tokenizer.encode("a").special_tokens_mask[:1]):
        raise InputError(f"{name} is not a BERT-like encoder. Try google-bert/bert-base-uncased.")
    return tokenizer, encoder


def load_tokenizer(name: str) -> Tokenizer:
    tokenizer: Tokenizer = _pretrained(transformers.AutoTokenizer, name).backend_tokenizer
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


def _pretrained(kind: Any, name: str, **options: object) -> Any:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    source = str(Path(name).expanduser()) if name.startswith("~") else name
    if not os.environ.keys() & {"HF_HOME", "HF_HUB_CACHE"} and cache_folder().name != "avepipe":
        options["cache_dir"] = cache_folder()  # the home folder is read-only
    try:
        revision = REVISIONS.get(name, "main")
        return kind.from_pretrained(source, revision=revision, trust_remote_code=False, **options)
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot load the encoder {name}: {str(error).splitlines()[0]} "
            "Give a Hugging Face name that this machine can download, or a folder that holds one."
        ) from None
