"""Morphology and thresholds on OpenCV, since importing scikit-image would slow every start."""

from collections.abc import Sequence

import cv2
import numpy as np

from cadgui.arrays import Array, Mask
from cadgui.imaging.roi import bounding_box


def disc(radius: int) -> Array:
    """A structuring element: every pixel within `radius` of the centre."""
    offsets = np.arange(-radius, radius + 1) ** 2
    return (offsets + offsets[:, None] <= radius**2).astype(np.uint8)


def pieces_at(mask: Mask, points: Sequence[tuple[int, int]] = (), largest: bool = False) -> Mask:
    """The 8-connected pieces that hold any of the (row, column) points, and the `largest` too."""
    count, labels, facts, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8))
    keep = np.zeros(count, bool)
    keep[[labels[point] for point in points]] = True
    if largest and count > 1:
        keep[1 + facts[1:, cv2.CC_STAT_AREA].argmax()] = True
    keep[0] = False
    return np.take(keep, labels.astype(int))


def box_of_largest(mask: Mask) -> tuple[int, int, int, int]:
    """The box of the largest piece of a mask that is not empty."""
    left, top, right, bottom = bounding_box(mask)
    x0, y0, x1, y1 = bounding_box(pieces_at(mask[top:bottom, left:right], largest=True))
    return left + x0, top + y0, left + x1, top + y1


def filled(mask: Mask) -> Mask:
    """The mask without its holes."""
    canvas = mask.astype(np.uint8)
    loops, _ = cv2.findContours(canvas, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return cv2.drawContours(canvas, loops, -1, (1,), cv2.FILLED) > 0


def otsu_threshold(values: Array) -> float:
    """Otsu's threshold over 256 bins: the upper class is the values above it."""
    levels = cv2.normalize(values.astype(np.float64).ravel(), np.empty(0), 0, 255, cv2.NORM_MINMAX)
    _, upper = cv2.threshold(levels.round().astype(np.uint8), 0, 1, cv2.THRESH_OTSU)
    return float(values.ravel()[upper.ravel() == 0].max())
