"""Pretrained BERT-like encoders, by hub name or folder."""

from pathlib import Path

import torch
import transformers
from tokenizers import Tokenizer

from avepipe.errors import InputError


def load_encoder(name: str) -> tuple[Tokenizer, transformers.PreTrainedModel]:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    source = str(Path(name).expanduser()) if name.startswith("~") else name
    try:
        config = transformers.AutoConfig.from_pretrained(source, trust_remote_code=False)
        config.attention_probs_dropout_prob = 0.0  # its random numbers slow training on a CPU
        encoder = transformers.AutoModel.from_pretrained(
            source, config=config, dtype=torch.float32, trust_remote_code=False
        )
        tokenizer: Tokenizer = transformers.AutoTokenizer.from_pretrained(
            source, trust_remote_code=False
        ).backend_tokenizer
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot load the encoder {name}: {str(error).splitlines()[0]} "
            "Give a Hugging Face name that this machine can download, or a folder that holds one."
        ) from None
    if encoder.config.is_encoder_decoder or not any(tokenizer.encode("a").special_tokens_mask[:1]):
        raise InputError(f"{name} is not a BERT-like encoder. Try google-bert/bert-base-uncased.")
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer, encoder
