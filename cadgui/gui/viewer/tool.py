"""What every mouse tool has in common, and the tools that only change the view."""

from dataclasses import replace

from PySide6.QtCore import QLineF, QObject, QPointF, Qt, Signal
from PySide6.QtGui import QPainter

from cadgui.gui.viewer.pane import Pane
from cadgui.imaging.header import DisplayWindow

REACH = 7
"""How near, in screen points, counts as on a handle or as not having moved."""


class Gestures(QObject):
    """What the reader has done with a tool. The viewer itself changes no outline."""

    drawn = Signal(object)
    """A new Roi."""
    revised = Signal(object)
    """An Outline with another Roi, which may be empty."""
    picked = Signal(int)
    boxed = Signal(object)
    clicked = Signal(QPointF)
    bar_marked = Signal(object)


class Tool:
    hint = ""
    cursor = Qt.CursorShape.CrossCursor

    def __init__(self, pane: Pane, gestures: Gestures) -> None:
        self.pane, self.gestures = pane, gestures
        self.points: list[QPointF] = []
        """The gesture so far, in array coordinates."""

    def press(self, point: QPointF) -> None:
        self.points = [point]

    def drag(self, point: QPointF) -> None:
        if self.points:
            self.points.append(point)

    def release(self) -> None:
        if self.points:
            self.finish()
        self.cancel()

    def double_click(self, point: QPointF) -> None:
        """Qt sends this in place of the second press."""
        self.press(point)

    def finish(self) -> None:
        """Act on `points`."""

    def cancel(self) -> None:
        self.points = []

    def paint(self, painter: QPainter) -> None:
        """Show the gesture so far."""

    def apart(self, first: QPointF, second: QPointF) -> float:
        return self.pane.transform.map(QLineF(first, second)).length()

    @property
    def is_click(self) -> bool:
        return all(self.apart(self.points[0], point) < REACH for point in self.points)


class PanTool(Tool):
    hint = "Drag to move the image."
    cursor = Qt.CursorShape.OpenHandCursor

    def drag(self, point: QPointF) -> None:
        if self.points:
            scene = self.pane.shown
            scene.view = scene.view.panned(scene.frame, point - self.points[0])


class WindowTool(Tool):
    hint = "Drag sideways for contrast, and up or down for brightness."
    cursor = Qt.CursorShape.SizeAllCursor

    def press(self, point: QPointF) -> None:
        super().press(point)
        self._start = self.pane.shown.display.window

    def drag(self, point: QPointF) -> None:
        if self.points:
            scene, start = self.pane.shown, self._start
            shift = self.pane.transform.map(QLineF(self.points[0], point))
            width = (start.high - start.low) or 1
            level = (start.high + start.low) / 2 + width * shift.dy() / 300
            width *= 2 ** (shift.dx() / 150)
            window = DisplayWindow("", level - width / 2, level + width / 2, start.curve)
            scene.display = replace(scene.display, window=window)
