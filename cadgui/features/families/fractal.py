"""Fractal dimensions of the grey surface and of the borders between grey bands, and their tensor.

The borders are segmentation-based fractal texture analysis (Costa, Humpire-Mamani, Traina, 2012).
"""

from collections.abc import Iterator
from functools import cache
from itertools import product
from math import ceil
from typing import Annotated

import cv2
import numpy as np
from pydantic import Field

from cadgui.arrays import Array, Mask
from cadgui.errors import InputError
from cadgui.features.families.formulas import slope
from cadgui.features.region import Region, to_bytes

_BORDERS = 8
WINDOW = 8
_NEIGHBOURHOOD = np.ones((3, 3), np.uint8)


def fractal(region: Region) -> dict[str, float]:
    limits = otsu_thresholds(region.grey[region.inside], _BORDERS)
    edges = borders(region, limits, [256] * _BORDERS)
    features = {f"fractal_border{n}": box_dimension(edge) for n, edge in enumerate(edges, start=1)}
    side = max(covering_side(region.inside.shape), WINDOW)
    square = cv2.resize(region.grey * region.inside, (side, side))
    return features | {"fractal_surface": float(surface_dimensions(square, side)[0, 0])}


def local_dimension(grey: Array) -> Array:
    """The surface's dimension in each pixel's 8x8 window, which spans offsets -3 to 4."""
    return surface_dimensions(np.pad(grey, (WINDOW // 2 - 1, WINDOW // 2), "reflect"), WINDOW)


def surface_dimensions(grey: Array, side: int) -> Array:
    """Differential box counting in every square of this side, a power of two, in an 8-bit image."""
    rows, columns = grey.shape[0] - side + 1, grey.shape[1] - side + 1
    cells = 2 ** np.arange(1, side.bit_length() - 1)
    highest = lowest = grey
    boxes = []
    for cell in cells.tolist():
        highest, lowest = _joined(np.maximum, highest, cell), _joined(np.minimum, lowest, cell)
        # Shaped (cell row, cell column, square row, square column).
        tiles = np.lib.stride_tricks.sliding_window_view(highest - lowest, (rows, columns))
        heights = tiles[::cell, ::cell].sum(axis=(0, 1))
        boxes.append(heights / (256 * cell / side) + (side / cell) ** 2)
    return slope(np.log(side / cells), np.log(np.stack(boxes, axis=-1)))


def _joined(extreme: np.ufunc, halves: Array, cell: int) -> Array:
    """From the extreme of each cell of half the size, that of the cell at each position."""
    half = cell // 2
    tall = extreme(halves[:-half], halves[half:])
    return extreme(tall[:, :-half], tall[:, half:])


def sfta(region: Region, *, thresholds: Annotated[int, Field(ge=1, le=64)] = 8) -> dict[str, float]:
    """Three values for the border above each threshold, then for that of each band."""
    grey = region.grey
    limits = otsu_thresholds(grey[region.inside], thresholds)
    features = {}
    for kind, uppers in ("above", [256.0] * thresholds), ("band", [*limits[1:], 255]):
        for number, edge in enumerate(borders(region, limits, uppers), start=1):
            dimension, area = box_dimension(edge), cv2.countNonZero(edge)
            features[f"sfta_{kind}{number}_dimension"] = dimension
            features[f"sfta_{kind}{number}_mean"] = cv2.mean(grey, edge)[0]
            features[f"sfta_{kind}{number}_area"] = float(area)
    return features


def otsu_thresholds(grey: Array, count: int) -> list[float]:
    """Split the histogram of 8-bit values in two, then each part again. Unused slots hold 0."""
    histogram = np.bincount(grey, minlength=256)
    thresholds = [0.0] * count

    def split(low: float, high: float, first: int, last: int) -> None:
        # Bins and slots count from 1, as in the authors' code.
        if last < first or low >= high:
            return
        level = low + _otsu_position(histogram[ceil(low) - 1 : ceil(high)])
        slot = ceil((first + last) / 2)
        thresholds[slot - 1] = 255 * level / 256
        split(low, level, first, slot - 1)
        split(level + 1, high, slot + 1, last)

    split(1, 256, 1, count)
    return thresholds


def _otsu_position(histogram: Array) -> float:
    """The mean of the best positions, counted from 1; 0 where there is nothing to split."""
    below = histogram.cumsum(dtype=float)
    moment = (histogram * np.arange(len(histogram))).cumsum(dtype=float)
    weight = below * (below[-1] - below)
    if not weight.any():
        return 0.0
    between = (moment[-1] * below - moment * below[-1]) ** 2 / np.where(weight, weight, np.inf)
    return float(np.flatnonzero(between == between.max()).mean()) + 1


def borders(region: Region, lowers: list[float], uppers: list[float]) -> Iterator[Array]:
    """For each pair of limits, the rim of the pixels strictly between them, as 0/1 uint8.

    What lies beyond the region counts as foreground, so the outline itself makes no border.
    """
    grey, inside = region.grey, region.inside
    for lower, upper in zip(lowers, uppers, strict=True):
        between: Mask = (grey > int(lower)) & (grey < ceil(upper))
        near_background = cv2.dilate((inside & ~between).view(np.uint8), _NEIGHBOURHOOD)
        yield near_background & (between & inside).view(np.uint8)


def box_dimension(border: Array) -> float:
    """The box-counting dimension of a 0/1 image, padded to a square of a power of two."""
    counts = [np.count_nonzero(border)]
    if not counts[0]:
        return 0.0
    side = covering_side(border.shape)
    below, beside = side - border.shape[0], side - border.shape[1]
    boxes: Array = cv2.copyMakeBorder(border, 0, below, 0, beside, cv2.BORDER_CONSTANT)
    while len(boxes) > 1:
        # Two bytes side by side are merged by reading them as one number.
        boxes = (boxes[::2] | boxes[1::2]).view(np.uint16) > 0
        counts.append(np.count_nonzero(boxes))
    return float(slope(-np.arange(len(counts)), np.log2(counts)))


def covering_side(shape: tuple[int, ...]) -> int:
    """The smallest power of two that is as long as every side."""
    return 1 << (max(shape) - 1).bit_length()


def tensor(
    region: Region,
    *,
    side: Annotated[int, Field(ge=8, le=128)] = 64,
    slices: Annotated[int, Field(ge=1, le=64)] = 8,
    lowest_hu: float = -160.0,
    highest_hu: float = 240.0,
) -> dict[str, float]:
    """(side, side, 2) values in C order: grey, and local fractal dimension above 2, both 0-1.

    A volume gives `slices` of these, each the mean of an equal part of its height.
    CT becomes 8-bit through one fixed window, so that a grey means the same in every case.
    """
    if lowest_hu >= highest_hu:
        raise InputError("The tensor's lowest_hu must be below its highest_hu.")
    is_ct = region.image.unit == "HU"
    grey = to_bytes(region.crop, lowest_hu, highest_hu) if is_ct else region.grey
    grey = grey * region.inside
    if grey.ndim == 2:
        squares = [cv2.resize(grey, (side, side))]
    else:
        planes = np.array([_averaged(plane.astype(np.float32), side, side) for plane in grey])
        stack = _averaged(planes.reshape(len(planes), -1), slices, side * side)
        squares = list(stack.round().astype(np.uint8).reshape(slices, side, side))
    channels = [np.dstack([each / 255, (local_dimension(each) - 2).clip(0, 1)]) for each in squares]
    names = _names(side, slices if grey.ndim == 3 else None)
    return dict(zip(names, np.ravel(channels).tolist(), strict=True))


def _averaged(values: Array, rows: int, columns: int) -> Array:
    return cv2.resize(values, (columns, rows), interpolation=cv2.INTER_AREA)


@cache
def _names(side: int, slices: int | None) -> list[str]:
    planes = [f"s{s}_" for s in range(slices)] if slices else [""]
    cells = product(planes, range(side), range(side), ("grey", "fractal"))
    return [f"tensor_{plane}r{r}_c{c}_{channel}" for plane, r, c, channel in cells]
