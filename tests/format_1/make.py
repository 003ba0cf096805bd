"""Writes the archives in this folder. Run it in an empty folder, with commit a8c86e2 installed."""

import shutil
from contextlib import suppress
from pathlib import Path

from avepipe.cleaning.reviews import Verdict
from avepipe.tokens import tokenize
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors
from transformers import BertConfig, BertModel, PreTrainedTokenizerFast

import avepipe
from avepipe.pipelines.embed import embed
from avepipe.pipelines.enrich import enrich
from avepipe.pipelines.review import review
from avepipe.pipelines.train_ner import train_ner
from avepipe.sample import labelled_listings, write_jsonl
from avepipe.spark import spark_session

rows = [r | {"description": None} for r in labelled_listings(1500, 1) if r["category"] == "Shoes"]
write_jsonl(Path("labels.jsonl"), rows)
words = sorted({token.text for row in rows for token in tokenize(row["title"].lower())})
special = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
vocabulary = {piece: number for number, piece in enumerate([*special, *words])}
tokenizer = Tokenizer(models.WordPiece(vocabulary, unk_token="[UNK]"))
tokenizer.normalizer = normalizers.BertNormalizer()
tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
tokenizer.add_special_tokens(special)
sizes = {"hidden_size": 16, "intermediate_size": 32, "num_attention_heads": 2}
config = BertConfig(
    vocab_size=len(vocabulary), num_hidden_layers=1, max_position_embeddings=128, **sizes
)
BertModel(config).save_pretrained("encoder")
PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained("encoder")
rates = {"learning_rate": 8e-3, "head_learning_rate": 8e-3, "layer_decay": 1, "mask_share": 0}
training = avepipe.Training(encoder="encoder", epochs=40, **rates)
avepipe.train(avepipe.read_labels("labels.jsonl"), "model", training)

spark = spark_session()
embed(spark, avepipe.Config(catalog="labels.jsonl", out="vectors", embedding={"sizes": [8]}))
tagging = {"c2": [0.1], "iterations": 20}
train_ner(
    spark, avepipe.Config(labels="labels.jsonl", vectors="vectors", out="crf", tagging=tagging)
)


def night(rows):
    write_jsonl(Path("feed.jsonl"), [{"category": "Shoes", "cost": "SECRET", **r} for r in rows])
    paths = {"catalog": "feed.jsonl", "model": "model", "ner": "crf", "warehouse": "warehouse"}
    enrich(spark, avepipe.Config(**paths, normalize={"Width": {"unit": "cm"}}))


loafer = "Kestrov Men's Milford Slip-On Loafer,Burgundy,10 D US"
boot = "Velloro Women's Sienna Chelsea Boot,Black,EU 38"
night(
    [
        {"product_id": "plain", "title": loafer, "attributes": {"Width": "4 in"}},
        {"product_id": " padded ", "title": boot},
        {"product_id": "twice", "title": loafer, "updated_at": "2026-01-01"},
        {"product_id": "twice ", "title": boot, "updated_at": "2026-01-02"},
        {"product_id": "frozen", "title": loafer, "updated_at": "45358"},
        {"product_id": 7.0, "title": loafer},
        {"product_id": "hose", "title": "Hose", "category": "Garden"},
        {"product_id": "untitled"},
    ]
)
corrections = {"plain": "Wine", " padded ": "Onyx", "twice": "Plum"}
verdicts = [Verdict(1, name, "Color", "", color, {}) for name, color in corrections.items()]
review(spark, avepipe.Config(warehouse="warehouse"), verdicts)
with suppress(avepipe.GateError):
    night([{"product_id": "plain", "title": loafer}, *({"product_id": n} for n in range(30))])

for checksum in Path("warehouse").rglob(".*.crc"):
    checksum.unlink()
for name in ("model", "crf", "vectors", "warehouse"):
    shutil.make_archive(str(Path(__file__).with_name(name)), "zip", name)
