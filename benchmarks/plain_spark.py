"""What a Spark user would write instead: a transformers tagger in `predict_batch_udf`.

python benchmarks/plain_spark.py CATALOG.parquet MODEL [--titles N]

It has MODEL's encoder, and reads each title once. Its head is untrained, which takes the same time.
The rate leaves out Spark's start-up, and the tags are written as they are, with no values made.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pyspark.ml.functions import predict_batch_udf
from pyspark.sql.types import StringType

from avepipe.extractors.manifest import read_manifest
from avepipe.extractors.span.engines import ENCODER_FILE, TOKENIZER_FILE, WEIGHTS_FILE
from avepipe.spark import spark_session

Texts = NDArray[np.str_]


def load_tagger(model: Path, tags: int) -> Callable[[Texts], Texts]:
    import torch
    from safetensors.torch import load_file
    from transformers import AutoConfig, AutoModelForTokenClassification, PreTrainedTokenizerFast

    torch.set_num_threads(1)
    tokenizer = PreTrainedTokenizerFast(tokenizer_file=str(model / TOKENIZER_FILE))
    tokenizer.pad_token_id = 0
    config = AutoConfig.from_pretrained(model / ENCODER_FILE, num_labels=tags)
    tagger = AutoModelForTokenClassification.from_config(config).eval()
    stored = load_file(model / WEIGHTS_FILE)
    weights = {name: stored[f"reader.encoder.{name}"] for name in tagger.base_model.state_dict()}
    tagger.base_model.load_state_dict(weights)

    @torch.inference_mode()
    def tag(titles: Texts) -> Texts:
        inputs = tokenizer(
            titles.tolist(), padding=True, truncation=True, max_length=128, return_tensors="pt"
        )
        return np.array(list(map(str, tagger(**inputs).logits.argmax(-1).tolist())))

    return tag


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("catalog")
    parser.add_argument("model", type=Path)
    parser.add_argument("--titles", type=int, default=20_000)
    args = parser.parse_args()

    spark = spark_session()
    names = {name for names in read_manifest(args.model).attributes.values() for name in names}
    load = partial(load_tagger, args.model.resolve(), 2 * len(names) + 1)
    tags = predict_batch_udf(load, return_type=StringType(), batch_size=32)
    catalog, cores = spark.read.parquet(args.catalog), spark.sparkContext.defaultParallelism
    with tempfile.TemporaryDirectory() as scratch:
        for count in (100, args.titles):  # the first round loads the model
            titles = catalog.limit(count).repartition(cores).localCheckpoint()
            started = time.perf_counter()
            titles.select("product_id", tags("title")).write.parquet(f"{scratch}/{count}", "append")
        print(f"{titles.count() / (time.perf_counter() - started):.0f} titles/s")


if __name__ == "__main__":
    main()
