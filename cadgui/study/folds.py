"""A study's outer folds, and the seed of each."""

import numpy as np

from cadgui.arrays import Array
from cadgui.errors import InputError
from cadgui.learn.splits import patient_folds
from cadgui.study.dataset import Dataset
from cadgui.study.plan import StudyPlan


def derive_seed(seed: int, *place: int) -> int:
    return int(np.random.SeedSequence(seed, spawn_key=place).generate_state(1)[0] >> 1)


def fit_seed(plan: StudyPlan, repeat: int, fold: int) -> int:
    return derive_seed(plan.seed, repeat, fold + 1)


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
