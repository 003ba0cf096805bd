import os
import shutil

import pytest
import torch
from filelock import FileLock
from helpers import TINY, feed, reseal
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors
from transformers import BertConfig, BertModel, PreTrainedTokenizerFast

import avepipe
from avepipe.config import Spark
from avepipe.io.model_files import read_manifest
from avepipe.sample import labelled_listings, write_jsonl
from avepipe.text.tokens import tokenize


@pytest.fixture(scope="session", autouse=True)
def float32_training():
    """So that the tiny models come out much the same on every CPU."""
    with pytest.MonkeyPatch.context() as patched:
        patched.setattr("avepipe.extractors.span.fit._has_bfloat16", lambda device: False)
        yield


@pytest.fixture(scope="session")
def spark():
    from avepipe.spark import spark_session

    conf = {
        "spark.master": "local[2]",
        "spark.sql.sources.parallelPartitionDiscovery.parallelism": "2",
        "spark.sql.maxPlanStringLength": "100",
    }
    session = spark_session(Spark(conf=conf), small=True)
    yield session
    session.stop()


@pytest.fixture
def cluster_settings(spark):
    """Spark's own ways of planning and running a query, which only a small run turns off."""
    from avepipe.spark.small_runs import SQL_SETTINGS

    for key in SQL_SETTINGS:
        spark.conf.unset(key)
    spark.conf.set("spark.sql.shuffle.partitions", "3")
    yield
    for key, value in SQL_SETTINGS.items():
        spark.conf.set(key, value)


@pytest.fixture(scope="session")
def trained_once(tmp_path_factory):
    """Have `train` write a folder, unless another of pytest's workers has."""
    shared = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        shared = shared.parent

    def folder_of(name, train):
        with FileLock(shared / f"{name}.lock"):
            if not (shared / name).exists():
                train(shared / name)
        return shared / name

    return folder_of


@pytest.fixture(scope="session")
def labels_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("labels") / "labels.jsonl"
    rows = labelled_listings(750, seed=1)
    for number, row in enumerate(rows):  # some long enough for windows
        if row["description"]:
            row["description"] = "Ships in the original box. " * (number % 13) + row["description"]
    write_jsonl(path, [row for row in rows if row["category"] in ("Shoes", "Coffee")])
    return path


@pytest.fixture(scope="session")
def labels(labels_file):
    return avepipe.read_labels(labels_file)


@pytest.fixture(scope="session")
def encoder(tmp_path_factory, labels):
    """A real BERT with random weights, whose vocabulary is the sample's words and letters."""
    text = " ".join(f"{r.product.title} {r.product.description} {r.attributes}" for r in labels)
    words = sorted({token.text for token in tokenize(text.lower())})
    letters = sorted(set("".join(words)))
    special = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    pieces = [*special, *words, *letters, *(f"##{c}" for c in letters)]
    vocabulary = {piece: number for number, piece in enumerate(dict.fromkeys(pieces))}
    tokenizer = Tokenizer(models.WordPiece(vocabulary, unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer(strip_accents=False)
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    tokenizer.add_special_tokens(special)
    torch.manual_seed(0)
    sizes = {"hidden_size": 64, "intermediate_size": 128, "num_attention_heads": 4}
    config = BertConfig(vocab_size=len(vocabulary), num_hidden_layers=1, **sizes)
    config.hidden_dropout_prob = config.attention_probs_dropout_prob = 0.0
    folder = tmp_path_factory.mktemp("encoder")
    BertModel(config).save_pretrained(folder)
    PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="session")
def model(trained_once, labels, encoder):
    training = avepipe.Training(encoder=encoder, epochs=25, **TINY)
    return trained_once("fast", lambda out: avepipe.train(labels, out, training))


@pytest.fixture(scope="session")
def other_model(tmp_path_factory, model):
    """The same weights with another version: it knows Boots in place of Coffee, and no Color."""
    folder = shutil.copytree(model, tmp_path_factory.mktemp("models") / "other")
    # The new names sort as the old ones do, so that they keep their rows of the weights.
    attributes = {
        category.replace("Coffee", "Boots"): [name.replace("Color", "Colour") for name in names]
        for category, names in read_manifest(folder).attributes.items()
    }
    reseal(folder, attributes=attributes)
    return folder


@pytest.fixture(scope="session")
def vectors(tmp_path_factory, trained_once, spark):
    """Shoes and Coffee have vectors of their own; the other categories are too small."""
    from avepipe.pipelines.embed import embed

    folder = tmp_path_factory.mktemp("vectors")
    rows = labelled_listings(2_000, seed=3)
    write_jsonl(
        folder / "c.jsonl", rows[:100] + [r for r in rows if r["category"] in ("Shoes", "Coffee")]
    )
    settings = {
        "catalog": str(folder / "c.jsonl"),
        "embedding": {"sizes": [8, 16], "min_texts": 100},
    }
    return trained_once(
        "vectors", lambda out: embed(spark, avepipe.Config(out=str(out), **settings))
    )


@pytest.fixture(scope="session")
def crf(trained_once, spark, labels_file, vectors, encoder):
    from avepipe.pipelines.train_ner import train_ner

    tagging = {"c2": [0.1, 100], "general_size": 8, "iterations": 20}
    settings = {
        "labels": str(labels_file),
        "vectors": str(vectors),
        "general": encoder,
        "tagging": tagging,
    }
    return trained_once(
        "crf", lambda out: train_ner(spark, avepipe.Config(out=str(out), **settings))
    )


@pytest.fixture
def night(spark, tmp_path, model):
    """Enrich some rows into `tmp_path / "w"`."""
    from avepipe.pipelines.enrich import enrich

    def run(rows, model=model, warehouse=tmp_path / "w", **settings):
        paths = {"catalog": feed(tmp_path, rows), "warehouse": str(warehouse), "model": str(model)}
        return enrich(spark, avepipe.Config(**paths, **settings))

    return run
