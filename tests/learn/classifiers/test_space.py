import json

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from cadgui.learn.classifiers.estimator import Classifier
from cadgui.learn.classifiers.registry import CLASSIFIERS
from cadgui.learn.classifiers.space import Space

X = np.random.default_rng(0).normal(size=(24, 4))
QUICK = {"forest": {"trees": 3}, "ensemble": {"learners": 3}, "mlp": {"iterations": 5}}
SPACES = [(name, QUICK.get(name, {})) for name in CLASSIFIERS if name != "bucket"]
SPACES += [("svm", {"space": "bayesian"}), ("svm", {"space": "pancreas"})]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("name", "fixed"), SPACES)
@pytest.mark.parametrize("table", [X, X[:, :1].round(), X[:3] * 0], ids=["plain", "tied", "flat"])
def test_every_point_of_the_cube_trains(name, fixed, table):
    space, y = Space(name, fixed, table), np.arange(len(table)) % 3
    for u in np.linspace(0, 1, 10):
        parameters = json.loads(json.dumps(space.decode(np.full(space.dimensions, u))))
        assert parameters.items() >= fixed.items()
        scores = Classifier(name, parameters, 0).fit(table, y).class_scores(X[:, : len(table.T)])
        assert scores.shape == (24, 3)
        assert np.isfinite(scores).all()


def test_the_svm_is_tuned_on_log_scales_except_where_fixed():
    assert Space("svm", {}, X).decode([0.4, 0.75]) == pytest.approx({"C": 1, "gamma": 1 / 4})
    assert Space("svm", {"C": 2}, X).names == ("gamma",)
    assert Space("svm", {"kernel": "linear"}, X).names == ("C",)
    assert Space("svm", {"C": 2, "gamma": 1}, X).decode([]) == {"C": 2, "gamma": 1}


def test_the_pancreas_scales_are_linear():
    parameters = Space("svm", {"space": "pancreas"}, X).decode([0.3, 0.25])
    sigma = 2 * np.median(pdist(X)) * 0.25
    assert (parameters["C"], parameters["gamma"]) == pytest.approx((30, 1 / (2 * sigma**2)))


def test_the_bayesian_space_ignores_the_width_of_a_polynomial():
    space = Space("svm", {"space": "bayesian"}, X)
    assert space.decode([1, 0, 0.2]) == {
        "space": "bayesian",
        "kernel": "cubic",
        "C": 1e-3,
        "gamma": 1,
    }
    encoded = space.encode([[0, 0.5, 0.2], [1, 0.5, 0.2]])
    assert encoded.tolist() == [[1, 0, 0, 0, 0.5, 0.2], [0, 0, 0, 1, 0.5, 0]]
