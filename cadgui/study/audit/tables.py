"""Repeated rows of a feature table, told apart from rows that are alike by chance."""

import numpy as np
from scipy.stats import false_discovery_control, rankdata

from cadgui.arrays import Array
from cadgui.column_names import name_words
from cadgui.data.identifiers import IDENTIFIER, LIKE_IDENTIFIERS, is_named_as_identifier
from cadgui.data.tables import FeatureTable
from cadgui.study.audit.groups import (
    RowComparison,
    by_key,
    by_pairs,
    extended,
    first_rows,
    merged,
    nearest,
)
from cadgui.study.audit.shortcuts import acquisition_columns
from cadgui.text.numbers import MISSING

_FALSE_ALARMS = 0.01
"""The chance, for a whole table, of joining unrelated rows."""
_MOST_COLUMNS = 512
_MOST_PRODUCTS = 1e11
_FEWEST_COLUMNS = 5
_FEWEST_VALUES = 10
_LARGEST_SET = 48
_NARROWEST_GAP = 2.0


def compare_rows(table: FeatureTable, labels: Array) -> RowComparison | None:
    """Return None if no row has values."""
    rows = np.flatnonzero([not problem for problem in table.problems])
    if not len(rows):
        return None
    values = table.values[rows]
    # Some hundreds of columns tell rows apart as well as thousands. Ranks tame their outliers.
    varying = np.flatnonzero(np.fmax.reduce(values) > np.fmin.reduce(values))
    sample = _some_columns(np.nan_to_num(values, nan=np.inf, posinf=np.inf), varying, _MOST_COLUMNS)
    lowest, highest = (rankdata(sample, method, axis=0) for method in ("min", "max"))
    ranks = ((lowest + highest) / (2 * len(rows))).astype(np.float32)
    identical = _identical(values, ties=highest - lowest + 1)
    continuous = np.flatnonzero([len(np.unique(column)) >= _FEWEST_VALUES for column in lowest.T])
    columns = dict(zip(table.feature_names, table.values.T, strict=True)) | table.unused
    return RowComparison(
        rows=rows,
        identical=identical,
        similar=merged(identical, _near(ranks, continuous, identical, labels[rows])),
        same_image=np.arange(len(rows)),
        signatures=ranks,
        likely_patients={
            f"share an ID in the column {name!r}": by_key(cells[row] for row in rows)
            for name, cells in _id_columns(table).items()
        },
        confounders={name: cells[rows] for name, cells in acquisition_columns(columns).items()},
    )


def _id_columns(table: FeatureTable) -> dict[str, list[str]]:
    """Unused columns of IDs, such as hospital numbers, with enough values to be patients'."""
    found = {}
    for name, cells in table.unused.items():
        role = table.column_roles[name]
        is_named = role == "not used: text" and is_named_as_identifier(name)
        if (is_named or role in (IDENTIFIER, LIKE_IDENTIFIERS)) and "date" not in name_words(name):
            ids = ["" if cell.lower() in MISSING else cell for cell in cells]
            if len(set(ids)) >= max(_FEWEST_VALUES, len(ids) / 5):
                found[name] = ids
    return found


def _some_columns(values: Array, columns: Array, most: int) -> Array:
    return values[:, columns[:: len(columns) // (most + 1) + 1]]


def _identical(values: Array, ties: Array) -> Array:
    """Equal rows, unless their values are so common that two patients could well share them."""
    count = len(values)
    log_chance = 2 * np.log(count) + np.log(ties / count).sum(axis=1)
    unlikely = log_chance < np.log(_FALSE_ALARMS)
    # Adding zero gives -0.0 the bytes of 0.0.
    return by_key(
        (row + 0.0).tobytes() if t else None for row, t in zip(values, unlikely, strict=True)
    )


def _near(ranks: Array, columns: Array, identical: Array, labels: Array) -> Array:
    """Rows whose nearest neighbours are followed by a gap that smooth data would not leave.

    In m dimensions, the k nearest all lie r times closer than the next with chance r ** -(m * k).
    """
    rows = np.unique(first_rows(identical))
    count = len(rows)
    reach = min(_LARGEST_SET, count // 3)
    if len(columns) < _FEWEST_COLUMNS or reach < 4:
        return identical
    points = _some_columns(ranks[rows], columns, max(int(_MOST_PRODUCTS / count**2), 32))
    distances, neighbours = nearest(points, reach + 1)
    logs = np.log(distances.clip(min=1e-6))
    growth = np.median(logs[:, -1] - logs[:, reach // 2]).clip(min=1e-6)
    dimension = min(np.log((reach + 1) / (reach // 2 + 1)) / growth, points.shape[1])
    gaps, sizes = np.diff(logs), np.arange(1, reach + 1)
    # A class that lies apart from the rest leaves a gap too, but is no set of duplicates.
    within_class = 2 * sizes < np.bincount(labels)[labels[rows], None]
    possible = (gaps > np.log(_NARROWEST_GAP)) & (within_class | (sizes == 1))
    # The squares allow for trying every size.
    chances = np.where(possible, sizes**2 * np.exp(-gaps * dimension * sizes), 1).clip(max=1)
    least = chances.min(axis=1)
    limit = least[false_discovery_control(least) < _FALSE_ALARMS].max(initial=-1)
    largest = ((chances <= limit) * sizes).max(axis=1, keepdims=True)
    first, place = np.nonzero(sizes <= largest)
    return extended(len(ranks), rows, by_pairs(count, first, neighbours[first, place]))
