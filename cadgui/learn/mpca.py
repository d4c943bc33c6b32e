"""Multilinear principal component analysis (Lu, Plataniotis and Venetsanopoulos 2008)."""

from dataclasses import KW_ONLY, dataclass
from functools import reduce
from math import prod
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from cadgui.arrays import Array
from cadgui.errors import InputError
from cadgui.learn.task import Selection, Task
from cadgui.search.parameters import Count, Fraction


def mpca(task: Task, *, variance: Fraction = 0.97, components: Count = 50) -> Selection:
    """The selector: keep every column, and project the tensors."""
    training = task.training
    projection = MPCA(training.tensor_shape, variance=variance, components=components)
    return Selection(np.ones(training.width, bool), projection.fit(training.rows))


@dataclass(repr=False, eq=False)
class MPCA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Project tensors, one flattened in C order on each row of X, along each of their modes.

    Each mode keeps the fewest eigenvectors that exceed `variance` of its scatter, and the output
    is the `components` projected values of most variance. Without `tensor_shape` this is PCA.

    Fitted: `ranks_`, `mean_` (d,) and `projection_` (d, outputs).
    """

    tensor_shape: tuple[int, ...] | None = None
    _: KW_ONLY
    variance: float = 0.97
    components: int = 50

    def fit(self, X: Array, y: object = None) -> Self:
        X = validate_data(self, X, dtype=float, ensure_min_samples=2)
        shape = self.tensor_shape or X.shape[1:]
        if prod(shape) != X.shape[1]:
            raise InputError(f"{X.shape[1]} features do not make a tensor of shape {shape}.")
        if not np.ptp(X, axis=0).any():
            raise InputError("Every tensor is the same, so MPCA has nothing to find.")
        self.mean_ = X.mean(axis=0)
        tensors = (X - self.mean_).reshape(-1, *shape)
        bases = _bases(tensors, self.variance)
        self.ranks_ = tuple(basis.shape[1] for basis in bases)
        spread = _project(tensors, dict(enumerate(bases))).var(axis=0).ravel()
        kept = np.argsort(-spread, kind="stable")[: self.components]
        self.projection_ = np.column_stack(
            [
                reduce(np.kron, [basis[:, i] for basis, i in zip(bases, cell, strict=True)])
                for cell in np.transpose(np.unravel_index(kept, self.ranks_))
            ]
        )
        self._n_features_out = len(kept)
        return self

    def transform(self, X: Array) -> Array:
        check_is_fitted(self)
        return (validate_data(self, X, reset=False) - self.mean_) @ self.projection_


def _bases(tensors: Array, variance: float) -> list[Array]:
    bases = {}
    for mode in range(tensors.ndim - 1):
        values, vectors = _eigen(tensors, mode)
        rank = np.searchsorted(values.cumsum(), variance * values.sum(), side="right") + 1
        bases[mode] = vectors[:, :rank]
    for mode, basis in bases.items():
        others = {other: bases[other] for other in bases if other != mode}
        bases[mode] = _eigen(_project(tensors, others), mode)[1][:, : basis.shape[1]]
    return list(bases.values())


def _eigen(tensors: Array, mode: int) -> tuple[Array, Array]:
    """Of one mode's scatter, largest first, each vector's largest entry being positive."""
    unfolded = np.moveaxis(tensors, mode + 1, 0).reshape(tensors.shape[mode + 1], -1)
    values, vectors = np.linalg.eigh(unfolded @ unfolded.T)
    vectors *= np.sign(vectors[np.abs(vectors).argmax(axis=0), np.arange(len(values))])
    return values[::-1], vectors[:, ::-1]


def _project(tensors: Array, bases: dict[int, Array]) -> Array:
    for mode, basis in bases.items():
        tensors = np.moveaxis(np.tensordot(tensors, basis, (mode + 1, 0)), -1, mode + 1)
    return tensors
