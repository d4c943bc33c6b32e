"""Growing one tree on weighted rows: CART, with the best split first where splits are limited."""

from typing import NamedTuple

import numpy as np

from cadgui.arrays import Array
from cadgui.learn.kernels.simd import helper, inlined
from cadgui.learn.kernels.trees.cuts import Classes, cut_at_random, cut_by_class, cut_by_variance
from cadgui.learn.kernels.trees.few_cuts import (
    MOST_ROWS,
    SMALL_NODE,
    NodeRows,
    cut_among_few,
    gather,
)
from cadgui.learn.kernels.trees.ordering import order_by_filtering, order_by_marking

VARIANCE, GINI, ENTROPY, RANDOM = range(4)
"""How a column is cut. RANDOM, of extra trees, tries one threshold and judges it by Gini's."""
LEAF = -1
NODE = np.dtype(
    [
        ("threshold", np.float64),  # a row goes left if its value is at most this
        ("gain", np.float64),
        ("feature", np.int32),  # a column of the table, or LEAF
        ("left", np.int32),  # counted from the tree's root; the right child comes next
        ("depth", np.int32),
        ("start", np.int32),  # its rows are `Grower.rows[start:stop]`
        ("stop", np.int32),
    ],
    align=True,
)
_PURE = float(np.finfo(float).eps)
_PERFECT = 1 - 1e-6
"""A cut that removes this share of the impurity ends the search for a better one."""
_LARGE = 5
"""A node with over a fifth of the table's rows is put in order by filtering."""


class Grower(NamedTuple):
    """The table, the limits, and the working space that an ensemble's trees share."""

    values: Array
    """(features, rows), as are `order` and `ranks`."""
    order: Array
    ranks: Array
    levels: Array
    """From `find_levels`."""
    labels: Array
    """In ascending order."""
    columns: Array
    """Those that may be used. They are shuffled as they are drawn."""
    random: Array
    criterion: int
    splits: int
    depth: int
    min_samples_split: int
    predictors: int
    weights: Array
    """Of each row in the next tree, which leaves out those of no weight."""
    targets: Array
    """What VARIANCE fits."""
    centred: Array
    classes: Classes
    gathered: NodeRows
    rows: Array
    ordered: Array
    inside: Array
    waiting: Array
    """The leaves that could be split."""
    marks: Array


@helper
def uniform(state: Array) -> float:
    """The next number in [0, 1) of SplitMix64 (Steele, Lea and Flood 2014)."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    z = (state[0] ^ state[0] >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ z >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return np.int64((z ^ z >> np.uint64(31)) >> np.uint64(11)) * 2.0**-53


@helper
def grow_tree(grower: Grower, nodes: Array, shares: Array) -> int:
    """Fill `nodes`, and `shares` with each one's weight of each class. Return their number."""
    rows, waiting, sampled = grower.rows, grower.waiting, 0
    for row in range(len(rows)):
        rows[sampled] = row
        sampled += grower.weights[row] > 0
    nodes[0].start, nodes[0].stop, nodes[0].depth = 0, sampled, 0
    size, examined, queued = 1, 0, 0
    while True:
        for new in range(examined, size):
            _find_split(grower, nodes[new], shares[new], size // 2 < grower.splits)
            waiting[queued] = new
            queued += nodes[new].feature != LEAF
        if not queued or size // 2 == grower.splits:
            break
        queued -= 1
        chosen = queued
        if grower.splits < sampled - 1:
            for other in range(queued):
                if nodes[waiting[other]].gain > nodes[waiting[chosen]].gain:
                    chosen = other
        parent, left, right = nodes[waiting[chosen]], nodes[size], nodes[size + 1]
        waiting[chosen] = waiting[queued]
        column, own = grower.values[parent.feature], rows[parent.start : parent.stop]
        middle = parent.start + _partition(own, column, parent.threshold, grower.ordered)
        left.start, left.stop, right.start, right.stop = parent.start, middle, middle, parent.stop
        left.depth = right.depth = parent.depth + 1
        parent.left, examined, size = size, size, size + 2
    for unsplit in range(queued):
        nodes[waiting[unsplit]].feature = LEAF
    return size


@helper
def _partition(rows: Array, column: Array, threshold: float, spare: Array) -> np.int64:
    """Bring the rows that go left to the front, and return their number. Each side keeps order."""
    left = right = np.uint64(0)
    for i in range(len(rows)):
        rows[left] = spare[right] = row = rows[i]
        goes_left = np.uint64(column[row] <= threshold)
        left, right = left + goes_left, right + np.uint64(1) - goes_left
    for i in range(right):
        rows[left + i] = spare[i]
    return np.int64(left)


@inlined
def _find_split(grower: Grower, node: np.record, shares: Array, wanted: bool) -> None:
    """Fill the node's `shares` and, unless it must stay a leaf, its feature, threshold and gain."""
    rows, classes = grower.rows[node.start : node.stop], grower.classes
    weights, columns, criterion = grower.weights, grower.columns, grower.criterion
    node.feature, node.left, node.threshold, node.gain = LEAF, 0, 0, 0
    total, impurity = _summarise(grower, rows, shares)
    limited = len(rows) < grower.min_samples_split or node.depth >= grower.depth
    if not wanted or limited or impurity <= _PURE:
        return
    small, large = len(rows) <= SMALL_NODE, len(rows) * _LARGE > len(grower.rows)
    by_level, entropy, present = len(rows) <= MOST_ROWS, criterion == ENTROPY, 0
    ordered, best = grower.ordered[: len(rows)], -1.0
    for i in range(len(rows) * large):
        grower.inside[rows[i]] = 1
    pick = int(uniform(grower.random) * len(columns))
    for drawn in range(len(columns)):
        if best >= _PERFECT * impurity * total or (drawn >= grower.predictors and best >= 0):
            break
        if grower.predictors < len(columns):
            feature = columns[pick]
            columns[pick], columns[drawn] = columns[drawn], feature
            pick = drawn + 1 + int(uniform(grower.random) * (len(columns) - drawn - 1))
        else:  # In turn from a random one, which is kinder to the cache than a shuffle.
            feature, pick = columns[pick], pick + 1 if pick + 1 < len(columns) else 0
        column = grower.values[feature]
        if criterion == RANDOM:
            share = uniform(grower.random)
            gain, cut = cut_at_random(rows, column, weights, classes, share, total, best)
        elif small or (by_level and not np.isnan(grower.levels[feature, 0])):
            if not present:
                present = gather(grower.gathered, rows, weights, grower.centred, classes, total)
            gain, cut = cut_among_few(
                grower.gathered, rows, column, grower.levels[feature], classes,
                present * (criterion != VARIANCE), impurity * entropy, total, best,
            )  # fmt: skip
        else:
            if large:
                order_by_filtering(grower.order[feature], grower.inside, grower.ordered)
            else:
                order_by_marking(rows, grower.ranks[feature], grower.marks, ordered)
            if criterion == VARIANCE:
                gain, cut = cut_by_variance(ordered, column, weights, grower.centred, total, best)
            else:
                gain, cut = cut_by_class(
                    ordered, column, weights, grower.labels, classes, entropy, total, best
                )
        if gain > best:
            node.feature, node.threshold, node.gain, best = feature, cut, gain, gain
    for i in range(len(rows) * large):
        grower.inside[rows[i]] = 0


@inlined
def _summarise(grower: Grower, rows: Array, shares: Array) -> tuple[float, float]:
    """Prepare what the cuts need. Return the rows' weight, and their variance or impurity."""
    weights, targets, classes = grower.weights, grower.targets, grower.classes
    total, mean, impurity, i = 0.0, 0.0, 0.0, np.uint64(0)
    for c in range(len(shares)):
        own = 0.0
        while i < np.uint64(len(rows)) and grower.labels[rows[i]] == c:
            own += weights[rows[i]]
            mean += weights[rows[i]] * targets[rows[i]]
            i += np.uint64(1)
        classes.end[c], classes.total[c], total = i, own, total + own
    for c in range(len(shares)):
        shares[c] = classes.share[c] = share = classes.total[c] / total
        if grower.criterion == ENTROPY:
            classes.emphasis[c] = 1 / (share + _PURE)
            impurity += share * np.log(classes.emphasis[c]) if share < 1 else 0
        else:
            classes.emphasis[c] = 1
            impurity += share * (1 - share)
    if grower.criterion == VARIANCE:
        mean, impurity = mean / total, 0.0
        for at in range(len(rows)):
            deviation = targets[rows[at]] - mean
            grower.centred[rows[at]] = weights[rows[at]] * deviation
            impurity += grower.centred[rows[at]] * deviation
        impurity /= total
    return total, impurity


@helper
def find_leaves(tree: Array, values: Array, leaves: Array, walking: Array) -> None:
    """Fill `leaves` with the node in which each row of (features, rows) `values` ends.

    All rows go down one level at a time, so that none waits for its own previous step.
    """
    for row in range(values.shape[1]):
        leaves[row], walking[row] = 0, row
    count = np.uint64(values.shape[1] * (tree[0].feature != LEAF))
    while count:
        inner = np.uint64(0)
        for i in range(count):
            walker = walking[inner] = walking[i]
            node = tree[leaves[walker]]
            leaves[walker] = node.left + (values[np.uint32(node.feature), walker] > node.threshold)
            inner += np.uint64(tree[leaves[walker]].feature != LEAF)
        count = inner
