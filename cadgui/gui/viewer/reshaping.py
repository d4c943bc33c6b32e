"""Tools that change an outline."""

from dataclasses import replace

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPainterPath, QPen, QPolygonF, QTransform

from cadgui.gui.viewer.raster import from_qimage
from cadgui.gui.viewer.shapes import DRAFT, SELECTED, draw_handle, draw_outline, path_of
from cadgui.gui.viewer.tool import REACH, Tool
from cadgui.imaging.roi import Roi
from cadgui.review.editing import extent, moved, overlap, painted
from cadgui.review.records import Outline

_WET_PAINT = QColor(255, 215, 94, 110)
_NUDGE = QPointF(0.01, 0)


class EditTool(Tool):
    hint = "Drag a corner or a whole outline. Double-click a polygon's edge to add a corner."
    cursor = Qt.CursorShape.ArrowCursor
    _outline: Outline | None = None
    _corner: int | None = None

    def press(self, point: QPointF) -> None:
        outline = self._selected()
        reach = [self.apart(point, QPointF(*it)) for it in outline.roi.points] if outline else []
        self._corner = reach.index(min(reach)) if reach and min(reach) <= REACH else None
        self._outline = self.pane.shown.outline_at(point) if self._corner is None else outline
        if self._outline:
            self.gestures.picked.emit(self._outline.lesion_id)
            super().press(point)

    def double_click(self, point: QPointF) -> None:
        if not (outline := self._selected()) or outline.roi.kind != "polygon":
            return
        corners = [QPointF(*corner) for corner in outline.roi.points]
        detours = [
            self.apart(start, point) + self.apart(point, end) - self.apart(start, end)
            for start, end in zip(corners, corners[1:] + corners[:1], strict=True)
        ]
        if min(detours) < REACH:
            corners.insert(detours.index(min(detours)) + 1, point)
            roi = Roi.polygon((corner.x(), corner.y()) for corner in corners)
            self.gestures.revised.emit(replace(outline, roi=roi))

    def finish(self) -> None:
        if self._outline and self.apart(self.points[0], self.points[-1]) > 2:
            self.gestures.revised.emit(replace(self._outline, roi=self._changed(self._outline.roi)))

    def paint(self, painter: QPainter) -> None:
        if not (outline := self._selected()) or not self.pane.overlays_shown:
            return
        roi = self._changed(outline.roi) if self.points else outline.roi
        if len(self.points) > 1:
            draw_outline(painter, self.pane.transform.map(path_of(roi)), DRAFT)
        for corner in roi.points:
            draw_handle(painter, self.pane.transform.map(QPointF(*corner)), SELECTED)

    def _selected(self) -> Outline | None:
        scene = self.pane.shown
        return next((it for it in scene.visible_outlines if it.lesion_id == scene.selected), None)

    def _changed(self, roi: Roi) -> Roi:
        shift = self.points[-1] - self.points[0]
        if self._corner is None:
            return moved(roi, shift.x(), shift.y())
        points = list(roi.points)
        x, y = points[self._corner]
        points[self._corner] = (x + shift.x(), y + shift.y())
        return replace(roi, points=tuple(points))


class BrushTool(Tool):
    hint = "Paint from an outline to extend it, or elsewhere to start one. [ and ] set the size."
    erases = False
    diameter = 20.0
    """In screen points, so zooming in gives a finer brush."""

    def finish(self) -> None:
        scene, stroke = self.pane.shown, self._stroke()
        shape = scene.image.shape
        touched = (it for it in scene.visible_outlines if overlap(it.roi, stroke, shape))
        if outline := next(touched, None):
            roi = painted(outline.roi, stroke, shape, self.erases)
            self.gestures.revised.emit(replace(outline, roi=roi))
        elif not self.erases:
            self.gestures.drawn.emit(stroke)

    def paint(self, painter: QPainter) -> None:
        if self.points:
            self._draw_stroke(painter, QColor(255, 110, 110, 110) if self.erases else _WET_PAINT)
        if self.pane.pointer:
            ring = QPainterPath()
            ring.addEllipse(self.pane.pointer, self.diameter / 2, self.diameter / 2)
            draw_outline(painter, ring, DRAFT, dashed=self.erases)

    def _line(self) -> QPolygonF:
        # Qt draws nothing for a line of no length, and a click should leave a dot.
        return self.pane.transform.map(QPolygonF([*self.points, self.points[-1] + _NUDGE]))

    def _draw_stroke(self, painter: QPainter, colour: QColor) -> None:
        pen = QPen(colour, self.diameter)
        pen.setCapStyle(Qt.PenCapStyle.RoundCap)
        pen.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
        painter.setPen(pen)
        painter.drawPolyline(self._line())

    def _stroke(self) -> Roi:
        """The very stroke that the reader saw, drawn again on the image's grid."""
        to_image, pad = self.pane.transform.inverted()[0], self.diameter
        area = to_image.mapRect(self._line().boundingRect().adjusted(-pad, -pad, pad, pad))
        around = Roi.rectangle((area.left(), area.top(), area.right(), area.bottom()))
        x0, y0, x1, y1 = extent(around, self.pane.shown.image.shape)
        if x0 == x1 or y0 == y1:
            return Roi("pixels")
        canvas = QImage(x1 - x0, y1 - y0, QImage.Format.Format_RGB32)
        canvas.fill(0)
        with QPainter(canvas) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setTransform(to_image * QTransform.fromTranslate(-x0, -y0))
            self._draw_stroke(painter, QColor("white"))
        return moved(Roi.from_mask(from_qimage(canvas)[..., 0] > 127), x0, y0)


class EraserTool(BrushTool):
    hint = "Paint over the part of an outline to remove. [ and ] set the size."
    erases = True
