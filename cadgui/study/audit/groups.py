"""Groups of related rows. A grouping is an array with one number for each row."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from sklearn.neighbors import NearestNeighbors

from cadgui.arrays import Array


@dataclass(frozen=True)
class RowComparison:
    """How a data set's rows relate. Each array has an entry for each of `rows`."""

    rows: Array
    """The rows that could be read."""
    identical: Array
    similar: Array
    """Groups identical rows and near duplicates."""
    same_image: Array
    """Groups different outlines on one image, which are no duplicates of each other."""
    signatures: Array
    """(rows, values), close together for rows that are alike."""
    likely_patients: dict[str, Array]
    """Groupings that stand in for a patient column, by the words for their cause."""
    confounders: dict[str, Array]
    """What should not predict the label, by its name: (rows, values) numbers, or text."""


def by_key(keys: Iterable[Hashable]) -> Array:
    """Rows with equal keys share a number. A row whose key is empty or None stays alone."""
    first: dict[Hashable, int] = {}
    numbers = [first.setdefault(key, row) if key else row for row, key in enumerate(keys)]
    return np.array(numbers, int)


def by_pairs(count: int, first: Array, second: Array) -> Array:
    """Rows that a chain of pairs connects share a number, counted from 0."""
    graph = coo_array((np.ones(len(first)), (first, second)), shape=(count, count))
    return connected_components(graph, directed=False)[1].astype(int)


def merged(*groupings: Array) -> Array:
    """Rows that any of the groupings puts together."""
    count = len(groupings[0])
    rows = np.tile(np.arange(count), len(groupings))
    return by_pairs(count, rows, np.concatenate([first_rows(groups) for groups in groupings]))


def first_rows(groups: Array) -> Array:
    """For each row, the first row of its group."""
    _, first, inverse = np.unique(groups, return_index=True, return_inverse=True)
    return first[inverse]


def extended(count: int, rows: Array, groups: Array) -> Array:
    """A grouping of some of the rows, extended to all by leaving the others alone."""
    return by_pairs(count, rows, rows[first_rows(groups)])


def repeated(groups: Array) -> list[Array]:
    """The rows of each group that has more than one."""
    rows = np.flatnonzero(np.bincount(groups)[groups] > 1)
    rows = rows[np.argsort(groups[rows], kind="stable")]
    return np.split(rows, np.flatnonzero(np.diff(groups[rows])) + 1) if len(rows) else []


def nearest(points: Array, count: int) -> tuple[Array, Array]:
    """The distances to each point's nearest others, ascending, and which those are."""
    return NearestNeighbors(n_neighbors=count, algorithm="brute").fit(points).kneighbors()
