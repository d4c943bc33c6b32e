"""What each feature of one case counts for: its share of the log-odds, and how it moves them."""

from collections.abc import Callable
from math import comb

import numpy as np

from cadgui.arrays import Array
from cadgui.model.assessment import LEAST_FULL_BAR
from cadgui.model.predictor import Predictor

Game = Callable[[Array], Array]
"""From (n, players), whether each has the case's value or the typical one, to (n,) log-odds."""
_MOST_FEATURES = 200  # Each costs one prediction in every order.
_MOST_EXACT = 12  # With more, sampling usually ends sooner.
_PREDICTIONS_PER_ROUND, _MOST_ROUNDS = 1024, 8
_STANDARD_ERROR = 0.02
"""Sampling ends once each value is this sure, as a share of a full bar."""


def contributions(
    predictor: Predictor, values: Array, subject: int
) -> tuple[dict[int, float], float]:
    """Shapley values in the log-odds of class `subject`: by column, and of all others together."""
    columns = _most_unusual(predictor, values)
    player_of = np.full(len(values), len(columns))
    player_of[columns] = np.arange(len(columns))
    players = int(player_of.max()) + 1

    def game(coalitions: Array) -> Array:
        rows = np.where(coalitions[:, player_of], values, predictor.fill)
        return predictor.log_odds(rows)[:, subject]

    shapley = _exact if players <= _MOST_EXACT else _sampled
    listed, others = np.split(shapley(game, players), [len(columns)])
    return dict(zip(columns.tolist(), listed.tolist(), strict=True)), float(others.sum())


def sensitivities(predictor: Predictor, values: Array, subject: int) -> dict[int, float]:
    """By column, most unusual first: how far the log-odds move when it alone is made typical.

    Quick enough for every row of a table. Unsigned, as a kernel's sign often misleads here.
    """
    columns = _most_unusual(predictor, values)
    rows = np.tile(values, (len(columns) + 1, 1))
    rows[np.arange(len(columns)), columns] = predictor.fill[columns]
    log_odds = predictor.log_odds(rows)[:, subject]
    moves = abs(log_odds[-1] - log_odds[:-1]).round(9)  # So that equal votes stay equal.
    return dict(zip(columns.tolist(), moves.tolist(), strict=True))


def _most_unusual(predictor: Predictor, values: Array) -> Array:
    deviations = np.nan_to_num(np.abs(values - predictor.fill) / predictor.scale)
    return np.argsort(-deviations, kind="stable")[:_MOST_FEATURES]


def _exact(game: Game, players: int) -> Array:
    coalitions, bits = np.arange(2**players)[:, None], 1 << np.arange(players)
    worth = game(coalitions & bits > 0)
    weights = np.array([1 / comb(players - 1, size) for size in range(players)] + [0]) / players
    gains = worth[coalitions | bits] - worth[coalitions]
    return (weights[np.bitwise_count(coalitions)] * gains).sum(axis=0)


def _sampled(game: Game, players: int) -> Array:
    """Mean gains over random orders and their reverses (Castro, Gómez and Tejada 2009)."""

    def gains(turns: Array) -> Array:
        coalitions = turns[:, None] < np.arange(players + 1)[:, None]
        worth = game(coalitions.reshape(-1, players)).reshape(len(turns), -1)
        return np.take_along_axis(np.diff(worth), turns, axis=1)

    rng = np.random.default_rng(0)  # So that a case always reads the same.
    samples = np.empty((0, players))
    for _ in range(_MOST_ROUNDS):
        turns = rng.random((_PREDICTIONS_PER_ROUND // (2 * players), players)).argsort(axis=1)
        samples = np.vstack([samples, (gains(turns) + gains(players - 1 - turns)) / 2])
        means, errors = samples.mean(axis=0), samples.std(axis=0, ddof=1) / np.sqrt(len(samples))
        if errors.max() < _STANDARD_ERROR * max(abs(means).max(), LEAST_FULL_BAR):
            break
    return means
