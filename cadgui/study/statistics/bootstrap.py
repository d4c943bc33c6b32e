"""Comparing arms by resampling patients: paired differences, and the bias of picking the best."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cadgui.arrays import Array
from cadgui.model.card import Estimate
from cadgui.study.statistics import intervals
from cadgui.study.statistics.intervals import point_estimates
from cadgui.study.statistics.metrics import METRICS, Predictions, score

RESAMPLES = 2000
_LEVEL = 0.95
_WEIGHTS_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class Difference:
    """The first arm's AUC minus the second's. Interval and p allow for every pair compared."""

    first: str
    second: str
    estimate: Estimate
    p: float

    @property
    def detectable(self) -> bool:
        return self.p < 1 - _LEVEL

    @property
    def conclusion(self) -> str:
        if not self.detectable:
            return "no detectable difference"
        return f"{self.first if (self.estimate.value or 0) > 0 else self.second} is better"


class Bootstrap:
    """Every arm's metrics on the same resamples of whole patients."""

    def __init__(self, arms: dict[str, Predictions], groups: Array) -> None:
        self._arms = arms
        self._groups = np.unique(groups, return_inverse=True)[1]
        self._points = {name: point_estimates(arm) for name, arm in arms.items()}
        self._estimates: dict[str, dict[str, Estimate]] = {}

    def estimates(self, arm: str) -> dict[str, Estimate]:
        """The arm's metrics with their confidence intervals."""
        if arm not in self._estimates:
            self._estimates[arm] = intervals.estimates(self._arms[arm], self._groups)
        return dict(self._estimates[arm])

    def differences(self, against_last: bool = False) -> list[Difference]:
        """All pairs, or the last arm's, corrected by the largest standardised deviation (max-T)."""
        names = list(self._arms)
        if len(names) < 2:
            return []
        first, second = np.triu_indices(len(names), 1)
        if against_last:
            first, second = (each[second == len(names) - 1] for each in (first, second))
        points = np.array([self._points[name]["auc"].value for name in names], float)
        aucs = self._aucs
        aucs = aucs[np.isfinite(aucs).all(axis=1)]
        if not len(aucs):
            return []
        observed = points[first] - points[second]
        deviations = aucs[:, first] - aucs[:, second] - observed
        errors = np.maximum(deviations.std(axis=0), 1e-12)
        largest = np.abs(deviations / errors).max(axis=1)
        margins = np.quantile(largest, _LEVEL) * errors
        return [
            Difference(
                names[a],
                names[b],
                Estimate(value=value, low=value - margin, high=value + margin),
                (1 + np.count_nonzero(largest >= abs(value) / error)) / (1 + len(largest)),
            )
            for a, b, value, margin, error in zip(
                first, second, observed, margins, errors, strict=True
            )
        ]

    def corrected_for_selection(self, arm: str) -> dict[str, Estimate]:
        """The best arm's estimates, allowing for its having been picked by its AUC.

        Each resample picks its own winner, which is scored on the patients left out of it
        (Tsamardinos, Greasidou and Borboudakis 2018). A figure is only ever made worse.
        """
        estimates = self.estimates(arm)
        if len(self._arms) == 1:
            return estimates
        winners = np.nan_to_num(self._aucs).argmax(axis=1)
        left_out = [self._resample(each, left_out=True) for each in self._arms.values()]
        own = left_out[list(self._arms).index(arm)]
        for name, estimate in estimates.items():
            picked = np.array([scores[name] for scores in left_out])[winners, np.arange(RESAMPLES)]
            changes = (picked - own[name])[np.isfinite(picked - own[name])]
            change = float(changes.mean()) if len(changes) else 0.0
            worse = min(change, 0) if METRICS[name].higher_is_better else max(change, 0)
            estimates[name] = _shifted(estimate, worse, -1 if name in ("mcc", "kappa") else 0)
        return estimates

    @cached_property
    def _aucs(self) -> Array:
        return np.stack([self._resample(arm)["auc"] for arm in self._arms.values()], axis=1)

    def _resample(self, arm: Predictions, left_out: bool = False) -> dict[str, Array]:
        weights = resampled_weights(self._groups)
        parts = [score(arm, (w == 0) * 1.0 if left_out else w) for w in weights]
        scores = {name: np.concatenate([part[name] for part in parts]) for name in METRICS}
        # Where each repeat tests other patients, a resample can lack a class in some repeats.
        auc = np.ma.masked_invalid(scores["auc"]).mean(axis=1).filled(np.nan)
        return {name: each.mean(axis=1) for name, each in scores.items()} | {"auc": auc}


def resampled_weights(groups: Array) -> Iterator[Array]:
    """How often each row is drawn with its patient, (resamples, rows), a few megabytes at once."""
    rng, patient = np.random.default_rng(0), np.unique(groups, return_inverse=True)[1]
    patients = patient.max() + 1
    step = max(1, _WEIGHTS_AT_ONCE // len(patient))
    for start in range(0, RESAMPLES, step):
        count = min(step, RESAMPLES - start)
        drawn = rng.integers(patients, size=(count, patients))
        drawn += patients * np.arange(count)[:, None]
        times = np.bincount(drawn.ravel(), minlength=count * patients).reshape(count, -1)
        yield times[:, patient].astype(float)


def _shifted(estimate: Estimate, change: float, floor: float) -> Estimate:
    ceiling = max(1, estimate.high or 1)  # Brier scores of several classes reach 2.
    moved = {k: min(max(floor, v + change), ceiling) for k, v in estimate if v is not None}
    # A bound at the end of the scale only says that nothing better is ruled out.
    better, limit = ("high", ceiling) if change < 0 else ("low", floor)
    if getattr(estimate, better) == limit:
        del moved[better]
    return estimate.model_copy(update=moved)
