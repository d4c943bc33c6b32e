"""95% confidence intervals that hold in small samples and near 0 and 1.

Plain resampling cannot draw an error that the sample happens to lack, so its intervals are too
narrow there. This is Rubin's Bayesian bootstrap, with a random weight for each patient, plus unseen
patients who are all wrong for the lower limit and all right for the upper. For independent rows,
one such patient gives Clopper and Pearson's interval for a proportion, and an interval for MCC or
kappa that excludes zero where Fisher's exact test does (Altham 1969).
"""

import numpy as np

from cadgui.arrays import Array
from cadgui.model.card import Estimate
from cadgui.study.statistics.metrics import METRICS, Predictions, Tally, score, tally

DRAWS = 4000
TAIL = 0.025
_UNSEEN_FOR_SCORES = 0.25
"""Patients a class, for AUC and the Brier score: a whole one at the very extreme is too harsh."""
_WEIGHTS_AT_ONCE = 2_000_000


def point_estimates(predictions: Predictions) -> dict[str, Estimate]:
    """Each metric, averaged over repeats."""
    scores = score(predictions, np.ones((1, len(predictions.labels))))
    means = {name: float(scores[name].mean()) for name in METRICS}
    return {name: Estimate(value=v if np.isfinite(v) else None) for name, v in means.items()}


def estimates(predictions: Predictions, groups: Array) -> dict[str, Estimate]:
    """Each metric with its interval. Rows that share a value of `groups` are one patient's."""
    patient = np.unique(groups, return_inverse=True)[1]
    rows = np.zeros((patient.max() + 1, predictions.probabilities.shape[-1]))
    np.add.at(rows, (patient, predictions.labels), 1)
    # An unseen patient has as many rows as the patient behind a typical row of that class.
    sizes = (rows**2).sum(axis=0).clip(1) / rows.sum(axis=0).clip(1)
    rng, step, batches = np.random.default_rng(0), _WEIGHTS_AT_ONCE // len(patient) + 1, []
    for start in range(0, DRAWS, step):
        weights = rng.standard_exponential((min(step, DRAWS - start), len(rows)))
        batches.append(_worst_and_best(tally(predictions, weights[:, patient]), sizes, rng))
    found = point_estimates(predictions)
    for name, point in found.items():
        if point.value is not None:
            worst, best = (np.concatenate([b[end][name] for b in batches]) for end in (0, 1))
            lower, upper = (worst, best) if METRICS[name].higher_is_better else (best, worst)
            low, high = (
                np.quantile(lower.mean(axis=1), TAIL),
                np.quantile(upper.mean(axis=1), 1 - TAIL).round(12),  # Or it may pass 1.
            )
            low, high = np.fmin(low, point.value), np.fmax(high, point.value)
            found[name] = Estimate(value=point.value, low=low, high=high)
    return found


@np.errstate(divide="ignore", invalid="ignore")
def _worst_and_best(sums: Tally, sizes: Array, rng: np.random.Generator) -> list[dict[str, Array]]:
    """Each metric's draws, with the unseen patients all wrong, and then all right."""
    k, shape = len(sizes), (len(sums.confusion), 1, len(sizes))
    # One for each of two classes; more classes share the two.
    unseen = (sizes * rng.standard_gamma(2 / k, shape))[..., None]
    worst = sums.of_verdicts(sums.confusion + unseen * (1 - np.eye(k)) / (k - 1))
    best = sums.of_verdicts(sums.confusion + unseen * np.eye(k))

    unseen, actual = (
        sizes * rng.standard_gamma(_UNSEEN_FOR_SCORES * 2 / k, shape),
        sums.confusion.sum(-1),
    )
    total, whole = actual.sum(axis=-1), (actual + unseen).sum(axis=-1)
    # The share of (positive, negative) pairs in which both were seen.
    seen = actual * (total[..., None] - actual)
    seen /= (actual + unseen) * (whole[..., None] - actual - unseen)
    worst["auc"] = (sums.aucs * seen)[..., sums.scored].mean(axis=-1)
    best["auc"] = (sums.aucs * seen + 1 - seen)[..., sums.scored].mean(axis=-1)
    worst["brier"] = (sums.squared_error + (whole - total) * (1 + (k > 2))) / whole
    best["brier"] = sums.squared_error / whole
    return [worst, best]
