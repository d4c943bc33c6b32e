"""Interpolation and convolution along each axis, as matrices of (outputs, inputs).

Only the wanted outputs get a row, so a lesion in a large scan costs what its own box does.
"""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from cadgui.arrays import Array

Interpolation = Literal["nearest", "linear", "cubic"]
Boundary = Literal["mirror", "nearest", "periodic", "zero"]

_PADDING: dict[str, Any] = {"mirror": "symmetric", "nearest": "edge", "periodic": "wrap"}
_SPLINE_REACH = 20  # A sample's pull on a cubic spline falls by 0.27 a step: to 4e-12 here.


def interpolation_matrix(positions: Array, size: int, method: Interpolation) -> Array:
    """Values at these fractional indices. Past the ends a spline mirrors; the others are level."""
    if method == "nearest":
        nearest = np.floor(positions + 0.5).astype(int).clip(0, size - 1)
        return _matrix(nearest[:, None], np.ones(1), size)
    if method == "linear":
        taps = np.floor(positions).astype(int)[:, None] + [0, 1]
        return _matrix(taps.clip(0, size - 1), 1 - abs(taps - positions[:, None]), size)
    first = max(int(positions.min()) - _SPLINE_REACH, 0)
    count = min(int(positions.max()) + _SPLINE_REACH + 1, size) - first
    at_samples, at_positions = (_b_splines(x, count) for x in (np.arange(count), positions - first))
    matrix = np.zeros((len(positions), size))
    matrix[:, first : first + count] = np.linalg.solve(at_samples.T, at_positions.T).T
    return matrix


def convolution_matrix(kernel: Array, outputs: slice, size: int, boundary: Boundary) -> Array:
    """Convolution with a kernel of odd length."""
    reach = len(kernel) // 2
    if boundary == "zero":
        source = np.pad(np.arange(size), reach, constant_values=size)
    else:
        source = np.pad(np.arange(size), reach, _PADDING[boundary])
    taps = source[np.arange(size)[outputs, None] + np.arange(len(kernel))]
    return _matrix(taps, kernel[::-1], size + 1)[:, :size]


def inputs_of(*terms: Sequence[Array]) -> tuple[slice, ...]:
    """The box of values that these sets of matrices, one for each axis, draw on."""
    used = (
        np.flatnonzero(np.vstack(matrices).any(axis=0)) for matrices in zip(*terms, strict=True)
    )
    return tuple(slice(int(each[0]), int(each[-1]) + 1) for each in used)


def along_axes(matrices: Sequence[Array], values: Array, box: tuple[slice, ...]) -> Array:
    """Apply a matrix along each axis of 2D or 3D `values`, which are the inputs within `box`."""
    *deep, down, across = (matrix[:, span] for matrix, span in zip(matrices, box, strict=True))
    values = down @ (values @ across.T)
    return np.tensordot(deep[0], values, 1) if deep else values


def _b_splines(positions: Array, size: int) -> Array:
    taps = np.floor(positions).astype(int)[:, None] + np.arange(-1, 3)
    gaps = abs(taps - positions[:, None])
    weights = ((2 - gaps) ** 3 - 4 * (1 - gaps).clip(0) ** 3) / 6
    period = max(2 * size - 2, 1)
    return _matrix(np.minimum(taps % period, -taps % period), weights, size)


def _matrix(taps: Array, weights: Array, size: int) -> Array:
    """From each output's inputs, which may repeat, and their weights."""
    cells = taps + size * np.arange(len(taps))[:, None]
    weights = np.broadcast_to(weights, taps.shape)
    return np.bincount(cells.ravel(), weights.ravel(), len(taps) * size).reshape(-1, size)
