import numpy as np
import pytest

from cadgui.errors import InputError
from cadgui.learn.splits import patient_folds
from cadgui.learn.task import TrainingSet


@pytest.mark.parametrize("seed", range(20))
def test_folds_test_each_row_once_keep_patients_whole_and_hold_every_class(seed):
    rng = np.random.default_rng(seed)
    groups = rng.integers(60, size=150)
    y = rng.permutation(np.arange(60) % 3)[groups]
    y[:5] = rng.integers(3, size=5)  # some patients have lesions of two classes
    folds = patient_folds(y, groups, 5, seed)
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(150))
    for train, test in folds:
        assert len(train) + len(test) == 150
        assert not set(groups[train]) & set(groups[test])
        assert set(y[test]) == {0, 1, 2}


def test_classes_are_spread_evenly():
    y = np.repeat([0, 1], [93, 12])
    counts = np.array([np.bincount(y[test]) for _, test in patient_folds(y, None, 5, 0)])
    assert np.ptp(counts, axis=0).max() == 1
    assert np.ptp(counts.sum(axis=1)) == 0


def test_the_seed_decides_the_folds():
    y = np.arange(40) % 2
    a, b, c = (patient_folds(y, None, 5, seed)[0][1].tolist() for seed in (0, 0, 1))
    assert a == b != c


def test_a_small_class_lowers_the_fold_count_but_a_lone_patient_does_not():
    assert len(patient_folds(np.repeat([0, 1], [20, 3]), None, 5, 0)) == 3
    assert len(patient_folds(np.repeat([0, 1, 2], [20, 20, 1]), None, 5, 0)) == 5


def test_one_patient_against_the_rest_is_refused():
    y = np.repeat([0, 1], 10)
    with pytest.raises(InputError, match="Too few patients"):
        patient_folds(y, np.where(y, 99, np.arange(20)), 5, 0)


def test_copies_train_beside_their_originals_and_are_never_tested():
    X = np.arange(20.0)[:, None]
    training = TrainingSet.of(X, np.arange(20) % 2, copies=np.array([X + 0.1, X + 0.2]))
    assert (training.labels == training.rows[:, 0].astype(int) % 2).all()
    for train, test in training.folds(5, 0):
        assert test.max() < 20 and len(train) == 3 * 16
        assert not set(training.rows[train, 0].astype(int)) & set(test)


def test_unknown_values_become_the_median_of_the_originals():
    X = np.array([[1, np.nan, 1], [np.inf, np.nan, 2], [2, np.nan, 4], [9, np.nan, 8]])
    training = TrainingSet.of(X, np.arange(4) % 2, copies=X[None] + 100)
    assert training.fill.tolist() == [2, 0, 3]
    assert training.rows[[1, 5], 0].tolist() == [2, 2]
    assert np.isinf(X[1, 0])
