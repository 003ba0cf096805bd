"""What the labelled products that are most like a product have for each attribute."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sparse_dot_topn import sp_matmul_topn

NEAREST = 25
COMMON_FEATURE = 2_000  # in more products than this, it makes no neighbour and slows the search
VOTE_POWER = 4  # a neighbour's vote is its similarity to this power
CLOSEST_POWER = 16  # a sum of such powers is nearly that of the greatest term

Numbers = NDArray[np.int64]
Floats = NDArray[np.float64]


class Neighbours(NamedTuple):
    vectors: sparse.csr_array  # by feature and labelled product
    answered: sparse.csr_array  # by product and answer
    labelled: sparse.csr_array  # by product and attribute; one that is said to be absent counts
    answers: NDArray[np.uint64]  # rising
    attributes: Numbers  # of each answer


class Votes:
    """Of each product's nearest neighbours."""

    def __init__(self, neighbours: Neighbours, vectors: sparse.csr_array) -> None:
        self.neighbours = neighbours
        nearest = sp_matmul_topn(_as_matrix(vectors), _as_matrix(neighbours.vectors), NEAREST)
        self._similarity = sparse.csr_array(nearest, dtype=np.float64)

    def having(self, products: Numbers, attributes: Numbers) -> tuple[Floats, Floats]:
        """How many neighbours have the attribute, and how many there are, both by similarity."""
        having = _at(self._similarity @ self.neighbours.labelled, products, attributes)
        return having, self._similarity.sum(1)[products]

    def best_answers(self) -> pd.DataFrame:
        """The `answer` with most votes, for each `product` and `attribute`."""
        votes = self._votes.tocoo()
        attributes = self.neighbours.attributes[votes.col]
        order = np.argsort(-votes.data, kind="stable")
        cells = votes.row.astype(int) * self.neighbours.labelled.shape[1] + attributes
        best = order[np.unique(cells[order], return_index=True)[1]]
        return pd.DataFrame(
            {
                "product": votes.row[best].astype(int),
                "attribute": attributes[best],
                "answer": self.neighbours.answers[votes.col[best]],
            }
        )

    def support(self, candidates: pd.DataFrame) -> dict[str, Floats]:
        """The share of the votes for each answer, and how near the closest for and against are."""
        known, products = self.neighbours, candidates["product"].to_numpy()
        attributes, answers = candidates["attribute"].to_numpy(), candidates["answer"].to_numpy()
        columns = np.searchsorted(known.answers, answers) % len(known.answers)
        is_known = known.answers[columns] == answers
        votes, closest = self._similarity.power(VOTE_POWER), self._similarity.power(CLOSEST_POWER)
        votes_for = _at(self._votes, products, columns) * is_known
        all_votes = _at(votes @ known.labelled, products, attributes)
        closest_for = _at(closest @ known.answered, products, columns) * is_known
        closest_against = _at(closest @ known.labelled, products, attributes) - closest_for
        agreeing = _at(self._similarity @ known.answered, products, columns) * is_known
        return {
            "vote_share": votes_for / all_votes.clip(min=1e-12),
            "neighbour_share": agreeing / (self.having(products, attributes)[0] + 0.5),
            "closest_for": closest_for ** (1 / CLOSEST_POWER),
            "closest_against": closest_against.clip(min=0) ** (1 / CLOSEST_POWER),
        }

    @cached_property
    def _votes(self) -> sparse.csr_array:
        return self._similarity.power(VOTE_POWER) @ self.neighbours.answered


def fit_neighbours(
    vectors: sparse.csr_array, cells: pd.DataFrame, labels: pd.DataFrame, attribute_count: int
) -> Neighbours:
    """`cells` are the labelled products and attributes, and `labels` their right answers."""
    products = np.unique(cells["product"])
    by_feature = vectors[products].T.tocsr()
    is_telling = np.diff(by_feature.indptr) <= COMMON_FEATURE
    telling = sparse.diags_array(is_telling, dtype=np.float32) @ by_feature
    answers, first, columns = np.unique(labels["answer"], return_index=True, return_inverse=True)

    def marks(rows: pd.DataFrame, columns: Numbers, width: int) -> sparse.csr_array:
        places = np.searchsorted(products, rows["product"]), columns
        return sparse.csr_array((np.ones(len(rows), np.float32), places), (len(products), width))

    return Neighbours(
        telling.tocsr(),
        marks(labels, columns, len(answers)),
        marks(cells, cells["attribute"].to_numpy(), attribute_count),
        answers,
        labels["attribute"].to_numpy()[first],
    )


def _as_matrix(array: sparse.csr_array) -> sparse.csr_matrix:
    parts = array.data, np.int32(array.indices), np.int32(array.indptr)
    return sparse.csr_matrix(parts, array.shape)


def _at(matrix: sparse.csr_array, rows: Numbers, columns: Numbers) -> Floats:
    matrix.sort_indices()
    return np.asarray(matrix[rows, columns]) if len(rows) else np.zeros(0)
