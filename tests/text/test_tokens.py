import pytest
from hypothesis import given
from hypothesis import strategies as st

from avepipe.core.products import Product
from avepipe.text.markup import blank_markup
from avepipe.text.texts import Text, read_texts
from avepipe.text.tokens import find_spans, plain_words, spaced_words, tokenize


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('100%Cotton 8-1/2"', ["100", "%", "Cotton", "8", "-", "1", "/", "2", '"']),
        ("İstanbul\u00a0Cafe\u0301\u200b!", ["İstanbul", "Cafe\u0301", "!"]),
        ("Black&White;Red", ["Black", "&", "White", ";", "Red"]),
        ("Men&#39;s&nbsp;R&amp;B", ["Men", "'", "s", "R", "&", "B"]),
        ("👩\u200d🔧Кружка 綠茶", ["👩\u200d🔧", "Кружка", "綠", "茶"]),
        ("Norvaneブーツ Élan부츠", ["Norvane", "ブーツ", "Élan", "부츠"]),
        ("Red&not Blue", ["Red", "&", "not", "Blue"]),
    ],
)
def test_tokens_split_where_letters_digits_and_symbols_meet(text, words):
    assert [token.text for token in tokenize(text)] == words


@given(st.text().filter(lambda text: "&" not in text))
def test_offsets_slice_to_the_token(text):
    assert all(text[token.start : token.end] == token.text for token in tokenize(text))


@given(st.text(" \ta&é1.🔥\u200b\u0301靴") | st.text())
def test_the_quick_way_to_words_agrees_with_the_tokens(given):
    if words := plain_words(given):
        assert words == spaced_words(tokens := tokenize(given))
        assert Text("title", given).ends == [token.end for token in tokens] or "<" in given


def test_markup_is_blanked_in_place():
    text = '<p a="1>2">Red</p><style>b{}</style><!-- <b>x --> 3<5 >2<script>alert(1)'
    blanked = blank_markup(text)
    assert blanked.split() == ["Red", "3<5", ">2"]
    assert (len(blanked), blanked.index("Red")) == (len(text), text.index("Red"))


@pytest.mark.parametrize(
    ("marked", "plain"),
    [
        ("<b>Pavio</b> Men's <i>Air Step</i>, Tan", "Pavio Men's Air Step, Tan"),
        ("&lt;p style=&quot;color: red&quot;&gt;Boot&lt;/p&gt;", "Boot"),
        ("&amp;lt;span class=&amp;quot;blue&amp;quot;&amp;gt;Boot", "Boot"),
    ],
)
def test_a_model_reads_marked_up_text_as_it_reads_plain_text(marked, plain):
    texts = [*read_texts(Product("c", marked, marked)), *read_texts(Product("c", plain))]
    assert texts[0].words == texts[1].words == texts[2].words


def test_a_bare_less_than_sign_hides_nothing():
    text = "Sizes <M run small. Brown leather. Sizes >L run large."
    assert blank_markup(text) == text


def test_no_value_reaches_across_a_tag():
    _, description = read_texts(Product("Shoes", "Boot", "Dark <b>Brown Suede</b>"))
    assert description.value("Color", 0, 1, 1.0) is None
    assert description.value("Color", 1, 2, 1.0).value == "Brown Suede"


def test_values_are_found_as_whole_words_in_any_case():
    assert find_spans(tokenize("Tango TAN boot, tan"), "Tan") == [(1, 1), (4, 4)]
    assert find_spans(tokenize("Tango"), " ") == []
