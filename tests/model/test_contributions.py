"""Contributions against Shapley's formula."""

from dataclasses import replace
from itertools import product
from math import comb

import numpy as np
import pytest
from scipy.special import logit
from sklearn.datasets import load_breast_cancer

from cadgui.learn.arms import Arm
from cadgui.model.assessment import Assessment, Evidence
from cadgui.model.storage import load_model
from tests.datasets import dataset_of, model_of, planted


@pytest.fixture(scope="module")
def model():
    return load_model("wdbc")


def pushes(model, values):
    evidence = model.assess(dict(zip(model.selected, values, strict=True))).evidence
    by_name = {item.feature: item.push for item in evidence}
    return np.array([by_name[name] for name in model.selected])


def exact_shapley(model, values):
    count = len(values)
    subsets = np.array(list(product([False, True], repeat=count)))
    rows = np.where(subsets, values, model.predictor.fill)
    worth = logit(model.predictor.probabilities(rows)[:, 1])
    shares = []
    for has in subsets.T:
        weights = [1 / (count * comb(count - 1, size)) for size in subsets[~has].sum(axis=1)]
        shares.append((worth[has] - worth[~has]) @ weights)
    return np.array(shares)


@pytest.mark.parametrize("seed", range(4))
def test_a_few_features_get_their_exact_shapley_values(model, seed):
    quantiles = model.quantiles[seed % 2]
    values = np.random.default_rng(seed).uniform(quantiles[:, 0], quantiles[:, -1])
    np.testing.assert_allclose(pushes(model, values), exact_shapley(model, values), atol=1e-6)


def test_no_real_case_of_high_risk_is_explained_as_benign(model):
    wdbc = load_breast_cancer()
    assessments = model.assess_table(tuple(wdbc.feature_names), wdbc.data, explain=True)
    totals = [sum(item.push for item in a.evidence) for a in assessments if a.probability > 0.9]
    assert len(totals) > 100
    assert min(totals) > 0


@pytest.mark.parametrize("classifier", ["svm", "logistic"])
def test_a_wide_model_lists_its_most_unusual_features_and_sums_the_others(classifier):
    labels = np.arange(40) % 2
    rows = np.random.default_rng(0).normal(size=(40, 230)) + labels[:, None]
    model = model_of(dataset_of(rows, labels), Arm(classifier=classifier))
    values = model.predictor.fill + np.where(np.arange(230) < 30, -0.4, 1)
    assessment = model.assess(dict(zip(model.selected, values, strict=True)))
    assert {item.feature for item in assessment.evidence} == set(model.selected[30:])
    assert assessment.unlisted_push < 0
    total = assessment.unlisted_push + sum(item.push for item in assessment.evidence)
    typical, case = logit(model.predictor.probabilities(np.array([model.predictor.fill, values])))
    assert total == pytest.approx(case[1] - typical[1])


@pytest.mark.parametrize("classifier", ["svm", "tree", "naive-bayes"])
def test_more_features_are_sampled_to_within_three_standard_errors(classifier):
    model = model_of(planted(rows=200, width=15), Arm(classifier=classifier))
    for values in planted(rows=10, width=15, seed=1).values:
        found, exact = pushes(model, values), exact_shapley(model, values)
        assert found.sum() == pytest.approx(exact.sum())
        assert abs(found - exact).max() < 0.06 * max(abs(exact).max(), 0.5)


@pytest.mark.parametrize("width", [8, 40])
def test_a_linear_model_is_exact_where_its_probability_rounds_to_one(width):
    dataset = planted(rows=200, width=width)
    dataset.values[:, :6] += 2 * dataset.labels[:, None]
    model = model_of(dataset, Arm(classifier="logistic"))
    predictor = model.predictor
    calibration = predictor.calibration.model_copy(update={"slope": 10})
    model = replace(model, predictor=replace(predictor, calibration=calibration))
    values = model.limits[1]
    weights = 20 * predictor.classifier.arrays["weights"][:, 0] / predictor.scale
    assert model.predictor.probabilities(values[None])[0, 1] == 1
    np.testing.assert_allclose(pushes(model, values), weights * (values - predictor.fill))


def test_a_trifling_contribution_is_drawn_small():
    items = [Evidence(feature="f", value=1, quantiles={}, push=push) for push in (-2, 1, 1e-9)]
    strong, weak = (Assessment(status="ok", evidence=items[start:]) for start in (0, 2))
    assert [strong.bar(item) for item in items] == pytest.approx([-1, 0.5, 0], abs=1e-6)
    assert weak.bar(items[2]) < 1e-6
