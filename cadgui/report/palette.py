"""The colours of everything printed, and of each arm wherever it is drawn."""

from functools import cache

import numpy as np

from cadgui.arrays import Array

INK = "#1c2530"
MUTED = "#5f6b78"
RULE = "#d5dbe1"
PANEL = "#f2f5f8"
ACCENT = "#0072b2"
WARNING = "#a34700"
WARNING_PANEL = "#fdf0e1"
# Okabe and Ito's hues, which colour-blind readers can tell apart, at the luminance below.
_FIRST_COLOURS = ("#2f8fdd", "#e06c00", "#009e73", "#cc6fa8", "#a89000")
# A colour of this relative luminance has a contrast of 3:1 on paper and in the dark theme alike.
_LUMINANCE = (0.15, 0.29)
_RGB_TO_XYZ = np.array(
    [[0.4339, 0.3762, 0.1899], [0.2126, 0.7152, 0.0722], [0.0177, 0.1095, 0.8728]]
)
"""From linear sRGB, with white at (1, 1, 1)."""


def series(index: int) -> str:
    """Return the colour of the arm, or class, at this place in its list, as `#rrggbb`."""
    if index < len(_FIRST_COLOURS):
        return _FIRST_COLOURS[index]
    return _distinct_colours(64 * (index // 64 + 1))[index]


@cache
def _distinct_colours(count: int) -> list[str]:
    """Each further colour is the legible one that lies farthest, in CIELAB, from those before."""
    levels = np.arange(24, 241, 12, dtype=np.uint8)
    rgb = np.stack(np.meshgrid(levels, levels, levels), -1).reshape(-1, 3)
    luminance, vividness = _xyz(rgb)[:, 1], np.ptp(rgb, axis=1)
    legible = (luminance > _LUMINANCE[0]) & (luminance < _LUMINANCE[1])
    rgb = rgb[legible & (vividness > 50) & (vividness < 170)]  # Neither a guide's grey nor neon.
    candidates, nearest, colours = _cielab(rgb), np.full(len(rgb), np.inf), list(_FIRST_COLOURS)
    for place in range(count):
        if place == len(colours):
            colours.append(f"#{rgb[nearest.argmax()].tobytes().hex()}")
        taken = _cielab(np.frombuffer(bytes.fromhex(colours[place][1:]), np.uint8)[None])
        nearest = np.minimum(nearest, np.linalg.norm(candidates - taken, axis=1))
    return colours


def _xyz(rgb: Array) -> Array:
    return ((rgb / 255 + 0.055) / 1.055) ** 2.4 @ _RGB_TO_XYZ.T


def _cielab(rgb: Array) -> Array:
    x, y, z = np.cbrt(_xyz(rgb)).T
    return np.column_stack([116 * y - 16, 500 * (x - y), 200 * (y - z)])
