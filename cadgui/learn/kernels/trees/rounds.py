"""The rounds of a forest or of boosting. Each sets the rows' weights or targets, and grows a tree.

A round fills `nodes` and `scores`, which is what a row that ends in each node adds to each class,
and returns the number of nodes that it used.
"""

import numpy as np

from cadgui.arrays import Array
from cadgui.learn.kernels.simd import LANES, helper, kernel
from cadgui.learn.kernels.trees.cuts import Classes
from cadgui.learn.kernels.trees.few_cuts import MOST_ROWS, NodeRows
from cadgui.learn.kernels.trees.tree import LEAF, Grower, find_leaves, grow_tree, uniform

ALL_ROWS, BAGGING, ADABOOST, RUSBOOST, LOGITBOOST, GENTLEBOOST = range(6)
_LEAST_WEIGHT = float(np.finfo(float).eps)


@kernel
def grow_rounds(
    values: Array,
    order: Array,
    ranks: Array,
    levels: Array,
    labels: Array,
    counts: Array,
    class_weights: Array,
    columns: Array,
    method: int,
    criterion: int,
    splits: int,
    depth: int,
    min_samples_split: int,
    predictors: int,
    rate: float,
    first: int,
    last: int,
    random: Array,
    memory: Array,
    nodes: Array,
    scores: Array,
) -> tuple[int, bool]:
    """Run rounds first..last-1. Return the nodes used, and whether later rounds would add nothing.

    `random` and `memory`, which is (classes, rows) and starts at zero, carry over to the next call.
    The rows stand class by class, and `counts` says how many each class has.
    """
    n, k = len(labels), len(counts)
    by_row, by_class = np.empty((3 + k, n), np.float64), np.empty((4, k), np.float64)
    lists, marks = np.empty((6, n + 1), np.uint32), np.empty((2, n // 64 + 1), np.uint64)
    few = np.empty((4, min(n, MOST_ROWS) + k * LANES), np.float32)
    grower = Grower(
        values, order, ranks, levels, labels, columns, random,
        criterion, splits, depth, min_samples_split, predictors,
        by_row[0], by_row[1], by_row[2],
        Classes(lists[4][:k], by_class[0], by_class[1], by_class[2], by_class[3]),
        NodeRows(few[0], few[1], few[2], few[3], lists[5]),
        lists[0][:n], lists[1], lists[2], lists[3], marks,
    )  # fmt: skip
    for row in range(n):
        grower.weights[row], grower.targets[row] = class_weights[labels[row]], labels[row]
        grower.inside[row] = grower.centred[row] = 0
    used = 0
    for turn in range(first, last):
        if method in (LOGITBOOST, GENTLEBOOST):
            gentle = method == GENTLEBOOST
            _find_gradients(labels, memory, gentle, by_row[3:])
            for c in range(1 if k == 2 else 0, k):
                for row in range(n):
                    grower.targets[row] = by_row[3 + c, row]
                size = grow_tree(grower, nodes[used:], scores[used:])
                tree = nodes[used : used + size]
                _take_newton_step(grower, tree, scores[used:], c, gentle, rate, memory[c])
                used += size
            continue
        if method == BAGGING:
            _bootstrap(counts, class_weights, random, memory, grower.weights)
        elif method != ALL_ROWS:
            _reweigh(labels, class_weights, turn == 0, memory[0], grower.weights)
        if method == RUSBOOST:
            _undersample(counts, class_weights, random, grower.weights)
        size = grow_tree(grower, nodes[used:], scores[used:])
        if method in (ADABOOST, RUSBOOST):
            find_leaves(nodes[used:], values, grower.ordered, grower.waiting)
            shares = scores[used : used + size]
            error = _vote(grower.ordered, labels, shares, rate, memory[0], memory[1])
            if error >= 1 - 1 / k and turn:
                continue
            if error == 0 or error >= 1 - 1 / k:
                return used + size, True
        used += size
    return used, False


@helper
def _bootstrap(
    counts: Array, class_weights: Array, random: Array, spare: Array, draws: Array
) -> None:
    """Draw as many rows as there are, each in proportion to its class's weight."""
    mass = 0.0
    for c in range(len(counts)):
        mass += counts[c] * class_weights[c]
    points, places = spare[0], spare[1]
    for i in range(len(draws)):
        draws[i], points[i], places[i] = 0, uniform(random) * mass, 0
    for c in range(len(counts)):  # Class by class, so that the draws are worked out in vectors.
        weight, count = class_weights[c], np.float64(counts[c])
        for i in range(len(draws)):
            passed = points[i] / weight
            passed = passed if passed > 0 else 0.0
            places[i] += passed if passed < count else count
            points[i] -= count * weight
    for i in range(len(draws)):
        draws[int(places[i]) - (places[i] >= len(draws))] += 1


@helper
def _reweigh(labels: Array, class_weights: Array, first: bool, boost: Array, out: Array) -> None:
    """Scale AdaBoost's weights to sum to one, and copy them out."""
    total = 0.0
    for row in range(len(labels)):
        if first:
            boost[row] = class_weights[labels[row]]
        total += boost[row]
    for row in range(len(labels)):
        share = boost[row] / total
        out[row] = boost[row] = share if share > _LEAST_WEIGHT else _LEAST_WEIGHT


@helper
def _undersample(counts: Array, class_weights: Array, random: Array, weights: Array) -> None:
    """Keep as many rows of each class as the rarest has. Class weights would favour it twice."""
    rarest, end = len(weights), 0
    for c in range(len(counts)):
        rarest = counts[c] if counts[c] < rarest else rarest
    for c in range(len(counts)):
        wanted, end = rarest, end + counts[c]
        for i in range(end - counts[c], end):
            kept = uniform(random) * (end - i) < wanted
            weights[i] *= kept / class_weights[c]
            wanted -= kept


@helper
def _vote(
    leaves: Array, labels: Array, scores: Array, rate: float, boost: Array, wrong: Array
) -> float:
    """Turn shares into SAMME's votes, and boost the rows that it missed. Return its error."""
    k, error, total = scores.shape[1], 0.0, 0.0
    for row in range(len(labels)):
        wrong[row] = _largest(scores[leaves[row]]) != labels[row]
        error += wrong[row] * boost[row]
        total += boost[row]
    error /= total
    ordinary = 0 < error < 1 - 1 / k
    say = rate * np.log((1 / error - 1) * (k - 1)) if ordinary else 1.0
    factor = np.exp(say) if ordinary else 1.0
    for row in range(len(labels)):
        boost[row] *= factor if wrong[row] else 1.0
    for node in range(len(scores)):
        called = _largest(scores[node])
        for c in range(k):
            scores[node, c] = say if c == called else -say / (k - 1)
    return error


@helper
def _largest(shares: Array) -> int:
    best = 0
    for c in range(1, len(shares)):
        best = c if shares[c] > shares[best] else best
    return best


@helper
def _find_gradients(labels: Array, margins: Array, gentle: bool, gradients: Array) -> None:
    """How fast each row's loss falls with each class's margin. Of two classes, the first's is 0."""
    for row in range(len(labels)):
        if gentle:
            sign = 2.0 * labels[row] - 1
            gradients[1, row] = sign * np.exp(-sign * margins[1, row])
            continue
        top, total = -np.inf, 0.0
        for c in range(len(margins)):
            top = margins[c, row] if margins[c, row] > top else top
        for c in range(len(margins)):
            gradients[c, row] = np.exp(margins[c, row] - top)
            total += gradients[c, row]
        for c in range(len(margins)):
            gradients[c, row] = (labels[row] == c) - gradients[c, row] / total


@helper
def _take_newton_step(
    grower: Grower, tree: Array, scores: Array, c: int, gentle: bool, rate: float, margins: Array
) -> None:
    """Give each leaf the step in class c's margin that most lowers its rows' loss."""
    k = scores.shape[1]
    for at in range(len(tree)):
        for other in range(k):
            scores[at, other] = 0
        if tree[at].feature != LEAF:
            continue
        rows, slope, curvature = grower.rows[tree[at].start : tree[at].stop], 0.0, 0.0
        for i in range(len(rows)):
            weight, gradient = grower.weights[rows[i]], grower.targets[rows[i]]
            slope += weight * gradient
            curvature += weight * abs(gradient) * (1 if gentle else 1 - abs(gradient))
        step = rate * slope / curvature if curvature > 1e-150 else 0.0
        if k == 2:
            scores[at, 0] = -step
        else:
            step *= (k - 1) / k
        scores[at, c] = step
        for i in range(len(rows)):
            margins[rows[i]] += step


@kernel
def add_scores(nodes: Array, scores: Array, values: Array, totals: Array) -> None:
    """Add every tree's scores of the (features, rows) `values` to (rows, classes) `totals`."""
    leaves, walking = np.empty(len(totals), np.uint32), np.empty(len(totals), np.uint32)
    for root in range(len(nodes)):
        if nodes[root].depth == 0:
            find_leaves(nodes[root:], values, leaves, walking)
            own = scores[root:]
            for c in range(totals.shape[1]):
                for row in range(len(totals)):
                    totals[row, c] += own[leaves[row], c]
