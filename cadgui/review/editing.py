"""Changing outlines. The work is done around the outline, so a large image costs no more."""

import numpy as np

from cadgui.arrays import Array, Mask
from cadgui.imaging.roi import Box, Roi
from cadgui.review.records import Outline

_UNBOUNDED = (2**30, 2**30)
_LEAST_DICE = 0.25


def moved(roi: Roi, dx: float, dy: float) -> Roi:
    """Painted pixels move by whole pixels, and those pushed past the top or left are lost."""
    if roi.kind != "pixels":
        return Roi(roi.kind, tuple((x + dx, y + dy) for x, y in roi.points))
    across, down = round(dx), round(dy)
    runs = ((row + down, max(first + across, 0), end + across) for row, first, end in roi.runs)
    return Roi("pixels", runs=tuple(run for run in runs if run[0] >= 0 and run[2] > 0))


def extent(roi: Roi, shape: tuple[int, ...]) -> Box:
    """The whole pixels around an outline, within an image of (..., rows, columns)."""
    corners = _corners(roi)
    if not len(corners):
        return 0, 0, 0, 0
    size = (shape[-1], shape[-2])
    x0, y0 = np.floor(corners.min(axis=0)).clip(0, size).astype(int).tolist()
    x1, y1 = np.ceil(corners.max(axis=0)).clip(0, size).astype(int).tolist()
    return x0, y0, x1, y1


def is_empty(roi: Roi, shape: tuple[int, ...]) -> bool:
    return not _within(roi, extent(roi, shape)).any()


def overlap(first: Roi, second: Roi, shape: tuple[int, ...]) -> bool:
    box = extent(second, shape)
    return bool((_within(first, box) & _within(second, box)).any())


def dice(first: Roi, second: Roi) -> float:
    _, one, other = _side_by_side(first, second, _UNBOUNDED)
    return 2 * int((one & other).sum()) / (int(one.sum() + other.sum()) or 1)


def same_place(first: Outline, second: Outline) -> bool:
    """Whether they overlap enough to be two attempts at one lesion."""
    alike = (first.frame, first.kind) == (second.frame, second.kind)
    return alike and dice(first.roi, second.roi) >= _LEAST_DICE


def is_clipped(roi: Roi, shape: tuple[int, ...]) -> bool:
    """Whether it reaches more than a pixel past the image's edge."""
    corners = _corners(roi)
    return bool(((corners < -1) | (corners > (shape[-1] + 1, shape[-2] + 1))).any())


def painted(roi: Roi, stroke: Roi, shape: tuple[int, ...], erase: bool) -> Roi:
    box, old, new = _side_by_side(roi, stroke, shape)
    return moved(Roi.from_mask(old & ~new if erase else old | new), box[0], box[1])


def loops(roi: Roi) -> list[Array]:
    """As `Roi.contours`."""
    if not roi.runs:
        return roi.contours()
    top, left, _ = np.min(roi.runs, axis=0).tolist()
    return [loop + np.array([left, top]) for loop in moved(roi, -left, -top).contours()]


def _corners(roi: Roi) -> Array:
    if roi.kind != "pixels":
        return np.array(roi.points)
    runs = np.array(roi.runs).reshape(-1, 3)
    return np.concatenate([runs[:, [1, 0]], runs[:, [2, 0]] + (0, 1)])


def _side_by_side(first: Roi, second: Roi, shape: tuple[int, ...]) -> tuple[Box, Mask, Mask]:
    boxes = np.array([extent(first, shape), extent(second, shape)])
    box = (*boxes[:, :2].min(axis=0).tolist(), *boxes[:, 2:].max(axis=0).tolist())
    return box, _within(first, box), _within(second, box)


def _within(roi: Roi, box: Box) -> Mask:
    x0, y0, x1, y1 = box
    return moved(roi, -x0, -y0).mask((y1 - y0, x1 - x0))
