"""Writes the archives in this folder. Run it in an empty folder, with commit 4f87e98 installed."""

import csv
import json
import shutil
from pathlib import Path

from avepipe.core.tokens import tokenize
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors
from transformers import BertConfig, BertModel, PreTrainedTokenizerFast

import avepipe
from avepipe.cli import app
from avepipe.sample import write_jsonl, write_sample


def run(command):
    app(command.split(), standalone_mode=False)


def read_jsonl(name):
    return [json.loads(line) for line in Path(name).read_text().splitlines()]


def save_csv(name, rows):
    with Path(name).open("w", newline="") as file:
        writer = csv.DictWriter(file, list(dict.fromkeys(key for row in rows for key in row)))
        writer.writeheader()
        writer.writerows(rows)


write_sample(Path(), products=150)
rows = [row for row in read_jsonl("labels.jsonl") if row["category"] in ("Shoes", "Coffee")]
write_jsonl(Path("sellers.jsonl"), rows)
texts = " ".join(f"{row['title']} {row['description']}" for row in rows)
words = sorted({token.text for token in tokenize(texts.lower())})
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
settings = {
    "training": {"encoder": "encoder", "epochs": 40, **rates},
    "embedding": {"sizes": [8]},
    "tagging": {"c2": [0.1], "iterations": 20},
}
Path("config.yaml").write_text(json.dumps(settings))
guessed = {"Closure": {"values": ["Laces", "Slip-on", "Buckle"], "infer": True}}
Path("guesses.yaml").write_text(json.dumps({"attributes": guessed, "infer_category": True}))
run("train --catalog sellers.jsonl --schema schema.yaml --config config.yaml --out model")
run("train --catalog sellers.jsonl --schema guesses.yaml --config config.yaml --out choice")
run("embed --catalog sellers.jsonl --config config.yaml --out vectors")
run("train-ner --labels sellers.jsonl --vectors vectors --config config.yaml --out crf")

listings = [row for row in read_jsonl("catalog.jsonl")[:150] if row["category"] == "Shoes"]
listings += [row for row in read_jsonl("catalog.jsonl")[:50] if row["category"] == "Coffee"]
listings.append({"category": "Unheard of", "title": listings[0]["title"], "description": None})
products = [avepipe.Product(row["category"], row["title"], row["description"]) for row in listings]
for name in ("model", "choice", "crf"):
    found = avepipe.load_model(name).extract(products)
    answers = (
        {"product": [product.category, product.title, product.description], "values": values}
        for product, values in zip(products, found, strict=True)
    )
    write_jsonl(Path(name, "expected.jsonl"), answers)

export = [
    {
        "Handle": f"shoe-{number}",
        "Title": row["title"],
        "Body (HTML)": row["description"],
        "Vendor": row["attributes"].get("Brand", [""])[0],
        "Type": "Shoes",
        "Tags": "sale, leather",
        "Option1 Name": "Width",
        "Option1 Value": "Wide",
        "Cost (product.metafields.custom.cost)": "SECRET",
    }
    for number, row in enumerate(listings[:6])
]
save_csv("export.csv", export)
run("enrich --catalog export.csv --model model --ner crf --warehouse warehouse")
save_csv("answers.csv", [{"product_id": "shoe-0", "attribute": "Color", "correction": "Pink"}])
run("review --warehouse warehouse --apply answers.csv")
run("export --warehouse warehouse --format shopify --out update.csv")
run("export --warehouse warehouse --since last --out changes.csv")

shutil.copy("export.csv", Path(__file__).with_name("export.csv"))
for checksum in Path("warehouse").rglob(".*.crc"):
    checksum.unlink()
for name in ("model", "choice", "crf", "vectors", "warehouse"):
    shutil.make_archive(str(Path(__file__).with_name(name)), "zip", name)
