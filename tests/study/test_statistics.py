"""Metrics, intervals and curves against scikit-learn, scipy and simulation."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from sklearn import calibration, metrics

from cadgui.search.driver import Step
from cadgui.study.statistics import bootstrap, curves
from cadgui.study.statistics.bootstrap import Bootstrap, point_estimates
from cadgui.study.statistics.metrics import Predictions, score


@pytest.fixture
def few_resamples(monkeypatch):
    monkeypatch.setattr(bootstrap, "RESAMPLES", 300)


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


def test_interval_matches_scipys_bootstrap():
    predictions = noisy(np.random.default_rng(0), np.arange(150) % 2)
    ours = Bootstrap({"a": predictions}, np.arange(150)).estimates("a")["brier"]
    errors = (predictions.probabilities[0, :, 1] - predictions.labels) ** 2
    theirs = stats.bootstrap([errors], np.mean, method="percentile", rng=0).confidence_interval
    assert (ours.low, ours.high) == pytest.approx(theirs, abs=0.003)


def test_repeating_a_patients_rows_does_not_narrow_the_interval():
    once = noisy(np.random.default_rng(0), np.arange(40) % 2)
    rows = np.repeat(np.arange(40), 10)
    repeated = Predictions(once.labels[rows], once.probabilities[:, rows], once.verdicts[:, rows])
    expected = Bootstrap({"a": once}, np.arange(40)).estimates("a")["auc"]
    assert dict(Bootstrap({"a": repeated}, rows).estimates("a")["auc"]) == pytest.approx(
        dict(expected)
    )


def test_a_flawless_record_gets_the_exact_binomial_bound():
    labels = np.arange(40) % 2
    found = Bootstrap({"a": binary(labels, labels - 0.5)}, np.arange(40)).estimates("a")
    assert found["sensitivity"].low == pytest.approx(stats.binomtest(20, 20).proportion_ci().low)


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
