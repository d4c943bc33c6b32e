"""Small synthetic datasets and plans for the tests of studies and models."""

import numpy as np
import psutil

from cadgui.files import write_csv
from cadgui.learn.arms import Arm, SearchSettings
from cadgui.study.dataset import Dataset, Description
from cadgui.study.final_model import build_model
from cadgui.study.plan import StudyPlan


def dataset_of(values, labels, groups=None, classes=("benign", "malignant"), copies=None):
    rows, width = values.shape
    groups = np.arange(rows) if groups is None else np.asarray(groups)
    description = Description(
        feature_names=tuple(f"f{column}" for column in range(width)),
        classes=classes,
        cases=tuple(f"case{row}" for row in range(rows)),
        source_rows=tuple(range(rows)),
        patients=tuple(f"patient{group}" for group in groups),
    )
    return Dataset(description, values, np.asarray(labels), groups, copies)


def planted(rows=60, width=8, seed=0, classes=("benign", "malignant")):
    """Only the first two features tell the classes apart."""
    labels = np.arange(rows) % len(classes)
    values = np.random.default_rng(seed).normal(size=(rows, width))
    values[:, :2] += 1.5 * labels[:, None]
    return dataset_of(values, labels, classes=classes)


def write_table(path, dataset):
    about = dataset.description
    write_csv(
        path,
        (
            {"id": case, "label": about.classes[label]}
            | dict(zip(about.feature_names, values, strict=True))
            for case, label, values in zip(about.cases, dataset.labels, dataset.values, strict=True)
        ),
    )
    return path


def quick_plan(*arms, evaluations=60, **settings):
    search = SearchSettings(evaluations=evaluations, tuner_evaluations=40, inner_folds=3)
    return StudyPlan(**{"arms": arms or (Arm(),), "folds": 3, "search": search} | settings)


def model_of(dataset, arm=None, **settings):
    return build_model(arm or Arm(), quick_plan(**settings), dataset, "test", {}, "")


def worker_processes():
    children = psutil.Process().children()
    alive = (child for child in children if child.status() != psutil.STATUS_ZOMBIE)
    return [child for child in alive if "cadgui.study.workers" in child.cmdline()]


def write_patient_table(path, seed=0, label="label", classes=("benign", "malignant"), features=8):
    """Sixty cases, two for each patient, in which only the first two features tell."""
    rng = np.random.default_rng(seed)
    rows = []
    for case in range(60):
        kind = case // 2 % len(classes)
        values = rng.normal(size=features) + 1.3 * kind * (np.arange(features) < 2)
        known = {"id": f"c{case}", "patient": f"p{case // 2}", label: classes[kind]}
        rows.append(known | {f"x{i}": value for i, value in enumerate(values.tolist())})
    write_csv(path, rows)
    return path
