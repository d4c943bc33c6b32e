"""Tools that make a new outline, or measure."""

import math

import cv2
import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter, QPainterPath, QPolygonF

from cadgui.gui.viewer.shapes import DRAFT, draw_handle, draw_outline, draw_tag, path_of
from cadgui.gui.viewer.tool import REACH, Tool
from cadgui.imaging.roi import Box, Roi
from cadgui.review.editing import extent


class RectangleTool(Tool):
    hint = "Drag from one corner to the other."

    def shape(self) -> Roi:
        return Roi.rectangle(self._corners())

    def box(self) -> Box:
        return extent(self.shape(), self.pane.shown.image.shape)

    def finish(self) -> None:
        if not self.is_click:
            self.gestures.drawn.emit(self.shape())

    def paint(self, painter: QPainter) -> None:
        if self.points:
            draw_outline(painter, self.pane.transform.map(path_of(self.shape())), DRAFT)

    def _corners(self) -> tuple[float, ...]:
        box = QRectF(self.points[0], self.points[-1]).normalized()
        return box.left(), box.top(), box.right(), box.bottom()


class EllipseTool(RectangleTool):
    def shape(self) -> Roi:
        return Roi.ellipse(self._corners())


class AutoTool(RectangleTool):
    hint = "Drag a box around a lesion, or click on it."

    def finish(self) -> None:
        scene, point = self.pane.shown, self.points[0]
        outline = scene.outline_at(point)
        if not self.is_click:
            self.gestures.boxed.emit(self.box())
        elif outline and not scene.preview:
            self.gestures.picked.emit(outline.lesion_id)
        elif QRectF(0, 0, *scene.image.shape[:0:-1]).contains(point):
            self.gestures.clicked.emit(point)


class ColourBarTool(RectangleTool):
    hint = "Drag a box just inside the picture's colour bar, from one end to the other."

    def finish(self) -> None:
        if not self.is_click:
            self.gestures.bar_marked.emit(self.box())


class FreehandTool(Tool):
    hint = "Hold the button and trace the lesion's edge."

    def finish(self) -> None:
        # Fewer corners, within a screen point of the line, leave handles that can be grabbed.
        traced = np.array([point.toTuple() for point in self.points], np.float32)
        corners = cv2.approxPolyDP(traced, 0.8 / self.pane.scale, closed=True)[:, 0]
        if len(corners) > 2 and not self.is_click:
            self.gestures.drawn.emit(Roi.polygon(corners))

    def paint(self, painter: QPainter) -> None:
        _draw_line(painter, self.pane.transform.map(QPolygonF(self.points)))


class PolygonTool(Tool):
    hint = "Click each corner. Enter, a double click or the first corner closes the outline."

    def press(self, point: QPointF) -> None:
        if len(self.points) > 2 and self.apart(point, self.points[0]) < REACH:
            self.close()
        else:
            self.points.append(point)

    def drag(self, point: QPointF) -> None:
        self.points[-1:] = [point] if self.points else []

    def release(self) -> None:
        """The outline stays open between clicks."""

    def double_click(self, point: QPointF) -> None:
        self.close()

    def close(self) -> None:
        if len(self.points) > 2:
            corners, self.points = self.points, []
            self.gestures.drawn.emit(Roi.polygon((point.x(), point.y()) for point in corners))

    def paint(self, painter: QPainter) -> None:
        corners = [self.pane.transform.map(point) for point in self.points]
        if corners:
            _draw_line(painter, QPolygonF([*corners, self.pane.pointer or corners[-1]]))
        for corner in corners:
            draw_handle(painter, corner, DRAFT)


class RulerTool(Tool):
    hint = "Drag to measure. To set the scale, measure a known length, then press Shift+M."
    line: tuple[QPointF, QPointF] | None = None

    def drag(self, point: QPointF) -> None:
        if self.points:
            self.line = (self.points[0], point)

    def release(self) -> None:
        self.points = []

    def cancel(self) -> None:
        self.points, self.line = [], None

    def length(self, spacing: tuple[float, float]) -> float:
        across = self.line[1] - self.line[0] if self.line else QPointF()
        return math.hypot(across.y() * spacing[0], across.x() * spacing[1])

    def paint(self, painter: QPainter) -> None:
        if self.line:
            ends = [self.pane.transform.map(point) for point in self.line]
            _draw_line(painter, QPolygonF(ends))
            for end in ends:
                draw_handle(painter, end, DRAFT)
            spacing = self.pane.shown.frame.image.spacing_mm
            text = f"{self.length(spacing or (1, 1)):.1f} {'mm' if spacing else 'pixels'}"
            draw_tag(painter, min(ends, key=QPointF.y), text, DRAFT)


def _draw_line(painter: QPainter, points: QPolygonF) -> None:
    path = QPainterPath()
    path.addPolygon(points)
    draw_outline(painter, path, DRAFT)
