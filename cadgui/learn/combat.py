"""ComBat (Johnson, Li and Rabinovic 2007): parametric, with no covariates and so no labels."""

import numpy as np

from cadgui.arrays import Array

_TOLERANCE = 1e-8
_MOST_ITERATIONS = 1000


def fit_combat(values: Array, sites: Array) -> tuple[Array, Array]:
    """Return gains and offsets, each (sites, features): a value becomes value * gain + offset.

    `values` is (rows, features), NaN where missing, and `sites` holds each of 0..s-1. A feature
    that does not vary within some site has no scale there, and is left as it is.
    """
    parts = [values[sites == site] for site in range(sites.max() + 1)]
    gains, offsets = np.ones((len(parts), values.shape[1])), np.zeros((len(parts), values.shape[1]))
    usable = np.all([np.fmax.reduce(part) > np.fmin.reduce(part) for part in parts], axis=0)
    if len(parts) < 2 or not usable.any():
        return gains, offsets
    parts = [part[:, usable] for part in parts]
    counts = np.array([np.isfinite(part).sum(axis=0) for part in parts])
    means = np.array([np.nanmean(part, axis=0) for part in parts])
    variances = np.array([np.nanvar(part, axis=0, ddof=1) for part in parts])
    centre = np.average(means, axis=0, weights=counts)
    spread = np.sqrt(((counts - 1) * variances).sum(axis=0) / counts.sum(axis=0))
    for site, n in enumerate(counts):
        shift, variance = _shrunk((means[site] - centre) / spread, variances[site] / spread**2, n)
        gains[site, usable] = gain = variance**-0.5
        offsets[site, usable] = centre - (centre + shift * spread) * gain
    return gains, offsets


def _shrunk(shifts: Array, variances: Array, n: Array) -> tuple[Array, Array]:
    """One site's empirical Bayes estimates, under normal and inverse-gamma priors over features."""
    if len(shifts) < 2 or not variances.var() > 0:
        return shifts, variances
    prior_shift, shift_variance = shifts.mean(), shifts.var(ddof=1)
    mean, variance = variances.mean(), variances.var(ddof=1)
    shape, scale = 2 + mean**2 / variance, mean + mean**3 / variance
    shift, scatter = shifts, variances
    for _ in range(_MOST_ITERATIONS):
        before = scatter
        weight = n * shift_variance
        shift = (weight * shifts + scatter * prior_shift) / (weight + scatter)
        squares = (n - 1) * variances + n * (shifts - shift) ** 2
        scatter = (scale + squares / 2) / (n / 2 + shape - 1)
        if np.abs(scatter / before - 1).max() < _TOLERANCE:
            break
    return shift, scatter
