import json
import subprocess
import sys
from contextlib import suppress

import numpy as np
import pytest

from cadgui.errors import InputError
from cadgui.learn.classifiers.estimator import Classifier
from cadgui.learn.frozen import Frozen, pairwise_scores

X = np.random.default_rng(0).normal(size=(45, 4))
Y = np.arange(45) % 3
KINDS = [
    ("svm", {}, True),
    ("svm", {"kernel": "linear"}, False),
    ("knn", {"metric": "mahalanobis"}, True),
    ("naive-bayes", {}, False),
    ("naive-bayes", {"density": "box"}, True),
    ("forest", {"trees": 3}, False),
    ("lda", {}, False),
    ("mlp", {"iterations": 5}, False),
]


@pytest.mark.parametrize(("name", "parameters", "holds_rows"), KINDS)
def test_it_survives_storage_as_json_and_numbers(name, parameters, holds_rows):
    fitted = Classifier(name, parameters, 0).fit(X, Y)
    frozen = fitted.frozen_
    arrays = {key: np.array(array.tolist()) for key, array in frozen.arrays.items()}
    stored = Frozen(frozen.kind, json.loads(json.dumps(frozen.settings)), arrays)
    assert stored.scores(X) == pytest.approx(fitted.class_scores(X), abs=1e-12)
    assert stored.scores(X[:0]).shape == (0, 3)
    assert stored.holds_training_rows == holds_rows


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(("name", "parameters", "_"), KINDS)
def test_damaged_content_is_refused_or_scored_but_never_hangs_or_crashes(name, parameters, _):
    frozen, rng = Classifier(name, parameters, 0).fit(X, Y).frozen_, np.random.default_rng(0)
    for key, array in frozen.arrays.items():
        noise = rng.integers(-2, 9, array.shape)
        for damaged in [array * 0, noise, noise * np.nan, array[:1], array[None], array.flat[0]]:
            with suppress(InputError):
                Frozen(frozen.kind, frozen.settings, frozen.arrays | {key: damaged}).scores(X)
        with pytest.raises(InputError, match="damaged"):
            Frozen(frozen.kind, frozen.settings, frozen.arrays | {key: array[:0]}).scores(X)
    for key in frozen.settings:
        with pytest.raises(InputError, match="damaged"):
            Frozen(frozen.kind, frozen.settings | {key: "other"}, frozen.arrays).scores(X)


def test_a_tree_that_leads_back_to_its_root_is_refused():
    frozen = Classifier("tree").fit(X, Y).frozen_
    frozen.arrays["children"][0] = 0
    with pytest.raises(InputError, match="damaged"):
        frozen.scores(X)


def test_it_imports_nothing_slow():
    code = (
        "import sys, cadgui.learn.frozen; print({'sklearn', 'scipy', 'numba'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_scores_stay_doubles_where_numpy_confuses_them_with_long_doubles(monkeypatch):
    """As on Windows, after nibabel has asked for the long double's limits."""
    limits = np.finfo(np.longdouble)
    monkeypatch.setattr(np, "finfo", lambda _: limits)
    assert pairwise_scores(np.zeros((1, 1))).dtype.char == "d"
