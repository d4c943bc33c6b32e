"""Fitting one arm to one set of training rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from cadgui.arrays import Array, Mask
from cadgui.learn.arms import Arm, Parameters, SearchSettings, check_arm
from cadgui.learn.bucket import bucket
from cadgui.learn.catalogue import SELECTORS
from cadgui.learn.classifiers.estimator import build_classifier, freeze
from cadgui.learn.classifiers.registry import CLASSIFIERS
from cadgui.learn.frozen import Frozen
from cadgui.learn.mpca import MPCA
from cadgui.learn.selection import select
from cadgui.learn.task import OnStep, Stage, Task
from cadgui.learn.training import Training, filled
from cadgui.learn.tuning import tune
from cadgui.search.driver import Step

_IGNORING_SCALE = 1e30
"""Silences a feature that training never saw vary. At a scale of 1, a later case that had a value
for it, such as a size in millimetres, would be far from every training row."""


@dataclass(frozen=True)
class FittedArm:
    pipeline: Pipeline
    """Takes raw rows of all d columns."""
    support: Mask
    classes: Array
    """The labels present in training, to which the columns of all scores belong."""
    classifier: str
    parameters: Parameters
    steps: list[tuple[Stage, Step]]
    validation_scores: Array
    """(n, classes), out of fold on a split that no search saw."""
    fill: Array
    centre: Array
    scale: Array
    projection: Array | None
    frozen: Frozen
    """Scores `(filled(X[:, support], fill) - centre) / scale`, times any `projection`."""

    @property
    def search_cost(self) -> float | None:
        return self.steps[-1][1].best_cost if self.steps else None

    @property
    def evaluations(self) -> int:
        return sum(last.evaluations for last in dict(self.steps).values())


def fit_arm(
    arm: Arm,
    X: Array,
    y: Array,
    groups: Array | None,
    settings: SearchSettings,
    seed: int,
    copies: Array | None = None,
    tensor_shape: tuple[int, ...] | None = None,
    on_step: OnStep | None = None,
    pulse: Callable[[], None] | None = None,
) -> FittedArm:
    """Select, tune, then fit. `X` (n, d) may hold NaN; `copies` (c, n, d) only ever train.

    `on_step` hears of each batch and `pulse` of each evaluation; either may raise `Cancelled`.
    """
    check_arm(arm, tensor_shape)
    settings = settings.for_arm(arm)
    training = Training.of(X, y, groups, copies)
    task = Task(training, arm.classifier, arm.classifier_parameters, settings, seed, on_step, pulse)
    mpca = None
    if arm.classifier == "bucket":
        options = CLASSIFIERS.check(arm.classifier, arm.classifier_parameters)
        task, support = bucket(task, **options)
        inputs = training.columns(support)
    elif arm.selector == "mpca":
        options = SELECTORS.check(arm.selector, arm.selector_parameters)
        mpca, support = MPCA(tensor_shape, **options), np.ones(training.width, bool)
        inputs = replace(training, rows=mpca.fit_transform(training.rows))
    else:
        support = select(task, arm.selector, arm.selector_parameters)
        inputs = training.columns(support)
    task = replace(task, training=inputs)
    task = replace(task, parameters=tune(task, arm.tuner, arm.tuner_parameters))

    scaler = StandardScaler().fit(inputs.rows)
    scaler.scale_[np.ptp(inputs.rows, axis=0) == 0] = _IGNORING_SCALE
    labels = np.resize(y, len(inputs.rows))
    classifier = build_classifier(task.classifier, task.parameters, seed)
    classifier.fit(scaler.transform(inputs.rows), labels)
    fill = training.fill[support]
    pick = FunctionTransformer(_pick, kw_args={"support": support, "fill": fill})
    return FittedArm(
        pipeline=make_pipeline(pick, *([mpca] if mpca else []), scaler, classifier),
        support=support,
        classes=classifier.classes_,
        classifier=task.classifier,
        parameters=task.parameters,
        steps=task.steps,
        validation_scores=_validation_scores(task, training),
        fill=fill,
        # Projected training rows already have zero mean, so only their scale is left to apply.
        centre=mpca.mean_ if mpca else scaler.mean_,
        scale=np.ones(len(fill)) if mpca else scaler.scale_,
        projection=mpca.projection_ / scaler.scale_ if mpca else None,
        frozen=freeze(classifier),
    )


def _validation_scores(task: Task, unselected: Training) -> Array:
    folds = task.training.folds(task.settings.inner_folds, task.seed + 1)
    if not (reselect := task.reselect):
        return task.scorer(folds=folds).scores()
    # Features chosen with a row's help score it too surely, and calibration would copy that.
    task, y = replace(task, training=unselected), unselected.y
    scores = np.empty((len(y), y.max() + 1))
    for train, test in folds:
        scores[test] = task.scorer(reselect(train[train < len(y)]), [(train, test)]).scores()
    return scores


def _pick(X: Array, support: Mask, fill: Array) -> Array:
    return filled(np.asarray(X, dtype=float)[:, support], fill)
