"""Finding images of one scene, though cropped, resized, turned, mirrored, marked or recompressed.

Coarse signatures propose pairs. A pair is accepted if, once aligned, its fine detail agrees nearly
everywhere, which a shared pose, room or screen layout does not bring about.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from cadgui.arrays import Array
from cadgui.progress import Progress, ProgressCallback

SIDE = 128
_CANDIDATES = 48
_FAILURES_ALLOWED = 2
_BASELINE_PAIRS = 24
_MARGIN = 0.5
"""By how much a pair must agree better than the set's unrelated pairs do."""
_CERTAIN = 0.9
_BLOCK = 64
_SHIFTS = (0, -0.09, -0.045, 0.045, 0.09)


class _Pose(NamedTuple):
    """A way to lay a picture before comparing it, near enough for the alignment to finish."""

    degrees: float = 0
    mirrored: bool = False
    zoom: float = 1
    shift: tuple[float, ...] = (0, 0)
    """As a share of the side."""

    def of(self, picture: Array) -> Array:
        side = len(picture)
        warp = cv2.getRotationMatrix2D(((side - 1) / 2,) * 2, self.degrees, self.zoom)
        warp[:, 2] += np.multiply(self.shift, side)
        source = picture[:, ::-1] if self.mirrored else picture
        return cv2.warpAffine(source, warp, picture.shape, borderMode=cv2.BORDER_REPLICATE)


_POSES = [
    *(_Pose(shift=shift) for shift in product(_SHIFTS, _SHIFTS)),
    *(_Pose(degrees) for degrees in (-15, -7, 7, 15, 90, 180, 270)),
    *(_Pose(degrees, mirrored=True) for degrees in (0, -15, -7, 7, 15, 90, 180, 270)),
    *(_Pose(zoom=zoom) for zoom in (0.77, 0.88, 1.14, 1.3)),
]


class _Detail(NamedTuple):
    coarse: Array
    medium: Array
    fine: Array


def thumbnail(pixels: Array) -> Array:
    """A (SIDE, SIDE) picture from 0 to 1, whatever the image's unit. Takes finite float32."""
    small = _shrunk(pixels, SIDE)
    low, high = np.percentile(small, (1, 99))
    return ((small - low) / (high - low or 1)).clip(-0.5, 1.5).astype(np.float16)


def signatures(thumbnails: Array, poses: Sequence[_Pose] = _POSES[:1]) -> Array:
    """(images x poses, values): coarse patterns of unit length, whose products are correlations."""
    coarse = (_contrast(_shrunk(picture, 32), 2.5, 0.02) for picture in thumbnails)
    patterns = np.array([pose.of(c)[3:-3, 3:-3].ravel() for c in coarse for pose in poses])
    patterns -= patterns.mean(axis=1, keepdims=True)
    return patterns / np.linalg.norm(patterns, axis=1, keepdims=True).clip(min=1e-6)


def same_scenes(thumbnails: Array, labels: Array, report: ProgressCallback) -> Array:
    """A number for each image, shared by those of one scene."""
    count = len(thumbnails)

    @lru_cache(_BLOCK)
    def detail(image: int, pose: int) -> _Detail:
        return _detail(_POSES[pose].of(thumbnails[image].astype(np.float32)))

    usual = [_agreement(detail(a, 0), detail(b, 0)) for a, b in _unrelated_pairs(labels)]
    needed = float(np.clip(np.median(usual) + _MARGIN, _MARGIN, _CERTAIN)) if usual else _CERTAIN

    scenes = DisjointSet(range(count))
    for image, candidates in enumerate(_candidates(thumbnails)):
        report(Progress("Comparing images", image, count))
        failures = 0
        for other, pose in candidates:
            if scenes.connected(image, other):
                continue
            if _agreement(detail(other, 0), detail(image, pose)) >= needed:
                scenes.merge(image, other)
                continue
            failures += 1
            if failures == _FAILURES_ALLOWED:
                break
    return np.array([scenes[image] for image in range(count)], int)


def _unrelated_pairs(labels: Array) -> list[list[int]]:
    """Random pairs, of different classes if possible. A small set may have no unrelated ones."""
    if len(labels) < 8:
        return []
    pairs = np.random.default_rng(0).integers(len(labels), size=(50 * _BASELINE_PAIRS, 2))
    pairs = pairs[pairs[:, 0] != pairs[:, 1]]
    alike = labels[pairs[:, 0]] == labels[pairs[:, 1]]
    return pairs[np.argsort(alike, kind="stable")[:_BASELINE_PAIRS]].tolist()


def _candidates(thumbnails: Array) -> Iterator[list[tuple[int, int]]]:
    """For each image, the most similar ones first, each with the image's best pose against it."""
    upright = signatures(thumbnails)
    for start in range(0, len(thumbnails), _BLOCK):
        posed = signatures(thumbnails[start : start + _BLOCK], _POSES)
        for likeness in (posed @ upright.T).reshape(-1, len(_POSES), len(upright)):
            best = np.argsort(-likeness.max(axis=0), kind="stable")[:_CANDIDATES]
            yield list(zip(best.tolist(), likeness[:, best].argmax(axis=0).tolist(), strict=True))


def _detail(picture: Array) -> _Detail:
    coarse, medium = (_contrast(_shrunk(picture, side), 4, 0.02) for side in (32, 64))
    return _Detail(coarse, medium, _contrast(_blurred(picture, 0.7), 1.5, 0.002))


def _agreement(a: _Detail, b: _Detail) -> float:
    """The correlation that three quarters of the central tiles reach, after an affine fit."""
    warp: Array = np.eye(2, 3, dtype=np.float32)
    for fixed, moving, steps, blur in (a.coarse, b.coarse, 12, 3), (a.medium, b.medium, 6, 1):
        stop = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, steps, 2e-3
        try:
            _, warp = cv2.findTransformECC(  # type: ignore[call-overload]
                fixed, moving, warp, cv2.MOTION_AFFINE, stop, None, blur
            )
        except cv2.error:  # OpenCV's way of saying that the pictures have nothing in common.
            return 0.0
        warp[:, 2] = 2 * warp[:, 2] + (1 - warp[:, :2].sum(axis=1)) / 2  # For twice the size.
    x = a.fine
    y = cv2.warpAffine(b.fine, warp, x.shape, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
    xx, yy, xy = (_shrunk(p[16:-16, 16:-16], 6) for p in (x * x, y * y, x * y))
    textured = np.maximum(xx, yy) > 0.05
    if not textured.any():
        return 0.0
    correlations = np.sort((xy / np.sqrt(xx * yy + 1e-6))[textured])
    return float(correlations[len(correlations) // 4])


def _contrast(picture: Array, width: float, floor: float) -> Array:
    """Departure from the local mean over the local spread, so that strong edges do not dominate."""
    departure = picture - _blurred(picture, width)
    return departure / np.sqrt(_blurred(departure**2, 2 * width) + floor**2)


def _blurred(picture: Array, width: float) -> Array:
    return cv2.GaussianBlur(picture, (2 * round(2.5 * width) + 1,) * 2, width)


def _shrunk(picture: Array, side: int) -> Array:
    return cv2.resize(np.asarray(picture, np.float32), (side, side), interpolation=cv2.INTER_AREA)
