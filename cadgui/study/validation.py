"""Nested validation: everything is fitted without a fold, then tested on it."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from cadgui.arrays import Array
from cadgui.errors import InputError
from cadgui.learn.arms import Arm
from cadgui.learn.costs import cost_function
from cadgui.learn.splits import patient_folds
from cadgui.progress import ProgressCallback
from cadgui.study.dataset import Dataset
from cadgui.study.events import StepRecorder
from cadgui.study.plan import StudyPlan
from cadgui.study.results import FoldResult


@dataclass(frozen=True, eq=False)
class Fit:
    """One unit of a study's work. It is all that a worker needs."""

    plan: StudyPlan
    dataset: Dataset
    arm: Arm
    repeat: int
    fold: int
    train: Array
    test: Array

    @property
    def seed(self) -> int:
        return derive_seed(self.plan.seed, self.repeat, self.fold + 1)


@dataclass(frozen=True)
class FitFinished:
    arm: Arm
    result: FoldResult


def derive_seed(seed: int, *place: int) -> int:
    return int(np.random.SeedSequence(seed, spawn_key=place).generate_state(1)[0] >> 1)


def outer_folds(plan: StudyPlan, dataset: Dataset, repeat: int) -> list[tuple[Array, Array]]:
    if plan.optimistic:
        everyone = np.arange(len(dataset.labels))
        return [(everyone, everyone)]
    seed = derive_seed(plan.seed, repeat, 0)
    try:
        folds = patient_folds(dataset.labels, dataset.groups, plan.folds, seed)
        for train, _ in folds:  # The inner folds must be possible too.
            patient_folds(dataset.labels[train], dataset.groups[train], 2, seed)
    except InputError as error:
        audit = dataset.description.audit
        causes = [f.text for f in audit.findings if f.kind == "one scan per class"] if audit else []
        raise InputError(" ".join([*causes, str(error)])) from error
    return folds


def plan_fits(plan: StudyPlan, dataset: Dataset) -> Iterator[Fit]:
    """All arms share folds and seeds, and advance together, fold by fold."""
    for repeat in range(plan.repeats):
        for fold, (train, test) in enumerate(outer_folds(plan, dataset, repeat)):
            for arm in plan.arms:
                yield Fit(plan, dataset, arm, repeat, fold, train, test)


def shuffle_labels(dataset: Dataset, seed: int) -> Dataset:
    """Give each patient the label of another's first row, which keeps a patient's rows alike."""
    _, first_rows, patient = np.unique(dataset.groups, return_index=True, return_inverse=True)
    labels = np.random.default_rng(seed).permutation(dataset.labels[first_rows])
    return replace(dataset, labels=labels[patient])


def run_fit(fit: Fit, report: ProgressCallback) -> None:
    from cadgui.study.training import train  # Only workers need scikit-learn and the kernels.

    plan, dataset, arm = fit.plan, fit.dataset, fit.arm
    started = time.perf_counter()
    recorder = StepRecorder(arm.name, fit.repeat, fit.fold, report)
    fitted, predictor = train(arm, plan, dataset, fit.train, fit.seed, recorder.add, recorder.pulse)
    recorder.flush()
    if plan.optimistic:
        scores = fitted.validation_scores
    else:
        scores = predictor.scores(dataset.values[fit.test][:, fitted.support])
    known = predictor.calibration.probabilities(scores)
    present = np.asarray(fitted.classes)  # A rare class can be absent from the training rows.
    probabilities = np.zeros((len(fit.test), len(dataset.classes)))
    probabilities[:, present] = known
    all_scores = np.full(probabilities.shape, scores.min() - 1)
    all_scores[:, present] = scores
    search = plan.search.for_arm(arm)
    cost = cost_function(search.cost, search.cost_weight)
    result = FoldResult(
        repeat=fit.repeat,
        fold=fit.fold,
        seed=fit.seed,
        rows=fit.test,
        probabilities=probabilities,
        verdicts=present[predictor.calibration.verdicts(known)],
        threshold=predictor.calibration.threshold,
        support=fitted.support,
        n_features=predictor.input_count,
        classifier=fitted.classifier,
        parameters=fitted.parameters,
        search_cost=fitted.search_cost,
        held_out_cost=cost(dataset.labels[fit.test], all_scores),
        evaluations=fitted.evaluations,
        seconds=time.perf_counter() - started,
        steps=recorder.kept(),
    )
    report(FitFinished(arm, result))
