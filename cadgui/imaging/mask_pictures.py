"""What a picture or volume marks: numbered labels, flat colours, one soft region, or a contour."""

from collections.abc import Callable
from functools import partial

import cv2
import numpy as np

from cadgui.arrays import Array, Mask
from cadgui.errors import InputError
from cadgui.imaging.mask_regions import MaskRegion, NotedMask
from cadgui.imaging.pictures import Samples

_SOFT_RANGE = 64
"""Below this span, whole numbers are labels and never a blurred edge."""
_MOST_LABELS = 1000
_FEW_LABELS = 32
_WHITES = (255, 65535)


def picture_regions(samples: Samples, outlined_in_place: bool = False) -> list[MaskRegion]:
    """A picture that is `outlined_in_place` is also the image to be measured."""
    values, table = samples.values, samples.colour_table
    if samples.is_jpeg and 0 < values.max() < _SOFT_RANGE:
        raise InputError("JPEG has changed its small label numbers. Save the original as PNG.")
    if table is not None:
        if _holds_labels(values, table):
            return [_label(values, level) for level in _levels(values) if level]
        values = table[values]
    if values.dtype.kind == "b":
        values = values * np.uint8(255)
    if values.ndim == 3:
        return label_regions(values)
    has_alpha = values.shape[3] in (2, 4)
    colour, alpha = (values[..., :-1], values[..., -1]) if has_alpha else (values, None)
    if alpha is not None and not alpha.any() and not np.ptp(colour[..., 0]):
        return []
    if alpha is not None and alpha.min() < alpha.max():
        visible = alpha > alpha.max() // 2
        shown = np.array([channel[visible] for channel in np.moveaxis(colour, 3, 0)])
        if not np.ptp(shown, axis=1).any():
            return [_region("1", visible, aliases=("255", _hex(shown[:, 0])))]
        colour = colour * visible[..., None]
    channels = np.moveaxis(colour, 3, 0)
    if all(np.array_equal(channels[0], channel) for channel in channels[1:]):
        return label_regions(channels[0])
    used = [channel for channel in channels if channel.any()]
    if len(used) == 1 and used[0].max() < _SOFT_RANGE:
        return label_regions(used[0])
    return _colour_regions(colour, outlined_in_place)


def label_regions(values: Array, zero_is_background: bool = False) -> list[MaskRegion]:
    """The regions of (frames, rows, columns) values, each named by its value.

    A picture may be drawn in black on white, but not where `zero_is_background`.
    """
    if values.dtype.kind == "f":
        values = np.nan_to_num(values)
    levels = _levels(values)
    whole = levels.round()
    # Labels that were scaled to fit another type come back as 1.00002 and the like.
    if 0 < abs(levels - whole).max() < 0.05 and len(set(whole)) == len(levels):
        values, levels = values.round(), whole
    if len(levels) == 1:
        return [_label(values, levels[0])] if levels[0] else []
    if len(levels) > 2 and _is_label_map(values, levels, zero_is_background):
        return [_label(values, level) for level in levels if level]
    low, high = float(levels[0]), float(levels[-1])
    if len(levels) == 2:
        is_label = low == 0 and (zero_is_background or high < _SOFT_RANGE)
        if is_label and high.is_integer():
            return [_label(values, high)]
        return _bright_or_dark(values == high, low, high, zero_is_background)
    if low >= 0 and high < 1:
        low, high = 0.0, 1.0  # probabilities, even if none is high
    _check_blurred_mask(values, low, high)
    note = f"The mask has soft edges, which were cut at {(low + high) / 2:.4g}."
    return _bright_or_dark(values > (low + high) / 2, low, high, zero_is_background, (note,))


def _label(values: Array, level: float) -> MaskRegion:
    name = str(int(level)) if level % 1 == 0 else "1"
    return MaskRegion(name, lambda: NotedMask(values == level), ("1",) * int(level in _WHITES))


def _region(
    name: str, mask: Mask, notes: tuple[str, ...] = (), aliases: tuple[str, ...] = ()
) -> MaskRegion:
    return MaskRegion(name, lambda: NotedMask(mask, notes), aliases)


def _bright_or_dark(
    bright: Mask, low: float, high: float, is_bright: bool, notes: tuple[str, ...] = ()
) -> list[MaskRegion]:
    """The higher value, unless it is the whole border. Either can be asked for by its number."""
    is_whole = low.is_integer() and high.is_integer()
    upper, lower = (str(int(high)), str(int(low))) if is_whole else ("1", "0")
    # A plain mask answers to 1 as well. One whose white is a little off answers to 255.
    aliases = ("1", "255") if high in _WHITES or (notes and high > 200) else ()
    marked = _region(upper, bright, notes, aliases)
    rest = _region(lower, ~bright, notes)._replace(is_listed=False)
    border = _border(bright).mean()
    if is_bright or border <= 0.75:
        return [marked, rest]
    note = f"The mask's whole border is {upper}, so the region is taken to be its {lower}."
    build: Callable[[], NotedMask] = partial(NotedMask, ~bright, (*notes, note))
    if border < 1:
        build = partial(_refuse_polarity, upper, lower)
    named = marked._replace(aliases=aliases[1:], is_listed=False)
    return [named, rest, MaskRegion("1" if "1" not in (upper, lower) else "01", build)]


def _refuse_polarity(upper: str, lower: str) -> NotedMask:
    raise InputError(
        f"Most of its border is bright, so the region could be its {upper} or its {lower}. Give "
        "that number in a manifest's `region` column."
    )


def _holds_labels(indices: Array, table: Array) -> bool:
    """Whether an indexed picture's numbers are labels, and not a compressor's list of colours."""
    levels = _levels(indices)
    if len(levels) == 2 and table[levels].tolist() == [[0] * 3, [255] * 3] and levels[1] == 1:
        return False  # Plain black and white.
    has_background = not table[0].any() or np.mean(_border(indices) == 0) > 0.5
    is_grey = not np.ptp(table[levels], axis=1).any()
    is_few = len(levels) < (4 if is_grey else _FEW_LABELS)
    return bool(has_background) and (is_few or _has_solid_levels(indices, levels))


def _colour_regions(colour: Array, outlined_in_place: bool) -> list[MaskRegion]:
    """Colours have no numbers, so several are named as on the web: #ff0000."""
    packed = colour.astype(np.int64) @ (1 << np.array([32, 16, 0]))
    _, first, numbers = np.unique(packed, return_index=True, return_inverse=True)
    colours, numbers = colour.reshape(-1, 3)[first], numbers.reshape(packed.shape)
    if len(colours) == 1:
        return [_region("1", numbers == 0, aliases=(_hex(colours[0]),))]
    is_flat = len(colours) == 2 or _has_solid_levels(numbers, np.arange(len(colours)))
    if len(colour) == 1 and (len(colours) == 2 or not is_flat):
        inside = _green_contour(colour[0], outlined_in_place)
        if inside.any() and is_flat:
            raise InputError(
                "Its green ring could be the region, or the line round it. Save the region as "
                "white on black."
            )
        if inside.any():
            return [_region("1", inside[None], ("The region is what the green line encloses.",))]
    if not is_flat:
        # A compressed colour mask: how far each pixel is from the background's colour.
        away = abs(colour.astype(np.int32) - np.median(_border(colour), axis=0)).sum(axis=-1)
        _check_blurred_mask(away, 0, away.max())
        marked = away > away.max() / 2
        if _eroded(marked[0], 7).any():
            _check_one_colour(colour[0][_eroded(marked[0], 7)])
        return [_region("1", marked, ("The mask has soft edges, which were cut halfway.",))]
    on_border = np.bincount(_border(numbers), minlength=len(colours))
    background = int(on_border.argmax())
    if not colours[0].any() and on_border[0]:
        background = 0
    elif on_border[background] <= 0.75 * on_border.sum():
        raise InputError("No colour is plainly its background. Save the region as white on black.")
    others = [number for number in range(len(colours)) if number != background]
    if len(others) == 1:
        return [_region("1", numbers == others[0], aliases=(_hex(colours[others[0]]),))]
    return [_label(numbers, number)._replace(name=_hex(colours[number])) for number in others]


def _hex(colour: Array) -> str:
    return "#" + "".join(f"{int(value):02x}" for value in np.resize(colour, 3))


def _levels(values: Array) -> Array:
    if values.dtype == np.uint8:
        return np.flatnonzero(sum(np.bincount(plane.ravel(), minlength=256) for plane in values))
    return np.unique(np.concatenate([np.unique(plane) for plane in values]))


def _is_label_map(values: Array, levels: Array, is_volume: bool) -> bool:
    if len(levels) > _MOST_LABELS or np.any(levels % 1) or levels[0] < 0:
        return False
    is_few = len(levels) <= (_FEW_LABELS if is_volume else 3)
    return is_few or levels[-1] < _SOFT_RANGE or _has_solid_levels(values, levels)


def _check_blurred_mask(values: Array, low: float, high: float) -> None:
    """Most pixels must be at one end of the range, and those between form only thin lines."""
    from_middle = abs(values.astype(np.float32) - (low + high) / 2) / (high - low)
    has_patches = any(_eroded(plane < 0.25, 7).any() for plane in from_middle)
    if has_patches or np.mean(from_middle > 0.44) <= 0.6:
        raise InputError(
            "It looks like a photograph or blurred labels, not a mask. Save the region as white "
            "on black."
        )
    if high > 1 and any(0.1 < (it - low) / (high - low) < 0.9 for it in _solid_levels(values, 5)):
        raise InputError("It has several labels with blurred edges. Save it without smoothing.")


def _check_one_colour(inside: Array) -> None:
    if np.ptp(np.percentile(inside, [2, 98], axis=0), axis=0).max() > 100:
        raise InputError("It has several colours with blurred edges. Save it as PNG, unsmoothed.")


def _solid_levels(values: Array, side: int) -> set[float]:
    """The values that fill a square of this side somewhere."""
    solid: set[float] = set()
    square = np.ones((side, side), np.uint8)
    for plane in values:
        exact = plane if plane.dtype == np.uint8 else plane.astype(np.float64)
        is_flat = cv2.morphologyEx(np.ascontiguousarray(exact), cv2.MORPH_GRADIENT, square) == 0
        inner = np.s_[side // 2 : -(side // 2), side // 2 : -(side // 2)]
        solid.update(_levels(plane[inner][is_flat[inner]][None]).tolist())
    return solid


def _has_solid_levels(values: Array, levels: Array) -> bool:
    """Labels fill patches, while blur and JPEG ringing leave only specks and thin lines."""
    return 2 * len(_solid_levels(values, 3).intersection(levels[1:-1].tolist())) >= len(levels) - 2


def _border(planes: Array) -> Array:
    edges = [planes[:, 0], planes[:, -1], planes[:, :, 0], planes[:, :, -1]]
    return np.concatenate([edge.reshape(-1, *planes.shape[3:]) for edge in edges])


def _eroded(mask: Mask, size: int) -> Mask:
    return cv2.erode(mask.astype(np.uint8), np.ones((size, size), np.uint8)) > 0


def _green_contour(samples: Array, outlined_in_place: bool) -> Mask:
    """What a green line encloses, up to the middle of the line. Empty without such a line."""
    if samples.shape[2] < 3:
        return np.zeros(samples.shape[:2], bool)
    red, green, blue = np.moveaxis(samples[..., :3].astype(np.int32), 2, 0)
    excess = green - np.maximum(red, blue)
    line = (excess > max(40, excess.max() // 3)).astype(np.uint8)
    if not line.any():
        return line > 0
    closed = cv2.morphologyEx(line, cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8))
    loops, _ = cv2.findContours(closed, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    filled = cv2.drawContours(np.zeros_like(line), loops, -1, 1, cv2.FILLED)
    inside = (filled > 0) & (closed == 0)
    if inside.sum() < line.sum() / 4:
        if _eroded(line > 0, 7).any():
            return np.zeros_like(inside)  # a region painted green, not a line
        raise InputError("Its green line encloses nothing. Close the gap in the line.")
    if outlined_in_place:
        return inside  # the line has overwritten the pixels under it
    to_inside = cv2.distanceTransform((~inside).astype(np.uint8), cv2.DIST_L2, 5)
    to_outside = cv2.distanceTransform(filled, cv2.DIST_L2, 5)
    return to_inside <= to_outside
