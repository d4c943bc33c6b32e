"""Filters that never see the label: for features that depend on the outline, or repeat another."""

import numpy as np
from scipy.stats import rankdata

from cadgui.arrays import Array, Mask
from cadgui.learn.task import TrainingSet

FEWEST_RETESTED = 5


@np.errstate(divide="ignore", invalid="ignore")
def icc(ratings: Array) -> Array:
    """Each feature's ICC(2,1) of Shrout and Fleiss: two-way, absolute agreement, one outline.

    `ratings` is (outlines, cases, features). A case counts where all its outlines have a value.
    The result is NaN for a feature that never varies, or that too few cases have.
    """
    known = np.isfinite(ratings).all(axis=0)
    k, n = len(ratings), known.sum(axis=0)
    ratings = np.where(known, ratings, np.nan)
    varies = np.fmax.reduce(ratings, axis=(0, 1)) > np.fmin.reduce(ratings, axis=(0, 1))
    centred = np.where(known, ratings - np.nansum(ratings, axis=(0, 1)) / (k * n), 0)
    of_cases = k * (centred.mean(axis=0) ** 2).sum(axis=0)
    of_outlines = (centred.sum(axis=1) ** 2).sum(axis=0) / n
    error = ((centred**2).sum(axis=(0, 1)) - of_cases - of_outlines) / ((n - 1) * (k - 1))
    cases, outlines = of_cases / (n - 1), of_outlines / (k - 1)
    agreement = (cases - error) / (cases + (k - 1) * error + k * (outlines - error) / n)
    return np.where(varies & (n >= FEWEST_RETESTED), agreement, np.nan)


def without_redundant(values: Array, most: float, order: Array) -> Mask:
    """Which columns of (rows, features) stay, taken in `order`.

    One goes if it never varies, or if |Spearman's rho| with a kept one exceeds `most`.
    """
    ranks = rankdata(TrainingSet.of(values, np.zeros(len(values))).X, axis=0).T
    ranks -= ranks.mean(axis=1, keepdims=True)
    lengths = np.linalg.norm(ranks, axis=1)
    kept, count = np.zeros(len(ranks), bool), 0
    earlier = np.empty(ranks.shape)
    for column in order[lengths[order] > 0]:
        unit = ranks[column] / lengths[column]
        if np.abs(earlier[:count] @ unit).max(initial=0) <= most:
            kept[column], earlier[count] = True, unit
            count += 1
    return kept
