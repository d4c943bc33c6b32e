"""The slices between outlined ones, by shape-based interpolation (Raya and Udupa 1990)."""

from collections.abc import Iterator
from itertools import pairwise

import cv2
import numpy as np

from cadgui.arrays import Array, Mask
from cadgui.imaging.roi import bounding_box
from cadgui.segment.volume.stack import depth_in


def fill_between(mask: Mask) -> Mask:
    """The (frames, rows, columns) mask, with every empty slice between two others filled in."""
    whole = mask.copy()
    for first, last in pairwise(np.flatnonzero(mask.any(axis=(1, 2))).tolist()):
        x0, y0, x1, y1 = bounding_box(mask[first] | mask[last])
        ends = mask[[first, last], y0:y1, x0:x1]
        for frame, between in enumerate(_blends(ends[0], ends[1], last - first), first + 1):
            whole[frame, y0:y1, x0:x1] = between
    return whole


def _blends(first: Mask, last: Mask, steps: int) -> Iterator[Mask]:
    """The shapes are blended about their centres, so that a leaning one does not thin out."""
    drift = np.argwhere(last).mean(axis=0) - np.argwhere(first).mean(axis=0)
    room = int(abs(drift).max()) + 1
    start, end = (depth_in(np.pad(it, room)) for it in (first, last))
    for share in np.arange(1, steps) / steps:
        depth = (1 - share) * _moved(start, share * drift) + share * _moved(
            end, (share - 1) * drift
        )
        depth = depth[room:-room, room:-room]
        yield (depth > 0) | (depth == depth.max())


def _moved(values: Array, shift: Array) -> Array:
    matrix = np.array([[1, 0, shift[1]], [0, 1, shift[0]]])
    return cv2.warpAffine(values, matrix, values.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
