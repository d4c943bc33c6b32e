"""The folds of one table, standardised and laid out for the compiled kernels."""

from dataclasses import dataclass
from math import comb, prod

import numpy as np
from sklearn.preprocessing import StandardScaler

from cadgui.arrays import Array
from cadgui.learn.classifiers.knn import Knn
from cadgui.learn.classifiers.method import Method
from cadgui.learn.classifiers.svm import MAX_ITERATIONS, Svm
from cadgui.learn.frozen import POLYNOMIAL_DEGREES, WEIGHTINGS, pairwise_scores
from cadgui.learn.kernels import knn, pairs, svm
from cadgui.learn.kernels.gram import RBF
from cadgui.learn.kernels.simd import LANES

_DEGREES = {"rbf": RBF, "linear": 1, **POLYNOMIAL_DEGREES}
_MOST_VALUES = 2**26
"""In the kernel cache, and in the stored pairs: 256 MB each."""
_WIDE = 100
"""With so many features most rows become support vectors, so all pairs are computed at once."""
_FARTHEST = 1e6
"""In standard deviations. Keeps a wild test value from overflowing float32."""


@dataclass(frozen=True)
class Fold:
    """A fold's rows, with the imputation and scaling that its training rows alone decide."""

    train: Array
    test: Array
    fill: Array
    centre: Array
    scale: Array

    @classmethod
    def fit(cls, X: Array, train: Array, test: Array) -> "Fold":
        rows = X[train]
        missing = np.isnan(rows)
        fill = np.zeros(X.shape[1])
        needed = np.isnan(X).any(axis=0) & ~missing.all(axis=0)
        if needed.any():
            fill[needed] = np.nanmedian(rows[:, needed], axis=0)
        scaler = StandardScaler().fit(np.where(missing, fill, rows))
        return cls(train, test, fill, scaler.mean_, scaler.scale_)

    def standardise(self, values: Array, columns: Array | slice) -> Array:
        """`values` holds any rows of these columns."""
        filled = np.where(np.isnan(values), self.fill[columns], values)
        return (filled - self.centre[columns]) / self.scale[columns]


def is_compiled(method: Method) -> bool:
    if isinstance(method, Knn):
        return method.metric == "euclidean" and method.k <= knn.MOST_NEIGHBOURS
    return isinstance(method, Svm)


class CompiledFolds:
    """`places` gives, for the folds' test rows end to end, each one's row in the result."""

    def __init__(self, X: Array, y: Array, folds: list[Fold], places: Array) -> None:
        self._tested = len(places)
        self._sizes = np.array([(len(fold.train), len(fold.test)) for fold in folds], np.int64)
        padded = -(-self._sizes // LANES) * LANES
        self._height = int(padded[:, 0].max())
        self._width = -(-int(padded.sum(axis=1).max()) // (2 * LANES)) * 2 * LANES
        self._tables = _aligned(len(folds), X.shape[1], self._width)
        self._tables[:] = 0
        self._labels, self._places = np.zeros((2, len(folds), self._width), np.int64)
        fold_places = np.split(places, self._sizes[:-1, 1].cumsum())
        for f, fold in enumerate(folds):
            for start, rows in [(0, fold.train), (padded[f, 0], fold.test)]:
                values = fold.standardise(X[rows], slice(None)).clip(-_FARTHEST, _FARTHEST)
                self._tables[f, :, start : start + len(rows)] = values.T
            self._labels[f, : len(fold.train)] = y[fold.train]
            self._places[f, : len(fold.test)] = fold_places[f]
        self._layout = self._tables, self._sizes, self._labels, self._places
        self._no_pairs = _aligned(len(folds), 0, self._width)
        self._kept: tuple[object, Array] = None, self._no_pairs

    def scores(self, columns: Array, method: Method, weights: Array, tuning: bool) -> Array:
        """`weights` is (folds, classes). `tuning` says that these columns will come again."""
        classes = weights.shape[1]
        packed = _aligned(self._width // LANES, len(columns) + 1, LANES)
        if isinstance(method, Knn):
            shares, power = np.zeros((self._tested, classes)), WEIGHTINGS.index(method.weights)
            knn.vote(*self._layout, weights, columns, packed, method.k, power, shares)
            return shares
        assert isinstance(method, Svm)
        degree = _DEGREES[method.kernel]
        known = self._pairs(columns, degree != RBF, packed, tuning)
        cache = _aligned(min(self._height, max(2, _MOST_VALUES // self._width)), self._width)
        margins = np.empty((self._tested, comb(classes, 2)))
        svm.solve(
            *self._layout, method.C * weights, columns, packed, known, cache,
            degree, method.gamma_for(len(columns)), MAX_ITERATIONS, margins,
        )  # fmt: skip
        return pairwise_scores(margins)

    def _pairs(self, columns: Array, products: bool, packed: Array, tuning: bool) -> Array:
        """All distances or products where that pays and they fit; otherwise none."""
        shape = len(self._tables), self._height, self._width
        if not (tuning or len(columns) >= _WIDE) or prod(shape) > _MOST_VALUES:
            return self._no_pairs
        key, (kept_key, known) = (products, columns.tobytes()), self._kept
        if key != kept_key:
            known = _aligned(*shape)
            pairs.fill_all(self._tables, self._sizes, columns, products, packed, known)
            if tuning:
                self._kept = key, known
        return known


def _aligned(*shape: int) -> Array:
    """An unfilled float32 array in which no vector straddles two cache lines."""
    size = prod(shape)
    spare = np.empty(size + LANES, np.float32)
    start = -spare.__array_interface__["data"][0] // 4 % LANES
    return spare[start : start + size].reshape(shape)
