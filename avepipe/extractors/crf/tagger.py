"""A trained CRF as arrays, and tagging with it.

CRFsuite's own tagger wants a Python dict of several hundred vector components for each token.
Here each distinct word is scored once, by a matrix product, and all texts are decoded together.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from avepipe.extractors.crf.features import (
    CURRENT,
    EDGE,
    NEXT,
    PREVIOUS,
    place_features,
    word_features,
)
from avepipe.extractors.crf.vectors import Vectors, embed

Floats = NDArray[np.floating]
Integers = NDArray[np.integer]


@dataclass(frozen=True)
class Crf:
    tags: list[str]
    features: dict[str, int]  # their rows in `feature_weights`; row 0 is for unknown ones
    feature_weights: Floats  # by feature, slot and tag
    vector_weights: Floats  # by vector component, slot and tag
    transitions: Floats  # by tag and next tag

    def tag(
        self, texts: Sequence[Sequence[str]], vectors: Sequence[Vectors]
    ) -> list[tuple[list[str], list[float]]]:
        """For each text's words, the likeliest tags and each one's marginal probability."""
        lengths = np.array([len(words) for words in texts])
        best, marginals = decode(self._scores(texts, vectors), lengths, self.transitions)
        tags = [self.tags[number] for number in best.tolist()]
        certainty = marginals.tolist()
        ends = np.cumsum(lengths).tolist()
        return [(tags[a:b], certainty[a:b]) for a, b in zip([0, *ends], ends, strict=False)]

    def _scores(self, texts: Sequence[Sequence[str]], vectors: Sequence[Vectors]) -> Floats:
        """A score for each token of all the texts, and each tag."""
        numbers = {word: n for n, word in enumerate(dict.fromkeys(chain([EDGE], *texts)))}
        by_word = self._summed([word_features(word) for word in numbers], self.feature_weights)
        by_word += np.tensordot(embed(list(numbers), vectors), self.vector_weights.astype(float), 1)
        line = np.array([numbers[word] for words in texts for word in (*words, EDGE)])
        at = np.flatnonzero(line)  # EDGE is word 0, and the line's last is also before its first
        by_place = [features for words in texts for features in place_features(words)]
        scores: Floats = (
            by_word[line[at - 1], PREVIOUS]
            + by_word[line[at], CURRENT]
            + by_word[line[at + 1], NEXT]
            + self._summed(by_place, self.feature_weights[:, CURRENT])
        )
        return scores

    def _summed(self, groups: Sequence[Sequence[str]], weights: Floats) -> Floats:
        rows = [self.features.get(feature, 0) for group in groups for feature in group]
        starts = np.cumsum([0, *map(len, groups)])
        matrix = csr_array((np.ones(len(rows)), rows, starts), shape=(len(groups), len(weights)))
        summed: Floats = matrix @ weights.reshape(len(weights), -1)
        return summed.reshape(len(groups), *weights.shape[1:])


def decode(scores: Floats, lengths: Integers, transitions: Floats) -> tuple[Integers, Floats]:
    """Viterbi and forward-backward for texts laid end to end, one position of all at a time."""
    starts = np.cumsum(lengths) - lengths
    steps = [starts[lengths > place] + place for place in range(1, lengths.max())]
    potentials = np.exp(scores - scores.max(1, keepdims=True))
    moves = np.exp(transitions.astype(float))
    best = scores.copy()
    came_from = np.zeros(scores.shape, dtype=np.intp)
    forward = potentials.copy()
    backward = np.ones_like(potentials)
    for at in steps:
        paths = best[at - 1, None, :] + transitions.T
        came_from[at] = paths.argmax(-1)
        best[at] += np.take_along_axis(paths, came_from[at, :, None], -1)[..., 0]
        forward[at] = _normalized(forward[at - 1] @ moves * potentials[at])
    tags = best.argmax(1)  # right for each text's last token; the rest are traced back from it
    for at in reversed(steps):
        tags[at - 1] = came_from[at, tags[at]]
        backward[at - 1] = _normalized(backward[at] * potentials[at] @ moves.T)
    return tags, _normalized(forward * backward)[np.arange(len(tags)), tags]


def _normalized(rows: Floats) -> Floats:
    normalized: Floats = rows / rows.sum(1, keepdims=True)
    return normalized
