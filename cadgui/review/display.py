"""From measured values to the colours on screen. Nothing here feeds a measurement."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from cadgui.arrays import Array
from cadgui.errors import InputError
from cadgui.imaging.header import DisplayWindow
from cadgui.imaging.image import CELSIUS, Image

COLOUR_MAPS = {
    "Grey": None,
    "Inferno": cv2.COLORMAP_INFERNO,
    "Turbo": cv2.COLORMAP_TURBO,
    "Viridis": cv2.COLORMAP_VIRIDIS,
}
CT_WINDOWS = tuple(
    DisplayWindow(name, level - width / 2, level + width / 2)
    for name, width, level in [
        ("Soft tissue", 400, 40),
        ("Liver", 150, 60),
        ("Lung", 1500, -600),
        ("Bone", 1800, 400),
        ("Brain", 80, 40),
    ]
)
_SMALLEST_LEVEL = 512
_THUMBNAIL = 112
_SKIN_SPAN = 9
_WARPABLE = (np.uint8, np.uint16, np.int16)


@dataclass(frozen=True)
class Display:
    window: DisplayWindow
    colour_map: str = "Grey"
    inverted: bool = False

    def colours(self) -> Array:
        """(256, 3) RGB, from the window's low end to its high end."""
        steps = np.linspace(0, 1, 256)
        if (curve := self.window.curve) is not None:
            steps = np.interp(steps, np.linspace(0, 1, len(curve)), curve)
        greys = np.rint(255 * (1 - steps if self.inverted else steps)).astype(np.uint8)
        if (code := COLOUR_MAPS[self.colour_map]) is None:
            return np.repeat(greys[:, None], 3, axis=1)
        return cv2.applyColorMap(greys[:, None], code)[:, 0, ::-1]

    def levels(self, values: Array) -> Array:
        """Each value's place in the window, as uint8."""
        gain = 255 / ((self.window.high - self.window.low) or 1)
        return cv2.addWeighted(values, gain, values, 0, -self.window.low * gain, dtype=cv2.CV_8U)

    def shade(self, values: Array) -> Array:
        """(rows, columns, 3) RGB from grey or RGB values."""
        if values.ndim == 3:
            return cv2.LUT(self.levels(values), np.ascontiguousarray(self.colours()[None]))
        return self.colours()[self.levels(values)]


@dataclass(frozen=True, eq=False)
class DisplayFrame:
    """One frame, made ready to draw at any zoom."""

    index: int
    image: Image
    pyramid: tuple[Array, ...]
    """Its grey or RGB values at full size, then halved again and again."""
    automatic: tuple[DisplayWindow, ...]
    """Windows that follow from its values."""
    error: str = ""
    """Why it cannot be decoded. Its values are then a blank of the right size."""

    @classmethod
    def of(cls, image: Image, index: int) -> "DisplayFrame":
        frame = image.frame(index)
        values = frame.pixels if frame.unit == CELSIUS or frame.colour is None else frame.colour
        if values.dtype not in _WARPABLE:
            known = np.isfinite(values)
            lowest = values[known].min() if known.any() else 0
            values = np.where(known, values, lowest).astype(np.float32)
        pyramid = [np.ascontiguousarray(values)]
        while max(values.shape[:2]) > _SMALLEST_LEVEL and min(values.shape[:2]) > 1:
            rows, columns = values.shape[0] // 2, values.shape[1] // 2
            even = values[: 2 * rows, : 2 * columns]
            values = cv2.resize(even, (columns, rows), interpolation=cv2.INTER_AREA)
            pyramid.append(values)
        is_8_bit = values.dtype == np.uint8
        automatic = (DisplayWindow("", 0, 255),) if is_8_bit else _automatic_windows(frame)
        return cls(index, frame, tuple(pyramid), automatic)

    @classmethod
    def nearest(cls, image: Image, index: int) -> "DisplayFrame":
        """Return that frame or, if it is missing or damaged, the nearest that can be decoded."""
        errors = []
        for other in sorted(range(image.shape[0]), key=lambda it: abs(it - index)):
            try:
                return cls.of(image, other)
            except InputError as error:
                errors.append(error)
        raise errors[0]

    def unreadable(self, index: int, error: str) -> "DisplayFrame":
        """Return a stand-in for another frame of the same image."""
        blank = self.image.replace(np.full(self.image.shape, np.nan, np.float32))
        return replace(self, index=index, image=blank, error=error)

    @property
    def is_colour(self) -> bool:
        return self.pyramid[0].ndim == 3

    @property
    def aspect(self) -> float:
        """A pixel's height over its width."""
        height, width = self.image.pixel_size
        return height / width

    def windows(self) -> tuple[DisplayWindow, ...]:
        """The file's own, then the usual ones. The first is the default."""
        own = () if self.is_colour or self.image.unit == CELSIUS else self.image.header.windows
        return (*own, *(CT_WINDOWS if self.image.unit == "HU" else ()), *self.automatic)

    def default_display(self) -> Display:
        return Display(self.windows()[0], "Inferno" if self.image.unit == CELSIUS else "Grey")

    def thumbnail(self) -> bytes:
        rgb = self.default_display().shade(self.pyramid[-1])
        size = np.array([rgb.shape[1], rgb.shape[0] * self.aspect])
        width, height = np.ceil(size * _THUMBNAIL / size.max()).astype(int)
        small = cv2.resize(rgb, (width, height), interpolation=cv2.INTER_AREA)
        return cv2.imencode(".png", small[..., ::-1])[1].tobytes()


def _automatic_windows(frame: Image) -> tuple[DisplayWindow, ...]:
    """The range without padding and the odd dead pixel; first, for a body, that of its skin."""
    step = 1 + max(frame.shape) // _SMALLEST_LEVEL
    sample = frame.replace(frame.pixels[::step, ::step])
    known = sample.pixels[sample.measured].astype(float)
    low, high = np.percentile(known, (0.5, 99.9)).tolist() if known.size else (0, 0)
    whole = DisplayWindow("Whole range", low, high if high > low else low + 1)
    if frame.unit == CELSIUS and 30 < high < 42 and low < high - _SKIN_SPAN:
        return DisplayWindow("Skin", high - _SKIN_SPAN, high), whole
    return (whole,)
