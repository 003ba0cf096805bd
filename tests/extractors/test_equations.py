"""The network against values worked out from the paper's equations."""

from math import exp, log

import pytest
import torch
from transformers import AutoModel

from avepipe.core.products import Value, select_values
from avepipe.extractors.span.loss import inside_loss, losses, total_loss
from avepipe.extractors.span.network import IMPOSSIBLE, Network, Proposal, top_spans
from avepipe.extractors.span.recipe import PRESETS

START = torch.tensor([[[0.05, 0.50, 0.05, 0.30, 0.10]]])
END = torch.tensor([[[0.05, 0.02, 0.41, 0.08, 0.44]]])
IS_WORD = torch.tensor([[False, True, True, True, True]])


def spans(is_word, k, max_words):
    first, last, valid = (
        t.flatten().tolist() for t in top_spans(START, END, is_word, k, max_words)
    )
    return [(a, b) for a, b, ok in zip(first, last, valid, strict=True) if ok]


def test_top_k_ranks_by_the_sum_of_probabilities():
    # 0.94, 0.91, 0.74, 0.58, 0.54. By their product, (4, 4) would pass (1, 3).
    assert spans(IS_WORD, 5, 4) == [(1, 4), (1, 2), (3, 4), (1, 3), (4, 4)]


def test_top_k_keeps_to_the_length_limit_and_the_text():
    assert spans(IS_WORD, 3, 2) == [(1, 2), (3, 4), (4, 4)]
    two_words = torch.tensor([[False, True, True, False, False]])
    assert spans(two_words, 20, 2) == [(1, 2), (1, 1), (2, 2)]


def proposal():
    first, last = torch.tensor([[[1, 1, 3, 0]]]), torch.tensor([[[4, 2, 4, 0]]])
    verify_logit = torch.tensor([[[0.5, 2.0, -1.0, IMPOSSIBLE]]])
    return Proposal(torch.tensor([[0]]), START.log(), END.log(), first, last, verify_logit)


def sigmoid(logit):
    return 1 / (1 + exp(-logit))


def test_losses_with_two_values():
    answers = torch.tensor([[[[1, 2], [3, 4], [-1, -1]]]])
    start, end = -log(0.50) - log(0.30), -log(0.41) - log(0.44)
    span = -log(1 - sigmoid(0.5)) - log(sigmoid(2.0)) - log(sigmoid(-1.0))
    assert [loss.item() for loss in losses(proposal(), answers)] == pytest.approx(
        [start, end, span]
    )
    total = total_loss(proposal(), answers, torch.ones(1, 1))
    assert total.item() == pytest.approx(start + end + span)
    assert total_loss(proposal(), answers, torch.zeros(1, 1)).item() == 0


def test_losses_with_no_value():
    span = -sum(log(1 - sigmoid(logit)) for logit in (0.5, 2.0, -1.0))
    result = losses(proposal(), torch.tensor([[[[0, 0]]]]))
    assert [loss.item() for loss in result] == pytest.approx([-log(0.05), -log(0.05), span])


def test_the_inside_loss_judges_every_word():
    inside, answers = torch.tensor([[[9.0, 1.0, 2.0, 3.0]]]), torch.tensor([[[[1, 2], [-1, -1]]]])
    wanted = -log(sigmoid(1)) - log(sigmoid(2)) - log(1 - sigmoid(3))
    assert inside_loss(inside, answers).item() == pytest.approx(wanted)


@torch.no_grad()
def test_the_pair_reader_computes_equations_3_4_and_9_to_11(encoder):
    network = Network(AutoModel.from_pretrained(encoder), PRESETS["paper"], {"c": ["a"]}).eval()
    ids, marks = torch.tensor([[2, 10, 11, 12, 3, 13, 3]]), torch.tensor([[0, 0, 0, 0, 0, 1, 1]])
    zero = torch.zeros(1, dtype=torch.int64)
    result = network(ids, marks, torch.tensor([[0, 1, 2, 3]]), zero, zero[None])

    states = network.reader.encoder(ids, token_type_ids=marks).last_hidden_state[0, :4]
    w_start, w_end, w_2 = network.reader.query.split([64, 64, 256])
    torch.testing.assert_close(result.start[0, 0].exp(), (states @ w_start).softmax(0))
    torch.testing.assert_close(result.end[0, 0].exp(), (states @ w_end).softmax(0))
    layer, first, last = network.features, result.first[0, 0], result.last[0, 0]
    w_1 = torch.cat([layer.from_first.weight, layer.from_last.weight, layer.from_length.weight], 1)
    joined = torch.cat([states[first], states[last], layer.lengths(last - first)], 1)
    hidden = (joined @ w_1.T + layer.from_length.bias).relu()
    torch.testing.assert_close(result.verify_logit[0, 0], hidden @ w_2)


def test_decoding_takes_the_best_first_without_overlap_within_an_attribute():
    def value(attribute, text, start, score, field="title"):
        return Value(attribute, text, field, start, start + len(text), score)

    kept = [
        value("Color", "Dark Red", 0, 0.9),
        value("Model", "Red", 5, 0.7),
        value("Color", "Blue", 9, 0.6),
        value("Color", "Tan", 0, 0.55, "description"),
    ]
    dropped = [value("Color", "Red Blue", 5, 0.8), value("Color", "BLUE", 20, 0.58)]
    assert select_values([*dropped, *reversed(kept)]) == kept
