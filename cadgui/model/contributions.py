"""What each feature of one case counts for: its share of the log-odds, and how it moves them."""

import numpy as np

from cadgui.arrays import Array
from cadgui.model.predictor import Predictor

_MOST_FEATURES = 200  # Each costs one prediction in every order.
_PREDICTIONS = 1000  # Half as many leave the odd case of `wdbc` a tenth from the exact values.


def contributions(predictor: Predictor, values: Array, subject: int) -> dict[int, float]:
    """By column: its Shapley value in the log-odds of class `subject`, over the typical case's.

    The typical case becomes this one a feature at a time, and each feature gets its mean step
    over several orders and their reverses (Castro, Gómez and Tejada 2009).
    """
    columns = np.sort(_most_unusual(predictor, values))
    turns = _turns(len(columns))
    steps = np.arange(len(columns) + 1)[:, None]
    rows = np.tile(values, (len(turns), len(steps), 1))
    rows[..., columns] = np.where(turns[:, None] < steps, values[columns], predictor.fill[columns])
    log_odds = _log_odds(predictor, rows.reshape(-1, len(values)), subject)
    gains = np.diff(log_odds.reshape(len(turns), -1))
    means = np.take_along_axis(gains, turns, axis=1).mean(axis=0)
    return dict(zip(columns.tolist(), means.tolist(), strict=True))


def sensitivities(predictor: Predictor, values: Array, subject: int) -> dict[int, float]:
    """By column, most unusual first: how far the log-odds move when it alone is made typical.

    Quick enough for every row of a table. Unsigned, as a kernel's sign often misleads here.
    """
    columns = _most_unusual(predictor, values)
    rows = np.tile(values, (len(columns) + 1, 1))
    rows[np.arange(len(columns)), columns] = predictor.fill[columns]
    log_odds = _log_odds(predictor, rows, subject)
    return dict(zip(columns.tolist(), abs(log_odds[-1] - log_odds[:-1]).tolist(), strict=True))


def _most_unusual(predictor: Predictor, values: Array) -> Array:
    deviations = np.nan_to_num(np.abs(values - predictor.fill) / predictor.scale)
    return np.argsort(-deviations, kind="stable")[:_MOST_FEATURES]


def _turns(count: int) -> Array:
    """(orders, count): when each feature changes. Seeded, so that a case always reads the same."""
    orders = _PREDICTIONS // (2 * count)
    turns = np.random.default_rng(0).random((orders, count)).argsort(axis=1)
    return np.vstack([turns, count - 1 - turns])


def _log_odds(predictor: Predictor, rows: Array, subject: int) -> Array:
    p = predictor.probabilities(rows)[:, subject].clip(1e-12, 1 - 1e-12)
    return np.log(p / (1 - p))
