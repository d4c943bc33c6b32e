"""Converting palettes, raw counts, Fahrenheit and kelvin to degrees Celsius."""

import re
from dataclasses import dataclass

import numpy as np

from cadgui.arrays import Array
from cadgui.errors import InputError
from cadgui.imaging.image import CELSIUS, PALETTE_LEVEL, Frame, Frames, Image
from cadgui.imaging.roi import Box
from cadgui.imaging.thermal.palettes import colour_bar, palette_colours, palette_levels

ZERO_CELSIUS_K = 273.15

_ABOUT_UNIT = re.compile("gives no unit|palette|as their brightness")
"""The readers' notes that a conversion answers."""
_ESTIMATED = "Temperatures are estimated from the picture's colours, which clip at both ends."
_NAMES = {"c": "celsius|centigrade|℃", "f": "fahrenheit|℉", "k": "kelvin"}
# Camera settings, such as "Reflected temperature: 293 K", may be in a unit of their own.
_SETTING = re.compile("reflect|atmos|ambient|optics|window|room")


@dataclass(frozen=True)
class Conversion:
    palette: str = ""
    """One of `PALETTES`."""
    colour_bar: Box | None = None
    """In place of `palette`: the picture's own bar, hot at the top or the right."""
    temperature_range: tuple[float, float] | None = None
    """At the cold and the hot end of the palette."""
    count_scale: tuple[float, float] | None = None
    """Gain and offset: temperature = gain x count + offset."""
    temperature_unit: str = ""
    """C, F or K: of the range or the scale or, without them, of the file's own values."""


def convert(image: Image, conversion: Conversion) -> Image:
    """A freshly read image in degrees Celsius or, without a range, in palette levels."""
    if conversion == Conversion():
        return image
    unit = stated_unit(f"({conversion.temperature_unit.strip()})")
    if conversion.temperature_unit and not unit:
        raise InputError(f"{conversion.temperature_unit!r} is not a unit. Use C, F or K.")
    notes = tuple(note for note in image.notes if not _ABOUT_UNIT.search(note))
    if image.unit == CELSIUS:
        if conversion == Conversion(temperature_unit=conversion.temperature_unit) and unit == "c":
            return image.replace(notes=notes)
        raise InputError("The image is in °C already. Remove its palette, range, scale or unit.")
    is_picture = bool(conversion.palette or conversion.colour_bar or conversion.temperature_range)
    if is_picture and conversion.count_scale:
        raise InputError("Give either a palette and its range, or a scale for raw counts.")

    def decode(index: int) -> Frame:
        frame = image.frame(index)
        if not is_picture:
            return Frame(_scaled(frame, conversion.count_scale or (1, 0), unit))
        levels = _levels(frame, conversion)
        if conversion.temperature_range is None:
            return Frame(levels, frame.colour)
        cold, hot = conversion.temperature_range
        if not cold < hot:
            raise InputError("Give the temperature range from cold to hot.")
        return Frame(
            _plausible(to_celsius(cold + levels * ((hot - cold) / 255), unit)), frame.colour
        )

    converted = image.replace(Frames(image.shape, decode), notes=notes)
    converted.frame(0)  # so that a mistake is reported now
    if is_picture and conversion.temperature_range is None:
        return converted.replace(unit=PALETTE_LEVEL)
    converted = converted.replace(unit=CELSIUS, modality="TG")
    return converted.with_note(_ESTIMATED) if is_picture else converted


def _levels(frame: Image, conversion: Conversion) -> Array:
    rgb = frame.colour
    if rgb is None:
        if frame.pixels.dtype != np.uint8:
            raise InputError("It is not an 8-bit picture. Give a scale for its raw counts instead.")
        rgb = frame.pixels[..., None].repeat(3, axis=2)
    if conversion.colour_bar:
        return palette_levels(rgb, colour_bar(rgb, conversion.colour_bar))
    if conversion.palette:
        return palette_levels(rgb, palette_colours(conversion.palette.lower()))
    if frame.unit != PALETTE_LEVEL:
        raise InputError("Its palette is not known. Name it, or mark its colour bar.")
    return frame.pixels


def _scaled(frame: Image, scale: tuple[float, float], unit: str) -> Array:
    if frame.colour is not None:
        raise InputError("It is a colour picture, without counts. Give its palette and range.")
    return _plausible(to_celsius(frame.pixels.astype(float) * scale[0] + scale[1], unit))


def _plausible(celsius: Array) -> Array:
    if not -60 < (typical := typical_value(celsius)) < 150:
        raise InputError(f"That gives about {typical:.0f} °C. Check the numbers and their unit.")
    return celsius


def stated_unit(text: str) -> str:
    """The unit that a file's own words give: "c", "f", "k", or else nothing."""
    words = "\n".join(line for line in text.lower().splitlines() if not _SETTING.search(line))
    before = r"[°º] ?|\bdeg(rees?)?[ _.]?|[(\[](?=.[)\]])|(units?|scale|temperatures?|\bin)\W+"
    stated = [
        unit
        for unit, names in _NAMES.items()
        if re.search(rf"{names}|({before}){unit}\b(?!:)", words)
    ]
    if len(stated) > 1:
        raise InputError("It names more than one temperature unit. Leave only the matrix's own.")
    return "".join(stated)


def to_celsius(values: Array, unit: str) -> Array:
    if unit == "f":
        return (values - 32.0) / 1.8
    return values - ZERO_CELSIUS_K if unit == "k" else values


def typical_value(values: Array) -> float:
    """The median, leaving out the zeros and NaN that stand for a removed background."""
    measured = values[np.isfinite(values) & (values != 0)]
    return float(np.median(measured)) if measured.size else 0.0
