"""Drawing pixels. The cost follows the size of the pane, not of the image."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from PySide6.QtCore import QRect, QRectF
from PySide6.QtGui import QImage, QPainter, QTransform

from cadgui.arrays import Array
from cadgui.errors import InputError
from cadgui.review.display import Display, DisplayFrame

_HEAT = (255, 140, 40)


def to_qimage(pixels: Array) -> QImage:
    """A copy of (rows, columns, 3) RGB or (rows, columns, 4) RGBA."""
    pixels = np.ascontiguousarray(pixels)
    kind = QImage.Format.Format_RGB888 if pixels.shape[2] == 3 else QImage.Format.Format_RGBA8888
    return QImage(pixels.data, pixels.shape[1], len(pixels), pixels.strides[0], kind).copy()


def from_qimage(image: QImage) -> Array:
    """(rows, columns, 3) RGB."""
    image = image.convertToFormat(QImage.Format.Format_RGB888)
    lines = np.frombuffer(image.constBits(), np.uint8).reshape(image.height(), -1)
    return lines[:, : 3 * image.width()].reshape(image.height(), -1, 3).copy()


class Raster:
    """Keeps each stage, so that a new window skips resampling and a mouse move skips both."""

    def __init__(self) -> None:
        self._geometry: object = None
        self._display: Display | None = None

    def paint(
        self, painter: QPainter, frame: DisplayFrame, display: Display, transform: QTransform
    ) -> None:
        ratio = painter.device().devicePixelRatioF()
        to_device = transform * QTransform.fromScale(ratio, ratio)
        _, rows, columns = frame.image.shape
        pane = QTransform.fromScale(ratio, ratio).mapRect(painter.window())
        area = to_device.mapRect(QRectF(0, 0, columns, rows)).toRect() & pane
        if area.isEmpty():
            return
        if self._geometry != (geometry := (frame, to_device, area)):
            self._values = _resample(frame, to_device, area)
            self._geometry, self._display = geometry, None
        if self._display != display:
            self._image, self._display = _shade(self._values, display), display
            self._image.setDevicePixelRatio(ratio)
        painter.drawImage(area.topLeft().toPointF() / ratio, self._image)


def _resample(frame: DisplayFrame, to_device: QTransform, area: QRect) -> Array:
    shrinking = -math.log2(abs(to_device.determinant())) / 2
    level = min(max(math.floor(shrinking + 0.01), 0), len(frame.pyramid) - 1)
    # OpenCV puts a pixel's centre at whole coordinates, and we put it at halves.
    back = (
        QTransform.fromTranslate(area.x() + 0.5, area.y() + 0.5)
        * to_device.inverted()[0]
        * QTransform.fromScale(0.5**level, 0.5**level)
        * QTransform.fromTranslate(-0.5, -0.5)
    )
    return cv2.warpAffine(
        frame.pyramid[level],
        np.array([[back.m11(), back.m21(), back.dx()], [back.m12(), back.m22(), back.dy()]]),
        (area.width(), area.height()),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )


def _shade(values: Array, display: Display) -> QImage:
    if values.ndim == 3:
        return to_qimage(display.shade(values))
    levels = display.levels(values)
    rows, columns = levels.shape
    image = QImage(levels.data, columns, rows, levels.strides[0], QImage.Format.Format_Indexed8)
    image.setColorTable((0xFF000000 + display.colours() @ np.array([1 << 16, 1 << 8, 1])).tolist())
    return image.convertToFormat(QImage.Format.Format_RGB32)


@dataclass(frozen=True, eq=False)
class Overlay:
    """A feature map, coloured and cut to where it has values."""

    frame: int
    legend: str
    corner: tuple[int, int]
    image: QImage

    @classmethod
    def of(cls, name: str, frame: int, values: Array) -> "Overlay":
        """`values` is (rows, columns), NaN where the map says nothing."""
        if not np.isfinite(values).any():
            raise InputError("The feature map has no value here.")
        x, y, width, height = cv2.boundingRect(np.isfinite(values).view(np.uint8))
        values = values[y : y + height, x : x + width]
        known = np.isfinite(values)
        low, high = np.percentile(values[known], (1, 99))
        levels = np.nan_to_num((values - low) / ((high - low) or 1)).clip(0, 1) * 255
        colours = cv2.applyColorMap(levels.astype(np.uint8), cv2.COLORMAP_VIRIDIS)[..., ::-1]
        image = to_qimage(np.dstack([colours, known * np.uint8(255)]))
        return cls(frame, f"{name}: {low:.3g} (purple) to {high:.3g} (yellow)", (x, y), image)

    @classmethod
    def heat(cls, legend: str, frame: int, strength: Array) -> "Overlay":
        """`strength` is (rows, columns) from 0, which is clear, to 1."""
        alpha = (255 * strength.clip(0, 1)).astype(np.uint8)
        x, y, width, height = cv2.boundingRect(alpha)
        alpha = alpha[y : y + (height or 1), x : x + (width or 1)]
        colours = np.broadcast_to(np.array(_HEAT, np.uint8), (*alpha.shape, 3))
        return cls(frame, legend, (x, y), to_qimage(np.dstack([colours, alpha])))
