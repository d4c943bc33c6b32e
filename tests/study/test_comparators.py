"""Named columns as a study reads them: comparators' directions and gaps, and unseen categories."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from cadgui.data.roles import Roles
from cadgui.data.sources import read_data
from cadgui.files import write_csv
from cadgui.study.columns import Comparator, Grouping, read_columns
from cadgui.study.statistics.breakdowns import by_subgroup, compare
from cadgui.study.statistics.metrics import Predictions


@pytest.fixture
def columns_of(tmp_path):
    def read(cells, **roles):
        rows = [
            {"label": "BM"[i % 2], "x": i / 7, "part": ("Training set", "TEST")[i > 5], "c": cell}
            for i, cell in enumerate(cells)
        ]
        write_csv(tmp_path / "table.csv", rows)
        roles = Roles(**roles)
        return read_columns(read_data(tmp_path / "table.csv", roles), roles, range(len(rows)))

    return read


def test_verdicts_follow_the_positive_class(columns_of):
    for positive, scores in (("m", (0, 1, 1)), ("b", (1, 0, 0))):
        columns, _ = columns_of("BMM", comparators=["c"], positive=positive)
        assert columns.comparators[0].scores == scores


def test_an_incomplete_category_is_no_score_in_any_spelling(columns_of):
    grades = ["Lung-RADS 0", "Lung-RADS 4X", "Lung-RADS 2", "Lung-RADS 4B"]
    assert columns_of(grades, comparators=["c"])[0].comparators[0].scores == (None, 2, 0, 1)


@pytest.mark.parametrize(("name", "first"), [("BIRADSscore", None), ("rad_score", 0)])
def test_only_a_reporting_system_has_an_incomplete_category(tmp_path, name, first):
    write_csv(tmp_path / "t.csv", [{"label": "BM"[i % 2], "x": i / 7, name: i} for i in range(4)])
    roles = Roles(comparators=[name])
    columns, _ = read_columns(read_data(tmp_path / "t.csv", roles), roles, range(4))
    assert columns.comparators[0].scores[0] == first


def test_a_test_case_adds_no_category(columns_of):
    columns, values = columns_of([*"yn" * 3, "y", "pipe"], clinical=["c"], split="part")
    np.testing.assert_equal(values.T, [[1, 0, 1, 0, 1, 0, 1, np.nan]])
    assert "No training case has pipe as c" in columns.cautions[0]


def test_a_score_that_runs_the_other_way_is_also_compared_reversed():
    rng, rows = np.random.default_rng(0), np.arange(80)
    labels = rows % 2
    p, adc = 1 / (1 + np.exp(rng.normal(0.5 - labels))), rng.normal(-2 * labels)
    arm = Predictions(labels, np.column_stack([1 - p, p])[None], (p > 0.5)[None].astype(int))
    given, turned = compare({"svm": arm}, Comparator(name="ADC", scores=adc), rows)
    assert given.auc.value == pytest.approx(roc_auc_score(labels, adc))
    assert turned.auc.value == pytest.approx(roc_auc_score(labels, -adc))
    assert turned.difference.conclusion == "reversed ADC is better"


@pytest.fixture
def random_splits():
    """An arm whose two repeats test rows 0 to 19 and 10 to 29 of 100, and its score on all."""
    rows = np.arange(100)
    p = 1 / (1 + np.exp(np.random.default_rng(0).normal(0.5 - rows % 2)))
    tested = np.array([rows < 20, (rows >= 10) & (rows < 30)])
    probabilities = np.where(tested[..., None], np.column_stack([1 - p, p]), np.nan)
    return Predictions(rows % 2, probabilities, np.where(tested, p > 0.5, -1)), p


def test_under_a_test_share_a_comparator_is_scored_on_each_repeats_test_cases(random_splits):
    arm, p = random_splits
    (same,) = compare({"svm": arm}, Comparator(name="same", scores=p), np.arange(100))
    aucs = [roc_auc_score(arm.labels[rows], p[rows]) for rows in (slice(20), slice(10, 30))]
    assert (same.cases, same.auc.value) == (30, pytest.approx(np.mean(aucs)))
    assert (same.difference.estimate.value, same.difference.p) == pytest.approx((0, 1))


def test_a_repeat_in_which_one_class_has_no_score_is_not_compared(random_splits):
    arm, p = random_splits
    scores = [None if row < 20 and row % 2 else score for row, score in enumerate(p)]
    (same,) = compare({"svm": arm}, Comparator(name="same", scores=scores), np.arange(100))
    rows = [*range(10, 20, 2), *range(20, 30)]
    assert same.arm_auc == same.auc.value == pytest.approx(roc_auc_score(arm.labels[rows], p[rows]))


def test_under_a_test_share_a_subgroup_counts_only_its_tested_cases(random_splits):
    sites = Grouping(column="site", values=(*"a" * 98, *"bb"))
    (only,) = by_subgroup({"svm": random_splits[0]}, sites, np.arange(100))
    assert (only.value, only.class_counts) == ("a", (15, 15))
