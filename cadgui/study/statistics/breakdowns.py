"""Held-out predictions by subgroup and by class, and beside a score that needs no training."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from cadgui.arrays import Array
from cadgui.model.card import Estimate
from cadgui.study.columns import Comparator, Grouping
from cadgui.study.statistics.bootstrap import Bootstrap, Difference
from cadgui.study.statistics.intervals import estimates, point_estimates
from cadgui.study.statistics.metrics import Predictions


@dataclass(frozen=True)
class Comparison:
    """An arm and a comparator, on the tested cases that have the comparator's score."""

    comparator: Comparator
    predictions: Predictions
    """The comparator's ranks, in the place of probabilities."""
    auc: Estimate
    arm_auc: float | None
    difference: Difference
    """The arm's AUC minus the comparator's, allowing for every arm's being compared with it."""

    @property
    def arm(self) -> str:
        return self.difference.first

    @property
    def cases(self) -> int:
        return len(self.predictions.labels)

    @property
    def summary(self) -> str:
        return (
            f"On {self.cases:,} cases, {self.comparator.name} alone has an AUC of {self.auc}, and "
            f"{self.arm} differs from it by {self.difference.estimate}: "
            f"{self.difference.conclusion}."
        )


@dataclass(frozen=True)
class SubgroupResult:
    arm: str
    column: str
    value: str
    class_counts: tuple[int, ...]
    metrics: dict[str, Estimate]


def compare(
    arms: dict[str, Predictions], comparator: Comparator, groups: Array, tested: Array
) -> list[Comparison]:
    """Empty unless the scored cases are of both of two classes.

    It is no feat to beat a score that runs the other way, so its reverse is then compared too.
    """
    found = _compare(arms, comparator, groups, tested)
    if any((each.auc.value or 0) < 0.5 and each.difference.detectable for each in found):
        found += _compare(arms, comparator.reversed(), groups, tested)
    return found


def _compare(
    arms: dict[str, Predictions], comparator: Comparator, groups: Array, tested: Array
) -> list[Comparison]:
    scores = np.array(comparator.scores, float)
    rows, any_arm = tested[np.isfinite(scores[tested])], next(iter(arms.values()))
    if any_arm.probabilities.shape[-1] != 2 or len(set(any_arm.labels[rows])) < 2:
        return []
    ranks = np.unique(scores[rows], return_inverse=True)[1] / len(rows)
    own = Predictions(
        any_arm.labels[rows],
        np.column_stack([1 - ranks, ranks])[None],
        np.zeros((1, len(rows)), int),
    )
    name = comparator.name + " (comparator)" * (comparator.name in arms)
    scored = {arm: predictions.of_rows(rows) for arm, predictions in arms.items()}
    bootstrap = Bootstrap(scored | {name: own}, groups[rows])
    auc = bootstrap.estimates(name)["auc"]
    return [
        Comparison(comparator, own, auc, point_estimates(scored[d.first])["auc"].value, d)
        for d in bootstrap.differences(against_last=True)
    ]


def by_subgroup(
    arms: dict[str, Predictions], grouping: Grouping, groups: Array, tested: Array
) -> Iterator[SubgroupResult]:
    """The tested cases without a value make a group of their own."""
    for arm, predictions in arms.items():
        for value in (*grouping.names, ""):
            if len(rows := np.intersect1d(grouping.rows(value), tested)):
                part = predictions.of_rows(rows)
                counts = np.bincount(part.labels, minlength=part.probabilities.shape[-1])
                metrics = estimates(part, groups[rows])
                yield SubgroupResult(
                    arm, grouping.column, value or "unknown", tuple(counts.tolist()), metrics
                )


def by_class(predictions: Predictions, groups: Array) -> list[dict[str, Estimate]]:
    """Each class's metrics against the rest."""
    classes = range(predictions.probabilities.shape[-1])
    return [estimates(predictions.against_rest(label), groups) for label in classes]
