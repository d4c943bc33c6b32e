"""The ICC and ComBat against published and independently computed values."""

import numpy as np
import pytest
from scipy.stats import spearmanr

from cadgui.learn.combat import fit_combat
from cadgui.learn.robustness import icc, without_redundant

# Shrout and Fleiss 1979, table 2: six targets by four judges.
JUDGED = np.array(
    [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]], float
).T
ROW, COLUMN = np.mgrid[:12, :4]
SITES = np.arange(12) % 3
WAVES = np.sin(1 + ROW**2 * (COLUMN + 1)) * (1 + SITES[:, None] * (COLUMN + 1) / 4)
VALUES = WAVES + SITES[:, None] * (COLUMN - 1) + 5 * COLUMN


def test_the_icc_is_shrout_and_fleiss_second():
    incomplete = np.c_[JUDGED, [1, np.nan, 50, 3]]
    features = np.dstack([incomplete, 1e9 + 1e3 * incomplete, np.full((4, 7), 0.1)])
    assert icc(features) == pytest.approx([0.29, 0.29, np.nan], abs=0.001, nan_ok=True)
    assert np.isnan(icc(JUDGED[:, :4, None]))


def test_combat_gives_the_values_of_neurocombat():
    """The first three rows from neuroCombat 0.2.12, with the site as the batch."""
    expected = [
        [0.55419, 6.28152, 11.40694, 17.95383],
        [0.25505, 5.32683, 10.05917, 15.40731],
        [-2.33587, 5.4575, 11.66071, 15.43674],
    ]
    gains, offsets = fit_combat(VALUES, SITES)
    assert VALUES[:3] * gains + offsets == pytest.approx(np.array(expected), abs=1e-4)


def test_combat_leaves_a_feature_that_is_constant_or_unknown_at_a_site():
    extra = np.c_[np.where(SITES, WAVES[:, 0], 2), np.where(SITES, WAVES[:, 1], np.nan)]
    gains, offsets = fit_combat(np.c_[VALUES, extra], SITES)
    assert (gains[:, 4:] == 1).all() and (offsets[:, 4:] == 0).all()
    assert gains[:, :4] == pytest.approx(fit_combat(VALUES, SITES)[0])


def test_no_kept_features_correlate_and_each_dropped_one_has_a_twin():
    rng = np.random.default_rng(0)
    values = np.exp(rng.normal(size=(50, 4)) @ rng.normal(size=(4, 30)))
    kept = without_redundant(values, 0.8, np.arange(30)[::-1])
    rho = np.abs(spearmanr(values).statistic) - np.eye(30)
    assert kept[-1] and not kept.all()
    assert rho[np.ix_(kept, kept)].max() <= 0.8 < rho[np.ix_(~kept, kept)].max(axis=1).min()
