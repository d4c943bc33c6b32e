"""Where the reader is looking, in terms that hold for an image and a pane of any size."""

from dataclasses import dataclass, replace

from PySide6.QtCore import QPointF, QSize
from PySide6.QtGui import QTransform

from cadgui.review.display import DisplayFrame

_LEAST_ZOOM, _MOST_ZOOM = 0.01, 200
_EDGES = ((-1, 0), (0, -1), (1, 0), (0, 1))  # Left, top, right, bottom.


@dataclass(frozen=True)
class Viewport:
    centre: tuple[float, float] = (0.5, 0.5)
    """The point in the middle of the pane, as fractions of the image's width and height."""
    zoom: float = 1
    """1 fits the image to the pane."""
    turn: tuple[int, int, int, int] = (1, 0, 0, 1)
    """The matrix of flips and quarter turns."""

    def transform(self, frame: DisplayFrame, pane: QSize) -> QTransform:
        """From array coordinates to the pane's."""
        _, rows, columns = frame.image.shape
        width, height = float(columns), rows * frame.aspect
        if self.turn[0] == 0:
            width, height = height, width
        scale = self.zoom * min(max(pane.width(), 1) / width, max(pane.height(), 1) / height)
        return (
            QTransform.fromTranslate(-self.centre[0] * columns, -self.centre[1] * rows)
            * QTransform.fromScale(scale, scale * frame.aspect)
            * QTransform(*self.turn, 0, 0)
            * QTransform.fromTranslate(pane.width() / 2, pane.height() / 2)
        )

    def panned(self, frame: DisplayFrame, shift: QPointF) -> "Viewport":
        """Move the image by `shift` of its own pixels, never wholly out of sight."""
        _, rows, columns = frame.image.shape
        x, y = self.centre[0] - shift.x() / columns, self.centre[1] - shift.y() / rows
        return replace(self, centre=(min(max(x, 0), 1), min(max(y, 0), 1)))

    def zoomed(self, factor: float, about: tuple[float, float] | None = None) -> "Viewport":
        """`about`, in the terms of `centre`, stays where it is on the screen."""
        zoom = min(max(self.zoom * factor, _LEAST_ZOOM), _MOST_ZOOM)
        (x, y), (fixed_x, fixed_y) = self.centre, about or self.centre
        ratio = self.zoom / zoom
        centre = (fixed_x + (x - fixed_x) * ratio, fixed_y + (y - fixed_y) * ratio)
        return replace(self, centre=centre, zoom=zoom)

    def fitted(self) -> "Viewport":
        return Viewport(turn=self.turn)

    def flipped(self, vertically: bool = False) -> "Viewport":
        a, b, c, d = self.turn
        return replace(self, turn=(a, -b, c, -d) if vertically else (-a, b, -c, d))

    def rotated(self) -> "Viewport":
        """A quarter turn clockwise."""
        a, b, c, d = self.turn
        return replace(self, turn=(-b, a, -d, c))

    def mirrored(self) -> "Viewport":
        """The matching place in an image of the other side of the body."""
        return replace(self, centre=(1 - self.centre[0], self.centre[1]))

    def edges(self, markers: tuple[str, ...]) -> tuple[str, ...]:
        """Reorder the image's left, top, right and bottom markers into the pane's."""
        a, b, c, d = self.turn
        pairs = zip(_EDGES, markers, strict=True)
        placed = {(a * x + c * y, b * x + d * y): marker for (x, y), marker in pairs}
        return tuple(placed[edge] for edge in _EDGES)
