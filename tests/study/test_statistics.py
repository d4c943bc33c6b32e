"""Metrics, intervals and curves against scikit-learn, scipy and simulation."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy import stats
from sklearn import calibration, metrics

from benchmarks.coverage import coverage
from cadgui.search.driver import Step
from cadgui.study.statistics import bootstrap, curves, intervals
from cadgui.study.statistics.bootstrap import Bootstrap
from cadgui.study.statistics.intervals import estimates, point_estimates
from cadgui.study.statistics.metrics import Predictions, score


@pytest.fixture
def few_resamples(monkeypatch):
    monkeypatch.setattr(bootstrap, "RESAMPLES", 300)
    monkeypatch.setattr(intervals, "DRAWS", 1000)


def binary(labels, scores):
    p = 1 / (1 + np.exp(-scores))
    return Predictions(labels, np.stack([1 - p, p], axis=1)[None], (p >= 0.5).astype(int)[None])


def noisy(rng, labels, separation=1.0):
    return binary(labels, separation * (labels - 0.5) + rng.normal(size=len(labels)))


@pytest.mark.parametrize("classes", [2, 3, 4])
def test_weighted_metrics_equal_scikit_learns(classes):
    rng = np.random.default_rng(classes)
    y = rng.integers(classes, size=90)
    votes = rng.integers(1, 4, (90, classes)) + 2 * np.eye(classes)[y]  # Many ties.
    p = votes / votes.sum(axis=1, keepdims=True)
    calls, weights = p.argmax(axis=1), rng.integers(0, 4, 90).astype(float)
    ours = score(Predictions(y, p[None], calls[None]), weights[None])
    shown, w = p[:, 1] if classes == 2 else p, {"sample_weight": weights}
    averaged = w | {"average": "binary" if classes == 2 else "macro"}
    expected = {
        "auc": metrics.roc_auc_score(y, shown, multi_class="ovr", **w),
        "accuracy": metrics.accuracy_score(y, calls, **w),
        "sensitivity": metrics.recall_score(y, calls, **averaged),
        "precision": metrics.precision_score(y, calls, **averaged),
        "f1": metrics.f1_score(y, calls, **averaged),
        "mcc": metrics.matthews_corrcoef(y, calls, **w),
        "kappa": metrics.cohen_kappa_score(y, calls, **w),
        "brier": metrics.brier_score_loss(y, shown, **w),
    }
    if classes == 2:
        expected["specificity"] = metrics.recall_score(y, calls, pos_label=0, **w)
        expected["npv"] = metrics.precision_score(y, calls, pos_label=0, **w)
        expected |= {"fnr": 1 - expected["sensitivity"], "fpr": 1 - expected["specificity"]}
    assert {name: ours[name].item() for name in expected} == pytest.approx(expected)


def test_worked_confusion_matrix():
    labels = np.repeat([1, 1, 0, 0], [49, 1, 2, 48])
    predictions = binary(labels, np.repeat([1.0, -1, 1, -1], [49, 1, 2, 48]))
    found = point_estimates(predictions)
    values = [found[name].value for name in ("accuracy", "mcc", "kappa")]
    assert values == pytest.approx([0.97, 0.9402, 0.94], abs=1e-4)
    assert predictions.confusion().tolist() == [[48, 2], [1, 49]]
    assert predictions.rows_in_cell(1, 0).tolist() == [49]


def test_a_zero_denominator_is_undefined():
    found = point_estimates(binary(np.array([0, 0, 1]), -np.ones(3)))
    assert str(found["precision"]) == str(found["mcc"]) == "undefined"
    assert found["sensitivity"].value == 0


def test_in_a_large_sample_the_interval_is_scipys_bootstraps():
    predictions = noisy(np.random.default_rng(0), np.arange(1000) % 2)
    ours = estimates(predictions, np.arange(1000))["brier"]
    errors = (predictions.probabilities[0, :, 1] - predictions.labels) ** 2
    theirs = stats.bootstrap([errors], np.mean, method="percentile", rng=0).confidence_interval
    assert (ours.low, ours.high) == pytest.approx(theirs, abs=0.001)


def test_repeating_a_patients_rows_does_not_narrow_the_interval():
    once = noisy(np.random.default_rng(0), np.arange(40) % 2)
    rows = np.repeat(np.arange(40), 10)
    repeated = Predictions(once.labels[rows], once.probabilities[:, rows], once.verdicts[:, rows])
    expected = Bootstrap({"a": once}, np.arange(40)).estimates("a")["auc"]
    assert dict(Bootstrap({"a": repeated}, rows).estimates("a")["auc"]) == pytest.approx(
        dict(expected)
    )


def of_counts(tp, fn, fp, tn):
    labels = np.repeat([1, 1, 0, 0], [tp, fn, fp, tn])
    scores = np.repeat([1.0, -1, 1, -1], [tp, fn, fp, tn])
    return estimates(binary(labels, scores), np.arange(len(labels)))


@pytest.mark.parametrize("counts", [(1, 29, 0, 60), (29, 1, 5, 55), (30, 0, 2, 6), (0, 9, 3, 4)])
def test_a_proportions_interval_is_clopper_and_pearsons(counts):
    (tp, fn, fp, tn), found = counts, of_counts(*counts)
    parts = {"sensitivity": (tp, fn), "precision": (tp, fp), "npv": (tn, fn), "fpr": (fp, tn)}
    for name, (hits, misses) in parts.items():
        exact = stats.binomtest(hits, hits + misses).proportion_ci()
        assert (found[name].low, found[name].high) == pytest.approx(exact, abs=0.02), name


def test_mcc_excludes_zero_only_where_fishers_test_does():
    for tp, fn, fp, tn in np.random.default_rng(0).integers(0, 12, (60, 4)) + np.array(
        [1, 0, 0, 1]
    ):
        p = stats.fisher_exact([[tp, fn], [fp, tn]], "greater").pvalue
        if not 0.015 < p < 0.035:
            assert (of_counts(tp, fn, fp, tn)["mcc"].low > 0) == (p < 0.025)


@pytest.mark.parametrize(("patients", "auc", "rows"), [(15, 0.7, 1), (30, 0.98, 1), (15, 0.95, 4)])
def test_intervals_cover_in_small_samples(few_resamples, patients, auc, rows):
    found = coverage(patients, auc, 300, rows)
    assert min(share for share, _ in found.values()) >= 0.93
    assert found["auc"][1] < 0.4


def test_every_interval_holds_its_estimate_and_stays_in_range(few_resamples):
    rng = np.random.default_rng(0)
    for classes, rows in product((2, 3, 5), (2, 7, 40)):
        p = rng.dirichlet(np.ones(classes), (2, rows))
        found = estimates(
            Predictions(rng.integers(classes, size=rows), p, p.argmax(2)), range(rows)
        )
        for name, estimate in found.items():
            if estimate.value is not None:
                assert -1 - 1e-9 <= estimate.low <= estimate.value <= estimate.high, name
                assert estimate.low < estimate.high <= 1 + (name == "brier") + 1e-9, name


@pytest.mark.parametrize(("classes", "repeats"), [(2, 3), (4, 1), (3, 2)])
def test_the_area_under_the_drawn_roc_is_the_reported_auc(classes, repeats):
    rng = np.random.default_rng(0)
    labels = rng.choice(classes, 80, p=rng.dirichlet(np.full(classes, 5)))
    votes = rng.integers(1, 5, (repeats, 80, classes)) + np.eye(classes)[labels]  # Many ties.
    votes[0] **= 3  # Pooling repeats that are calibrated differently would change the area.
    p = votes / votes.sum(axis=2, keepdims=True)
    predictions = Predictions(labels, p, p.argmax(axis=2))
    area = metrics.auc(*curves.roc_curve(predictions))
    assert area == pytest.approx(point_estimates(predictions)["auc"].value)


def test_intervals_cover_and_equal_arms_rarely_differ(few_resamples):
    rng, labels = np.random.default_rng(0), np.arange(120) % 2
    true_auc, covered, false_alarms = stats.norm.cdf(1 / np.sqrt(2)), [], []
    for _ in range(150):
        resampled = Bootstrap({name: noisy(rng, labels) for name in "abcd"}, np.arange(120))
        auc = resampled.estimates("a")["auc"]
        covered.append(auc.low <= true_auc <= auc.high)
        false_alarms.append(any(d.detectable for d in resampled.differences()))
    assert 0.90 <= np.mean(covered) <= 0.99
    assert np.mean(false_alarms) <= 0.10


def test_a_real_difference_is_found_and_identical_arms_tie():
    rng, labels = np.random.default_rng(0), np.arange(200) % 2
    weak, strong = noisy(rng, labels, 0.3), noisy(rng, labels, 2.5)
    arms = {"weak": weak, "strong": strong, "twin": replace(strong)}
    conclusions = [d.conclusion for d in Bootstrap(arms, np.arange(200)).differences()]
    assert conclusions == ["strong is better", "twin is better", "no detectable difference"]


def test_the_winner_among_useless_arms_is_quoted_at_chance(few_resamples):
    rng, labels = np.random.default_rng(0), np.arange(60) % 2
    naive, quoted = [], []
    for _ in range(30):
        resampled = Bootstrap({name: noisy(rng, labels, 0) for name in range(10)}, np.arange(60))
        best = max(range(10), key=lambda name: resampled.estimates(name)["auc"].value)
        naive.append(resampled.estimates(best)["auc"].value)
        quoted.append(resampled.corrected_for_selection(best)["auc"].value)
    assert np.mean(naive) > 0.59
    assert np.mean(quoted) == pytest.approx(0.5, abs=0.03)


def test_a_lowered_perfect_score_still_allows_for_a_perfect_model(few_resamples):
    rows = np.arange(60)
    labels = (rows < 6).astype(int)
    # Each of the first six arms misses one cancer, and ties where that one is not drawn.
    arms = {k: binary(labels, np.where(rows == k, -2, labels * 2 - 1)) for k in (*range(6), -1)}
    quoted = Bootstrap(arms, rows).corrected_for_selection(-1)["auc"]
    assert quoted.low < quoted.value < quoted.high == 1


def test_curves_equal_scikit_learns_and_their_definitions():
    rng = np.random.default_rng(0)
    logits = rng.normal(scale=2, size=4000).round(1)
    labels = (rng.random(4000) < 1 / (1 + np.exp(-logits))).astype(int)
    predictions = binary(labels, logits)
    p = predictions.probabilities[0, :, 1]
    expected = metrics.roc_curve(labels, p, drop_intermediate=False)[:2]
    np.testing.assert_allclose(curves.roc_curve(predictions), expected)
    expected = calibration.calibration_curve(labels, p, n_bins=10, strategy="quantile")[::-1]
    np.testing.assert_allclose(curves.calibration_curve(predictions), expected)
    assert curves.calibration_slope(binary(labels, 2 * logits)) == pytest.approx(0.5, abs=0.05)
    thresholds, benefit, _ = curves.decision_curve(predictions)
    called = p >= thresholds[19]
    assert benefit[19] == pytest.approx(np.mean(called * np.where(labels, 1, -0.2 / 0.8)))


def test_convergence_holds_a_finished_search_at_its_last_cost():
    def search(*points):
        return [Step(spent, spent, cost, cost, np.zeros(1)) for spent, cost in points]

    band = curves.convergence([search((10, 0.5), (20, 0.3)), search((10, 0.4), (40, 0.1))])
    assert (band.evaluations[0], band.evaluations[-1]) == (10, 40)
    assert (band.low[-1], band.best[-1], band.high[-1]) == pytest.approx((0.1, 0.2, 0.3))
