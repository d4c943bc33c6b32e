"""Finding the extent of a clicked mass on a mammogram, which may be a whole film or a crop."""

from collections.abc import Sequence

import cv2
import numpy as np

from cadgui.arrays import Array
from cadgui.segment.network import NetworkOutliner, lesion_in
from cadgui.segment.view import Box, Click, GestureView, grown

_RADIUS = 10
"""Of each disc that is tried, in the pixels of its view."""
_SIDE = 5 * _RADIUS
_DIRECTIONS = np.exp(2j * np.pi * np.arange(24) / 24)
_GRID = (np.arange(-7, 8)[:, None] + 1j * np.arange(-7, 8)).ravel()
_OFFSETS = _GRID[np.abs(_GRID) <= 7]
"""From the click to each centre that is tried."""


class MammogramOutliner(NetworkOutliner):
    """Takes the negative, on which a mass is dark and air is brightest."""

    def find_box(self, pixels: Array, clicks: Sequence[Click], first_reach: float = 0) -> Box:
        """Around the disc near the click whose rim stands out in the most directions."""
        x, y, _ = clicks[0]
        sparse = pixels[:: 1 + len(pixels) // 200, :: 1 + len(pixels) // 200]
        air = sparse.max() - 0.03 * np.ptp(sparse)
        is_film = (sparse >= air).mean() > 0.15
        least, most = max(pixels.shape) * np.array((0.007, 0.085) if is_film else (0.03, 0.42))
        discs = (
            _best_disc(pixels, x, y, radius, air if is_film else np.inf)
            for radius in np.geomspace(max(least, 4), max(most, 5), 18)
        )
        # A mass need not be round, so the network has the last word, but only near the disc.
        return grown(lesion_in(pixels, clicks, grown(max(discs)[1], 0.3)), 0.1)


def _best_disc(pixels: Array, x: float, y: float, radius: float, air: float) -> tuple[float, Box]:
    """How well the best disc of this radius stands out, and a loose box around it."""
    scale = radius / _RADIUS
    reach = scale * _SIDE / 2
    view = GestureView((x - reach, y - reach, x + reach, y + reach), _SIDE)
    grey = cv2.GaussianBlur(view.sample(pixels), (0, 0), 1.2)

    def ring(share: float) -> Array:
        at = _OFFSETS[:, None] + share * _RADIUS * _DIRECTIONS + (1 + 1j) * (_SIDE - 1) / 2
        return cv2.remap(grey, at.real.astype("f"), at.imag.astype("f"), cv2.INTER_LINEAR)

    # The skin stands out from the air, but is no margin of a mass.
    contrast = np.where(ring(1.6) < air, ring(1.25) - ring(0.75), 0)
    scores = np.sort(contrast)[:, : len(_DIRECTIONS) * 2 // 3].mean(axis=1)
    centre, half = complex(x, y) + scale * _OFFSETS[scores.argmax()], 1.35 * radius
    box = centre.real - half, centre.imag - half, centre.real + half, centre.imag + half
    # Grey levels differ more over longer distances, mass or no mass.
    return float(scores.max() / radius**0.25), box
