"""Outlining breast lesions on ultrasound with a small network that also sees the gesture."""

from collections.abc import Sequence

import numpy as np

from cadgui import networks
from cadgui.arrays import Array
from cadgui.imaging.roi import bounding_box
from cadgui.paths import MODELS
from cadgui.segment.pieces import pieces_at
from cadgui.segment.view import SIZE, Box, Click, GestureView, grown

NETWORK = MODELS / "outliner.onnx"
_ZOOM_STEPS = 2
_ODDS_OFFSET = 0.2
"""On patients whom it has not seen, the network draws a little inside the radiologists' line."""


class NetworkOutliner:
    def odds(self, channels: Array) -> Array:
        """Averaged over the view and its mirror image."""
        return (_run(channels) + _run(channels[..., ::-1])[:, ::-1]) / 2 + _ODDS_OFFSET

    def find_box(self, pixels: Array, clicks: Sequence[Click], first_reach: float = 0.4) -> Box:
        """Segment a wide view around the first click, then zoom in on the result and repeat."""
        x, y, _ = clicks[0]
        reach = first_reach * np.sqrt(pixels.size)
        box = lesion_in(pixels, clicks, (x - reach, y - reach, x + reach, y + reach))
        for _ in range(_ZOOM_STEPS):
            box = lesion_in(pixels, clicks, grown(box, 0.4))
        return grown(box, 0.1)


def lesion_in(pixels: Array, clicks: Sequence[Click], window: Box) -> Box:
    """The tight box of what the network finds under the first click, in a view of this window."""
    view = GestureView(window)
    found = _run(view.channels(pixels, None, clicks)) > 0
    column, row = np.clip(view.point(*clicks[0][:2]), 2, SIZE - 3).astype(int)
    found[row - 2 : row + 3, column - 2 : column + 3] = True
    return view.image_box(bounding_box(pieces_at(found, [(row, column)])))


def _run(channels: Array) -> Array:
    return networks.run(NETWORK, channels)
