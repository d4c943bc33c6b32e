"""False-colour pictures. Luminance is not temperature: a colour's place in its palette is."""

from functools import cache

import cv2
import numpy as np

from cadgui.arrays import Array
from cadgui.errors import InputError
from cadgui.imaging.image import FALSE_COLOUR, PALETTE_LEVEL, Image
from cadgui.imaging.roi import Box

# Even steps from cold to hot. The first two are sampled from the tables in FLIR cameras' files.
_STEPS = {
    "iron": "001118 020455 2d0080 50009a 7500a6 9103a7 ab0d9e c11b8c d32a73 e23e5c f05440 f96a26 "
    "ff7f11 ff9402 ffab00 ffbf00 ffd210 ffe432 fff164 fafda8 f4ffff",
    "rainbow": "010349 000759 013185 0044a3 015ed0 0171df 0486c9 119682 58b327 96c806 d4d702 "
    "e9d307 f7c50b fea415 ff6f25 fc2d38 f81848 f84163 fe7e7e ffbfa5 ffe7cd",
    "spectrum": "0000ff 00ffff 00ff00 ffff00 ff0000",
    "white-hot": "000000 ffffff",
    "black-hot": "ffffff 000000",
}
_OPENCV = ("jet", "turbo", "hot", "inferno", "magma", "plasma", "viridis")
PALETTES = (*_STEPS, *_OPENCV)

_OFF_PALETTE = 70
"""The distance in RGB beyond which a pixel is lettering or background, not a temperature."""
_RECOGNISED = 22
_VIVID = 60
_SAMPLES = 4096


@cache
def palette_colours(name: str) -> Array:
    """(256, 3) RGB from cold to hot."""
    if name in _OPENCV:
        ramp = np.arange(256, dtype=np.uint8)
        return cv2.applyColorMap(ramp, getattr(cv2, f"COLORMAP_{name.upper()}")).reshape(-1, 3)[
            :, ::-1
        ]
    if name not in _STEPS:
        raise InputError(f"There is no palette called {name!r}. Choose from {', '.join(PALETTES)}.")
    return _stretched(np.frombuffer(bytes.fromhex(_STEPS[name]), np.uint8).reshape(-1, 3))


def colour_bar(rgb: Array, box: Box) -> Array:
    """(256, 3) RGB along the bar in `box`, whose hot end is at the top or the right."""
    x0, y0, x1, y1 = box
    bar = rgb[max(0, y0) : y1, max(0, x0) : x1]
    if bar.shape[0] > bar.shape[1]:
        bar = bar[::-1].swapaxes(0, 1)
    colours = np.median(bar, axis=0) if bar.size else np.zeros((1, 3))
    if len(colours) < 16 or np.ptp(colours, axis=0).max() < 100:
        raise InputError("That box holds no colour bar. Draw it along the bar, from end to end.")
    return _stretched(colours)


def palette_levels(rgb: Array, colours: Array) -> Array:
    """Each pixel's place, 0 to 255, among `colours`; NaN where it is none of them."""
    packed = rgb.astype(np.int32) @ np.array([1 << 16, 1 << 8, 1], np.int32)
    distinct, where = np.unique(packed, return_inverse=True)
    parts = np.array_split(distinct[:, None] >> [16, 8, 0] & 255, len(distinct) // _SAMPLES + 1)
    level, distance = np.concatenate([_nearest(part, colours) for part in parts], axis=1)
    levels = np.where(distance > _OFF_PALETTE, np.nan, level)[where].reshape(packed.shape)
    vivid = _chroma(rgb) > _VIVID
    if np.isnan(levels[vivid] if vivid.any() else levels).mean() > 0.25:
        raise InputError("Its colours are not those of that palette. Mark its own colour bar.")
    return levels.astype(np.float32)


def recognise_false_colour(image: Image) -> Image:
    """Invert a picture in a known palette, and flag one in an unknown palette."""
    rgb = image.frame(0).colour
    if rgb is None:
        return image
    sample = rgb.reshape(-1, 3)[:: rgb.size // 3 // _SAMPLES | 1]
    vivid = sample[_chroma(sample) > _VIVID]
    if not _is_false_colour(vivid, lit=int(np.sum(sample.max(axis=1) > 40))):
        return note_colour(image)
    errors = {
        name: np.percentile(_nearest(vivid, palette_colours(name))[1], 85) for name in PALETTES
    }
    name = min(errors, key=errors.__getitem__)
    if errors[name] < _RECOGNISED and image.shape[0] == 1:
        note = f"A picture in the {name} palette, without temperatures. Give its range to get °C."
        levels = palette_levels(rgb, palette_colours(name))
        return image.replace(levels, rgb, unit=PALETTE_LEVEL).with_note(note)
    if _hue_spread(vivid) < 0.02:
        return note_colour(image)  # grey under a tint, as ultrasound scanners show it
    note = "A false-colour picture in an unknown palette. Mark its colour bar to measure it."
    return image.replace(unit=FALSE_COLOUR).with_note(note)


def note_colour(image: Image) -> Image:
    """Say how colour is measured, unless there is no more of it than lettering."""
    rgb = image.frame(0).colour
    if rgb is None or np.mean(_chroma(rgb[::4, ::4]) > _VIVID) < 0.01:
        return image
    return image.with_note("Its colours are measured as their brightness.")


def _is_false_colour(vivid: Array, lit: int) -> bool:
    """Mostly vivid, in many shades, and along one thin curve through the colour cube."""
    if len(vivid) < max(64, lit / 2) or len(np.unique(vivid, axis=0)) < 16:
        return False
    counts = np.sort(np.unique(vivid // 16, axis=0, return_counts=True)[1])[::-1]
    return bool(counts[:160].sum() > 0.9 * len(vivid))


def _hue_spread(colours: Array) -> float:
    """Circular variance: 0 for a single hue."""
    hue = cv2.cvtColor(colours[None].astype(np.float32), cv2.COLOR_RGB2HSV)[0, :, 0]
    return float(1 - abs(np.exp(1j * np.radians(hue)).mean()))


def _chroma(rgb: Array) -> Array:
    return np.ptp(rgb, axis=-1)


def _nearest(pixels: Array, colours: Array) -> Array:
    """(2, n): the index of each pixel's nearest colour, and the distance to it."""
    pixels, colours = pixels.astype(np.float32), colours.astype(np.float32)
    index = ((colours**2).sum(axis=1) - 2 * pixels @ colours.T).argmin(axis=1)
    return np.stack([index, np.linalg.norm(pixels - colours[index], axis=1)])


def _stretched(colours: Array) -> Array:
    steps, known = np.linspace(0, 1, 256), np.linspace(0, 1, len(colours))
    return np.column_stack([np.interp(steps, known, channel) for channel in colours.T])
