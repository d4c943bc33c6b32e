"""Outlining breast lesions on ultrasound with a small network that also sees the gesture."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from threading import Lock

import cv2
import numpy as np

from cadgui.arrays import Array
from cadgui.imaging.roi import bounding_box
from cadgui.paths import MODELS
from cadgui.segment.pieces import pieces_at
from cadgui.segment.view import SIZE, Box, Click, GestureView, grown

NETWORK = MODELS / "outliner.onnx"
_ZOOM_STEPS = 3
_ODDS_OFFSET = 0.7
"""On patients whom it has not seen, the network draws a little inside the radiologists' line."""


class NetworkOutliner:
    def __init__(self, path: Path) -> None:
        # From bytes, since OpenCV cannot open every path on Windows.
        self._network = cv2.dnn.readNetFromONNX(np.fromfile(path, np.uint8))
        self._lock = Lock()

    def odds(self, channels: Array) -> Array:
        """Averaged over the view and its mirror image."""
        return (self._run(channels) + self._run(channels[..., ::-1])[:, ::-1]) / 2 + _ODDS_OFFSET

    def find_box(self, pixels: Array, clicks: Sequence[Click], first_reach: float = 0.4) -> Box:
        """Segment a wide view around the first click, then zoom in on the result and repeat."""
        x, y, _ = clicks[0]
        reach = first_reach * np.sqrt(pixels.size)
        view = GestureView((x - reach, y - reach, x + reach, y + reach))
        for _ in range(_ZOOM_STEPS):
            found = self._run(view.channels(pixels, None, clicks)) > 0
            column, row = np.clip(view.point(x, y), 2, SIZE - 3).astype(int)
            found[row - 2 : row + 3, column - 2 : column + 3] = True
            box = view.image_box(bounding_box(pieces_at(found, [(row, column)])))
            view = GestureView(grown(box, 0.4))
        return grown(box, 0.1)

    def _run(self, channels: Array) -> Array:
        with self._lock:
            self._network.setInput(np.ascontiguousarray(channels[None]))
            return self._network.forward()[0].copy()


@cache
def shipped_network() -> NetworkOutliner:
    return NetworkOutliner(NETWORK)
