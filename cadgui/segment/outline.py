"""A lesion's outline from one gesture: a box, a click, or either with correcting clicks."""

from collections.abc import Sequence
from typing import Protocol

import cv2
import numpy as np

from cadgui.arrays import Array, Mask
from cadgui.errors import InputError
from cadgui.imaging.image import Image
from cadgui.imaging.roi import Roi
from cadgui.segment.mammogram import MammogramOutliner
from cadgui.segment.modality import modality_of
from cadgui.segment.network import NetworkOutliner
from cadgui.segment.pieces import filled, pieces_at
from cadgui.segment.scan import CleanScan, Field, scan_of, within
from cadgui.segment.view import BOX_MARGIN, SIZE, Box, Click, GestureView, clipped, grown, moved

_SMALLEST_SIDE = 4
_CLICK_REACH = 5.0
_CLICK_CERTAINTY = 1.5
_LEVELS = 48
_ROUNDS = 5
_OFFSETS = (np.arange(SIZE) + 0.5 - SIZE / 2) * 2 * (1 + 2 * BOX_MARGIN) / SIZE
_RADIUS = np.hypot(_OFFSETS, _OFFSETS[:, None])
"""One on the ellipse that is inscribed in the box."""


class Outliner(Protocol):
    def odds(self, channels: Array) -> Array:
        """The log-odds of lesion at each pixel of a view around a box, from its channels."""

    def find_box(self, pixels: Array, clicks: Sequence[Click]) -> Box:
        """A slightly loose box around the lesion that holds the first click."""


def outline(image: Image, box: Box | None = None, clicks: Sequence[Click] = ()) -> Mask:
    """The lesion in `box` or under the clicks, (x, y, include), of a one-frame image.

    The outline stays in the box, which grows to hold every including click.
    """
    rows, columns = image.pixels.shape
    clicks = [
        (int(x) + 0.5, int(y) + 0.5, include)
        for x, y, include in clicks
        if 0 <= x < columns and 0 <= y < rows
    ]
    clicks.sort(key=lambda click: not click[2])
    if box is not None:
        box = box_with_seeds(box, _seeds(clicks), rows, columns)
    elif not _seeds(clicks):
        raise InputError("Drag a box around the lesion, or click inside it.")
    match modality_of(image):
        case "US":
            return outline_in_scan(scan_of(image), box, clicks)
        case "MG":  # On the negative, a mass looks as it does on ultrasound: dark.
            return _outlined(-_without_nan(image.pixels), box, clicks, MammogramOutliner())
    return _outlined(_without_nan(image.pixels), box, clicks, ContrastOutliner())


def outline_in_scan(scan: CleanScan, box: Box | None, clicks: Sequence[Click] = ()) -> Mask:
    """As `outline`, blind to the screen around the scan and to the other half of a split one."""
    left, top, _, _ = field = _field_of(scan, box, _seeds(clicks))
    mask = np.zeros(scan.grey.shape, bool)
    mask[within(field)] = _outlined(
        scan.grey[within(field)].astype(np.float32),
        box and moved(box, -left, -top),
        [(x - left, y - top, include) for x, y, include in clicks],
        NetworkOutliner(),
    )
    return mask


def _field_of(scan: CleanScan, box: Box | None, seeds: list[tuple[float, float]]) -> Field:
    x0, y0, x1, y1 = field = scan.field_at(box or (*np.floor(seeds[0]), *np.ceil(seeds[0])))
    roomy = box is None or min(box[2] - box[0], box[3] - box[1]) > 2 * _SMALLEST_SIDE
    if roomy and all(x0 < x < x1 and y0 < y < y1 for x, y in seeds):
        return field
    return 0, 0, scan.grey.shape[1], scan.grey.shape[0]


def _seeds(clicks: Sequence[Click]) -> list[tuple[float, float]]:
    return [(x, y) for x, y, include in clicks if include]


def _outlined(pixels: Array, box: Box | None, clicks: Sequence[Click], outliner: Outliner) -> Mask:
    (rows, columns), seeds = pixels.shape, _seeds(clicks)
    if box is None:
        box = box_with_seeds(outliner.find_box(pixels, clicks), seeds, rows, columns)
    x0, y0, x1, y1 = box = clipped(box, pixels.shape)
    view = GestureView(grown(box, BOX_MARGIN))
    odds = _follow_clicks(outliner.odds(view.channels(pixels, box, clicks)), view, clicks)
    found = view.restore(odds, box) > 0
    kept = pieces_at(found, [(int(y) - y0, int(x) - x0) for x, y in seeds], largest=True)
    in_box = [(int(y) - y0, int(x) - x0) for x, y, _ in clicks if x0 <= x < x1 and y0 <= y < y1]
    mask = np.zeros((rows, columns), bool)
    mask[y0:y1, x0:x1] = filled(kept) & ~pieces_at(~kept, in_box)  # A clicked hole stays.
    # Where nothing stands out, the box itself is the only evidence.
    return mask if mask.any() else Roi.ellipse(box).mask(mask.shape)


def _without_nan(values: Array) -> Array:
    pixels = values.astype(np.float32)
    known = np.isfinite(pixels)
    if not known.all():
        pixels[~known] = pixels[known].min() if known.any() else 0
    return pixels


def box_with_seeds(
    box: Box, seeds: list[tuple[float, float]], rows: int, columns: int
) -> tuple[int, int, int, int]:
    """In whole pixels, inside the image, and with room around every seed."""
    corners = np.sort(np.array(box, float).reshape(2, 2), axis=0)
    room = np.maximum(0.08 * np.ptp(corners, axis=0), _SMALLEST_SIDE)
    points = np.array(seeds).reshape(-1, 2)
    outside = points[((points < corners[0] + 1) | (points > corners[1] - 1)).any(axis=1)]
    points = np.vstack([corners, outside - room, outside + room]).clip(0, (columns, rows)).round()
    if not (np.ptp(points, axis=0) >= _SMALLEST_SIDE).all():
        raise InputError(
            f"The box must cover at least {_SMALLEST_SIDE} x {_SMALLEST_SIDE} pixels of the image, "
            f"which is {columns} wide and {rows} high, between its corners x0 y0 and x1 y1."
        )
    (x0, y0), (x1, y1) = points.min(axis=0), points.max(axis=0)
    return int(x0), int(y0), int(x1), int(y1)


def _follow_clicks(odds: Array, view: GestureView, clicks: Sequence[Click]) -> Array:
    """Shift the log-odds around each click until its pixel is included or excluded as asked."""
    # The second, narrower pass settles clicks that pull against each other.
    for reach in (_CLICK_REACH, 1.0):
        for x, y, include in clicks:
            pixel = int(x), int(y), int(x) + 1, int(y) + 1
            spot = view.spot(x, y, reach) * (1 if include else -1)
            # A click far outside the view has no pull, and the box already excludes it.
            if abs(pull := view.restore(spot, pixel).item()) > 0.5:
                lack = _CLICK_CERTAINTY - np.sign(pull) * view.restore(odds, pixel).item()
                odds = odds + float(max(lack, 0) / abs(pull)) * spot
    return odds


class ContrastOutliner:
    """Outlines by grey level alone, for targets that may be bright or dark, as on CT."""

    def odds(self, channels: Array) -> Array:
        """Estimate in turn the grey histograms of target and surround, and each pixel's class."""
        grey, extent, box, include, exclude = channels
        levels = (8 * (cv2.GaussianBlur(grey, (0, 0), 0.7) + 3)).clip(0, _LEVELS - 1).astype(int)
        prior = 2.5 * (0.72 - _RADIUS) + 4 * (include - exclude)
        odds = 4 * (0.6 - _RADIUS) + 4 * (include - exclude)
        for _ in range(_ROUNDS):
            target = box / (1 + np.exp(-2 * odds))
            ratio = _histogram(levels, target) / _histogram(levels, (1 - target) * extent)
            odds = prior + cv2.GaussianBlur(np.log(ratio).clip(-3, 3)[levels], (0, 0), 1.5)
        return odds.astype(np.float32)

    def find_box(self, pixels: Array, clicks: Sequence[Click]) -> Box:
        """Run the network on the difference from the clicked grey, in which any target is dark."""
        grey = cv2.GaussianBlur(pixels, (0, 0), 1)
        clicked = np.median(cv2.getRectSubPix(grey, (7, 7), clicks[0][:2]))
        unlike = np.minimum(np.abs(grey - clicked), grey.std())
        return NetworkOutliner().find_box(unlike, clicks, first_reach=0.12)


def _histogram(levels: Array, weights: Array) -> Array:
    counts = np.bincount(levels.ravel(), weights.ravel(), _LEVELS)
    return cv2.GaussianBlur(counts / (counts.sum() + 1e-9), (0, 0), 1).ravel() + 1e-3
