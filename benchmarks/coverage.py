"""How often the 95% intervals hold the true value, by simulation.

Run `python -m benchmarks.coverage`. docs/validation.md gives the ranges of its figures.

Scores are normal in each class, with equal variances, and the threshold lies midway. Where a
patient has several rows, these share most of their score.
"""

import argparse

import numpy as np
from scipy.stats import norm

from cadgui.study.statistics import intervals
from cadgui.study.statistics.metrics import Predictions

METRICS = ("auc", "sensitivity", "mcc")
PATIENTS = (15, 30, 100)
AUCS = (0.7, 0.85, 0.95, 0.98)
SHARED_VARIANCE = 0.8


def coverage(
    patients: int, auc: float, trials: int, most_rows: int = 1, seed: int = 0
) -> dict[str, tuple[float, float]]:
    """Each metric's share of intervals that hold the truth, and their mean width."""
    rng, shift = np.random.default_rng(seed), np.sqrt(2) * norm.ppf(auc)
    sensitivity = norm.cdf(shift / 2)
    truth = {"auc": auc, "sensitivity": sensitivity, "mcc": 2 * sensitivity - 1}
    limits = []
    for _ in range(trials):
        groups = np.repeat(np.arange(2 * patients), rng.integers(1, most_rows + 1, 2 * patients))
        labels = groups % 2
        scores = shift * (labels - 0.5)
        scores += np.sqrt(SHARED_VARIANCE) * rng.normal(size=2 * patients)[groups]
        scores += np.sqrt(1 - SHARED_VARIANCE) * rng.normal(size=len(groups))
        p = norm.cdf(scores)
        predictions = Predictions(labels, np.c_[1 - p, p][None], (p >= 0.5).astype(int)[None])
        found = intervals.estimates(predictions, groups)
        limits.append([(found[name].low, found[name].high) for name in METRICS])
    low, high = np.array(limits, float).T
    return {
        name: (
            np.mean((low[i] <= truth[name]) & (truth[name] <= high[i])),
            np.nanmean(high[i] - low[i]),
        )
        for i, name in enumerate(METRICS)
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--draws", type=int, default=1000, help="fewer than a study's, for speed")
    options = parser.parse_args()
    trials, intervals.DRAWS = options.trials, options.draws
    print(
        "| Patients a class | Rows a patient | True AUC | AUC | Sensitivity | MCC | AUC's width |"
    )
    print("|---" * 7 + "|")
    settings = [(n, rows, auc) for rows in (1, 4) for n in PATIENTS for auc in AUCS]
    for seed, (patients, rows, auc) in enumerate(settings):
        found = coverage(patients, auc, trials, rows, seed)
        shares = " | ".join(f"{found[name][0]:.1%}" for name in METRICS)
        each = "1" if rows == 1 else f"1 to {rows}"
        print(f"| {patients} | {each} | {auc} | {shares} | {found['auc'][1]:.3f} |", flush=True)
