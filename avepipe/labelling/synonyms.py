"""Words that stand for an entry of a list, as `Burgundy` does where sellers say Red.

Going together is not enough: a brand goes with its country, and to take it for one would be a
guess. A synonym must also be alike in meaning, and stand where the entry itself does not.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from avepipe.cleaning.mentions import Mentions
from avepipe.cleaning.rules import Rules
from avepipe.cleaning.spellings import MAJORITY, Commonest, normalized_pairs
from avepipe.core.answers import value_key
from avepipe.core.labels import Labelled
from avepipe.core.markup import as_shown
from avepipe.core.names import name_key
from avepipe.core.products import Product
from avepipe.core.steps import step

LEAST_CASES, LEAST_SHARE = 3, 0.7
MOST_BESIDE = 0.3  # of its cases, in which the entry is stated too
# Likeness to the entry. Where listings seldom state an attribute, a word that goes with an entry
# is more likely the kind of product, as `bag` is to Zipper. Where they never do, none is taken.
ALIKE, VERY_ALIKE = 0.35, 0.65
OFTEN_STATED, EVER_STATED = 0.35, 0.04
MOST_WORDS = 60  # of a text
_RUN = re.compile(r"[^\W\d_]+(?:['’-][^\W\d_]+)*(?: [^\W\d_]+(?:['’-][^\W\d_]+)*)*")

Embed = Callable[[Sequence[str]], NDArray[np.float32]]


class Cue(NamedTuple):
    attribute: str
    phrase: str
    entry: str
    meaning: str  # what the phrase should be like
    least: float


@step("learn synonyms")
def learn_synonyms(labels: Sequence[Labelled], rules: Rules, embed: Embed) -> Commonest:
    listed = {name for _, name, rule in rules.schema.every_rule() if rule.is_listed}
    mentions, cases = Mentions(rules, listed), defaultdict(list)
    votes: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for row in (row for row in labels if row.attributes.keys() & listed):
        category, phrases = row.product.category, _phrases(row.product)
        mentioned = mentions.find(row.product, row.attributes.keys())
        for name in sorted(row.attributes.keys() & listed):
            stated = {
                rules.answer(category, name, v.value) for v in mentioned if v.attribute == name
            }
            cases[name].append((category, phrases, rules.answers(row, name), stated))
        for name, value, form in normalized_pairs(row):
            if entry := name in listed and rules.normalize(category, name, form):
                votes[name, value][entry] += 1

    synonyms: Commonest = defaultdict(dict)
    cues = [cue for name, own in sorted(cases.items()) for cue in _cues(name, own, rules)]
    for cue in _alike(cues, labels, embed) if cues else []:
        own, words = synonyms[name_key(cue.attribute)], cue.phrase.split()
        if all(own.get(value_key(" ".join(part))) != cue.entry for part in _runs(words, 2)):
            own[value_key(cue.phrase)] = cue.entry
    for (name, value), entries in votes.items():  # labels that say so outright
        if (best := entries.most_common(1)[0])[1] >= MAJORITY * entries.total():
            synonyms[name_key(name)][value_key(value)] = best[0]
    return dict(synonyms)


def _cues(
    name: str, cases: Sequence[tuple[str, set[str], list[str], set[str]]], rules: Rules
) -> Iterator[Cue]:
    """Phrases that go with an entry where it is not stated. Shorter ones come first."""
    instead, beside, uses = Counter[tuple[str, str]](), Counter[str](), Counter[str]()
    for category, phrases, answers, stated in cases:
        entries = [a for a in answers if a not in stated and rules.normalize(category, name, a)]
        (beside if answers and stated.issuperset(answers) else uses).update(phrases)
        instead.update((phrase, entry) for entry in entries for phrase in phrases)
    share = sum(bool(stated) for *_, stated in cases) / len(cases)
    category = cases[0][0]
    is_yes_no, known = rules.of(category, name).yes_no, rules.phrases(category, name)
    if share < EVER_STATED and not is_yes_no:
        return
    often = (pair for pair, count in instead.items() if count >= LEAST_CASES)
    for phrase, entry in sorted(often, key=lambda pair: (len(pair[0]), pair)):
        is_telling = instead[phrase, entry] >= LEAST_SHARE * uses[phrase]
        stands_in = beside[phrase] <= MOST_BESIDE * (beside[phrase] + uses[phrase]) or _shares_stem(
            phrase, entry
        )
        if (
            is_telling
            and stands_in
            and not any(value_key(" ".join(run)) in known for run in _runs(phrase.split(), 3))
        ):
            least = ALIKE if share >= OFTEN_STATED and not is_yes_no else VERY_ALIKE
            yield Cue(name, phrase, entry, name if is_yes_no else entry, least)


def _alike(cues: Sequence[Cue], labels: Sequence[Labelled], embed: Embed) -> list[Cue]:
    """Measured from the catalog's average word, so that the bounds suit any encoder."""
    sample = labels[:: len(labels) // 100 + 1]
    usual = sorted(
        {phrase for row in sample for phrase in _phrases(row.product) if " " not in phrase}
    )
    texts = list(
        dict.fromkeys([*usual, *chain(*((cue.phrase, cue.meaning.lower()) for cue in cues))])
    )
    vectors = embed(texts)
    vectors = vectors - vectors[: len(usual) or None].mean(0)
    of = dict(
        zip(
            texts,
            vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-9),
            strict=True,
        )
    )
    return [
        cue
        for cue in cues
        if of[cue.phrase] @ of[cue.meaning.lower()] >= cue.least + 0.15 * cue.phrase.count(" ")
    ]


def _phrases(product: Product) -> set[str]:
    texts = (as_shown(text or "")[0].lower() for text in (product.title, product.description))
    starts = (" ".join(text.split()[:MOST_WORDS]) for text in texts)
    return {
        " ".join(run)
        for text in starts
        for words in _RUN.findall(text)
        for run in _runs(words.split(), 2)
    }


def _runs(words: Sequence[str], longest: int) -> Iterator[Sequence[str]]:
    return (words[at : at + n] for n in range(1, longest + 1) for at in range(len(words) - n + 1))


def _shares_stem(phrase: str, entry: str) -> bool:
    return phrase[:4] in (word[:4] for word in entry.lower().split())
