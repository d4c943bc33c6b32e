from pathlib import Path

import numpy as np
import pytest
from pypdf import PdfReader

from cadgui.learn.arms import Arm
from cadgui.search.driver import Step
from cadgui.study.audit.findings import Audit, AuditFinding
from cadgui.study.dataset import Dataset, Description, LeftOut
from cadgui.study.plan import StudyPlan
from cadgui.study.results import ArmResult, FoldResult, StudyResults
from cadgui.study.statistics.bootstrap import Difference
from cadgui.study.statistics.intervals import point_estimates
from cadgui.study.statistics.metrics import Predictions

ROWS, FEATURES = 60, 6


@pytest.fixture
def pdf_text():
    def read(path):
        return [" ".join(page.extract_text().split()) for page in PdfReader(path).pages]

    return read


@pytest.fixture
def make_results():
    return invented_results


def invented_results(arms=2, classes=("benign", "malignant"), names=(), **settings):
    """Results of any shape without running a study. Every identifier contains SECRET."""
    rng = np.random.default_rng(0)
    labels = np.arange(ROWS) % len(classes)
    chosen = [
        Arm(selector="bgwo", tuner="ifoa", label=names[i] if i < len(names) else f"arm {i}")
        for i in range(arms)
    ]
    plan = StudyPlan(data=Path("SECRET/cases.csv"), arms=chosen, folds=3, **settings)
    description = Description(
        feature_names=(*names, *(f"feature {i}" for i in range(FEATURES)))[:FEATURES],
        classes=classes,
        cases=tuple(f"SECRET {row}.png" for row in range(ROWS)),
        source_rows=tuple(range(ROWS)),
        patients=tuple(f"SECRET {row // 2}" for row in range(ROWS)),
        audit=Audit(
            findings=[AuditFinding(kind="shortcut", text="Dates tell.", serious=True)], groups=()
        ),
        left_out=(LeftOut(case="SECRET.png", reason="SECRET.png is missing."),),
    )
    dataset = Dataset(description, np.zeros((ROWS, FEATURES)), labels, np.arange(ROWS) // 2)
    done = tuple(_arm(rng, arm, labels, plan.repeats) for arm in chosen)
    best = max(done, key=lambda arm: arm.metrics["auc"].value)
    differences = tuple(
        Difference(first.name, second.name, first.metrics["brier"], 0.4)
        for index, first in enumerate(done)
        for second in done[index + 1 :]
    )
    versions = {"cadgui": "0.1.0", "Python": "3.11.7"}
    return StudyResults(
        Path("SECRET"), plan, dataset, 3, done, differences, best, best.metrics, None, versions
    )


def _arm(rng, arm, labels, repeats):
    truth = np.eye(labels.max() + 1)[labels]
    odds = np.exp(1.5 * truth + rng.normal(size=(repeats, *truth.shape)))
    probabilities = odds / odds.sum(axis=2, keepdims=True)
    predictions = Predictions(labels, probabilities, probabilities.argmax(axis=2))
    metrics = {
        name: point.model_copy(update={"low": point.value - 0.05, "high": point.value + 0.05})
        for name, point in point_estimates(predictions).items()
    }
    folds = tuple(_fold(rng, fold, predictions) for fold in range(3))
    return ArmResult(arm, folds, predictions, metrics, complete=True)


def _fold(rng, fold, predictions):
    rows, support = np.arange(fold, ROWS, 3), rng.random(FEATURES) < 0.5
    costs = np.minimum.accumulate(rng.uniform(0.1, 0.4, 10))
    steps = tuple(Step(20 * n, 15 * n, cost, 0.4, support) for n, cost in enumerate(costs, 1))
    return FoldResult(
        repeat=0,
        fold=fold,
        seed=fold,
        rows=rows,
        probabilities=predictions.probabilities[0, rows],
        verdicts=predictions.verdicts[0, rows],
        threshold=0.5,
        support=support,
        n_features=support.sum(),
        classifier="svm",
        parameters={},
        search_cost=costs[-1],
        held_out_cost=0.3,
        evaluations=400,
        seconds=1.0,
        steps={"select": steps, "tune": steps},
    )
