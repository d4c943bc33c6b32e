"""The best cut of one column that offers few, without putting the node's rows in order.

The candidates are the rows' own values in a small node, or else the levels of a binary or ordinal
column. Sixteen candidates at once sum the rows that lie above them, with no branch to mispredict.
"""

from typing import Any, NamedTuple

import numpy as np

from cadgui.arrays import Array
from cadgui.learn.kernels.simd import (
    LANES,
    if_less,
    inlined,
    largest,
    load,
    logarithm,
    repeat,
    store,
)
from cadgui.learn.kernels.trees.cuts import Classes

SMALL_NODE = 32
"""Up to here, work in the square of the rows is quicker than putting them in order."""
MOST_ROWS = 4096
"""Sums are float32, and lose too many digits over more."""
_LIGHTEST = 1e-30
_NEGLIGIBLE = 1e-6
"""Of a node's weight: a lighter side is mostly rounding."""


class NodeRows(NamedTuple):
    """The node's rows side by side, with weights that sum to one."""

    values: Array
    weights: Array
    centred: Array
    above: Array
    """A vector for each class present: its weight above each candidate."""
    present: Array
    """The classes that the node has rows of. Deep in a tree they are few."""


def find_levels(ascending: Array) -> Array:
    """(features, LANES): the values below each sorted column's greatest, or NaN if it has more."""
    rises = ascending[:, :-1] < ascending[:, 1:]
    few = rises.sum(axis=1) <= LANES
    levels = np.full((len(few), LANES), np.nan, np.float32)
    below = np.sort(np.where(rises[few], ascending[few, :-1], np.inf), axis=1)[:, :LANES]
    levels[few] = np.pad(below, [(0, 0), (0, LANES - below.shape[1])], constant_values=np.inf)
    return levels


@inlined
def gather(
    node: NodeRows, rows: Array, weights: Array, centred: Array, classes: Classes, total: float
) -> int:
    """Fill `node`, and return how many classes are present."""
    scale, count = 1 / total, 0
    for i in range(len(rows)):
        node.weights[i] = weights[rows[i]] * scale + _LIGHTEST
        node.centred[i] = centred[rows[i]] * scale
    store(node.values, len(rows), repeat(np.inf))
    for c in range(len(classes.total)):
        node.present[count] = c
        count += classes.total[c] > 0
    return count


@inlined
def cut_among_few(
    node: NodeRows,
    rows: Array,
    column: Array,
    levels: Array,
    classes: Classes,
    present: int,
    entropy: float,
    total: float,
    best: float,
) -> tuple[float, float]:
    """As `cut_by_class` or, with no classes `present`, as `cut_by_variance`.

    `entropy` is the node's own, or zero for Gini's impurity.
    """
    values, offered = node.values, levels
    if np.isnan(levels[0]):
        offered = values[: len(rows)]
        for i in range(len(rows)):
            values[i] = column[rows[i]]
    top, lows = repeat(-np.inf), repeat(0)
    for at in range(0, len(offered), LANES):
        candidates, right, excess = load(offered, at), repeat(0), repeat(0)
        if present:
            start = np.uint32(0)
            for p in range(present):
                stop = classes.end[node.present[p]]
                above = _weight_above(candidates, column, rows, node.weights, start, stop)
                store(node.above, p * LANES, above)
                right, start = right + above, stop
            for p in range(present):
                c = node.present[p]
                surplus = load(node.above, p * LANES) - right * classes.share[c]
                excess = excess + surplus * surplus * classes.emphasis[c]
        else:
            for i in range(len(rows)):
                value = column[rows[i]]
                right = right + if_less(candidates, value, node.weights[i], 0)
                excess = excess + if_less(candidates, value, node.centred[i], 0)
            excess = excess * excess
        balance = right * (1 - right)
        gains = excess / if_less(balance, _NEGLIGIBLE, _NEGLIGIBLE, balance)
        if entropy and largest(gains) * total > best:
            gains = entropy - _entropy_after(node, classes, present, right)
        gains = if_less(0, right, gains, -np.inf)
        top, lows = if_less(top, gains, gains, top), if_less(top, gains, candidates, lows)
    if not largest(top) * total > best:
        return best, 0.0
    return _place_cut(top, lows, rows, column, values, total)


@inlined
def _weight_above(
    candidates: Any, column: Array, rows: Array, weights: Array, start: int, stop: int
) -> Any:
    """In two sums, since each addition waits for the one before."""
    even, odd, i, one = repeat(0), repeat(0), np.uint64(start), np.uint64(1)
    while i + one < stop:
        even = even + if_less(candidates, column[rows[i]], weights[i], 0)
        odd = odd + if_less(candidates, column[rows[i + one]], weights[i + one], 0)
        i += one + one
    if i < stop:
        even = even + if_less(candidates, column[rows[i]], weights[i], 0)
    return even + odd


@inlined
def _entropy_after(node: NodeRows, classes: Classes, present: int, right: Any) -> Any:
    entropy = _times_logarithm(right) + _times_logarithm(1 - right)
    for p in range(present):
        above, share = load(node.above, p * LANES), classes.share[node.present[p]]
        entropy = entropy - _times_logarithm(above) - _times_logarithm(share - above)
    return entropy


@inlined
def _times_logarithm(weight: Any) -> Any:
    return if_less(weight, _NEGLIGIBLE, 0, weight * logarithm(weight))


@inlined
def _place_cut(
    gains: Any, lows: Any, rows: Array, column: Array, values: Array, total: float
) -> tuple[float, float]:
    """The best gain with a row on its left, and the threshold midway to the next row."""
    least, high = np.float32(np.inf), repeat(-np.inf)
    for i in range(len(rows)):
        values[i] = value = column[rows[i]]
        least = value if value < least else least
    gains = if_less(lows, least, -np.inf, gains)
    gain = largest(gains)
    low = -np.float64(largest(if_less(gains, gain, -np.inf, 0 - lows)))
    for at in range(0, len(rows), LANES):
        nearer = if_less(low, load(values, at), 0 - load(values, at), -np.inf)
        high = if_less(high, nearer, nearer, high)
    return gain * total, (low - largest(high)) / 2
