"""The LASSO on class indicators, at the largest penalty within one standard error of the best."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import lasso_path
from sklearn.preprocessing import StandardScaler, label_binarize

from cadgui.arrays import Array, Mask
from cadgui.learn.selectors.filters import top
from cadgui.learn.task import NOTHING_SELECTED, Task
from cadgui.search.parameters import FoldCount


def lasso(task: Task, *, folds: FoldCount = 10) -> Mask:
    training = task.training
    X = StandardScaler().fit_transform(training.rows)
    targets = label_binarize(training.labels, classes=np.unique(training.y)).astype(float)
    # A feature enters the path when the penalty falls below its covariance with the targets.
    pull = np.linalg.norm(X.T @ targets, axis=1) / len(X)
    penalties = max(pull.max(), 1e-12) * np.geomspace(1, 1e-4, 100)
    errors = []
    for train, test in training.folds(folds, task.seed):
        path = coefficients(X[train], targets[train], penalties)
        predicted = (X[test] - X[train].mean(axis=0)) @ path
        residuals = (targets[test] - targets[train].mean(axis=0)).T[..., None] - predicted
        errors.append((residuals**2).mean(axis=(0, 1)))
    mean, error = np.mean(errors, axis=0), np.std(errors, axis=0, ddof=1) / np.sqrt(len(errors))
    chosen = np.argmax(mean <= mean.min() + error[mean.argmin()])
    kept = np.abs(coefficients(X, targets, penalties[: chosen + 1])[..., -1]).sum(axis=0) > 0
    if not kept.any():
        task.notes.append(NOTHING_SELECTED)
    return kept if kept.any() else top(pull, 1)


def coefficients(X: Array, targets: Array, penalties: Array) -> Array:
    """(targets, features, penalties), with an intercept fitted."""
    X, targets = X - X.mean(axis=0), targets - targets.mean(axis=0)
    with warnings.catch_warnings():
        # Collinear features converge slowly at the smallest penalties, which are never chosen.
        warnings.simplefilter("ignore", ConvergenceWarning)
        path = lasso_path(X, targets[:, 0] if targets.shape[1] == 1 else targets, alphas=penalties)
    return path[1].reshape(targets.shape[1], X.shape[1], -1)
