from dataclasses import replace

import pytest
from helpers import LOAFER

import avepipe
from avepipe import Labelled, Product
from avepipe.extractors.span.passages import PassageMaker
from avepipe.extractors.span.stems import learn_stems, with_whole_words


def labelled(title, value, times=2):
    return [Labelled(Product("c", title), {"Gender": [value]})] * times


def test_a_value_that_stops_inside_a_word_is_learnt_as_the_word():
    labels = labelled("Tall MENS shirt", "Tall Men") + labelled("Men and Mens shirt", "Men")
    stems = learn_stems(labels)
    assert stems == {"Gender": {"mens": 1}}
    completed = [row.attributes["Gender"] for row in with_whole_words(labels, stems)]
    assert completed == [["Tall MenS"]] * 2 + [["Men"]] * 2


@pytest.mark.parametrize(
    "labels",
    [
        labelled("Mens shirt", "Men", times=1),
        labelled("Mens shirt", "Men") + labelled("Mens hat", "Mens"),
        labelled("Womens shirt", "men"),
        labelled("MAVİ shirt", "MAVİ"),  # in lower case it is longer
        labelled("Maple shirt", "M"),
        labelled("1000 shirts", "100"),
    ],
)
def test_slips_minorities_and_chance_matches_cut_nothing(labels):
    assert learn_stems(labels) == {}
    assert with_whole_words(labels, {}) == labels


def test_a_model_cuts_its_answer_and_offsets_hold(model):
    spans = avepipe.load_model(model).spans
    recipe = spans.maker.recipe.model_copy(update={"stems": {"Type": {"loafer": 2}}})
    cutting = replace(spans, maker=PassageMaker(spans.maker.tokenizer, recipe, spans.attributes))
    (values,) = cutting.extract([Product("Shoes", LOAFER)])
    assert [value.value for value in values if value.attribute == "Type"] == ["Slip-On Loaf"]
    assert all(LOAFER[value.start : value.end] == value.value for value in values)
