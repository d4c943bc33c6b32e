"""Newton steps on an SVM's free rows, for where moving two rows at a time makes slow progress.

With a large C on overlapping classes, the objective is nearly flat along directions that involve
many rows. Pairs zigzag along them for thousands of steps; a Newton step goes straight to a bound.
"""

from typing import NamedTuple

import numpy as np

from cadgui.arrays import Array
from cadgui.learn.kernels.gram import Gram, fetch
from cadgui.learn.kernels.simd import helper

MOST_FREE = 64
"""A step's work grows with the cube of the free rows."""
_RIDGE = 2e-6
"""Of each row's own diagonal entry. Rounded to float32, a singular kernel matrix is indefinite."""


class FreeRows(NamedTuple):
    """Working space for the rows whose weights lie between their bounds."""

    rows: Array
    moving: Array
    """Places in `rows`, of those that have not reached a bound."""
    kernel: Array
    factor: Array
    gradient: Array
    direction: Array
    start: Array
    """Each one's weight before the steps."""
    exact: Array
    """Every row's residual in float64, since a flat direction's terms nearly cancel."""


@helper
def settle(
    free: FreeRows, count: int, gram: Gram, beta: Array, lower: Array, upper: Array, residual: Array
) -> int:
    """Lower the objective over `free.rows[:count]`, and return how many reached no bound."""
    rows, moving, direction = free.rows, free.moving, free.direction
    for a in range(count):
        own = gram.cache[fetch(gram, rows[a], np.int64(-1))]
        for b in range(count):
            free.kernel[a, b] = own[rows[b]]
        moving[a], free.gradient[a], free.start[a] = a, residual[rows[a]], beta[rows[a]]
    size = count
    while size > 1 and _find_direction(free, size):
        length, blocked, bound = 1.0, -1, 0.0
        for a in range(size):
            row = rows[moving[a]]
            limit = upper[row] if direction[a] > 0 else lower[row]
            if abs(limit - beta[row]) < length * abs(direction[a]):
                length, blocked, bound = (limit - beta[row]) / direction[a], a, limit
        for a in range(size):
            row, step = rows[moving[a]], length * direction[a]
            beta[row] = bound if a == blocked else beta[row] + step
            for b in range(count):
                free.gradient[b] -= step * free.kernel[moving[a], b]
        if blocked < 0:
            break
        size -= 1
        moving[blocked] = moving[size]
    _update_residuals(free, count, gram, beta, residual)
    return size


@helper
def _update_residuals(free: FreeRows, count: int, gram: Gram, beta: Array, residual: Array) -> None:
    exact = free.exact
    for row in range(gram.width):
        exact[row] = residual[row]
    for a in range(count):
        own = gram.cache[fetch(gram, free.rows[a], np.int64(-1))]
        change = beta[free.rows[a]] - free.start[a]
        for row in range(gram.width):
            exact[row] -= change * own[row]
    for row in range(gram.width):
        residual[row] = exact[row]


@helper
def _find_direction(free: FreeRows, size: int) -> bool:
    """Solve by Cholesky. The last moving row balances the others, so the weights' sum is kept."""
    kernel, factor, direction, moving = free.kernel, free.factor, free.direction, free.moving
    last = moving[size - 1]
    corner = kernel[last, last] * (1 + _RIDGE)
    for a in range(size - 1):
        i = moving[a]
        ridge = _RIDGE * kernel[i, i]
        for b in range(a + 1):
            j = moving[b]
            entry = kernel[i, j] - kernel[i, last] - kernel[last, j] + corner
            for c in range(b):
                entry -= factor[a, c] * factor[b, c]
            if b < a:
                factor[a, b] = entry / factor[b, b]
            elif entry + ridge > 0:
                factor[a, a] = np.sqrt(entry + ridge)
            else:
                return False
        entry = free.gradient[i] - free.gradient[last]
        for c in range(a):
            entry -= factor[a, c] * direction[c]
        direction[a] = entry / factor[a, a]
    direction[size - 1] = 0
    for a in range(size - 2, -1, -1):
        direction[a] /= factor[a, a]
        direction[size - 1] -= direction[a]
        for c in range(a):
            direction[c] -= factor[a, c] * direction[a]
    return True
