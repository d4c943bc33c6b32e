"""Held-out figures stay at chance when there is nothing to learn."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer
from sklearn.metrics import recall_score
from sklearn.model_selection import cross_val_predict
from sklearn.svm import SVC

from cadgui.learn.arms import Arm
from cadgui.study.cross_validation import FitFinished, plan_fits, run_fit
from cadgui.study.results import pool_folds
from tests.datasets import dataset_of, planted, quick_plan

SEARCH = Arm(selector="bgwo", tuner="ifoa")


def validate(plan, dataset):
    events = []
    for fit in plan_fits(plan, dataset):
        run_fit(fit, events.append)
    folds = [event.result for event in events if isinstance(event, FitFinished)]
    return pool_folds(plan.arms[0], folds, plan, dataset)


def mean_of(results, metric):
    return np.mean([result.metrics[metric].value for result in results])


def test_pure_noise_is_at_chance_though_the_search_looks_good():
    noise = [
        dataset_of(np.random.default_rng(seed).normal(size=(60, 54)), np.arange(60) % 2)
        for seed in range(6)
    ]
    held_out = [validate(quick_plan(SEARCH, evaluations=400), data) for data in noise]
    assert np.mean([result.mean("search_cost") for result in held_out]) < 0.25
    assert mean_of(held_out, "auc") == pytest.approx(0.5, abs=0.08)
    assert mean_of(held_out, "accuracy") == pytest.approx(0.5, abs=0.08)
    leaky = [validate(quick_plan(SEARCH, evaluations=400, optimistic=True), d) for d in noise]
    assert mean_of(leaky, "auc") > 0.65


def test_similar_frames_with_random_patient_labels_are_at_chance():
    def frames(seed):
        rng, patients = np.random.default_rng(seed), np.repeat(np.arange(56), 20)
        values = rng.normal(size=(56, 12))[patients] + rng.normal(scale=0.01, size=(1120, 12))
        return dataset_of(values, patients % 2, patients)

    arm = Arm(selector="bgwo", classifier="knn")
    by_patient = [validate(quick_plan(arm, evaluations=20), frames(seed)) for seed in range(5)]
    assert mean_of(by_patient, "auc") == pytest.approx(0.5, abs=0.08)
    by_row = validate(quick_plan(arm, evaluations=20, optimistic=True), frames(0))
    assert by_row.metrics["accuracy"].value > 0.99


def test_nothing_that_is_fitted_depends_on_the_held_out_rows():
    dataset = planted()
    fit = next(plan_fits(quick_plan(SEARCH, decision=0.9), dataset))
    values, labels = dataset.values.copy(), dataset.labels.copy()
    values[fit.test[1:]], labels[fit.test] = 1e6, 1 - labels[fit.test]
    events = []
    for data in (dataset, replace(dataset, values=values, labels=labels)):
        run_fit(replace(fit, dataset=data), events.append)
    first, second = (event.result for event in events if isinstance(event, FitFinished))
    assert (first.threshold, first.parameters) == (second.threshold, second.parameters)
    assert first.probabilities[0].tolist() == second.probabilities[0].tolist()


def test_a_patient_with_both_classes_stays_in_one_fold():
    dataset = replace(planted(), groups=np.arange(60) // 2)
    fits = list(plan_fits(quick_plan(repeats=2), dataset))
    assert len(fits) == 6
    for fit in fits:
        assert not set(dataset.groups[fit.train]) & set(dataset.groups[fit.test])


def test_a_class_absent_from_a_training_fold_keeps_its_column():
    two = planted()
    labels = two.labels * 2
    labels[0] = 1
    result = validate(quick_plan(), dataset_of(two.values, labels, classes=("a", "rare", "z")))
    probabilities = result.predictions.probabilities[0]
    assert probabilities[0, 1] == 0
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    assert probabilities[labels == 2, 2].mean() > 0.6 > probabilities[labels == 0, 2].mean()


def test_repeats_have_their_own_seeds_and_report_their_spread():
    result = validate(quick_plan(Arm(selector="random"), evaluations=10, repeats=10), planted())
    assert len({fold.seed for fold in result.folds}) == 30
    accuracies = (result.predictions.verdicts == result.predictions.labels).mean(axis=1)
    assert result.metrics["accuracy"].value == pytest.approx(accuracies.mean())
    assert result.spread["accuracy"] == pytest.approx(accuracies.std(ddof=1))


def test_imbalanced_classes_are_not_all_called_the_common_one():
    labels = (np.arange(300) % 10 == 0).astype(int)
    values = np.random.default_rng(0).normal(size=(300, 4)) + 0.6 * labels[:, None]
    metrics = validate(quick_plan(), dataset_of(values, labels)).metrics
    assert min(metrics["sensitivity"].value, metrics["specificity"].value) > 0.5


def test_a_sensitivity_target_is_met_on_held_out_rows():
    result = validate(quick_plan(decision=0.9), planted(rows=600))
    assert result.metrics["sensitivity"].value == pytest.approx(0.9, abs=0.04)


def test_stability_is_one_for_equal_masks_and_near_zero_for_random_ones():
    result = validate(quick_plan(), planted())

    def stability(masks):
        folds = tuple(replace(result.folds[0], support=mask) for mask in masks)
        return replace(result, folds=folds).stability

    assert stability([np.arange(8) < 3] * 5) == 1
    assert stability(np.random.default_rng(0).random((20, 500)) < 0.2) == pytest.approx(0, abs=0.02)
    assert result.stability is None  # Keeping everything is no selection.


def test_shuffling_keeps_a_patients_rows_alike():
    dataset = dataset_of(np.zeros((60, 1)), np.arange(60) // 3 % 2, np.arange(60) // 3)
    shuffled = dataset.shuffled(0).labels
    assert shuffled.sum() == 30 and (shuffled != dataset.labels).any()
    assert not np.ptp(shuffled.reshape(20, 3), axis=1).any()


def test_rare_classes_get_their_verdicts_as_from_a_weighted_svm():
    labels = np.repeat(np.arange(4), (210, 70, 55, 45))
    values = np.random.default_rng(0).normal(np.eye(4)[labels])
    result = validate(quick_plan(folds=5), dataset_of(values, labels, classes=tuple("abcd")))
    theirs = cross_val_predict(SVC(gamma="auto", class_weight="balanced"), values, labels)
    recalls = [
        recall_score(labels, v, average=None) for v in (result.predictions.verdicts[0], theirs)
    ]
    assert recalls[0].mean() > recalls[1].mean() - 0.04 and recalls[0].min() > 0.3


@pytest.mark.parametrize("tuner", ["foa", "ifoa"])
def test_fruit_flies_do_not_ruin_an_svm_on_wdbc(tuner):
    result = validate(
        quick_plan(Arm(tuner=tuner)), dataset_of(*load_breast_cancer(return_X_y=True))
    )
    assert result.metrics["auc"].value > 0.98
