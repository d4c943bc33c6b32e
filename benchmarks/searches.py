"""Whole searches on WDBC, with everything that surrounds the evaluations."""

import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sklearn.model_selection import cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from benchmarks.inputs import wdbc, write_table
from benchmarks.measuring import Setup, timed, typical_seconds
from benchmarks.peers.environments import run_peer
from benchmarks.rows import Comparison, duration
from cadgui.learn.arms import Arm, SearchSettings
from cadgui.learn.classifiers.space import Space
from cadgui.learn.estimators import FeatureSearch, ParameterSearch
from cadgui.learn.scorer import SubsetScorer, warm_up
from cadgui.study.events import FoldFinished, Started
from cadgui.study.plan import StudyPlan
from cadgui.workflows.study import run_study

EVALUATIONS = 10_000
PEER_EVALUATIONS = 200


def whole_searches(setup: Setup) -> Iterator[Comparison]:
    X, y = wdbc()
    warm_up()
    for method in ("bgwo", "firefly"):
        search = FeatureSearch(method, "knn", EVALUATIONS, 0, cost="error")
        seconds, _ = timed(search.fit, X, y)
        for peer in ("mealpy", "niapy"):
            found = run_peer(peer, setup, X=X, y=y, method=method, evaluations=PEER_EVALUATIONS)
            # Their folds' mean accuracy, from our predictions for the masks that they tried.
            scorer = SubsetScorer(X, y, "knn", 5)
            right = np.array([scorer.scores(m).argmax(axis=1) == y for m in found["masks"]])
            accuracy = np.mean([right[:, found["folds"] == f].mean(axis=1) for f in range(5)], 0)
            each, distinct = float(found["seconds"]) / len(right), search.steps_[-1].distinct
            yield Comparison(
                f"{method} search, {EVALUATIONS:,} evaluations",
                seconds,
                peer,
                each * EVALUATIONS,
                speed_up=40,
                agreement=1 - np.abs(accuracy - found["accuracies"]).mean(),
                note=f"peer scaled from {len(right)}; {each * distinct / seconds:.0f}× counting "
                f"only our {distinct:,} distinct masks",
            )


def nested_studies(setup: Setup) -> Iterator[Comparison]:
    """bgwo repeats most of its masks, so its study is short; random search repeats none."""
    warm_up()
    data = write_table(setup.folder / "wdbc.csv", wdbc())
    for selector in ("bgwo", "random"):
        arms = (Arm(selector=selector, classifier="knn"),)
        plan = StudyPlan(
            data=data, folds=10, search=SearchSettings(evaluations=EVALUATIONS), arms=arms
        )
        folders = {jobs: setup.folder / f"{selector}-{jobs}" for jobs in (1, 2)}
        (whole_one, one), (whole_two, two) = (
            timed(_fold_seconds, plan, folder, jobs) for jobs, folder in folders.items()
        )
        first, second = ((folder / "predictions.csv").read_bytes() for folder in folders.values())
        yield Comparison(
            f"Ten outer folds of {selector} search, two cores",
            two,
            "one core",
            one,
            speed_up=1.8,
            agreement=float(first == second),
            note=f"with the model and report, {duration(whole_two)} and {duration(whole_one)}",
        )


def _fold_seconds(plan: StudyPlan, folder: Path, jobs: int) -> float:
    times = []

    def note(event: object) -> None:
        if isinstance(event, Started | FoldFinished):
            times.append(time.perf_counter())

    run_study(plan, folder, jobs, report=note)
    return times[-1] - times[0]


def tuning(setup: Setup) -> Iterator[Comparison]:
    X, y = wdbc()
    warm_up()
    search = ParameterSearch("ifoa", "svm", random_state=0, cost="error")
    seconds = typical_seconds(search.fit, X, y)
    space, scorer = Space("svm", {}, X), SubsetScorer(X, y, "svm", 5)
    batches = [step.population for step in search.steps_ if step.population is not None]
    tried = [space.decode(point) for point in np.concatenate(batches)]
    pipelines = [make_pipeline(StandardScaler(), SVC(**parameters)) for parameters in tried]
    same = [
        scorer.scores(None, parameters).argmax(axis=1) == cross_val_predict(pipeline, X, y)
        for parameters, pipeline in zip(tried[::5], pipelines[::5], strict=True)
    ]
    yield Comparison(
        f"ifoa tuning of C and gamma, {len(tried)} points",
        seconds,
        "scikit-learn",
        timed(lambda: [cross_val_score(pipeline, X, y) for pipeline in pipelines])[0],
        speed_up=15,
        agreement=float(np.mean(same)),
        note="ours includes the final fit",
    )
