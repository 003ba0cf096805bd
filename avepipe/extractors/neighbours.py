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
APPLIES_POWER = 8  # only the very nearest tell which attributes a product has
CLOSEST_POWER = 16  # a sum of such powers is nearly that of the greatest term

Numbers = NDArray[np.int64]
Floats = NDArray[np.float64]


class Neighbours(NamedTuple):
    vectors: sparse.csr_array  # by feature and labelled product
    answered: sparse.csr_array  # by product and answer
    labelled: sparse.csr_array  # by product and attribute; one that is said to be absent counts
    answers: NDArray[np.uint64]  # rising
    attributes: Numbers  # of each answer
    families: Numbers  # of each product


class Votes:
    """What each product's nearest neighbours say."""

    def __init__(self, neighbours: Neighbours, vectors: sparse.csr_array) -> None:
        self.neighbours = neighbours
        nearest = sp_matmul_topn(_as_matrix(vectors), _as_matrix(neighbours.vectors), NEAREST)
        self._similarity = _without_own_family(sparse.coo_array(nearest), vectors, neighbours)

    def having(self, products: Numbers, attributes: Numbers) -> tuple[Floats, Floats]:
        """The weight of the neighbours that have the attribute, and of them all."""
        weights = self._similarity.power(APPLIES_POWER)
        having = _at(weights @ self.neighbours.labelled, products, attributes)
        return having, weights.sum(1)[products]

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
        known = self.neighbours
        products = candidates["product"].to_numpy()
        attributes = candidates["attribute"].to_numpy()
        answers = candidates["answer"].to_numpy()
        columns = np.searchsorted(known.answers, answers) % len(known.answers)
        is_known = known.answers[columns] == answers
        votes = self._similarity.power(VOTE_POWER)
        closest = self._similarity.power(CLOSEST_POWER)
        votes_for = _at(self._votes, products, columns) * is_known
        all_votes = _at(votes @ known.labelled, products, attributes)
        closest_for = _at(closest @ known.answered, products, columns) * is_known
        closest_against = _at(closest @ known.labelled, products, attributes) - closest_for
        answering = _at(self._similarity @ known.labelled, products, attributes)
        agreeing = _at(self._similarity @ known.answered, products, columns) * is_known
        return {
            "vote_share": votes_for / all_votes.clip(min=1e-12),
            "neighbour_share": agreeing / (answering + 0.5),
            "closest_for": closest_for ** (1 / CLOSEST_POWER),
            "closest_against": closest_against.clip(min=0) ** (1 / CLOSEST_POWER),
        }

    @cached_property
    def _votes(self) -> sparse.csr_array:
        return self._similarity.power(VOTE_POWER) @ self.neighbours.answered


def fit_neighbours(
    vectors: sparse.csr_array, cells: pd.DataFrame, labels: pd.DataFrame, attribute_count: int
) -> Neighbours:
    """Index the labelled `cells` and their right answers, which are the `labels`."""
    products, first_cells = np.unique(cells["product"], return_index=True)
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
        cells["family"].to_numpy()[first_cells],
    )


def _without_own_family(
    nearest: sparse.coo_array, vectors: sparse.csr_array, neighbours: Neighbours
) -> sparse.csr_array:
    """Drop the neighbours that are the product itself, which says nothing of its own gap.

    Nor may its variants, since confidence is measured on products whose family is unseen.
    """
    is_searched = np.diff(neighbours.vectors.indptr) > 0
    is_itself = nearest.data > 0.99 * (vectors.power(2) @ is_searched)[nearest.row]
    families = neighbours.families[nearest.col]
    own_family = np.full(vectors.shape[0], -1)
    own_family[nearest.row[is_itself]] = families[is_itself]
    is_kept = families != own_family[nearest.row]
    places = nearest.row[is_kept], nearest.col[is_kept]
    return sparse.csr_array((nearest.data[is_kept], places), nearest.shape, dtype=np.float64)


def _as_matrix(array: sparse.csr_array) -> sparse.csr_matrix:
    parts = array.data, np.int32(array.indices), np.int32(array.indptr)
    return sparse.csr_matrix(parts, array.shape)


def _at(matrix: sparse.csr_array, rows: Numbers, columns: Numbers) -> Floats:
    matrix.sort_indices()
    return np.asarray(matrix[rows, columns]) if len(rows) else np.zeros(0)
