"""A description is read once, and only where it may hold a value."""

from dataclasses import replace

import avepipe
from avepipe import Labelled, Product
from avepipe.extractors.span.sentence_filter import learn_sentence_filter, sentences
from avepipe.text.texts import Text

BOILERPLATE = "<p>Ships in the original box.</p>"


def read(text, parts):
    return ["".join(text.words[part.start : part.stop]).strip() for part in parts]


def test_sentences_end_at_tags_lines_and_full_stops_but_not_inside_amounts():
    text = Text("description", "<p>Holds 1.5 oz. Each. Very roomy. <b>Light</b> too<li>Red\nTan")
    assert read(text, sentences(text)) == [
        "Holds 1.5 oz. Each. Very roomy.",
        "Light too",
        "Red",
        "Tan",
    ]


def test_sentences_that_never_hold_a_value_are_skipped():
    def row(n):
        word = "".join(chr(97 + int(digit)) for digit in str(n))
        text = f"<p>Upper made of {word}ex</p><p>Returns are free for {word}y days</p>"
        return Labelled(Product("c", "Boot", text), {"Material": [f"{word}ex"]})

    text = Text("description", "<p>Returns are free</p><p>Upper made of Suede</p>")
    assert read(text, learn_sentence_filter(list(map(row, range(60)))).sentences(text)) == [
        "Upper made of Suede"
    ]


def test_descriptions_are_not_read_where_the_titles_hold_nearly_every_value():
    def rows(only_described):
        titles = ["Boot"] * only_described + ["Suede Boot"] * (100 - only_described)
        return [Labelled(Product("c", t, "Made of Suede"), {"Material": ["Suede"]}) for t in titles]

    text = Text("description", "Made of Felt")
    assert read(text, learn_sentence_filter(rows(3)).sentences(text)) == []
    assert read(text, learn_sentence_filter(rows(20)).sentences(text)) == ["Made of Felt"]


def test_what_products_share_reaches_the_network_once(model):
    spans, passages = avepipe.load_model(model).spans, []

    def start(batch):
        passages.append(len(batch.ids))
        return spans.engine.start(batch)

    texts = [f"{BOILERPLATE}<p>Colour is {color}.</p>" for color in ("Olive", "Tan")]
    products = [Product("Shoes", f"Clogs {n}", texts[n % 2]) for n in range(10)]
    found = replace(spans, engine=spans.engine._replace(start=start)).extract(products)
    assert sum(passages) <= len(products) + 3
    alone = [replace(spans).extract([product])[0] for product in products]
    assert [[v[:5] for v in own] for own in found] == [[v[:5] for v in own] for own in alone]
