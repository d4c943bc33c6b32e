"""The same scan as it might be saved or marked, for measuring what that does to an answer."""

from collections.abc import Callable

import cv2
import numpy as np

from cadgui.arrays import Array, Mask
from cadgui.imaging.image import Image
from cadgui.imaging.roi import bounding_box
from cadgui.segment.view import clipped, grown

Presented = tuple[Image, tuple[int, int]]
"""The picture, and where on it the original's corner lies."""
_FONT = cv2.FONT_HERSHEY_SIMPLEX


def framed(grey: Array, lesion: Mask, other: Array, rng: np.random.Generator) -> Presented:
    screen = np.pad(grey, ((70, 50), (110, 130)))
    screen[:34] = 60
    cv2.putText(screen, "GENERAL HOSPITAL  L12-5  MI 0.7", (8, 24), _FONT, 0.55, (255,))
    for row in range(90, len(screen) - 60, 24):
        cv2.putText(screen, "Gn 55 DR 60", (4, row), _FONT, 0.45, (220,))
    screen[90:218, -40:-26] = np.arange(255, 0, -2)[:, None]
    return Image(screen), (110, 70)


def split(grey: Array, lesion: Mask, other: Array, rng: np.random.Generator) -> Presented:
    """Beside another patient's scan, with or without a gap."""
    gap = np.zeros((len(grey), rng.choice([0, 6])), np.uint8)
    other = cv2.resize(other, grey.shape[::-1], interpolation=cv2.INTER_AREA)
    if rng.random() < 0.5:
        return Image(np.hstack([grey, gap, other])), (0, 0)
    return Image(np.hstack([other, gap, grey])), (grey.shape[1] + gap.shape[1], 0)


def cropped(margin: float) -> Callable[..., Presented]:
    def crop(grey: Array, lesion: Mask, other: Array, rng: np.random.Generator) -> Presented:
        x0, y0, x1, y1 = clipped(grown(bounding_box(lesion), margin), grey.shape)
        return Image(grey[y0:y1, x0:x1].copy()), (-x0, -y0)

    return crop


def calipers(grey: Array, lesion: Mask, other: Array, rng: np.random.Generator) -> Presented:
    points, marked = np.argwhere(lesion)[:, ::-1], grey.copy()
    for axis, kind in enumerate((cv2.MARKER_CROSS, cv2.MARKER_TILTED_CROSS)):
        ends = points[points[:, axis].argmin()], points[points[:, axis].argmax()]
        for end in ends:
            cv2.drawMarker(marked, end.tolist(), (255,), kind, 13, int(rng.integers(1, 3)))
        for dot in np.linspace(*ends, max(2, np.ptp(points[:, axis]) // 8)).astype(int):
            cv2.circle(marked, dot.tolist(), 1, (255,), cv2.FILLED)
    return Image(marked), (0, 0)


def lettered(grey: Array, lesion: Mask, other: Array, rng: np.random.Generator) -> Presented:
    """With a label just under the lesion."""
    (x0, _, _, y1), marked = bounding_box(lesion), grey.copy()
    at = max(0, x0 - 20), min(len(grey) - 4, y1 + int(rng.integers(14, 50)))
    cv2.putText(marked, "LT 10:00 3 CM FN", at, _FONT, 0.6, (255,), 1, cv2.LINE_AA)
    return Image(marked), (0, 0)


def doppler(grey: Array, lesion: Mask, other: Array, rng: np.random.Generator) -> Presented:
    """With a colour box, and six vessels in and near the lesion."""
    colour, box = cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB), bounding_box(lesion)
    x0, y0, x1, y1 = clipped(grown(box, 0.3), grey.shape)
    cv2.rectangle(colour, (x0, y0), (x1, y1), (0, 220, 0))
    for vessel in range(6):
        centre, axes = rng.integers(box[:2], box[2:]), rng.integers((3, 2), (9, 5))
        hue = (220, 40, 20) if vessel % 2 else (30, 70, 230)
        cv2.ellipse(colour, centre.tolist(), axes.tolist(), rng.uniform(0, 180), 0, 360, hue, -1)
    return Image(cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY), colour=colour), (0, 0)


PRESENTATIONS = {
    "frame": framed,
    "split screen": split,
    "crop, 50% margin": cropped(0.5),
    "crop, 20% margin": cropped(0.2),
    "calipers": calipers,
    "text": lettered,
    "Doppler colour": doppler,
}
