"""Contributions against Shapley's formula, on a kernel model."""

from itertools import product
from math import comb

import numpy as np
import pytest
from scipy.special import logit
from sklearn.datasets import load_breast_cancer

from cadgui.learn.arms import Arm
from cadgui.model.shipped import model_path
from cadgui.model.storage import load_model
from cadgui.study.final_model import build_model
from tests.datasets import dataset_of, quick_plan


@pytest.fixture(scope="module")
def model():
    return load_model(model_path("wdbc"))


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


@pytest.mark.parametrize("seed", range(10))
def test_contributions_add_up_and_are_near_the_exact_shapley_values(model, seed):
    quantiles = model.quantiles[seed % 2]
    values = np.random.default_rng(seed).uniform(quantiles[:, 0], quantiles[:, -1])
    found, exact = pushes(model, values), exact_shapley(model, values)
    assert found.sum() == pytest.approx(exact.sum())
    assert abs(found - exact).sum() < 0.1 * abs(exact).sum()


def test_no_real_case_of_high_risk_is_explained_as_benign(model):
    wdbc = load_breast_cancer()
    assessments = model.assess_table(tuple(wdbc.feature_names), wdbc.data, explain=True)
    totals = [sum(item.push for item in a.evidence) for a in assessments if a.probability > 0.9]
    assert len(totals) > 100
    assert min(totals) > 0


def test_a_wide_model_explains_its_most_unusual_features():
    labels = np.arange(40) % 2
    dataset = dataset_of(np.random.default_rng(0).normal(size=(40, 230)) + labels[:, None], labels)
    model = build_model(Arm(), quick_plan(), dataset, "test", {}, "")
    values = model.predictor.fill + (np.arange(230) >= 30)
    evidence = model.assess(dict(zip(model.selected, values, strict=True))).evidence
    assert {item.feature for item in evidence} == set(model.selected[30:])
    typical, case = logit(model.predictor.probabilities(np.array([model.predictor.fill, values])))
    assert sum(item.push for item in evidence) == pytest.approx(case[1] - typical[1])
