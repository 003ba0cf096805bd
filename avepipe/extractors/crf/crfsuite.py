"""Fitting a CRF with CRFsuite, and taking its weights out."""

import struct
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from pycrfsuite import ItemSequence
from sklearn_crfsuite import CRF

from avepipe.config import CrfTraining
from avepipe.extractors.crf.features import CURRENT, EDGE, SLOTS, place_features, word_features
from avepipe.extractors.crf.tagger import Crf
from avepipe.extractors.crf.vectors import Vectors, embed

_WEIGHT = np.dtype([("is_transition", "<u4"), ("source", "<u4"), ("tag", "<u4"), ("value", "<f8")])


class Encoder:
    """Gives CRFsuite numbers for names, so that no listing's text can upset its file format."""

    def __init__(self, vectors: Sequence[Vectors]) -> None:
        self.vectors = vectors
        self.size = embed([], vectors).shape[1]
        self.features = {"unknown": 0}

    def items(self, words: Sequence[str]) -> ItemSequence:
        line = [EDGE, *words, EDGE]
        components = embed(line, self.vectors).tolist()
        names = [[str(row * len(SLOTS) + slot) for row in range(self.size)] for slot in SLOTS]
        items = []
        for place, features in enumerate(place_features(words)):
            item = {self._name(feature, CURRENT): 1.0 for feature in features}
            for slot in SLOTS:
                item |= {self._name(f, slot): 1.0 for f in word_features(line[place + slot])}
                if any(components[place + slot]):
                    item.update(zip(names[slot], components[place + slot], strict=True))
            items.append(item)
        return ItemSequence(items)

    def _name(self, feature: str, slot: int) -> str:
        row = self.size + self.features.setdefault(feature, len(self.features))
        return str(row * len(SLOTS) + slot)


def fit(
    items: Sequence[ItemSequence], tags: Sequence[Sequence[str]], c2: float, settings: CrfTraining
) -> CRF:
    crf = CRF(
        algorithm={"lbfgs": "lbfgs", "sgd": "l2sgd"}[settings.optimizer],
        c2=c2,
        max_iterations=settings.iterations,
        all_possible_states=True,
        all_possible_transitions=True,
        min_freq=-1e9,  # at 0, a vector component whose values sum below it is dropped
    )
    return crf.fit(items, tags)


def as_arrays(fitted: CRF, encoder: Encoder) -> Crf:
    """Read CRFsuite's model file. Its text dump rounds the weights, and takes seconds to parse."""
    data = Path(fitted.modelfile.name).read_bytes()
    weights_at, tags_at, names_at = struct.unpack_from("<3I", data, 28)
    (count,) = struct.unpack_from("<I", data, weights_at + 8)
    weights = np.frombuffer(data, _WEIGHT, count, weights_at + 12)
    moves = weights[weights["is_transition"] == 1]
    states = weights[weights["is_transition"] == 0]
    tags = _strings(data, tags_at)
    names = np.array(_strings(data, names_at), dtype=np.intp)

    transitions = np.zeros((len(tags), len(tags)), dtype=np.float32)
    transitions[moves["source"], moves["tag"]] = moves["value"]
    table = np.zeros((encoder.size + len(encoder.features), len(SLOTS), len(tags)), np.float32)
    table.reshape(-1, len(tags))[names[states["source"]], states["tag"]] = states["value"]
    return Crf(
        tags, dict(encoder.features), table[encoder.size :], table[: encoder.size], transitions
    )


def _strings(data: bytes, table_at: int) -> list[str]:
    """The strings of a CQDB table, in the order of their numbers."""
    count, index_at = struct.unpack_from("<2I", data, table_at + 16)
    starts = [
        table_at + at + 8 for at in struct.unpack_from(f"<{count}I", data, table_at + index_at)
    ]
    return [data[start : data.index(b"\0", start)].decode() for start in starts]
