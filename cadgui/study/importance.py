"""What each feature of a study's final model counts for: its weight, or its mean contribution."""

from dataclasses import dataclass, replace

import numpy as np

from cadgui.arrays import Array
from cadgui.model.model import Model
from cadgui.study.arm_inputs import ArmInputs
from cadgui.study.folds import final_rows
from cadgui.study.results import StudyResults

_MOST_FEATURES = 2000
_PREDICTIONS = 8000
_MOST_ROWS = 200


@dataclass(frozen=True, eq=False)
class Importances:
    values: Array
    """By selected feature. NaN where there are too many to try each."""
    intercept: float | None
    """Only a linear model of two classes has one, and its `values` are then weights."""

    @property
    def order(self) -> Array:
        return np.argsort(-np.abs(self.values), kind="stable")


def importances(model: Model, results: StudyResults) -> Importances:
    """A weight is the log-odds of the positive class for each standard deviation of its feature.

    Any other importance is the mean change in the log-odds of a training case's likeliest class
    when the feature is replaced by its median.
    """
    predictor, width = model.predictor, len(model.selected)
    is_linear = predictor.classifier.kind in ("linear", "linear-svm")
    if is_linear and len(model.classes) == 2 and predictor.projection is None:
        slope, (negative, positive) = 2 * predictor.calibration.slope, predictor.calibration.offsets
        weights, intercept = (predictor.classifier.arrays[n] for n in ("weights", "intercept"))
        return Importances(slope * weights[:, 0], float(slope * intercept[0] + positive - negative))
    if width > _MOST_FEATURES:
        return Importances(np.full(width, np.nan), None)
    values = _training_values(model, results)
    count = min(_MOST_ROWS, len(values), _PREDICTIONS // width)
    values = values[np.linspace(0, len(values) - 1, count).astype(int)]
    likeliest = predictor.probabilities(values).argmax(axis=1)

    def log_odds(rows: Array) -> Array:
        return predictor.log_odds(rows)[np.arange(count), likeliest]

    whole = log_odds(values)
    without = (log_odds(np.where(np.arange(width) == c, np.nan, values)) for c in range(width))
    return Importances(np.array([np.abs(whole - each).mean() for each in without]), None)


def _training_values(model: Model, results: StudyResults) -> Array:
    """(rows, selected), as the model's classifier is given them."""
    arm = next(arm for arm in results.plan.arms if arm.name == model.card.arm)
    inputs = ArmInputs.of(arm, results.dataset)
    inputs = replace(inputs, columns=inputs.columns[np.isin(inputs.names, model.selected)])
    if combat := model.covariates.harmonisation:
        inputs = replace(inputs, gains=np.array(combat.gains), offsets=np.array(combat.offsets))
    return inputs.values(final_rows(results.plan, results.dataset)[0])
