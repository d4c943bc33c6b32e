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

    def of_rows(self, rows: Array) -> "Predictions":
        return Predictions(self.labels[rows], self.probabilities[:, rows], self.verdicts[:, rows])

    def against_rest(self, label: int) -> "Predictions":
        """As two classes, of which `label` is the positive one."""
        p, verdicts = self.probabilities[..., label], self.verdicts
        calls = np.where(verdicts < 0, -1, verdicts == label)
        return Predictions((self.labels == label) * 1, np.stack([1 - p, p], axis=-1), calls)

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
    return tally(predictions, weights).metrics()


@dataclass(frozen=True, eq=False)
class Tally:
    """The weighted sums behind every metric. The first axes are (weightings, repeats)."""

    confusion: Array
    """(..., true class, verdict)"""
    aucs: Array
    """(..., classes), each against the rest; NaN for a class that is not scored."""
    squared_error: Array
    scored: Array
    """The classes whose metrics are averaged."""

    def metrics(self) -> dict[str, Array]:
        return self.of_verdicts(self.confusion) | self.of_probabilities()

    def of_probabilities(self) -> dict[str, Array]:
        with np.errstate(divide="ignore", invalid="ignore"):
            brier = self.squared_error / self.confusion.sum(axis=(-2, -1))
        return {"auc": self.aucs[..., self.scored].mean(axis=-1), "brier": brier}

    @np.errstate(divide="ignore", invalid="ignore")
    def of_verdicts(self, confusion: Array) -> dict[str, Array]:
        actual, claimed = confusion.sum(axis=-1), confusion.sum(axis=-2)
        tp, total = confusion.diagonal(axis1=-2, axis2=-1), actual.sum(axis=-1)
        fn, fp = actual - tp, claimed - tp
        negatives = total[..., None] - actual
        tn = (negatives - fp).clip(0)
        per_class = {
            "sensitivity": tp / actual,
            "specificity": tn / negatives,
            "precision": tp / claimed,
            "npv": tn / (tn + fn),
            "f1": 2 * tp / (actual + claimed),
            "fnr": fn / actual,
            "fpr": fp / negatives,
        }
        chance = (actual * claimed).sum(axis=-1)
        agreement = tp.sum(axis=-1) * total - chance
        spreads = (total**2 - (actual**2).sum(axis=-1)) * (total**2 - (claimed**2).sum(axis=-1))
        return {name: v[..., self.scored].mean(axis=-1) for name, v in per_class.items()} | {
            "accuracy": tp.sum(axis=-1) / total,
            "mcc": agreement / np.sqrt(spreads),
            "kappa": agreement / (total**2 - chance),
        }


def tally(predictions: Predictions, weights: Array) -> Tally:
    labels, k = predictions.labels, predictions.probabilities.shape[-1]
    scored = np.array([1]) if k == 2 else np.unique(labels[(predictions.verdicts >= 0).any(axis=0)])
    repeats = []
    for p, verdicts in zip(predictions.probabilities, predictions.verdicts, strict=True):
        if not (done := verdicts >= 0).any():
            continue
        y, p, w = labels[done], p[done], weights if done.all() else weights[:, done]
        confusion = (w @ np.eye(k * k)[y * k + verdicts[done]]).reshape(-1, k, k)
        aucs = np.full((len(w), k), np.nan)
        for c in scored:
            aucs[:, c] = _auc(y == c, p[:, c], w)
        repeats.append(
            (confusion, aucs, w @ ((p - np.eye(k)[y]) ** 2).sum(axis=1) / (1 + (k == 2)))
        )
    confusion, aucs, squared_error = (np.stack(part, axis=1) for part in zip(*repeats, strict=True))
    return Tally(confusion, aucs, squared_error, scored)


@np.errstate(divide="ignore", invalid="ignore")
def _auc(positive: Array, p: Array, weights: Array) -> Array:
    negatives = np.flatnonzero(~positive)
    negatives = negatives[p[negatives].argsort()]
    below = np.zeros((len(weights), len(negatives) + 1))
    np.cumsum(weights[:, negatives], axis=1, out=below[:, 1:])
    first, last = (np.searchsorted(p[negatives], p[positive], side) for side in ("left", "right"))
    beaten = (below[:, first] + below[:, last]) / 2  # A tie counts half.
    return (beaten * weights[:, positive]).sum(axis=1) / (weights @ positive * below[:, -1])
