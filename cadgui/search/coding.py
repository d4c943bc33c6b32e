"""Lets an optimiser over bits search reals, and the reverse."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np

from cadgui.arrays import Array, Mask
from cadgui.search.driver import Moves, Search

BITS_PER_NUMBER = 10


def decoded(moves: Moves, decode: Callable[[Array], Array]) -> Moves:
    """The same search, with each batch translated on its way to the driver."""
    batch = next(moves)
    while True:
        costs = yield decode(batch)
        try:
            batch = moves.send(costs)
        except StopIteration:
            return


def over_bits(optimiser: Callable[..., Moves]) -> Callable[..., Moves]:
    """A real-valued optimiser whose coordinates above one half are ones."""

    @wraps(optimiser)
    def search_bits(search: Search, size: int, **parameters: Any) -> Moves:
        yield from decoded(optimiser(search, size, **parameters), lambda points: points > 0.5)

    return search_bits


def over_points(optimiser: Callable[..., Moves]) -> Callable[..., Moves]:
    """A binary optimiser that spends ten bits on each coordinate of the unit cube."""

    def as_points(bits: Mask) -> Array:
        numbers = as_integer(bits.reshape(len(bits), -1, BITS_PER_NUMBER))
        return numbers / (2**BITS_PER_NUMBER - 1)

    @wraps(optimiser)
    def search_points(search: Search, size: int, **parameters: Any) -> Moves:
        yield from decoded(optimiser(search, size * BITS_PER_NUMBER, **parameters), as_points)

    return search_points


def as_integer(bits: Mask) -> Array:
    """Read the last axis as a binary number, most significant bit first."""
    return bits @ 2 ** np.arange(bits.shape[-1])[::-1]


def expand_mask(bits: Mask, columns: Array, size: int) -> Mask:
    """Masks over `columns` alone, as masks over all `size` columns."""
    wide = np.zeros((*bits.shape[:-1], size), bool)
    wide[..., columns] = bits
    return wide
