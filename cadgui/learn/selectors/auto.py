"""The recommended selector. It weighs a few dozen subsets, too few to fit the inner folds' noise.

Each candidate is a rule: the first so many features of an order. The order is made afresh in
every inner fold, so a rule is always judged on rows that had no say in its features.
"""

import numpy as np
from scipy.stats import rankdata
from sklearn.preprocessing import label_binarize

from cadgui.arrays import Array, Mask
from cadgui.learn.costs import auc_shortfall
from cadgui.learn.selectors.filters import correlation_ratio
from cadgui.learn.task import Selection, Task
from cadgui.search.coding import expand_mask
from cadgui.search.driver import Step

SIZE_RATIO = 1.6
SMOOTHING = 0.7
"""The width, in neighbouring sizes, over which costs are averaged."""
SIZE_PENALTY = 0.02
"""The AUC that keeping every feature has to earn."""
CAUTION = 0.3
"""The standard errors of AUC that it takes to move e-fold from the usual size."""
FEW_ROWS = 100
"""Below this, the inner split is drawn twice."""
GREEDY_PICKS = 128
KERNEL_ROWS = 450
SURVIVING = 0.7


def auto(task: Task) -> Selection:
    X, y, width = task.training.X, task.training.y, task.training.width
    usual = min(width / 4, len(y))
    sizes = _sizes(min(width, 16 * usual), task.settings.evaluations // len(ORDERINGS))
    folds = task.folds
    if len(y) < FEW_ROWS:
        folds = folds + task.training.folds(task.settings.inner_folds, task.seed + 2)
    costs = np.mean([_fold_costs(task, train, test, sizes) for train, test in folds], axis=0)
    which, size = _choose(costs, sizes, usual, width, np.bincount(y).min())

    def rule(rows: Array) -> Mask:
        order = ORDERINGS[which](rank_scores(X[rows]), y[rows])
        return expand_mask(np.ones(size, bool), order[:size], width)

    support = rule(np.arange(len(y)))
    # Reported as every search reports, so that arms compare.
    (cost,) = task.subset_costs(task.scorer(support), np.ones((1, size), bool)).tolist()
    task.record("select", Step(costs.size, costs.size, cost, cost, support))
    return Selection(support, reselect=rule)


def _sizes(largest: float, affordable: int) -> Array:
    count = min(int(np.log(largest / 2) / np.log(SIZE_RATIO)) + 2, affordable)
    sizes = np.geomspace(largest, min(2, largest), max(count, 1))
    return np.unique(sizes.round().astype(int))


def _fold_costs(task: Task, train: Array, test: Array, sizes: Array) -> list[Array]:
    """1 - AUC for each order and size."""
    X, y = task.training.X, task.training.y
    originals = train[train < len(y)]
    Z = rank_scores(X[originals])
    places = np.array([ordering(Z, y[originals]).argsort() for ordering in ORDERINGS])
    used = places.min(axis=0) < sizes[-1]
    scorer, cost = task.scorer(used, [(train, test)]), task.pulsed(auc_shortfall)
    return [scorer.costs(place[used] < sizes[:, None], cost) for place in places]


def _choose(costs: Array, sizes: Array, usual: float, width: int, rarest: int) -> tuple[int, int]:
    """The ordering's index and the size. The noisier the costs, the nearer the usual size."""
    steps = np.arange(len(sizes))
    window = np.exp(-0.5 * ((steps - steps[:, None]) / SMOOTHING) ** 2)
    smooth = costs @ window / window.sum(axis=0)
    standard_error = np.sqrt(max(smooth.min() * (1 - smooth.min()), 0) / rarest)
    penalty = SIZE_PENALTY * sizes / width + CAUTION * standard_error * abs(np.log(sizes / usual))
    which, step = np.unravel_index((smooth + penalty).argmin(), smooth.shape)
    return int(which), int(sizes[step])


def rank_scores(X: Array) -> Array:
    """Each column's ranks, standardised, so that no outlier or unit decides an order."""
    return _standardised(rankdata(X, axis=0))


def by_relevance_and_redundancy(Z: Array, y: Array) -> Array:
    """Next comes the feature that best separates the classes, less what an earlier one explains.

    This is the steadier order where rows are few and most features are noise.
    """
    relevance = correlation_ratio(Z, y)
    worth, picks = relevance.copy(), []
    for _ in range(min(GREEDY_PICKS, len(worth))):
        picks.append(pick := worth.argmax())
        explained = (Z[:, pick] @ Z / len(Z)) ** 2
        worth = np.minimum(worth, relevance * (1 - explained))
        worth[pick] = -np.inf
    rest = np.argsort(-worth, kind="stable")[: len(worth) - len(picks)]
    return np.concatenate([picks, rest])


def by_recursive_elimination(Z: Array, y: Array) -> Array:
    """Fit a Gaussian kernel ridge, drop the features that help it least, and repeat.

    This order sees features that matter only together, or not monotonically.
    """
    rows = _balanced_sample(y)
    Z, targets = Z[rows], _standardised(label_binarize(y[rows], classes=np.unique(y)))
    varies = np.ptp(Z, axis=0) > 0
    alive, dropped = np.flatnonzero(varies), [np.flatnonzero(~varies)]
    while len(alive) > 1:
        alive = alive[np.argsort(-_kernel_gains(Z[:, alive], targets), kind="stable")]
        alive, worst = np.split(alive, [int(SURVIVING * len(alive))])
        dropped.append(worst)
    return np.concatenate([alive, *reversed(dropped)])


def _kernel_gains(Z: Array, targets: Array) -> Array:
    """How fast the ridge's loss falls as each feature's weight in the distance grows."""
    squares = Z**2
    lengths = squares.sum(axis=1)
    kernel = np.exp((2 * Z @ Z.T - lengths - lengths[:, None]) / Z.shape[1])
    duals = np.linalg.solve(kernel + np.eye(len(Z), dtype=Z.dtype), targets)
    pairs = (duals @ duals.T) * kernel
    return ((pairs @ Z) * Z).sum(axis=0) - pairs.sum(axis=1) @ squares


def _balanced_sample(y: Array) -> Array:
    """At most `KERNEL_ROWS` rows, since the solve is cubic; the rarer classes are cut last."""
    turn, rng = np.empty(len(y)), np.random.default_rng(0)
    for label in np.unique(y):
        turn[y == label] = rng.permutation(np.count_nonzero(y == label))
    return turn.argsort(kind="stable")[:KERNEL_ROWS]


def _standardised(X: Array) -> Array:
    X = X.astype(np.float32)
    X -= X.mean(axis=0)
    return X / np.maximum(X.std(axis=0), 1e-6)


ORDERINGS = (by_relevance_and_redundancy, by_recursive_elimination)
