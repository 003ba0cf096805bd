import json
import random
import shutil
import subprocess
import sys

import onnx
import pytest
from helpers import BEANS, LOAFER, TINY, spans
from transformers import AutoConfig, AutoModel

import avepipe
from avepipe import Inference, InputError, Product, Training
from avepipe.extractors.span import fit
from avepipe.extractors.span.fit import has_stopped_gaining
from avepipe.extractors.span.passages import make_batch
from avepipe.extractors.span.recipe import PRESETS
from avepipe.io.model_files import read_manifest


def test_fast_learns_its_labels_and_reloads(model, labels):
    extractor = avepipe.load_model(model)
    assert avepipe.evaluate(extractor, labels).strict.micro.f1 > 90
    (values,) = extractor.extract([Product("SHOES ", LOAFER)])
    assert {(value.attribute, value.value) for value in values} == {
        ("Brand", "Kestrov"),
        ("Gender", "Men's"),
        ("Model", "Milford"),
        ("Type", "Slip-On Loafer"),
        ("Color", "Burgundy"),
        ("Size", "10 D US"),
    }


def test_paper_learns_its_labels_and_reloads(tmp_path, labels, encoder):
    shoes = [row for row in labels if row.product.category == "Shoes"]
    chosen = {"categories": {"Shoes": {"Brand": "who makes it", "Color": None}}}
    training = Training(preset="paper", encoder=encoder, epochs=40, batch_size=16, **TINY)
    avepipe.train(shoes, tmp_path / "paper", training, schema=chosen)
    extractor = avepipe.load_model(tmp_path / "paper")
    assert extractor.attributes == {"Shoes": ["Brand", "Color"]}
    scores = avepipe.evaluate(extractor, shoes).strict.attributes
    assert min(scores["Brand"].f1, scores["Color"].f1) > 80


def test_equal_seeds_give_equal_models(tmp_path, labels, encoder):
    def version():
        training = Training(encoder=encoder, epochs=1, seed=7)
        return avepipe.train(labels[:40], tmp_path / "m", training).manifest.model_version

    assert version() == version()


def test_offsets_count_code_points_of_the_text_as_given(model, labels):
    products = [
        Product(p.category, f"🔥 İ {p.title}", f"<p title='🔥'>{p.description}")
        for p in (row.product for row in labels)
        if p.description
    ]
    extracted = zip(products, avepipe.load_model(model).extract(products), strict=True)
    found = [(product, value) for product, values in extracted for value in values]
    assert {value.field for _, value in found} == {"title", "description"}
    assert all(getattr(product, v.field)[v.start : v.end] == v.value for product, v in found)


def test_training_in_bfloat16_learns_too(tmp_path, labels, encoder, monkeypatch):
    monkeypatch.setattr("avepipe.extractors.span.fit._has_bfloat16", lambda device: True)
    training = Training(encoder=encoder, epochs=8, **TINY)
    assert avepipe.train(labels, tmp_path / "m", training).held_out.f1 > 50


def test_a_value_at_the_end_of_long_text_is_found(model):
    texts = [
        "Ships in the original box. " * n + "Worn twice. Colour is Olive." for n in range(190, 221)
    ]
    extractor = avepipe.load_model(model)
    products = [Product("Shoes", "Clogs", text) for text in texts]
    found = extractor.extract(products)
    # The lengths put the value at each place of a window.
    for text, values in zip(texts, found, strict=True):
        assert [v.start for v in values if v[:2] == ("Color", "Olive")] == [text.index("Olive")]


def test_odd_products_have_no_values_or_a_clear_error(model):
    odd = [Product("Garden", LOAFER), Product("Shoes", ""), Product("Shoes", "\u200b", "<br>")]
    assert avepipe.load_model(model).extract(odd) == [[], [], []]
    with pytest.raises(InputError, match="title is over 2,000"):
        Product("Shoes", "x" * 2001)


def test_values_do_not_depend_on_neighbours(model, labels):
    extractor = avepipe.load_model(model)
    products = [row.product for row in random.Random(0).sample(labels, 100)]
    alone = [extractor.extract([product])[0] for product in products]
    assert spans(extractor.extract(products)) == spans(alone)


def test_training_stops_once_the_held_out_error_stops_falling():
    assert not has_stopped_gaining([0.9, 0.5, 0.52, 0.4], epochs=12)
    assert not has_stopped_gaining([0.9, 0.4, 0.41], epochs=12)
    assert has_stopped_gaining([0.9, 0.4, 0.41, 0.399], epochs=12)


def test_a_network_that_has_learned_all_stops_early(tmp_path, labels, encoder, monkeypatch):
    monkeypatch.setitem(PRESETS, "fast", PRESETS["fast"].model_copy(update={"epochs": 60}))
    # As with real labels, some error stays. With made-up ones, it creeps down for ever.
    error = fit._error
    monkeypatch.setattr(fit, "_error", lambda *args: max(error(*args), 0.1))
    epochs = []
    monkeypatch.setattr(
        fit, "with_progress", lambda batches, label: epochs.append(label) or batches
    )
    training = Training(encoder=encoder, **TINY)
    schema = {"attributes": ["Gender"]}
    assert avepipe.train(labels, tmp_path / "m", training, schema=schema).held_out.f1 > 95
    assert len(epochs) < 45


@pytest.mark.parametrize("name", ["int8.onnx", "weights.safetensors", "model.json"])
def test_a_damaged_file_is_named(tmp_path, model, name):
    copy = shutil.copytree(model, tmp_path / "copy")
    (copy / name).write_bytes((copy / name).read_bytes()[:-9])
    with pytest.raises(InputError, match=f"{name} is missing, damaged"):
        avepipe.load_model(copy)


def test_a_newer_format_is_refused(tmp_path):
    (tmp_path / "model.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(InputError, match="Upgrade avepipe"):
        read_manifest(tmp_path)


def test_cpu_inference_imports_neither_pyspark_nor_torch(model):
    program = f"""
import sys, avepipe, avepipe.cli
assert avepipe.load_model({str(model)!r}).extract([avepipe.Product("Coffee", {BEANS!r})])[0]
print(sorted({{"pyspark", "torch", "transformers"}} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"


LOCAL = {"num_hidden_layers": 2, "local_attention": 2, "pad_token_id": 0}  # sees only neighbours


@pytest.mark.parametrize(
    ("kind", "preset", "settings"),
    [("distilbert", "paper", {}), ("mpnet", "fast", {}), ("modernbert", "fast", LOCAL)],
)
def test_other_encoder_families_train_and_export(tmp_path, labels, encoder, kind, preset, settings):
    folder = shutil.copytree(encoder, tmp_path / "encoder")
    sizes = {"hidden_size": 32, "num_attention_heads": 2, "num_hidden_layers": 1}
    vocabulary = AutoConfig.from_pretrained(encoder).vocab_size
    config = AutoConfig.for_model(kind, vocab_size=vocabulary, **sizes | settings)
    AutoModel.from_config(config).save_pretrained(folder)
    training = Training(preset=preset, encoder=str(folder), epochs=1)
    avepipe.train(labels[:40], tmp_path / "m", training)

    precisions = (Inference(), Inference(precision="float32"))
    tuned, exact = (avepipe.load_model(tmp_path / "m", precision).spans for precision in precisions)
    batch = make_batch(tuned.maker.passages([labels[0].product])[:1])
    best = [model.engine.start(batch)()[-1].max() for model in (tuned, exact)]
    assert best[0] == pytest.approx(best[1], abs=0.05)
    operators = {node.op_type for node in onnx.load(tmp_path / "m" / "int8.onnx").graph.node}
    assert ("Attention" in operators) == (kind == "distilbert")  # the one with plain attention
