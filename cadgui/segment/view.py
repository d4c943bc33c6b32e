"""The small square picture, with the user's gesture, from which an outline is worked out."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from cadgui.arrays import Array

Box = tuple[float, float, float, float]
"""x0, y0, x1, y1 in pixels, end exclusive."""
Click = tuple[float, float, bool]
"""x, y, and whether the point belongs to the lesion."""

SIZE = 80
BOX_MARGIN = 0.15
"""How far a view reaches past each side of a box, as a fraction of the box."""
_CLICK_RADIUS = 3.0


def grown(box: Box, margin: float) -> Box:
    x0, y0, x1, y1 = box
    dx, dy = margin * (x1 - x0), margin * (y1 - y0)
    return x0 - dx, y0 - dy, x1 + dx, y1 + dy


def moved(box: Box, across: float, down: float) -> Box:
    return box[0] + across, box[1] + down, box[2] + across, box[3] + down


def clipped(box: Box, shape: tuple[int, ...]) -> tuple[int, int, int, int]:
    """In whole pixels, and inside an image of (rows, columns)."""
    x0, y0, x1, y1 = (round(edge) for edge in box)
    return max(x0, 0), max(y0, 0), min(x1, shape[1]), min(y1, shape[0])


def standardised(grey: Array, reference: Array) -> Array:
    """In standard deviations of the reference values, from their mean."""
    return (grey - reference.mean()) / max(reference.std(), 1e-6)


@dataclass(frozen=True)
class GestureView:
    """A window of the image, which may overhang it, stretched to a square."""

    window: Box
    size: int = SIZE

    @property
    def _centres(self) -> Array:
        return np.arange(self.size, dtype=np.float32) + 0.5

    def point(self, x: float, y: float) -> tuple[float, float]:
        """An image position in the view's coordinates."""
        x0, y0, x1, y1 = self.window
        return (x - x0) * self.size / (x1 - x0), (y - y0) * self.size / (y1 - y0)

    def image_box(self, box: Box) -> Box:
        """A box of the view in the image's coordinates."""
        x0, y0, x1, y1 = self.window
        sx, sy = (x1 - x0) / self.size, (y1 - y0) / self.size
        return x0 + box[0] * sx, y0 + box[1] * sy, x0 + box[2] * sx, y0 + box[3] * sy

    def cover(self, box: Box) -> Array:
        """The share of each of the view's pixels that lies in a box of the image."""
        (x0, y0), (x1, y1) = self.point(*box[:2]), self.point(*box[2:])
        across = np.clip(np.minimum(self._centres - x0, x1 - self._centres) + 0.5, 0, 1)
        down = np.clip(np.minimum(self._centres - y0, y1 - self._centres) + 0.5, 0, 1)
        return np.outer(down, across).astype(np.float32)

    def spot(self, x: float, y: float, radius: float) -> Array:
        """A Gaussian of height one at an image position; the radius is in the view's pixels."""
        across, down = (
            np.exp(-0.5 * ((self._centres - at) / radius) ** 2) for at in self.point(x, y)
        )
        return np.outer(down, across).astype(np.float32)

    def sample(self, pixels: Array) -> Array:
        """The view of a float32 array, averaged so that speckle does not alias."""
        x0, y0, x1, y1 = self.window
        factor = int(np.clip(np.ceil(max(x1 - x0, y1 - y0) / self.size), 1, 6))
        side = factor * self.size
        sx, sy = (x1 - x0) / side, (y1 - y0) / side
        matrix = np.array([[sx, 0, x0 + sx / 2 - 0.5], [0, sy, y0 + sy / 2 - 0.5]])
        fine = _warp(pixels, matrix, (side, side))
        return cv2.resize(fine, (self.size, self.size), interpolation=cv2.INTER_AREA)

    def restore(self, values: Array, box: tuple[int, int, int, int]) -> Array:
        """The view's values on the image's own pixels inside `box`."""
        x0, y0, x1, y1 = self.window
        left, top = self.point(box[0] + 0.5, box[1] + 0.5)
        matrix = np.array(
            [[self.size / (x1 - x0), 0, left - 0.5], [0, self.size / (y1 - y0), top - 0.5]]
        )
        return _warp(values, matrix, (box[2] - box[0], box[3] - box[1]))

    def channels(self, pixels: Array, box: Box | None, clicks: Sequence[Click]) -> Array:
        """(5, size, size): standardised grey, the image's extent, the box, both kinds of click."""
        planes = np.zeros((5, self.size, self.size), np.float32)
        planes[1] = self.cover((0, 0, pixels.shape[1], pixels.shape[0]))
        grey = self.sample(pixels)
        planes[0] = planes[1] * standardised(grey, grey[planes[1] > 0])
        if box is not None:
            planes[2] = self.cover(box)
        for x, y, include in clicks:
            plane = planes[3 if include else 4]
            np.maximum(plane, self.spot(x, y, _CLICK_RADIUS), out=plane)
        return planes


def _warp(values: Array, to_source: Array, size: tuple[int, int]) -> Array:
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(values, to_source, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
