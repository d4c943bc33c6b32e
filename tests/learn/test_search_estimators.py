"""Selectors, tuners and MPCA keep scikit-learn's contract."""

import pytest
from sklearn.utils.estimator_checks import check_estimator

from cadgui.learn.catalogue import SELECTORS, TUNERS
from cadgui.learn.estimators import FeatureSearch, ParameterSearch
from cadgui.learn.mpca import MPCA

ESTIMATORS = {
    "mpca": MPCA(),
    **{f"select {n}": FeatureSearch(n, "knn", 8, cv=2) for n in SELECTORS if n != "mpca"},
    **{f"tune {n}": ParameterSearch(n, "lda", 5, cv=2) for n in TUNERS},
}


@pytest.mark.parametrize("name", ESTIMATORS)
def test_estimator_checks(name):
    results = check_estimator(ESTIMATORS[name], on_skip=None, on_fail=None)
    assert len(results) > 30
    assert not [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"]
