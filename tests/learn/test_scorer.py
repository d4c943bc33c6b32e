from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, make_classification
from sklearn.impute import SimpleImputer
from sklearn.model_selection import KFold, RepeatedKFold, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from cadgui.errors import InputError
from cadgui.learn.classifiers.estimator import Classifier
from cadgui.learn.costs import auc_shortfall, error
from cadgui.learn.kernels import compiled
from cadgui.learn.scorer import SubsetScorer

DEFAULTS = {"knn": KNeighborsClassifier(5), "svm": SVC(gamma="auto")}


def table(rows=150, features=12, classes=2):
    return make_classification(
        rows,
        features,
        n_informative=5,
        n_classes=classes,
        weights=[0.55] + [0.45 / (classes - 1)] * (classes - 1),
        random_state=1,
    )


def masks_for(X, count):
    return np.random.default_rng(0).random((count, X.shape[1])) < 0.6


def expected(estimator, X, y, cv=5, method="predict"):
    steps = [SimpleImputer(strategy="median", keep_empty_features=True)] * bool(np.isnan(X).any())
    pipeline = make_pipeline(*steps, StandardScaler(), estimator)
    return cross_val_predict(pipeline, X, y, cv=cv, method=method)


@pytest.mark.parametrize("name", DEFAULTS)
@pytest.mark.parametrize(
    "data",
    [load_breast_cancer(return_X_y=True), table(61, 900), table(classes=4), table(13, 8)],
    ids=["wdbc", "wide", "four-classes", "tiny"],
)
def test_errors_are_those_of_cross_val_predict(name, data):
    X, y = data
    masks, scorer = masks_for(X, 5), SubsetScorer(X, y, name, cv=5)
    calls = np.array([expected(DEFAULTS[name], X[:, mask], y) for mask in masks])
    assert np.mean([scorer.scores(mask).argmax(axis=1) for mask in masks] == calls) >= 0.998
    assert scorer.errors(masks) == pytest.approx((calls != y).mean(axis=1), abs=0.002)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("svm", {"C": 100, "gamma": 0.01, "class_weight": "balanced"}),
        ("svm", {"C": 0.01, "class_weight": {1: 3}}),
        ("svm", {"gamma": 1e6}),
        ("svm", {"kernel": "linear", "class_weight": "balanced"}),
        ("svm", {"kernel": "quadratic"}),
        ("svm", {"kernel": "cubic", "gamma": 1}),
        ("knn", {"k": 1}),
        ("knn", {"k": 16, "weights": "inverse", "class_weight": "balanced"}),
        ("knn", {"k": 40, "weights": "squared-inverse"}),
        ("knn", {"k": 500, "weights": "inverse"}),
        ("knn", {"metric": "cosine"}),
        ("forest", {"trees": 4, "class_weight": "balanced"}),
        ("lda", {}),
        ("naive-bayes", {"class_weight": "balanced"}),
        ("naive-bayes", {"density": "triangle"}),
        ("logistic", {}),
    ],
)
def test_scores_are_those_of_the_final_pipeline(name, parameters, classes):
    X, y = table(classes=classes)
    X[np.random.default_rng(0).random(X.shape) < 0.05] = np.nan
    X[:, 0], X[:, 1], X[:, 2] = np.nan, 7.1, X[:, 2] * 1e-3 + 1e6
    scores = SubsetScorer(X, y, name, 3, parameters).scores()
    found = scores[:, 1] - scores[:, 0] if classes == 2 else scores
    wanted = expected(Classifier(name, parameters, 0), X, y, 3, "decision_function")
    # Two SVM solvers stop at different points within the same tolerance.
    assert found == pytest.approx(wanted, abs=0.02 if name == "svm" else 1e-4)


def test_naive_bayes_follows_both_the_mask_and_the_parameters():
    X, y = table(classes=3)
    scorer = SubsetScorer(X, y, "naive-bayes")
    changes = [{}, {}, {"density": "box"}, {"class_weight": "balanced"}, {}]
    for mask, parameters in zip(masks_for(X, 5), changes, strict=True):
        alone = Classifier("naive-bayes", parameters)
        wanted = expected(alone, X[:, mask], y, method="decision_function")
        assert scorer.scores(mask, parameters) == pytest.approx(wanted, abs=1e-9)


def test_close_neighbours_along_one_feature_are_told_apart():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(2000, 1)), rng.integers(2, size=2000)
    calls = SubsetScorer(X, y).scores().argmax(axis=1)
    assert np.mean(calls == expected(DEFAULTS["knn"], X, y)) >= 0.998


def test_of_identical_rows_the_earliest_vote():
    X, y = np.ones((60, 2)), np.arange(60) >= 3
    scorer = SubsetScorer(X, y, cv=[(np.arange(50), np.arange(50, 60))])
    assert scorer.scores() == pytest.approx(np.tile([0.6, 0.4], (10, 1)))


@pytest.mark.parametrize("name", [*DEFAULTS, "forest", "naive-bayes", "logistic"])
def test_a_cost_depends_on_neither_order_nor_thread(name):
    X, y = table(80, 170)
    masks, scorer = masks_for(X, 16), SubsetScorer(X, y, name)
    with ThreadPoolExecutor(2) as pool:
        backwards = list(pool.map(scorer.scores, masks[::-1]))
    assert np.array_equal(backwards[::-1], [SubsetScorer(X, y, name).scores(m) for m in masks])


@pytest.mark.parametrize("kernel", ["rbf", "linear", "cubic"])
def test_stored_distances_and_a_full_cache_change_no_bit(kernel, monkeypatch):
    X, y = table(classes=3)
    scorer, seen = SubsetScorer(X, y, "svm", parameters={"kernel": kernel}), []
    for mask in masks_for(X, 2):
        scorer.parameter_costs([{"C": 1}, {"C": 5}], lambda _, s: seen.append(s) or 0, mask)
        assert np.array_equal(seen[-1], scorer.scores(mask, {"C": 5}))
    monkeypatch.setattr(compiled, "_MOST_VALUES", 500)
    assert np.array_equal(seen[-1], scorer.scores(mask, {"C": 5}))


@pytest.mark.parametrize("name", ["knn", "svm", "logistic"])
def test_rows_may_be_tested_twice_or_never(name):
    X, y = table()
    held_out = np.arange(149, 99, -1)
    scorer = SubsetScorer(X, y, name, cv=[(np.arange(100), held_out)])
    pipeline = make_pipeline(StandardScaler(), Classifier(name)).fit(X[:100], y[:100])
    assert scorer.rows.tolist() == list(range(100, 150))
    assert (scorer.scores().argmax(axis=1) == pipeline.predict(X[100:])).all()
    twice = SubsetScorer(X, y, name, RepeatedKFold(n_splits=3, n_repeats=2, random_state=0))
    assert (twice.labels == y.repeat(2)).all()
    assert twice.costs(np.ones(12, bool), auc_shortfall) < 0.4


@pytest.mark.parametrize("name", ["knn", "svm", "tree", "lda"])
@pytest.mark.parametrize("classes", [2, 3])
def test_a_class_absent_from_training_is_never_called(name, classes):
    y = np.arange(classes).repeat(20)
    X = np.random.default_rng(0).normal(size=(len(y), 3))
    scorer = SubsetScorer(X, y, name, KFold(classes), {"class_weight": "balanced"})
    assert np.isfinite(scorer.scores()).all()
    assert (scorer.scores().argmax(axis=1) != y).all()


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_kernel_that_overflows_costs_the_most():
    X, y = table(21)
    scorer = SubsetScorer(X, y, "svm", 2, {"kernel": "cubic", "gamma": 1e20})
    assert scorer.errors(np.ones(12, bool)) == scorer.parameter_costs([{}], error) == 1


def test_text_labels_whole_number_masks_and_an_empty_mask():
    X, y = table()
    scorer = SubsetScorer(X.tolist(), np.array(["benign", "malignant"])[y])
    everything = SubsetScorer(X, y).parameter_costs([{}], error)[0]
    assert scorer.errors([[1] * 12, [0] * 12]).tolist() == [everything, 1]
    assert scorer.errors(np.zeros((0, 12), bool)).shape == (0,)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda X, y: SubsetScorer(X, y).errors(np.ones((1, 11), bool)), "each of the 12"),
        (lambda X, y: SubsetScorer(X, y).errors([np.arange(12)]), "true or false"),
        (lambda X, y: SubsetScorer(X, y).scores(np.zeros(12, bool)), "no feature"),
        (lambda X, y: SubsetScorer(X, y[1:]), "rows"),
        (lambda X, y: SubsetScorer(X, y * 0), "one class"),
        (lambda X, y: SubsetScorer(X, np.where(y, np.nan, 0)), "label is missing"),
        (lambda X, y: SubsetScorer(X * np.inf, y), "infinite"),
        (lambda X, y: SubsetScorer(X, y, cv=500), "cannot be split"),
        (lambda X, y: SubsetScorer(X, y, cv=[([0, 1], [150])]), "cannot be split"),
        (lambda X, y: SubsetScorer(X, y, cv=[]), "Every fold"),
    ],
)
def test_unusable_input_is_refused(call, message):
    with pytest.raises(InputError, match=message):
        call(*table())


@pytest.mark.parametrize("classes", [2, 3])
def test_a_large_c_on_overlapping_classes_converges_in_the_search_and_the_final_fit(classes):
    rng = np.random.default_rng(classes)
    y = np.arange(240) % classes
    X = StandardScaler().fit_transform(rng.normal(size=(240, 8)) + 0.3 * y[:, None])
    parameters, rows = {"kernel": "linear", "C": 300}, np.arange(240)
    expected = SVC(**parameters).fit(X, y).predict(X)
    searched = SubsetScorer(X, y, "svm", [(rows, rows)], parameters).scores().argmax(axis=1)
    final = Classifier("svm", parameters, 0).fit(X, y)
    assert np.mean(searched == expected) >= 0.99
    assert np.array_equal(final.predict(X), expected) and not final.frozen_.note


def test_a_cubic_svm_converges_where_a_few_rows_lie_far_out():
    rng, y, rows = np.random.default_rng(1), np.arange(120) % 3, np.arange(120)
    size = rng.normal(size=(120, 1)) + 0.3 * y[:, None]
    X = StandardScaler().fit_transform(np.exp(size + 0.5 * rng.normal(size=(120, 3))))
    expected = SVC(kernel="poly", coef0=1, C=32, gamma=5).fit(X, y).predict(X)
    scorer = SubsetScorer(X, y, "svm", [(rows, rows)], {"kernel": "cubic", "C": 32, "gamma": 5})
    assert np.mean(scorer.scores().argmax(axis=1) == expected) >= 0.99
