"""From a table's columns to the log-odds that each row is right: a linear model, and boosted trees.

The linear model starts from fixed coefficients, and the trees from the linear model. So with few
labels the fixed order serves, and with many it hardly matters.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import expit

from avepipe.errors import InputError

FOLDS = 5
MOST_ROWS = 250_000  # that trees are grown on
MOST_TREES = 250
PATIENCE = 15
LEAST_ROWS_FOR_TREES = 1_000
TREES = {
    "objective": "binary",
    "learning_rate": 0.12,
    "num_leaves": 31,
    "min_data_in_leaf": 40,
    "lambda_l2": 10,
    "feature_fraction": 0.6,
    "max_bin": 63,
    "use_missing": False,
    "deterministic": True,
    "force_col_wise": True,
    "verbosity": -1,
}

Floats = NDArray[np.float64]


class Features(NamedTuple):
    """The columns that a ranker reads."""

    coefficients: dict[str, float]  # of the linear model, before any label has moved them
    intercept: float
    rising: Sequence[str] = ()  # more of these must not lower a row's rank
    falling: Sequence[str] = ()
    free: Sequence[str] = ()

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys([*self.coefficients, *self.rising, *self.falling, *self.free]))


@dataclass(frozen=True)
class Ranker:
    coefficients: dict[str, float]
    intercept: float
    columns: Sequence[str] = ()  # that the trees read
    trees: bytes | None = None  # an ONNX graph, so that workers need no LightGBM

    def rank(self, table: pd.DataFrame) -> Floats:
        ranks: Floats = _matrix(table, [*self.coefficients]) @ [*self.coefficients.values()]
        if self.trees and len(table):
            ranks += self._session.run(None, {"rows": _matrix(table, self.columns)})[0][:, 0]
        return ranks + self.intercept

    def save(self, folder: Path, name: str) -> dict[str, Any]:
        """Save the trees, and return the settings that `load_ranker` needs."""
        if self.trees:
            (folder / f"{name}.onnx").write_bytes(self.trees)
        return {
            "coefficients": self.coefficients,
            "intercept": self.intercept,
            "columns": list(self.columns),
        }

    @cached_property
    def _session(self) -> Any:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        return onnxruntime.InferenceSession(self.trees, options, ["CPUExecutionProvider"])


def load_ranker(folder: Path, name: str, stored: Mapping[str, Any]) -> Ranker:
    trees = (folder / f"{name}.onnx").read_bytes() if stored["columns"] else None
    return Ranker(**stored, trees=trees)


def fixed_ranker(features: Features) -> Ranker:
    return Ranker(features.coefficients, features.intercept)


def fit_ranker(table: pd.DataFrame, features: Features) -> tuple[Ranker, Floats]:
    """Fit a ranker on rows with `is_right`, `weight`, `family` and `fold`.

    Also returns each row's rank by a ranker that did not see its fold.
    """
    if table.empty:
        return fixed_ranker(features), np.zeros(0)
    families = pd.util.hash_array(table["family"].to_numpy()) / 2**64
    sample = table[families < MOST_ROWS / len(table)]
    ranks = np.zeros(len(table))
    tree_count = None
    for fold in np.unique(table["fold"]):
        is_seen = sample["fold"] != fold
        is_judged = (table["fold"] == fold).to_numpy()
        ranker, tree_count = _fit(sample[is_seen], features, tree_count)
        ranks[is_judged] = ranker.rank(table[is_judged])
    return _fit(sample, features, tree_count)[0], ranks


def fit_logistic(
    columns: Floats | sparse.csr_array, is_right: Floats, weights: Floats, offsets: Floats
) -> Floats:
    """Coefficients that add to the `offsets`. A standard normal prior draws each to zero."""
    from scipy.optimize import minimize

    # The search is far quicker where each coefficient bends the loss alike.
    scales = (1 + (columns**2).T @ weights / 4) ** -0.5

    def loss(scaled: Floats) -> tuple[float, Floats]:
        coefficients = scaled * scales
        odds = offsets + columns @ coefficients
        total = (
            weights @ (np.logaddexp(0, odds) - is_right * odds) + coefficients @ coefficients / 2
        )
        return total, (columns.T @ (weights * (expit(odds) - is_right)) + coefficients) * scales

    start = np.zeros(columns.shape[1])
    options = {"ftol": 1e-6}
    fitted: Floats = minimize(loss, start, jac=True, method="L-BFGS-B", options=options).x * scales
    return fitted


def _fit(rows: pd.DataFrame, features: Features, tree_count: int | None) -> tuple[Ranker, int]:
    """Fit one ranker. With no `tree_count`, early stopping on one fold chooses it."""
    fixed = fixed_ranker(features)
    names = list(features.coefficients)
    columns = np.column_stack([_matrix(rows, names), np.ones(len(rows))])
    is_right = rows["is_right"].to_numpy(float)
    weights = rows["weight"].to_numpy()
    *changes, shift = fit_logistic(columns, is_right, weights, fixed.rank(rows)).round(4).tolist()
    coefficients = {n: fixed.coefficients[n] + c for n, c in zip(names, changes, strict=True)}
    linear = Ranker(coefficients, fixed.intercept + shift)
    if tree_count == 0 or len(rows) < LEAST_ROWS_FOR_TREES or rows["fold"].nunique() < 2:
        return linear, 0
    booster = _boosted(rows, features, linear, tree_count)
    trees = _as_onnx(booster.dump_model()["tree_info"], len(features.columns))
    ranker = Ranker(coefficients, linear.intercept, features.columns, trees)
    return ranker, tree_count or booster.best_iteration


def _boosted(rows: pd.DataFrame, features: Features, linear: Ranker, tree_count: int | None) -> Any:
    try:
        import lightgbm
    except OSError as error:
        raise InputError(
            f"LightGBM cannot be loaded: {error}. Install OpenMP "
            "(apt install libgomp1, or brew install libomp)."
        ) from None

    def dataset(part: pd.DataFrame) -> Any:
        return lightgbm.Dataset(
            _matrix(part, features.columns),
            part["is_right"].to_numpy(float),
            weight=part["weight"].to_numpy(),
            init_score=linear.rank(part),
        )

    slopes = [(n in features.rising) - (n in features.falling) for n in features.columns]
    settings = TREES | {"monotone_constraints": slopes}
    if tree_count:
        return lightgbm.train(settings, dataset(rows), tree_count)
    is_judged = rows["fold"] == rows["fold"].max()
    stop = lightgbm.early_stopping(PATIENCE, verbose=False, min_delta=1e-4)
    learned = dataset(rows[~is_judged])
    judged = dataset(rows[is_judged])
    return lightgbm.train(settings, learned, MOST_TREES, [judged], callbacks=[stop])


def _as_onnx(trees: Sequence[Mapping[str, Any]], width: int) -> bytes:
    from onnx import TensorProto, helper

    nodes = [
        (number, *node)
        for number, tree in enumerate(trees)
        for node in _nodes(tree["tree_structure"])
    ]
    tree, node, feature, threshold, left, right, value = map(list, zip(*nodes, strict=True))
    leaves = [place for place, leaf in enumerate(value) if leaf is not None]
    ensemble = helper.make_node(
        "TreeEnsembleRegressor",
        ["rows"],
        ["ranks"],
        domain="ai.onnx.ml",
        n_targets=1,
        nodes_treeids=tree,
        nodes_nodeids=node,
        nodes_featureids=feature,
        nodes_values=threshold,
        nodes_modes=["BRANCH_LEQ" if leaf is None else "LEAF" for leaf in value],
        nodes_truenodeids=left,
        nodes_falsenodeids=right,
        target_treeids=[tree[place] for place in leaves],
        target_nodeids=[node[place] for place in leaves],
        target_ids=[0] * len(leaves),
        target_weights=[float(value[place]) for place in leaves],
    )
    rows = helper.make_tensor_value_info("rows", TensorProto.FLOAT, [None, width])
    ranks = helper.make_tensor_value_info("ranks", TensorProto.FLOAT, [None, 1])
    graph = helper.make_graph([ensemble], "ranker", [rows], [ranks])
    operators = [helper.make_opsetid("", 21), helper.make_opsetid("ai.onnx.ml", 3)]
    model = helper.make_model(graph, opset_imports=operators, ir_version=10)
    return bytes(model.SerializeToString())


def _nodes(root: Mapping[str, Any]) -> Iterator[tuple[int, int, float, int, int, float | None]]:
    """Each node's number, feature, threshold, two children, and value if it is a leaf."""
    queue = [root]
    for number, node in enumerate(queue):
        if "leaf_value" in node:
            yield number, 0, 0.0, 0, 0, node["leaf_value"]
        else:
            queue += [node["left_child"], node["right_child"]]
            split = node["split_feature"], float(node["threshold"])
            yield number, *split, len(queue) - 2, len(queue) - 1, None


def _matrix(table: pd.DataFrame, columns: Sequence[str]) -> NDArray[np.float32]:
    """These columns as a float32 matrix."""
    matrix = np.empty((len(table), len(columns)), np.float32)
    for place, name in enumerate(columns):
        matrix[:, place] = table[name].to_numpy()
    return matrix
