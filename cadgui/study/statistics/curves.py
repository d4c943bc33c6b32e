"""The curves that the window and the report both draw."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cadgui.arrays import Array
from cadgui.search.driver import Step
from cadgui.study.statistics.metrics import Predictions


@dataclass(frozen=True, eq=False)
class Convergence:
    """Search cost against evaluations, across the folds and repeats of one stage."""

    evaluations: Array
    best: Array
    """The mean of each search's best cost so far; `low` and `high` are its extremes."""
    low: Array
    high: Array
    mean: Array
    """The mean cost of the candidates being tried."""
    distinct: Array


def convergence(searches: Sequence[Sequence[Step]], points: int = 200) -> Convergence:
    """A search that has ended, or is behind the others, holds its last value."""
    traces = [
        np.array([(s.evaluations, s.best_cost, s.mean_cost, s.distinct) for s in steps])
        for steps in searches
    ]
    start, end = max(t[0, 0] for t in traces), max(t[-1, 0] for t in traces)
    grid = np.unique(np.linspace(start, end, points).round())
    at_grid = np.array([t[np.searchsorted(t[:, 0], grid, "right") - 1] for t in traces])
    _, best, mean, distinct = at_grid.mean(axis=0).T
    bests = at_grid[:, :, 1]
    return Convergence(grid, best, bests.min(axis=0), bests.max(axis=0), mean, distinct)


def roc_curve(predictions: Predictions) -> tuple[Array, Array]:
    """False and true positive rates, whose area is the reported AUC.

    Like that AUC, it is the mean over repeats and, beyond two classes, over each against the rest.
    """
    curves = []
    for probabilities, verdicts in zip(
        predictions.probabilities, predictions.verdicts, strict=True
    ):
        y, p = predictions.labels[verdicts >= 0], probabilities[verdicts >= 0]
        classes = [1] if p.shape[1] == 2 else np.unique(y)
        curves += [_one_roc(y == c, p[:, c]) for c in classes if 0 < (y == c).sum() < len(y)]
    if len(curves) < 2:
        return curves[0] if curves else (np.zeros(1), np.zeros(1))
    grid = np.unique(np.concatenate([fpr for fpr, _ in curves]))
    # A curve may rise straight up at a rate, so take the foot and the head of each rise.
    heads = np.mean([np.interp(grid, fpr, tpr) for fpr, tpr in curves], axis=0)
    feet = np.mean([np.interp(-grid, -fpr[::-1], tpr[::-1]) for fpr, tpr in curves], axis=0)
    return grid.repeat(2), np.column_stack([feet, heads]).ravel()


def _one_roc(positive: Array, p: Array) -> tuple[Array, Array]:
    order = np.argsort(-p)
    ends = np.r_[np.diff(p[order]) != 0, True]
    tp, fp = (np.r_[0, np.cumsum(hits)[ends]] for hits in (positive[order], ~positive[order]))
    return fp / fp[-1], tp / tp[-1]


def precision_recall_curve(predictions: Predictions) -> tuple[Array, Array]:
    """Recall and precision as steps, whose area is the average precision.

    Repeats are pooled and so, beyond two classes, is each class against the rest.
    """
    positive, p = _as_binary(predictions)
    if not positive.any():
        return np.zeros(1), np.zeros(1)
    order = np.argsort(-p)
    ends = np.flatnonzero(np.r_[np.diff(p[order]) != 0, True])
    hits = np.cumsum(positive[order])[ends]
    return np.r_[0, hits / hits[-1]].repeat(2)[1:-1], (hits / (ends + 1)).repeat(2)


def average_precision(predictions: Predictions) -> float:
    recall, precision = precision_recall_curve(predictions)
    return float(np.diff(recall) @ precision[1:])


def prevalence(predictions: Predictions) -> float:
    """The precision of a guess."""
    return float(_as_binary(predictions)[0].mean())


def calibration_curve(predictions: Predictions) -> tuple[Array, Array]:
    """Mean probability and observed share of positives, in up to ten bins of equal size."""
    positive, p = _as_binary(predictions)
    bins = min(10, max(2, int((predictions.verdicts >= 0).any(axis=0).sum()) // 25))
    bin_of = np.searchsorted(np.quantile(p, np.linspace(0, 1, bins + 1))[1:-1], p)
    sizes = np.bincount(bin_of)
    predicted, observed = (np.bincount(bin_of, each)[sizes > 0] for each in (p, positive))
    return predicted / sizes[sizes > 0], observed / sizes[sizes > 0]


def calibration_slope(predictions: Predictions) -> float:
    """1 is ideal; below 1 the probabilities are too sure of themselves."""
    positive, log_odds = _log_odds(predictions)
    return float(_logistic(np.column_stack([log_odds, np.ones(len(log_odds))]), 0, positive)[0])


def calibration_intercept(predictions: Predictions) -> float:
    """At a slope of 1 (calibration in the large). 0 is ideal; below 0 the risks are too high."""
    positive, log_odds = _log_odds(predictions)
    return float(_logistic(np.ones((len(log_odds), 1)), log_odds, positive)[0])


def _log_odds(predictions: Predictions) -> tuple[Array, Array]:
    positive, p = _as_binary(predictions)
    p = p.clip(1e-9, 1 - 1e-9)
    return positive, np.log(p / (1 - p))


def _logistic(X: Array, offset: Array | float, positive: Array) -> Array:
    """Maximum likelihood coefficients, by Newton's method. NaN where the classes separate."""
    weights = np.zeros(X.shape[1])
    for _ in range(50):
        p = 0.5 + 0.5 * np.tanh((X @ weights + offset) / 2)
        step = np.linalg.pinv(X.T * (p * (1 - p)) @ X) @ X.T @ (positive - p)
        weights += step.clip(-1, 1)
        if np.abs(step).max() < 1e-8 and np.abs(positive - p).max() > 0.49:
            return weights
    return weights * np.nan


def decision_curve(predictions: Predictions) -> tuple[Array, Array, Array]:
    """Threshold probabilities, the model's net benefit, and that of treating everyone."""
    positive, p = _as_binary(predictions)
    thresholds = np.linspace(0.01, 0.99, 99)
    harm = thresholds / (1 - thresholds)
    tp, fp = (
        len(each) - np.searchsorted(np.sort(each), thresholds)
        for each in (p[positive], p[~positive])
    )
    share = positive.mean()
    return thresholds, (tp - fp * harm) / len(p), share - (1 - share) * harm


def _as_binary(predictions: Predictions) -> tuple[Array, Array]:
    labels, probabilities, _ = predictions.pooled()
    classes = probabilities.shape[1]
    if classes == 2:
        return labels == 1, probabilities[:, 1]
    return (labels[:, None] == np.arange(classes)).ravel(), probabilities.ravel()
