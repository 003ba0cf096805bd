"""The engines against each other. This file needs neither pyspark nor Java."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import cli, spans

import avepipe
from avepipe import Inference
from avepipe.extractors.span.engines import onnx_engine
from avepipe.extractors.span.extractor import batches
from avepipe.extractors.span.torch_engine import GPU_TOKENS, load_network, torch_engine

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


def agreement(one, other):
    return len(spans(one) & spans(other)) / len(spans(one) | spans(other))


@pytest.fixture(scope="module")
def products(labels):
    return [row.product for row in labels]


@pytest.fixture(scope="module")
def exact(model):
    return avepipe.load_model(model, Inference(precision="float32")).spans


@pytest.fixture
def network(model, exact):
    return load_network(model, exact.maker.recipe, exact.attributes)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu)])
def test_a_devices_default_agrees_with_float32_on_the_cpu(model, exact, products, device):
    tuned = avepipe.load_model(model, Inference(device=device)).spans
    assert agreement(tuned.extract(products), exact.extract(products)) > 0.98


def test_float16_agrees_with_float32(network, exact, products):
    half = replace(exact, engine=torch_engine(network, "cpu", half=True, threads=None))
    assert agreement(half.extract(products), exact.extract(products)) > 0.98


def test_values_stay_with_their_products_from_chunk_to_chunk(exact, products, monkeypatch):
    whole = exact.extract(products)
    monkeypatch.setattr("avepipe.core.products._CHUNK_CHARACTERS", 5_000)
    assert spans(exact.extract(products)) == spans(whole)
    assert exact.extract([]) == []


def test_batches_shrink_after_memory_runs_out(network, exact, products):
    refused = []

    def run_out_of_memory(_, inputs):
        if inputs[0].numel() > room:
            refused.append(inputs[0].numel())
            raise torch.OutOfMemoryError

    network.register_forward_pre_hook(run_out_of_memory)
    cramped = replace(exact, engine=torch_engine(network, "cpu", half=False, threads=None))
    room = 100
    assert spans(cramped.extract(products)) == spans(exact.extract(products))
    assert 1 <= len(refused) <= 5  # each refusal halves the limit, from 2,048 at most

    room = 0
    with pytest.raises(torch.OutOfMemoryError):
        cramped.extract(products)


def test_these_tests_and_the_engine_benchmark_import_no_spark():
    root = Path(__file__).parents[2]
    program = f"""
import sys
sys.path += [{str(root / "tests")!r}, {str(Path(__file__).parent)!r}, {str(root / "benchmarks")!r}]
import conftest, engine, test_engines
print(sorted({{"pyspark", "delta", "deltalake"}} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"


def test_padding_changes_no_value_and_fills_a_gpus_batches(network, exact, products):
    engine = torch_engine(network, "cpu", half=False, threads=None)._replace(pads=True)
    assert (
        agreement(replace(exact, engine=engine).extract(products), exact.extract(products)) > 0.999
    )
    lengths = [len(passage.ids) for passage in exact.maker.passages(products)] * 150
    assert sum(lengths) / len(list(batches(lengths, GPU_TOKENS, pads=True))) > 0.8 * GPU_TOKENS


def test_the_check_passes_a_sound_engine_and_fails_a_broken_one(capsys, model, monkeypatch):
    command = ["check-gpu", "--model", model, "--device", "cpu"]
    status, printed = cli(capsys, *command)
    assert (status, "titles a second" in printed) == (0, True)
    assert float(printed.split("%")[0]) >= 98

    def one_word_late(folder, threads):
        engine = onnx_engine(folder, threads)

        def start(batch):
            attributes, first, last, scores = engine.start(batch)()
            return lambda: (attributes, np.minimum(first + 1, last), last, scores)

        return engine._replace(start=start)

    monkeypatch.setattr("avepipe.extractors.span.extractor.onnx_engine", one_word_late)
    status, printed = cli(capsys, *command)
    assert (status, "Use --precision float32" in printed) == (1, True)
