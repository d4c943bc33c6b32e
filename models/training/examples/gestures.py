"""Simulated gestures: boxes and clicks as a reader might make them."""

import cv2
import numpy as np

from cadgui.arrays import Array, Mask
from cadgui.segment.view import BOX_MARGIN, Box, Click, GestureView, grown

CLICK_ONLY_SHARE = 0.3


def gesture(inside: Mask, rng: np.random.Generator) -> tuple[GestureView, Box | None, list[Click]]:
    """Any gesture at a lesion, and the view from which it would be outlined."""
    clicks = _corrections(inside, rng) if rng.random() < 0.2 else []
    if rng.random() < CLICK_ONLY_SHARE:
        box = None
        clicks.insert(0, central_click(inside, rng))
        view = GestureView(_window_without_box(inside, clicks[0], rng))
    else:
        low, high = rng.choice([(-0.02, 0.05), (0, 0.2), (-0.05, 0.35)], p=[0.15, 0.7, 0.15])
        box = loose_box(inside, rng, low, high)
        view = GestureView(grown(box, BOX_MARGIN))
    return view, box, clicks


def loose_box(mask: Array, rng: np.random.Generator, low: float = 0, high: float = 0.2) -> Box:
    """The mask's box, each side moved out by its own fraction, and cut at the image's edge."""
    x, y, width, height = cv2.boundingRect(mask.astype(np.uint8))
    left, top, right, bottom = rng.uniform(low, high, 4) * [width, height, width, height]
    return (
        max(0, round(x - left)),
        max(0, round(y - top)),
        min(mask.shape[1], round(x + width + right)),
        min(mask.shape[0], round(y + height + bottom)),
    )


def central_click(mask: Array, rng: np.random.Generator) -> Click:
    """Any point at least half as deep in the mask as its deepest."""
    depth = cv2.distanceTransform(mask.astype(np.uint8), cv2.DIST_L2, 3)
    return *_any_point(depth >= 0.5 * depth.max(), rng), True


def _any_point(where: Array, rng: np.random.Generator) -> tuple[float, float]:
    row, column = divmod(int(rng.choice(np.flatnonzero(where))), where.shape[1])
    return column + 0.5, row + 0.5


def _corrections(mask: Array, rng: np.random.Generator) -> list[Click]:
    """Clicks on either side of the margin, where outlines go wrong."""
    reach = np.ones((3 + int(0.3 * np.sqrt(mask.sum())),) * 2, np.uint8)
    margin = cv2.morphologyEx(mask.astype(np.uint8), cv2.MORPH_GRADIENT, reach)
    points = [_any_point(margin, rng) for _ in range(rng.integers(1, 4))]
    return [(x, y, bool(mask[int(y), int(x)])) for x, y in points]


def _window_without_box(mask: Array, click: Click, rng: np.random.Generator) -> Box:
    """Either a first look around the click, or a closer look around a rough outline."""
    x, y, width, height = cv2.boundingRect(mask.astype(np.uint8))
    if rng.random() < 0.4:
        half = rng.uniform(0.25, 0.55) * np.sqrt(mask.size)
        return click[0] - half, click[1] - half, click[0] + half, click[1] + half
    left, top, right, bottom = rng.uniform(0.05, 0.8, 4) * [width, height, width, height]
    return x - left, y - top, x + width + right, y + height + bottom
