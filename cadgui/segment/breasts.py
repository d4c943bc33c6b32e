"""The two breasts on a frontal thermogram, found from the warm fold beneath each."""

from typing import NamedTuple

import cv2
import numpy as np

from cadgui.arrays import Array, Mask
from cadgui.errors import CannotAssess
from cadgui.imaging.image import Image
from cadgui.imaging.roi import bounding_box
from cadgui.segment.pieces import disc, filled, otsu_threshold, pieces_at

_WIDTH = 160
_ACROSS = np.linspace(0.12, 0.88, 24)
"""Where a fold is sampled, from the midline (0) to the trunk's side (1)."""
_NO_TRUNK = "No trunk was found. Use a frontal thermogram of the chest, or outline both breasts."


class InframammaryFold(NamedTuple):
    """A parabola under a breast. Lengths are in half-widths of the trunk."""

    lowest_at: float
    rise: float

    def height(self, across: Array) -> Array:
        """Above the fold's lowest point."""
        return self.rise * ((across - self.lowest_at) / self.lowest_at) ** 2


_FOLDS = [
    InframammaryFold(at, rise)
    for at in (0.55, 0.65, 0.75, 0.85)
    for rise in np.arange(0.2, 0.95, 0.08)
]


def find_breasts(image: Image) -> Mask:
    """Both breasts as one mask."""
    return np.logical_or(*breast_regions(image))


def breast_regions(image: Image) -> tuple[Mask, Mask]:
    """The patient's right breast, which is on the picture's left, and her left."""
    rows, columns = image.pixels.shape
    known = image.pixels[np.isfinite(image.pixels)]
    if known.size == 0 or not max(32, columns / 4) <= rows <= 4 * columns:
        raise CannotAssess(_NO_TRUNK)
    heat: Array = np.nan_to_num(image.pixels.astype(np.float32), nan=known.min())
    heat = cv2.resize(heat, (_WIDTH, _WIDTH * rows // columns), interpolation=cv2.INTER_AREA)
    body = _body(heat)
    middle, half = _trunk(body)
    # Closing paints over the marker, and over nipples and other cold patches with it.
    painted = cv2.morphologyEx(heat, cv2.MORPH_CLOSE, np.ones((int(0.5 * half) | 1,) * 2))
    marker = _marker(heat, painted, body, middle, half)
    skin = (cv2.erode(body.astype(np.uint8), disc(1)) > 0) & ~marker
    evidence = _fold_evidence(np.where(marker, painted, heat), skin, half)

    fits = [_fit_folds(evidence, middle + side * half * _ACROSS, half) for side in (-1, 1)]
    levels = _paired_levels(fits[0].max(axis=0), fits[1].max(axis=0), half)
    folds = [_FOLDS[fit[:, level].argmax()] for fit, level in zip(fits, levels, strict=True)]
    # A breast that hangs lower is taller. One top for both keeps the two regions comparable.
    top = np.mean(levels) / half - 0.62 - 0.3 * (folds[0].rise + folds[1].rise)
    clarity = min(fit[:, level].max() for fit, level in zip(fits, levels, strict=True))
    _check_whole_chest(body, half, top, clarity, below=(len(heat) - max(levels)) / half)
    down = np.arange(len(heat))[:, None] / half
    regions = []
    for side, fold, level in zip((-1, 1), folds, levels, strict=True):
        across = side * (np.arange(_WIDTH) - middle) / half
        dome = top + 0.4 * np.abs((across - 0.55) / 0.5) ** 3
        floor = level / half - fold.height(across) - 0.02
        region = skin & (down > dome) & (down < floor) & (across > 0.06)
        smooth = cv2.GaussianBlur(pieces_at(region, largest=True).astype(np.float32), (0, 0), 0.8)
        regions.append(cv2.resize(smooth, (columns, rows)) > 0.6)
    if not all(region.any() for region in regions):
        raise CannotAssess(_NO_TRUNK)
    return regions[0], regions[1]


def split_breasts(mask: Mask) -> tuple[Mask, Mask]:
    """One mask of both breasts as the patient's right and left: parted at its waist, or halved."""
    x0, y0, x1, y1 = bounding_box(mask)
    heights, quarter = mask.sum(axis=0), (x1 - x0) // 4
    central = np.arange(x0 + quarter, x1 - quarter)
    if heights[central].min() < 0.5 * heights.max():
        central = central[heights[central] == heights[central].min()]
    elif x1 - x0 < 1.6 * (y1 - y0):
        raise CannotAssess("The outline has the shape of one breast. Outline both breasts.")
    on_left = np.arange(mask.shape[1]) < central[len(central) // 2]
    return mask & on_left, mask & ~on_left


def _body(heat: Array) -> Mask:
    return filled(pieces_at(heat > otsu_threshold(heat), largest=True))


def _trunk(body: Mask) -> tuple[float, float]:
    """The midline's column and the trunk's half-width, below the arms."""
    lower = body[len(body) // 2 :]
    lower = lower[lower.any(axis=1)]
    if len(lower) == 0:
        raise CannotAssess(_NO_TRUNK)
    first, last = lower.argmax(axis=1), _WIDTH - 1 - lower[:, ::-1].argmax(axis=1)
    half = float(np.median(last - first)) / 2
    if half < _WIDTH / 10:
        raise CannotAssess(_NO_TRUNK)
    return float(np.median(first + last)) / 2, half


def _check_whole_chest(body: Mask, half: float, top: float, clarity: float, below: float) -> None:
    """Refuse a picture that is cut off. `top` and `below` are the room above and under the breasts.

    `clarity` is the fainter fold's evidence. A camera's frame is at most 4:3, so a wider picture
    has been cropped or cut short, and must show both folds plainly. So must one in which the body
    widens downwards, as it does upside down.
    """
    lower = body[len(body) // 2 :]
    leaves_one_side = abs(lower[:, 0].mean() - lower[:, -1].mean()) > 0.4
    is_cropped = 1.4 * len(body) < _WIDTH
    is_unclear = clarity < 0.2 or (is_cropped and (clarity < 0.65 or below < 0.1))
    widths = np.where(body.any(axis=1), _WIDTH - body.argmax(1) - body[:, ::-1].argmax(1), 0)
    band = slice(len(body) // 12, len(body) // 3)
    is_upside_down = widths[::-1][band].mean() > widths[band].mean() + 0.1 * half and clarity < 0.5
    if leaves_one_side or is_unclear or is_upside_down or top < 0 or len(body) < 1.5 * half:
        raise CannotAssess(
            "The picture does not show both breasts whole, with the folds beneath them. Check that "
            "the file is complete and upright, or outline both breasts."
        )


def _marker(heat: Array, painted: Array, body: Mask, middle: float, half: float) -> Mask:
    """The cold tag that some clinics stick near the midline, with a margin."""
    depth = cv2.blur(painted - heat, (3, 3))
    central = depth * (body & (np.abs(np.arange(_WIDTH) - middle) < 0.15 * half))
    deepest = divmod(int(central.argmax()), _WIDTH)
    cold = pieces_at(depth > 0.7 * depth[deepest], [deepest])
    contrast = np.median(heat[body]) - np.percentile(heat, 2)
    if depth[deepest] < 0.3 * contrast or cold.sum() > (0.4 * half) ** 2:
        return np.zeros_like(body)
    return cv2.dilate(cold.astype(np.uint8), disc(4)) > 0


def _fold_evidence(heat: Array, skin: Mask, half: float) -> Array:
    """How much warmer each pixel is than the skin above it, and less so than the skin below."""
    heat = np.where(skin, heat, np.nan)
    rows = np.arange(len(heat))

    def at(offset: float) -> Array:
        return heat[(rows + round(offset * half)).clip(0, rows[-1])]

    below = at(0.025)
    evidence = 2 * below - at(-0.05) - at(-0.15) + 0.5 * (below - at(0.15))
    evidence = np.nan_to_num(evidence)
    # Saturating lets a long faint fold outweigh a short hot vessel.
    return np.tanh(evidence / (np.percentile(np.abs(evidence[skin]), 97) + 1e-6))


def _fit_folds(evidence: Array, columns: Array, half: float) -> Array:
    """(folds, rows): the mean evidence along each fold, with its lowest point at each row."""
    heights = np.array([fold.height(_ACROSS) for fold in _FOLDS]) * half
    rows = np.arange(len(evidence))[:, None] - heights.round().astype(int)[:, None]
    return evidence[rows.clip(0), columns.round().astype(int).clip(0, _WIDTH - 1)].mean(axis=2)


def _paired_levels(first: Array, second: Array, half: float) -> tuple[int, int]:
    """The rows of both folds, which are nearly level and lie below the shoulders."""
    rows = np.arange(len(first))
    fit = first[:, None] + second - 2 * ((rows[:, None] - rows) / half) ** 2
    highest = int(0.45 * len(rows))
    a, b = divmod(int(fit[highest:, highest:].argmax()), len(rows) - highest)
    return highest + a, highest + b
