"""Linear models: SVMs with only their larger weights kept, and principal components."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

LEAST_WEIGHT, MOST_WEIGHTS = 0.02, 3_000  # of a class; the rest are dropped
TOLERANCE = 0.5  # a fit to 0.1 takes half as long again, and moves a margin by 0.01

Linear = tuple[sparse.csr_array, NDArray[np.float64]]  # weights by class and feature, and biases


def one_against_the_rest(
    rows: sparse.csr_array, truth: NDArray[np.bool_], importance: Any = None
) -> Linear:
    from sklearn.svm import LinearSVC

    used, compact = np.unique(rows.indices, return_inverse=True)
    _, biases = constant(rows, truth.all(0))
    varying = np.flatnonzero(truth.any(0) & ~truth.all(0))
    if not len(varying) or not len(used):
        return constant(rows, truth.all(0))
    compacted = sparse.csr_array(
        (rows.data.astype(float), np.int32(compact), np.int32(rows.indptr))
    )
    # Where each row has one class, one call fits them all, and checks the rows only once.
    is_single = len(varying) > 2 and (truth.sum(1) == 1).all()
    with warnings.catch_warnings(action="ignore"):  # that it stopped early, or has rare classes
        svms = [
            LinearSVC(C=0.25, tol=TOLERANCE, dual=True, max_iter=100, random_state=0).fit(
                compacted, target, importance
            )
            for target in ([truth.argmax(1)] if is_single else truth[:, varying].T)
        ]
    weights = np.vstack([svm.coef_ for svm in svms])
    biases[varying] = np.hstack([svm.intercept_ for svm in svms])
    least = np.sort(np.abs(weights), axis=1)[:, -MOST_WEIGHTS:][:, :1].clip(min=LEAST_WEIGHT)
    row, column = np.nonzero(np.abs(weights) >= least)
    places = (varying[row], used[column])
    shape = (truth.shape[1], rows.shape[1])
    return sparse.csr_array((weights[row, column].astype(np.float32), places), shape), biases


def constant(rows: sparse.csr_array, truth: Any) -> Linear:
    return sparse.csr_array((len(truth), rows.shape[1])), np.where(truth, 1.0, -1.0)


def principal_components(matrix: NDArray[np.float32], size: int) -> NDArray[np.float32]:
    """Each row, reduced to at most `size` columns. The column that varies most comes first."""
    centred = matrix - matrix.mean(0)
    _, axes = np.linalg.eigh(centred.T @ centred)
    reduced: NDArray[np.float32] = centred @ axes[:, ::-1][:, :size]
    return np.ascontiguousarray(reduced)
