"""A trained classifier as plain arrays, which predicts without scikit-learn and runs no code.

Scores are (rows, classes), and their argmax is the prediction. Neighbours, forests and naive
Bayes give shares that sum to one. The others give margins: (-f, f) with two classes.
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations
from math import isqrt
from typing import Any, Literal, get_args

import numpy as np

from cadgui.arrays import Array
from cadgui.errors import InputError

NOT_CONVERGED = "The classifier reached its limit of iterations before converging."
ESTIMATOR = "estimator"
"""The kind of a user's classifier that scores by its own code, as scikit-learn's do."""
NOT_STORABLE = "This classifier cannot be stored as plain arrays, so this arm gives no model file."
UNWEIGHTED = "The classifier takes no weights, so the classes were not weighted in it."
_ROWS_AT_ONCE = 256
_VECTORS = {
    "class_weights", "feature", "hidden_intercept", "intercept", "labels", "priors", "roots",
    "threshold",
}  # fmt: skip
"""The other arrays are matrices."""
POLYNOMIAL_DEGREES = {"quadratic": 2, "cubic": 3}
DENSITY_KERNELS: dict[str, Callable[[Array], Array]] = {
    "gaussian": lambda u: np.exp(-0.5 * u * u) / np.sqrt(2 * np.pi),
    "box": lambda u: 0.5 * (np.abs(u) < 1),
    "epanechnikov": lambda u: 0.75 * np.maximum(1 - u * u, 0),
    "triangle": lambda u: np.maximum(1 - np.abs(u), 0),
}
Metric = Literal[
    "euclidean", "cityblock", "chebyshev", "minkowski", "mahalanobis",
    "cosine", "correlation", "spearman", "hamming", "jaccard",
]  # fmt: skip
Weighting = Literal["equal", "inverse", "squared-inverse"]
METRICS = get_args(Metric)
WEIGHTINGS = get_args(Weighting)
"""A weighting's position is the power of the distance by which a vote is divided."""


@dataclass(frozen=True)
class Frozen:
    """`settings` and `arrays` are the arguments of the function that `kind` names."""

    kind: str
    settings: dict[str, Any]
    arrays: dict[str, Array]
    note: str = ""
    """Where training could not do as its parameters asked. It is not stored."""

    @property
    def holds_training_rows(self) -> bool:
        return "rows" in self.arrays

    def scores(self, X: Array) -> Array:
        """(n, features) -> (n, classes). Content that makes no sense raises InputError."""
        X = np.asarray(X, dtype=float)
        try:
            # An empty array, or an extra axis, could ask for any amount of work in a few bytes.
            for name, array in self.arrays.items():
                if not array.size or array.ndim != (1 if name in _VECTORS else 2):
                    raise ValueError(f"{name} has the wrong shape")
            parts = [
                _KINDS[self.kind](X[start : start + _ROWS_AT_ONCE], **self.settings, **self.arrays)
                for start in range(0, max(len(X), 1), _ROWS_AT_ONCE)
            ]
            return _per_class(np.concatenate(parts))
        except Exception as error:  # numpy has many ways to say that arrays do not fit
            raise InputError(
                "The model's classifier is damaged or does not fit these features. "
                "Use a fresh copy of the model."
            ) from error


@dataclass(frozen=True)
class FrozenPipeline:
    """Imputation, standardisation, any projection and the classifier, on the selected features."""

    fill: Array
    centre: Array
    scale: Array
    projection: Array | None
    classifier: Frozen

    @property
    def input_count(self) -> int:
        return len(self.fill) if self.projection is None else self.projection.shape[1]

    def scores(self, values: Array) -> Array:
        """(n, selected features), NaN where unknown, to (n, classes)."""
        scaled = (np.where(np.isfinite(values), values, self.fill) - self.centre) / self.scale
        projected = scaled if self.projection is None else scaled @ self.projection
        return self.classifier.scores(projected)


def pairwise_scores(margins: Array) -> Array:
    """Class scores from (n, pairs) one-against-one margins, positive for a pair's later class.

    The class with most wins leads, and the earliest on a tie, as in libsvm. Within one class's
    column, equal wins are ordered by the summed margin.
    """
    if margins.shape[1] == 1:
        # Not np.finfo's, which is a long double on Windows once nibabel has been imported.
        return _per_class(np.where(margins == 0, sys.float_info.min, margins))
    k = (1 + isqrt(1 + 8 * margins.shape[1])) // 2
    wins, total = np.zeros((2, k, len(margins)))
    for (earlier, later), margin in zip(combinations(range(k), 2), margins.T, strict=True):
        wins[earlier] += margin < 0
        wins[later] += margin >= 0
        total[earlier] -= margin
        total[later] += margin
    confidence = 0.5 + 0.49 * total / (1 + np.abs(total))
    return wins.T + (confidence.T + np.arange(k)[::-1]) / k


def _per_class(scores: Array) -> Array:
    _, columns = scores.shape
    return np.concatenate([-scores, scores], axis=1) if columns == 1 else scores


def _linear(X: Array, weights: Array, intercept: Array) -> Array:
    return X @ weights + intercept


def _linear_svm(X: Array, weights: Array, intercept: Array) -> Array:
    return pairwise_scores(_linear(X, weights, intercept))


def _kernel_svm(
    X: Array, kernel: str, gamma: float, rows: Array, weights: Array, intercept: Array
) -> Array:
    products = X @ rows.T
    if kernel == "rbf":
        squared = (X * X).sum(axis=1)[:, None] + (rows * rows).sum(axis=1) - 2 * products
        # Rounding would otherwise part a row from its own copy when gamma is huge.
        close = np.nonzero(squared < 1e-6)
        squared[close] = ((X[close[0]] - rows[close[1]]) ** 2).sum(axis=1)
        similarity = np.exp(-float(gamma) * squared)
    else:
        similarity = (float(gamma) * products + 1) ** POLYNOMIAL_DEGREES[kernel]
    return _linear_svm(similarity, weights, intercept)


def _network(
    X: Array, hidden_weights: Array, hidden_intercept: Array, weights: Array, intercept: Array
) -> Array:
    logistic = 0.5 + 0.5 * np.tanh(0.5 * _linear(X, hidden_weights, hidden_intercept))
    return _linear(logistic, weights, intercept)


def _trees(
    X: Array, roots: Array, feature: Array, threshold: Array, children: Array, values: Array
) -> Array:
    """The sum of the `values` of each tree's leaf. A leaf's feature is negative."""
    # Where no node can be reached in two ways, no walk can go round in a circle.
    reached = np.concatenate([roots, children[feature >= 0].ravel()])
    if reached.min() < 0 or reached.max() >= len(feature) or np.bincount(reached).max() > 1:
        raise ValueError("the nodes do not form trees")
    X = X.astype(np.float32)  # the precision at which thresholds are placed
    nodes = np.tile(roots, len(X))
    walking = np.flatnonzero(feature[nodes] >= 0)
    while len(walking):
        at = nodes[walking]
        right = X[walking // len(roots), feature[at]] > threshold[at]
        nodes[walking] = at = children[at, right.astype(int)]
        walking = walking[feature[at] >= 0]
    return values[nodes.reshape(len(X), len(roots))].sum(axis=1)


def _normal_densities(X: Array, means: Array, variances: Array) -> Array:
    return -0.5 * ((X[:, None] - means) ** 2 / variances + np.log(variances))


def _kernel_densities(X: Array, density: str, rows: Array, labels: Array, widths: Array) -> Array:
    heights = np.empty((len(X), *widths.shape))
    for c, width in enumerate(widths):
        members = rows[labels == c] / width
        for i, x in enumerate(X / width):
            heights[i, c] = DENSITY_KERNELS[density](members - x).sum(axis=0)
        heights[:, c] /= len(members) * width
    return np.log(np.maximum(heights, 1e-12))


def log_densities(X: Array, **model: Any) -> Array:
    """(n, classes, features), from naive Bayes' settings and its arrays other than the priors."""
    return _kernel_densities(X, **model) if "density" in model else _normal_densities(X, **model)


def posterior(log_likelihood: Array, priors: Array) -> Array:
    joint = priors * np.exp(log_likelihood - log_likelihood.max(axis=1, keepdims=True))
    return joint / joint.sum(axis=1, keepdims=True)


def _naive_bayes(X: Array, priors: Array, **model: Any) -> Array:
    return posterior(log_densities(X, **model).sum(axis=2), priors)


def _neighbours(
    X: Array,
    k: int,
    weights: str,
    metric: str,
    rows: Array,
    labels: Array,
    class_weights: Array,
    whitening: Array | None = None,
) -> Array:
    """Each class's share of the votes. Of equally distant rows, the earliest are taken."""
    distances = _distances(embed(X, metric, whitening), rows, metric)
    limit = np.partition(distances, k - 1, axis=1)[:, k - 1, None]
    nearer, level = distances < limit, distances == limit
    places_left = k - nearer.sum(axis=1, keepdims=True)
    chosen = np.nonzero(nearer | (level & (level.cumsum(axis=1) <= places_left)))[1].reshape(-1, k)
    near = np.take_along_axis(distances, chosen, axis=1)
    # Beside an exact match, which counts as 1e-30 away, any other weighted vote vanishes.
    votes = np.maximum(near, 1e-30) ** -WEIGHTINGS.index(weights)
    totals = np.zeros((len(X), len(class_weights)))
    np.add.at(totals, (np.arange(len(X))[:, None], labels[chosen]), votes)
    totals *= class_weights
    return totals / totals.sum(axis=1, keepdims=True)


def embed(X: Array, metric: str, whitening: Array | None) -> Array:
    """The rows as the metric compares them."""
    if whitening is not None:
        # Unlike a BLAS product, this rounds a row alike in any batch, so ties stay ties.
        return np.einsum("nd,de->ne", np.ascontiguousarray(X), whitening)
    if metric == "spearman":
        ranks = [
            ordered.searchsorted(row, "left") + ordered.searchsorted(row, "right")
            for row, ordered in zip(X, np.sort(X, axis=1), strict=True)
        ]
        return np.array(ranks, dtype=float).reshape(X.shape)
    return X


def _distances(X: Array, rows: Array, metric: str) -> Array:
    from scipy.spatial.distance import cdist  # slow to import, and most models never need it

    if metric not in METRICS:
        raise ValueError(f"unknown metric {metric}")
    name = {"mahalanobis": "euclidean", "spearman": "correlation"}.get(metric, metric)
    distances = cdist(X, rows, name, **({"p": 3} if metric == "minkowski" else {}))
    # An angle to a row of zeros, or a correlation with a constant row, is undefined.
    distances[np.isnan(distances)] = 1
    distances[distances < 1e-14] = 0
    return distances


_KINDS: dict[str, Callable[..., Array]] = {
    "linear": _linear,
    "linear-svm": _linear_svm,
    "kernel-svm": _kernel_svm,
    "network": _network,
    "trees": _trees,
    "neighbours": _neighbours,
    "normal-bayes": _naive_bayes,
    "kernel-bayes": _naive_bayes,
}
