"""Trees, forests and boosting inside a search, beside `cross_val_predict`, by processor time."""

import time
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.stats.qmc import LatinHypercube
from sklearn.datasets import load_digits, make_classification
from sklearn.ensemble import AdaBoostClassifier, GradientBoostingClassifier, RandomForestClassifier
from sklearn.model_selection import cross_val_predict
from sklearn.tree import DecisionTreeClassifier

from benchmarks.fitness import PEER
from benchmarks.inputs import Table, synthetic, wdbc
from benchmarks.measuring import Setup
from benchmarks.rows import Comparison
from cadgui.arrays import Mask
from cadgui.learn.classifiers.space import Space
from cadgui.learn.scorer import SubsetScorer
from cadgui.learn.task import TrainingSet
from cadgui.study.plan import StudyPlan
from cadgui.study.preparing import prepare

LEARNERS = 20
"""Both sides' times grow in step with the trees."""
SEARCHES: dict[str, tuple[str, dict[str, Any], bool, int]] = {
    # The classifier, its fixed parameters, whether the others vary too, and the evaluations.
    "tree": ("tree", {}, False, 8),
    "tuned tree": ("tree", {}, True, 8),
    "forest": ("forest", {"trees": LEARNERS}, False, 3),
    "tuned forest": ("forest", {"trees": LEARNERS}, True, 2),
    "adaboost": ("ensemble", {"method": "adaboost", "learners": LEARNERS}, False, 1),
    "logitboost": ("ensemble", {"method": "logitboost", "learners": LEARNERS}, False, 1),
}
PUBLIC_TABLES = {
    "DMR-IR's SFTA": ("dmr-ir/cases.csv", {"recipe": "sfta"}),
    "Arita2018": ("radiomics-tables/Arita2018.csv.gz", {}),
    "West": ("tables/breast-west.csv.gz", {}),
}


def tree_searches(setup: Setup) -> Iterator[Comparison]:
    for label, (X, y) in _tables(setup):
        where = f"{label}, {len(X):,}×{X.shape[1]:,}"
        for search, (name, fixed, tuned, count) in SEARCHES.items():
            masks = np.random.default_rng(0).random((count, X.shape[1])) < 0.5
            # A Latin hypercube, so that few evaluations stand for a whole search.
            points = LatinHypercube(2, scramble=False, seed=0).random(count)
            candidates = [
                (mask, Space(name, fixed, X[:, mask]).decode(point) if tuned else fixed)
                for mask, point in zip(masks, points, strict=True)
            ]
            yield _compare(f"{search}, {where}", (X, y), name, candidates)


def _tables(setup: Setup) -> Iterator[tuple[str, Table]]:
    yield "WDBC", wdbc()
    for label, (path, fields) in PUBLIC_TABLES.items() if setup.data else ():
        dataset = prepare(StudyPlan.from_fields({"data": setup.data / path, **fields}))
        yield label, (TrainingSet.of(dataset.values, dataset.labels).X, dataset.labels)
    four = make_classification(600, 60, n_informative=10, n_classes=4, random_state=0)
    yield "four classes", four
    yield "digits' ten classes", load_digits(return_X_y=True)
    yield "synthetic", synthetic(6000, 20)


def _compare(work: str, table: Table, name: str, candidates: list[tuple[Mask, Any]]) -> Comparison:
    """Each side's mean time and accuracy. Sorting the folds, once a search, is not timed."""
    X, y = table
    scorer = SubsetScorer(X, y, name, 5)
    scorer.scores(*candidates[0])
    seconds, right = np.zeros(2), np.zeros(2)
    for mask, parameters in candidates:
        start = time.process_time()
        ours = scorer.scores(mask, parameters).argmax(axis=1)
        middle = time.process_time()
        theirs = cross_val_predict(_peer(name, parameters), X[:, mask], y)
        seconds += np.diff([start, middle, time.process_time()]) / len(candidates)
        right += np.mean([ours == y, theirs == y], axis=1) / len(candidates)
    note = f"accuracy {right[0]:.1%} against {right[1]:.1%}"
    return Comparison(work, seconds[0], PEER, seconds[1], 15 if name == "tree" else 10, note=note)


def _peer(name: str, parameters: dict[str, Any]) -> Any:
    leaves = parameters["splits"] + 1 if "splits" in parameters else None
    if name == "tree":
        criterion = parameters.get("criterion", "gini")
        return DecisionTreeClassifier(
            criterion=criterion, min_samples_split=10, max_leaf_nodes=leaves, random_state=0
        )
    shared = {"n_estimators": LEARNERS, "random_state": 0}
    if name == "forest":
        predictors = parameters.get("predictors", "sqrt")
        return RandomForestClassifier(max_leaf_nodes=leaves, max_features=predictors, **shared)
    weak = {"max_depth": None, "max_leaf_nodes": 11}
    if parameters["method"] == "adaboost":
        return AdaBoostClassifier(DecisionTreeClassifier(**weak), learning_rate=0.1, **shared)
    return GradientBoostingClassifier(init="zero", **weak, **shared)
