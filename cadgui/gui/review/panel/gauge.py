"""A probability on a bar, against the model's threshold."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from cadgui.gui.theme import theme
from cadgui.model.assessment import Assessment
from cadgui.model.risk import percentages


def verdict_role(assessment: Assessment) -> str:
    """The theme's name for the colour of its verdict."""
    if assessment.threshold is None:
        return "title"
    return "positive" if assessment.verdict == assessment.subject else "negative"


class Gauge(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._assessment: Assessment | None = None
        self.setFixedHeight(38)

    def show_assessment(self, assessment: Assessment | None) -> None:
        self._assessment = assessment if assessment and assessment.threshold is not None else None
        self.setVisible(self._assessment is not None)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not (assessment := self._assessment):
            return
        probability, threshold = assessment.probability or 0, assessment.threshold or 0
        track = QRectF(8, 6, self.width() - 16, 8)
        split = track.left() + threshold * track.width()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setOpacity(1 if self.isEnabled() else 0.3)
            painter.setPen(Qt.PenStyle.NoPen)
            below, above = QRectF(track), QRectF(track)
            below.setRight(split)
            above.setLeft(split)
            for part, name in ((below, "negative"), (above, "positive")):
                painter.setBrush(theme.colour(name, 95))
                painter.drawRoundedRect(part, 3, 3)
            painter.setPen(QPen(theme.colour("text"), 1.5))
            painter.drawLine(QPointF(split, 1), QPointF(split, 19))
            painter.setPen(QPen(theme.colour("panel"), 2))
            painter.setBrush(theme.colour(verdict_role(assessment)))
            painter.drawEllipse(QPointF(track.left() + probability * track.width(), 10), 7, 7)
            text = f"threshold {percentages(probability, threshold)[1]}"
            width = self.fontMetrics().horizontalAdvance(text) + 2
            left = min(max(split - width / 2, 0), self.width() - width)
            painter.setPen(theme.colour("muted"))
            painter.drawText(QRectF(left, 20, width, 18), Qt.AlignmentFlag.AlignCenter, text)
