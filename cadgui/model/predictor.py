"""From the selected features to calibrated probabilities and a verdict, and fitting that step."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from pydantic import Field, FiniteFloat, PositiveFloat

from cadgui.arrays import Array
from cadgui.learn.frozen import FrozenPipeline
from cadgui.model.card import Record

Decision = Literal["balanced", "accuracy", "classifier"] | Annotated[float, Field(gt=0, le=1)]
"""Where the threshold goes: to weigh both classes equally, for the fewest errors, at the
classifier's own boundary, or to reach a given sensitivity."""
_LEAST_SLOPE = 0.05  # Per standard deviation of the scores: never reverse or erase their ranking.
_WILD = 10
"""How far beyond the classes' quartiles a score is wild, in spans of those quartiles."""


class PlattScaling(Record):
    """Platt scaling for any number of classes: softmax(slope * scores + offsets)."""

    slope: float = Field(gt=0, allow_inf_nan=False)
    offsets: tuple[FiniteFloat, ...]
    threshold: float | None = Field(default=None, ge=0, le=1)
    """With two classes, the second is the verdict from this probability up."""
    priors: tuple[PositiveFloat, ...] | None = None
    """With more, the verdict is the class whose probability most exceeds its prior, by ratio."""

    def probabilities(self, scores: Array) -> Array:
        logits = self._logits(scores)
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)

    def log_odds(self, scores: Array) -> Array:
        """Of each class against the rest. Not from probabilities, which round to one."""
        logits = self._logits(scores)
        others = np.where(np.eye(len(self.offsets), dtype=bool), -np.inf, logits[:, None])
        return logits - np.logaddexp.reduce(others, axis=2)

    def verdicts(self, probabilities: Array) -> Array:
        if self.threshold is None:
            return (probabilities / (self.priors or 1)).argmax(axis=1)
        return (probabilities[:, 1] >= self.threshold).astype(int)

    def _logits(self, scores: Array) -> Array:
        return self.slope * scores + np.array(self.offsets)


@dataclass(frozen=True)
class Predictor(FrozenPipeline):
    calibration: PlattScaling

    def probabilities(self, values: Array) -> Array:
        return self.calibration.probabilities(self.scores(values))

    def log_odds(self, values: Array) -> Array:
        return self.calibration.log_odds(self.scores(values))


def calibrate(scores: Array, y: Array, decision: Decision) -> PlattScaling:
    """Fit Platt scaling and a threshold to (n, k) out-of-fold scores. `y` holds every class."""
    calibration = _platt(scores, y)
    if scores.shape[1] > 2:
        priors = _priors(y) if decision == "balanced" else None
        return calibration.model_copy(update={"priors": priors})
    return calibration.model_copy(
        update={"threshold": _threshold(calibration, scores, y, decision)}
    )


def recalibrate(calibration: PlattScaling, held_out: Array, y: Array) -> PlattScaling:
    """Shrink a calibration as far as (n, k) held-out probabilities show it to be overconfident.

    A search fits some of its rows' noise, so a calibration on those rows is too confident. The
    threshold and the priors move with the probabilities, so the verdicts that they give stay.
    """
    correction = _platt(np.log(held_out.clip(1e-9)), y)
    if correction.slope >= 1:
        return calibration
    threshold, priors = calibration.threshold, calibration.priors
    if priors:
        priors = tuple(correction.probabilities(np.log([priors]))[0].tolist())
    if threshold is not None:
        at_threshold = np.log(np.clip([[1 - threshold, threshold]], 1e-300, 1))
        threshold = float(correction.probabilities(at_threshold)[0, 1])
    offsets = correction.slope * np.array(calibration.offsets) + correction.offsets
    slope = correction.slope * calibration.slope
    return PlattScaling(slope=slope, offsets=tuple(offsets), threshold=threshold, priors=priors)


def _platt(scores: Array, y: Array) -> PlattScaling:
    from scipy.optimize import minimize  # Slow to import, and only training needs it.
    from scipy.special import log_softmax

    n, k = scores.shape
    scores, targets = _tamed(scores, y), _soft_targets(y, k)
    centred = scores - scores.mean(axis=1, keepdims=True)
    means = centred.mean(axis=0)
    spread = float((centred - means).std()) or 1.0
    standard = (centred - means) / spread

    def loss(parameters: Array) -> tuple[float, Array]:
        log_p = log_softmax(parameters[0] * standard + parameters[1:], axis=1)
        residual = (np.exp(log_p) - targets) / n
        gradient = np.r_[(residual * standard).sum(), residual.sum(axis=0)]
        return -(targets * log_p).sum() / n, gradient

    bounds = [(_LEAST_SLOPE, None)] + [(None, None)] * k
    fitted = minimize(loss, np.r_[1.0, np.zeros(k)], jac=True, bounds=bounds, tol=1e-12).x
    slope = fitted[0] / spread
    return PlattScaling(slope=slope, offsets=tuple(fitted[1:] - slope * means))


def _tamed(scores: Array, y: Array) -> Array:
    """The scores, with each wild one drawn in to the furthest that is not.

    One heavy-tailed feature can give a held-out row a margin of millions. Fitted as it is, that
    row would flatten the probabilities and give every case the same verdict.
    """
    by_class = [scores[y == label] for label in np.unique(y)]
    quartiles = np.vstack(
        [np.quantile(s, (0.25, 0.75), axis=0, method="nearest") for s in by_class]
    )
    low, high = quartiles.min(axis=0), quartiles.max(axis=0)
    reach = _WILD * np.maximum(high - low, 1)  # So a share of votes is never wild.
    tame = np.where((low - reach <= scores) & (scores <= high + reach), scores, low)
    return scores.clip(tame.min(axis=0), tame.max(axis=0))


def _soft_targets(y: Array, k: int) -> Array:
    """Platt's (n, k) targets, which keep the slope finite where the classes separate."""
    smoothing = 1 / (np.bincount(y)[y] + 2)
    targets = np.repeat(smoothing[:, None] / (k - 1), k, axis=1)
    targets[np.arange(len(y)), y] = 1 - smoothing
    return targets


def _priors(y: Array) -> tuple[float, ...]:
    """Each class's prevalence, as Platt's soft targets smooth it.

    They lift a rare class. Against its plain share, weak scores would give every case that verdict.
    """
    return tuple(_soft_targets(y, y.max() + 1).mean(axis=0).round(12).tolist())


def _threshold(calibration: PlattScaling, scores: Array, y: Array, decision: Decision) -> float:
    match decision:
        case "balanced":
            return _priors(y)[1]
        case "accuracy":
            return 0.5
        case "classifier":
            return float(calibration.probabilities(np.zeros((1, 2)))[0, 1])
    return threshold_for(decision, calibration.probabilities(scores[y == 1])[:, 1])


def threshold_for(sensitivity: float, positives: Array) -> float:
    """The threshold that is expected to reach a sensitivity, from positive cases' probabilities."""
    # A new positive case exceeds the r-th lowest of m with probability 1 - r / (m + 1).
    rank = max(1, int((1 - sensitivity) * (len(positives) + 1) + 1e-9))
    return float(np.sort(positives)[rank - 1])
