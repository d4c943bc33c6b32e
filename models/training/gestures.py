"""Training examples for the outliner: a distorted scan, a simulated gesture and its outline."""

import cv2
import numpy as np

from cadgui.arrays import Array
from cadgui.segment.view import BOX_MARGIN, Box, Click, GestureView, grown

CLICK_ONLY_SHARE = 0.35
_LESION_PIXELS = 90


def shrunk(pixels: Array, mask: Array) -> tuple[Array, Array]:
    """Grey in 0..1 and the mask, as float32, no finer than a view can show."""
    scale = min(0.7, _LESION_PIXELS / np.sqrt(mask.sum()))
    small = [
        cv2.resize(a.astype(np.float32), None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        for a in (pixels / pixels.max(), mask)
    ]
    return small[0], small[1]


def example(pixels: Array, mask: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """The network's input channels and its target."""
    pixels, mask = _distorted(pixels, mask, rng)
    inside = mask > 0.5
    pixels = _rescanned(pixels, inside, rng)
    clicks = _corrections(inside, rng) if rng.random() < 0.2 else []
    if rng.random() < CLICK_ONLY_SHARE:
        box = None
        clicks.insert(0, central_click(inside, rng))
        view = GestureView(_window_without_box(inside, clicks[0], rng))
    else:
        low, high = rng.choice([(-0.02, 0.05), (0, 0.2), (-0.05, 0.35)], p=[0.15, 0.7, 0.15])
        box = loose_box(inside, rng, low, high)
        view = GestureView(grown(box, BOX_MARGIN))
    channels = view.channels(pixels, box, clicks)
    return channels, view.sample(mask) * channels[1]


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


def _distorted(pixels: Array, mask: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """Mirrored, tilted, bent, and now and then cut close to the lesion."""
    rows, columns = mask.shape
    x, y, width, height = cv2.boundingRect((mask > 0.5).astype(np.uint8))
    cells = int(np.clip(2.5 * np.sqrt(mask.size / (width * height)), 4, 24))
    bend = rng.normal(0, rng.uniform(0, 0.14) * min(rows, columns) / cells, (cells, cells, 2))
    shift = cv2.resize(bend.astype(np.float32), (columns, rows), interpolation=cv2.INTER_CUBIC)
    cx, cy = x + width / 2, y + height / 2
    across = np.arange(columns, dtype=np.float32) - cx
    down = np.arange(rows, dtype=np.float32)[:, None] - cy
    tilt, shear = float(rng.normal(0, 0.15)), float(rng.normal(0, 0.1))
    shift[..., 0] += (across + cx) + (shear - tilt) * down
    shift[..., 1] += (down + cy) + tilt * across
    pixels = cv2.remap(pixels, shift, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
    mask = cv2.remap(mask, shift, None, cv2.INTER_LINEAR)
    if rng.random() < 0.1:
        x0, y0, x1, y1 = loose_box(mask > 0.5, rng, -0.15, 0.8)
        pixels, mask = pixels[y0:y1, x0:x1], mask[y0:y1, x0:x1]
    step = rng.choice([1, -1])
    return pixels[:, ::step].copy(), mask[:, ::step].copy()


def _rescanned(pixels: Array, mask: Array, rng: np.random.Generator) -> Array:
    """As another scanner might show it: grey curve, uneven gain, blur, noise and calipers."""
    size = mask.shape[::-1]
    gain = cv2.resize(np.exp(rng.normal(0, 0.15, (4, 4))).astype(np.float32), size)
    pixels = cv2.pow(pixels, float(np.exp(rng.normal(0, 0.3)))) * gain
    if rng.random() < 0.3:
        pixels = cv2.GaussianBlur(pixels, (0, 0), rng.uniform(0.5, 1.3))
    if rng.random() < 0.4:
        grain = rng.standard_normal((size[1] // 2, size[0] // 4), np.float32)
        pixels *= 1 + float(rng.uniform(0, 0.15)) * cv2.resize(grain, size)
    pixels = np.clip(pixels - float(rng.uniform(-0.1, 0.1)), 0, float(rng.uniform(0.7, 1.3)))
    if rng.random() < 0.15:
        _draw_calipers(pixels, mask, rng)
    return pixels


def _draw_calipers(pixels: Array, mask: Array, rng: np.random.Generator) -> None:
    points = cv2.findNonZero(mask.astype(np.uint8)).reshape(-1, 2)
    white, angle = float(pixels.max()), rng.uniform(0, np.pi)
    for turn in (angle, angle + np.pi / 2)[: rng.integers(1, 3)]:
        along = points @ [np.cos(turn), np.sin(turn)]
        ends = points[along.argmin()], points[along.argmax()]
        for end in ends:
            cv2.drawMarker(
                pixels, end.tolist(), white, int(rng.integers(2)), int(rng.integers(5, 12))
            )
        if rng.random() < 0.5:
            dots = np.linspace(*ends, rng.integers(8, 24)).astype(int)
            pixels[dots[:, 1], dots[:, 0]] = white
