"""Following an organ or a tumour from slice to slice by its grey levels, on CT, MR or PET."""

from collections.abc import Sequence

import cv2
import numpy as np

from cadgui.arrays import Array, Mask
from cadgui.imaging.image import Image
from cadgui.imaging.roi import bounding_box
from cadgui.imaging.voxels import VoxelSize
from cadgui.segment.outline import outline
from cadgui.segment.pieces import filled, pieces_at
from cadgui.segment.view import Box, grown
from cadgui.segment.volume.stack import SliceStack, box_around, depth_in

_SIZE = 112
_ZOOM = 2.0
_LEVELS = 64
_LEVELS_PER_SPREAD = 8
_RIM = 6
"""How far around the outline, in the view's pixels, its surroundings are sampled."""
_MOST_EVIDENCE = 2.5
_SHAPE_WEIGHT = 1.0
_SAMENESS_WEIGHT = 1.0
_FADING = 0.5
_EDGE_REACH = 3
"""How far outwards, in the view's pixels, a clear edge is looked for."""
_CLEAR_EDGE = 4
"""The step in grey level, in spreads of the tissue on either side, that makes an edge clear."""
_SEARCH_MM = 220
_NECK = 0.35
"""A region ends where it narrows to this share of its thickness at the click."""


class ContrastTracker:
    """A pixel's odds come from its grey level, and from the outline on the slice before."""

    def __init__(self, image: Image, voxel_mm: VoxelSize, frame: int, box: Box) -> None:
        self.stack = SliceStack(image, voxel_mm, box, _ZOOM, _SIZE)
        core = _smooth(self.stack[frame], 0.8)[self.stack.view.cover(grown(box, -0.2)) > 0]
        self._typical = float(np.median(core))
        spread = 1.5 * np.median(abs(core - self._typical))
        self._spread = float(max(spread, 0.002 * np.ptp(self.stack[frame]), 1e-9))
        found = outline(Image(self._grey(frame), modality="CT"), self._in_view(box))
        self._first, self._frame = found, frame
        self._radius = np.sqrt(found.sum() / np.pi)
        self._step = self.stack.slice_mm * _SIZE / self.stack.side_mm

    def first_odds(self) -> Array:
        odds = self._evidence(self._frame, self._frame, self._first)
        return odds + depth_in(self._first).clip(-6, 3)

    def next_odds(self, frames: Sequence[int], previous: Mask) -> Array:
        before, frame = frames[-2:]
        # The farther from the gesture, the likelier it is to taper, as an ellipsoid would.
        taper = _FADING * self._step * self._step * (len(frames) - 1) / self._radius
        shape = (depth_in(previous) - taper) / max(self._step, 1)
        change = _smooth(abs(self._grey(frame) - self._grey(before)), 1)
        sameness = np.exp(-(change**2)) * np.where(previous, 0, -1)
        odds = _SHAPE_WEIGHT * shape.clip(None, 1.5) + _SAMENESS_WEIGHT * sameness
        return odds + self._evidence(frame, before, previous) + 0.2

    def to_edge(self, frame: int, odds: Array) -> Array:
        """Following stops where the grey starts to change, but a clear edge lies half way down."""
        values, depth = (self.stack[frame] - self._typical) / self._spread, depth_in(odds > 0)
        is_near = depth > -_EDGE_REACH
        beyond = ~is_near & (depth > -2 * _EDGE_REACH)
        inner, outer = _mean_nearby(values, depth > 0), _mean_nearby(values, beyond)
        # A mixture of tissues beyond it, such as fat and then lung, has no one half way.
        scatter = np.sqrt(abs(_mean_nearby(values**2, beyond) - outer**2))
        is_clear = is_near & (abs(inner - outer) > _CLEAR_EDGE * np.maximum(scatter, 1))
        height = (values - (inner + outer) / 2) * np.sign(inner - outer)
        return np.where(is_clear, np.maximum(odds, height.clip(-2, 2)), odds)

    def _grey(self, frame: int) -> Array:
        """In spreads from the target's typical value. Air and bone are drawn in."""
        return np.arcsinh((_smooth(self.stack[frame], 0.8) - self._typical) / self._spread)

    def _in_view(self, box: Box) -> Box:
        return *self.stack.view.point(*box[:2]), *self.stack.view.point(*box[2:])

    def _evidence(self, frame: int, before: int, previous: Mask) -> Array:
        """The log-likelihood ratio of target to surroundings, on the first and previous slices."""
        inside, around = np.zeros((2, _LEVELS))
        for seen, mask in ((self._frame, self._first), (before, previous)):
            levels, depth = self._levels(seen), depth_in(mask)
            inside += _histogram(levels[mask]) * (1 if seen == self._frame else 0.5)
            around += _histogram(levels[(depth < 0) & (depth > -_RIM)])
        ratio = np.log((inside / inside.sum() + 3e-4) / (around / around.sum() + 2e-3))
        return _smooth(ratio.clip(-2 * _MOST_EVIDENCE, _MOST_EVIDENCE)[self._levels(frame)], 1.2)

    def _levels(self, frame: int) -> Array:
        return (
            (_LEVELS / 2 + _LEVELS_PER_SPREAD * self._grey(frame)).clip(0, _LEVELS - 1).astype(int)
        )


def find_box(image: Image, voxel_mm: VoxelSize, frame: int, x: float, y: float) -> Box:
    """A slightly loose box around the compact region that is as grey as the clicked place."""
    stack = SliceStack(image, voxel_mm, box_around(x, y, _SEARCH_MM, voxel_mm), 1, 2 * _SIZE)
    middle = np.s_[_SIZE - 3 : _SIZE + 3, _SIZE - 3 : _SIZE + 3]
    unlike = abs(_smooth(stack[frame], 1.5) - np.median(stack[frame][middle]))
    nearby = unlike[_SIZE // 2 : -_SIZE // 2, _SIZE // 2 : -_SIZE // 2]
    alike = unlike <= max(1.2 * stack[frame][middle].std(), 0.4 * np.median(nearby))
    alike[middle] = True
    depth = depth_in(filled(pieces_at(alike, [(_SIZE, _SIZE)])))
    neck = _NECK * float(depth[_SIZE, _SIZE]) + 1
    x0, y0, x1, y1 = bounding_box(pieces_at(depth > neck, [(_SIZE, _SIZE)]))
    return grown(stack.view.image_box((x0 - neck, y0 - neck, x1 + neck, y1 + neck)), 0.08)


def _smooth(values: Array, sigma: float) -> Array:
    return cv2.GaussianBlur(values.astype(np.float32), (0, 0), sigma)


def _mean_nearby(values: Array, part: Mask) -> Array:
    return _smooth(values * part, _EDGE_REACH) / (_smooth(part, _EDGE_REACH) + 1e-9)


def _histogram(levels: Array) -> Array:
    counts = np.bincount(levels, minlength=_LEVELS) + 1e-6
    return _smooth(counts / counts.sum(), 1).ravel()
