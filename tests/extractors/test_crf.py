"""The CRF's parts, without Spark."""

import gzip

import numpy as np
import pytest

from avepipe import InputError, Product
from avepipe.config import CrfTraining
from avepipe.extractors.crf.crfsuite import Encoder, as_arrays, fit
from avepipe.extractors.crf.features import place_features, word_features
from avepipe.extractors.crf.general import general_vectors
from avepipe.extractors.crf.tags import bio_tags, tagged_spans, token_f1
from avepipe.extractors.crf.word2vec import min_count
from avepipe.text.texts import read_texts
from avepipe.text.tokens import spaced_words

GLOVE = "Red 1 0 0\nred 0 1 0\nblue 0.9 0.1 0\nboot 0 0 1\n"


def test_features_are_those_of_table_5():
    assert word_features(" PowerBook") == [
        "word=powerbook", "class=UpperCamelCase",
        "prefix=p", "suffix=k", "prefix=po", "suffix=ok", "prefix=pow", "suffix=ook",
    ]  # fmt: skip
    assert place_features([" A", " b", " Cat", " d"])[2] == (
        "left=a b", "right=d ", "length=3", "position=5"
    )  # fmt: skip


def test_labels_become_bio_tags_and_back():
    (text,) = read_texts(Product("c", "Red Fox boot red tan"))
    tags = bio_tags(text, {"Color": ["Red", "Tan"], "Brand": ["Red Fox"]})
    assert tags == ["B-Brand", "I-Brand", "O", "B-Color", "B-Color"]
    assert list(tagged_spans(tags)) == [("Brand", 0, 1), ("Color", 3, 3), ("Color", 4, 4)]
    assert list(tagged_spans(["O", "I-A", "I-B"])) == [("A", 1, 1), ("B", 2, 2)]


def test_token_f1_weighs_plain_tags_and_no_tag_by_frequency():
    score = token_f1(["B-A", "I-A", "O", "O", "O"], ["B-A", "B-A", "B-A", "O", "O"])
    assert score == pytest.approx(100 * (2 / 5 * 0.8 + 3 / 5 * 0.8))


@pytest.mark.parametrize("optimizer", ["lbfgs", "sgd"])
def test_tags_and_marginals_equal_crfsuites_own(labels, encoder, optimizer):
    texts = [(text, row) for row in labels for text in read_texts(row.product)]
    words = [spaced_words(text.tokens) for text, _ in texts] + [[" one"], [" a\0b", ":", "\\"]]
    vectors = [general_vectors(encoder, 8)]
    features = Encoder(vectors)
    tags = [bio_tags(text, row.attributes) for text, row in texts[:40]]
    settings = CrfTraining(optimizer=optimizer, iterations=10)
    fitted = fit([features.items(some) for some in words[:40]], tags, 1.0, settings)

    ours = as_arrays(fitted, features).tag(words, vectors)
    for some, (tags, marginals) in zip(words, ours, strict=True):
        assert tags == fitted.tagger_.tag(features.items(some))
        theirs = [fitted.tagger_.marginal(tag, place) for place, tag in enumerate(tags)]
        assert marginals == pytest.approx(theirs, abs=1e-5)


def test_general_vectors_read_alike_from_each_kind_of_file(tmp_path):
    from gensim.models import KeyedVectors

    (tmp_path / "glove.txt").write_text(GLOVE)
    (tmp_path / "windows.vec").write_bytes(
        f"\ufeff4 3\n{GLOVE} \n\n".replace("\n", "\r\n").encode()
    )
    (tmp_path / "glove.txt.gz").write_bytes(gzip.compress(GLOVE.encode()))
    read = KeyedVectors.load_word2vec_format(tmp_path / "glove.txt", no_header=True)
    read.save_word2vec_format(tmp_path / "word2vec.bin", binary=True)
    words = ["red", "blue", "boot", "unknown"]
    first, *rest = (general_vectors(str(path), 2)(words) for path in tmp_path.iterdir())
    assert all(np.allclose(first, other, atol=1e-3) for other in rest)
    assert first[0] @ first[1] > 0.9 > 0 > first[0] @ first[2]
    assert not first[3].any()


@pytest.mark.parametrize("content", [None, "", "not vectors at all\n", "red 1 nan\nblue 1 2\n"])
def test_a_bad_vector_file_is_named(tmp_path, content):
    if content is not None:
        (tmp_path / "v.txt").write_text(content)
    with pytest.raises(InputError, match="Cannot read the vectors"):
        general_vectors(str(tmp_path / "v.txt"), 2)


def test_the_minimum_count_grows_to_the_papers():
    assert [min_count(tokens) for tokens in (100, 10**6, 10**9)] == [2, 10, 50]
