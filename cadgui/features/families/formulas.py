"""Arithmetic that several families share."""

from collections.abc import Iterable
from functools import cache
from typing import Any

import numpy as np

from cadgui.arrays import Array


def entropy(p: Array) -> Array:
    """In bits, of the distributions along the last axis."""
    return -np.vecdot(p, np.log2(np.maximum(p, 1e-300)))


def ratio(top: float, bottom: float, otherwise: float = float("nan")) -> float:
    return float(top / bottom) if bottom else otherwise


def named(prefix: str, names: Iterable[str], values: Iterable[Any]) -> dict[str, float]:
    numbers = values.tolist() if isinstance(values, np.ndarray) else map(float, values)
    return dict(zip(_prefixed(prefix, tuple(names)), numbers, strict=True))


@cache
def _prefixed(prefix: str, names: tuple[str, ...]) -> list[str]:
    return [f"{prefix}_{name}" for name in names]


def slope(x: Array, y: Array) -> Array:
    """Of the least-squares line through `y`, whose last axis runs along `x`."""
    centred = x - x.mean()
    return y @ (centred / (centred @ centred))
