"""The metrics that a study reports, computed under many weightings of the rows at once."""

from dataclasses import dataclass

import numpy as np

from cadgui.arrays import Array


@dataclass(frozen=True)
class Metric:
    title: str
    meaning: str
    higher_is_better: bool = True


METRICS = {
    "auc": Metric(
        "AUC", "How often a positive case gets a higher probability than a negative; 0.5 is chance."
    ),
    "accuracy": Metric("Accuracy", "The share of all cases given the right verdict."),
    "sensitivity": Metric("Sensitivity", "The share of positive cases that are called positive."),
    "specificity": Metric("Specificity", "The share of negative cases that are called negative."),
    "precision": Metric("Precision", "The share of positive verdicts that are right."),
    "npv": Metric("NPV", "The share of negative verdicts that are right."),
    "f1": Metric("F1", "The harmonic mean of precision and sensitivity."),
    "mcc": Metric("MCC", "The correlation between verdicts and truth, from -1 to 1; 0 is chance."),
    "kappa": Metric("Kappa", "Agreement with the truth beyond chance; 0 is chance, 1 is perfect."),
    "fnr": Metric("FNR", "The share of positive cases that are missed.", False),
    "fpr": Metric("FPR", "The share of negative cases that raise a false alarm.", False),
    "brier": Metric("Brier", "The mean squared error of the probabilities; 0 is perfect.", False),
}


@dataclass(frozen=True, eq=False)
class Predictions:
    labels: Array
    """(rows,) true classes."""
    probabilities: Array
    """(repeats, rows, classes); NaN where a row is not predicted yet."""
    verdicts: Array
    """(repeats, rows); -1 where a row is not predicted yet."""

    def pooled(self) -> tuple[Array, Array, Array]:
        """Labels, probabilities and verdicts of every prediction so far, repeats end to end."""
        done = self.verdicts >= 0
        labels = np.broadcast_to(self.labels, done.shape)
        return labels[done], self.probabilities[done], self.verdicts[done]

    def confusion(self) -> Array:
        """Counts by (true class, verdict), summed over repeats."""
        labels, probabilities, verdicts = self.pooled()
        k = probabilities.shape[1]
        return np.bincount(labels * k + verdicts, minlength=k * k).reshape(k, k)

    def rows_in_cell(self, label: int, verdict: int) -> Array:
        """The rows behind a cell of the confusion matrix."""
        return np.flatnonzero((self.labels == label) & (self.verdicts == verdict).any(axis=0))


def score(predictions: Predictions, weights: Array) -> dict[str, Array]:
    """Each metric, (weightings, repeats so far), under (weightings, rows). NaN is undefined.

    With two classes the second is positive; more are averaged, each against the rest.
    """
    repeats = []
    for probabilities, verdicts in zip(
        predictions.probabilities, predictions.verdicts, strict=True
    ):
        if (done := verdicts >= 0).any():
            with np.errstate(divide="ignore", invalid="ignore"):
                rows = predictions.labels[done], probabilities[done], verdicts[done]
                repeats.append(_score_repeat(*rows, weights[:, done]))
    return {name: np.stack([r[name] for r in repeats], axis=1) for name in repeats[0]}


def _score_repeat(y: Array, p: Array, verdicts: Array, weights: Array) -> dict[str, Array]:
    k = p.shape[1]
    scored = np.array([1]) if k == 2 else np.unique(y)
    truth, called = np.eye(k)[y], np.eye(k)[verdicts]
    total = weights.sum(axis=1)
    actual, claimed, tp = weights @ truth, weights @ called, weights @ (truth * called)
    fn, fp = actual - tp, claimed - tp
    tn = total[:, None] - tp - fn - fp
    per_class = {
        "sensitivity": tp / actual,
        "specificity": tn / (tn + fp),
        "precision": tp / claimed,
        "npv": tn / (tn + fn),
        "f1": 2 * tp / (actual + claimed),
        "fnr": fn / actual,
        "fpr": fp / (tn + fp),
    }
    agreement = tp.sum(axis=1) * total - (actual * claimed).sum(axis=1)
    spreads = (total**2 - (actual**2).sum(axis=1)) * (total**2 - (claimed**2).sum(axis=1))
    squared_error = ((p - truth) ** 2).sum(axis=1) / (2 if k == 2 else 1)
    return {name: value[:, scored].mean(axis=1) for name, value in per_class.items()} | {
        "auc": np.mean([_auc(y == c, p[:, c], weights) for c in scored], axis=0),
        "accuracy": tp.sum(axis=1) / total,
        "mcc": agreement / np.sqrt(spreads),
        "kappa": agreement / (total**2 - (actual * claimed).sum(axis=1)),
        "brier": weights @ squared_error / total,
    }


def _auc(positive: Array, p: Array, weights: Array) -> Array:
    negatives = np.flatnonzero(~positive)
    negatives = negatives[p[negatives].argsort()]
    below = np.zeros((len(weights), len(negatives) + 1))
    np.cumsum(weights[:, negatives], axis=1, out=below[:, 1:])
    first, last = (np.searchsorted(p[negatives], p[positive], side) for side in ("left", "right"))
    beaten = (below[:, first] + below[:, last]) / 2  # A tie counts half.
    return (beaten * weights[:, positive]).sum(axis=1) / (weights @ positive * below[:, -1])
