"""Which sentences of a description are worth the network's time, going by their words."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise

import numpy as np
from pydantic import BaseModel

from avepipe.core.labels import Labelled
from avepipe.text.texts import Text, read_texts
from avepipe.text.tokens import find_spans

LEAST_SENTENCES = 30  # of each kind, with a value and without, to learn from
MISSED = 0.015  # the share of all values that skipping may lose
NOT_WORTH_READING = 0.05  # if descriptions add less, at many times the titles' cost, none is read
_BREAK = re.compile(r"[\n•]|(?:<|&lt;)/?(?:p|li|br|div|tr|h\d)\b", re.IGNORECASE)

Cues = frozenset[str]  # a sentence's words


class SentenceFilter(BaseModel):
    weights: dict[str, float] = {}
    least: float = 0.0

    def sentences(self, text: Text) -> Iterator[range]:
        for sentence in sentences(text):
            cues = _cues(text, sentence) if self.weights else ()
            if math.fsum(self.weights.get(cue, 0) for cue in cues) >= self.least:
                yield sentence


def sentences(text: Text) -> Iterator[range]:
    """Ranges of tokens. A full stop after a short word, as in `oz.`, ends none."""
    words = text.words
    starts = text.tokens_after(_BREAK)
    starts |= {
        place + 1
        for place, word in enumerate(words[1:-1], start=1)
        if word in ".!?" and len(words[place - 1]) > 5 and words[place + 1][1:2].isupper()
    }
    return (range(*pair) for pair in pairwise(sorted({0, *starts, len(words)})))


def learn_sentence_filter(labels: Sequence[Labelled]) -> SentenceFilter:
    """Learn which sentences to read: those that hold a value which the title lacks."""
    from sklearn.feature_extraction import DictVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import cross_val_predict

    places = [_places(row) for row in labels if row.product.description]
    values = [holding for _, sentence_places in places for holding in sentence_places]
    cases = {cues: False for every, _ in places for cues in every}
    cases |= dict.fromkeys(chain.from_iterable(values), True)
    holds = np.array(list(cases.values()), bool)
    in_all = sum(len(spellings) for row in labels for spellings in row.attributes.values())
    if len(places) >= LEAST_SENTENCES and len(values) <= NOT_WORTH_READING * in_all:
        return SentenceFilter(least=1.0)
    if min(holds.sum(), (~holds).sum()) < LEAST_SENTENCES:
        return SentenceFilter()
    encoder = DictVectorizer()
    model = LogisticRegression(C=0.3, fit_intercept=False)
    features = encoder.fit_transform(dict.fromkeys(("", *cues), 1) for cues in cases)
    odds = cross_val_predict(model, features, holds, method="decision_function")
    weights = dict(
        zip(
            encoder.feature_names_,
            model.fit(features, holds).coef_[0].round(3).tolist(),
            strict=True,
        )
    )
    odds_of = dict(zip(cases, odds, strict=True))
    best = [max(odds_of[cues] for cues in holding) for holding in values]
    least = float(np.quantile(best, MISSED * in_all / len(best))) - weights.pop("")
    return SentenceFilter(
        weights={cue: w for cue, w in weights.items() if abs(w) > 0.01}, least=least
    )


def _places(row: Labelled) -> tuple[list[Cues], list[list[Cues]]]:
    """A description's sentences, and for each value that the title lacks, those that hold it."""
    *titles, text = read_texts(row.product)
    cues = {sentence: _cues(text, sentence) for sentence in sentences(text)}
    spans = (
        find_spans(text.tokens, value)
        for value in chain.from_iterable(row.attributes.values())
        if not any(find_spans(title.tokens, value) for title in titles)
    )
    holding = [
        [cues[sentence] for first, _ in value_spans for sentence in cues if first in sentence]
        for value_spans in spans
    ]
    return list(cues.values()), list(filter(None, holding))


def _cues(text: Text, sentence: range) -> Cues:
    words = " ".join(text.words[sentence.start : sentence.stop])
    return frozenset(re.sub(r"\d+", "0", words.lower()).split())
