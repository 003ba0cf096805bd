"""Pretrained BERT-like encoders, by hub name or folder."""

import os
from pathlib import Path
from typing import Any

import torch
import transformers
from tokenizers import Tokenizer

from avepipe.errors import InputError
from avepipe.io.files import cache_folder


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
        return kind.from_pretrained(source, trust_remote_code=False, **options)
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot load the encoder {name}: {str(error).splitlines()[0]} "
            "Give a Hugging Face name that this machine can download, or a folder that holds one."
        ) from None
