import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from avepipe import Labelled, Product
from avepipe.extractors.encoders import load_encoder
from avepipe.extractors.span.examples import NO_VALUE, UNKNOWN_WEIGHT, make_examples, masked
from avepipe.extractors.span.passages import PassageMaker, windows
from avepipe.extractors.span.recipe import PRESETS
from avepipe.extractors.span.swaps import swap_values
from avepipe.training.sellers import unfound_values

ATTRIBUTES = {"Shoes": ["Brand", "Color", "Model", "Size"]}


def maker(encoder, preset):
    return PassageMaker(load_encoder(encoder)[0], PRESETS[preset], ATTRIBUTES)


@given(st.lists(st.integers(1, 16), min_size=1, max_size=200))
def test_windows_fit_and_cover_every_word(sizes):
    cut = list(windows(sizes, 32, 6))
    assert all(sum(sizes[word] for word in window) <= 32 for window in cut)
    assert {word for window in cut for word in window} == set(range(len(sizes)))


def test_every_span_lies_clear_of_the_cut_edges_of_some_window():
    cut = list(windows([2] * 300, 128, 17))
    for first in range(1, 300 - 16):
        assert any(window.start < first and first + 16 < window.stop for window in cut)


def test_the_pair_reader_reads_the_text_once_for_each_attribute(encoder):
    pairs = maker(encoder, "paper")
    passages = pairs.passages([Product("Shoes", "Tanq Boot"), Product("Unknown", "Boot")])
    assert [passage.attributes for passage in passages] == [[0], [1], [2], [3]]
    pieces = [pairs.tokenizer.id_to_token(number) for number in passages[1].ids]
    assert pieces == ["[CLS]", "tan", "##q", "boot", "[SEP]", "color", "[SEP]"]
    assert (passages[1].words, passages[1].marks) == ([0, 1, 3], [0, 0, 0, 0, 0, 1, 1])


@pytest.mark.parametrize(("partial", "unlisted"), [(False, 1), (True, UNKNOWN_WEIGHT)])
def test_labels_become_answers(encoder, partial, unlisted):
    given = {"Brand": ["spelt otherwise"], "Color": ["Tan", "Off White"], "Size": []}
    row = Labelled(Product("Shoes", "tan boot off white"), given)
    (example,) = make_examples([row], maker(encoder, "fast"), random.Random(0), partial=partial)
    assert example.answers == [[NO_VALUE], [(1, 1), (3, 4)], [NO_VALUE], [NO_VALUE]]
    assert example.weights == [0, 1, unlisted, 1]


def test_masking_hides_a_share_of_the_text_and_nothing_else(encoder):
    fast, rng = maker(encoder, "fast"), random.Random(0)
    row = Labelled(Product("Shoes", "tan boot " * 5), {"Color": ["tan"]})
    plain = make_examples([row] * 100, fast, rng, partial=False)
    hidden = masked(plain, fast, rng)
    pieces = [[*map(fast.tokenizer.id_to_token, example.passage.ids)] for example in hidden]
    assert 70 < sum(each.count("[MASK]") for each in pieces) < 130
    assert {(each[0], each[-1]) for each in pieces} == {("[CLS]", "[SEP]")}
    assert [example.answers for example in hidden] == [example.answers for example in plain]


def test_swapped_values_stand_in_their_new_text(labels):
    swapped = swap_values(labels, 0.5, random.Random(0))
    assert sum(old != new for old, new in zip(labels, swapped, strict=True)) > len(labels) / 2
    assert unfound_values(swapped).values == []


def test_a_value_inside_another_is_not_swapped():
    nested = Labelled(Product("c", "Red Fox boot"), {"Brand": ["Red Fox"], "Color": ["Red"]})
    other = Labelled(Product("c", "Pavio Tan"), {"Brand": ["Pavio"], "Color": ["Tan"]})
    assert swap_values([nested] * 9 + [other], 1.0, random.Random(0))[:9] == [nested] * 9
