"""The feature mask in words: each selected feature against the classes, with its contribution."""

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QHelpEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QToolTip, QWidget

from cadgui.features.glossary import describe, meaning
from cadgui.gui.theme import theme
from cadgui.gui.widgets import tooltip
from cadgui.model.assessment import Assessment, Evidence

_LINE, _BAND, _GAP, _PUSH_WIDTH = 18, 6, 10, 84
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter


class EvidenceList(QWidget):
    """Paints only the rows in sight, so a mask of hundreds costs no more than one of ten."""

    pointed_at = Signal(str)
    """With the feature under the mouse, or with "" when there is none."""

    def __init__(self) -> None:
        super().__init__()
        self.setMouseTracking(True)
        self._pointed = ""
        self.assessment = Assessment(status="ok")

    def show_assessment(self, assessment: Assessment) -> None:
        if assessment != self.assessment:
            self._point_at("")
        self.assessment = assessment
        self.setFixedHeight(_LINE + _GAP + self._row_height * len(assessment.evidence))
        self.update()

    @property
    def _row_height(self) -> int:
        return _LINE + _BAND * len(self.assessment.probabilities) + _GAP

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            item = self._item_at(event.y())
            QToolTip.showText(event.globalPos(), self._explanation(item) if item else "", self)
            return True
        if isinstance(event, QMouseEvent):
            item = self._item_at(int(event.position().y()))
            self._point_at(item.feature if item else "")
        elif event.type() in (QEvent.Type.Leave, QEvent.Type.Hide):
            self._point_at("")
        return super().event(event)

    def _item_at(self, y: int) -> Evidence | None:
        place, items = (y - _LINE - _GAP) // self._row_height, self.assessment.evidence
        return items[place] if 0 <= place < len(items) else None

    def _point_at(self, feature: str) -> None:
        if feature != self._pointed:
            self._pointed = feature
            self.pointed_at.emit(feature)
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setOpacity(1 if self.isEnabled() else 0.3)
            self._paint_legend(painter)
            for place, item in enumerate(self.assessment.evidence):
                top = _LINE + _GAP + place * self._row_height
                if event.rect().top() - self._row_height < top <= event.rect().bottom():
                    self._paint_row(painter, top, item)

    def _paint_legend(self, painter: QPainter) -> None:
        left = 0
        for name in self.assessment.probabilities:
            painter.fillRect(QRectF(left, _LINE / 2 - 2, 12, 4), self._colour(name))
            painter.setPen(theme.colour("muted"))
            painter.drawText(QRectF(left + 16, 0, self.width(), _LINE), _LEFT, name)
            left += 28 + self.fontMetrics().horizontalAdvance(name)
        if left < self.width() - _PUSH_WIDTH:
            area = QRectF(self.width() - _PUSH_WIDTH, 0, _PUSH_WIDTH, _LINE)
            painter.drawText(area, Qt.AlignmentFlag.AlignCenter, "contribution")

    def _paint_row(self, painter: QPainter, top: int, item: Evidence) -> None:
        metrics, line = self.fontMetrics(), QRectF(0, top, self.width(), _LINE)
        if item.feature == self._pointed:
            painter.fillRect(0, top - 3, self.width(), self._row_height, theme.colour("selection"))
        value = "unknown" if item.value is None else _figure(item.value)
        value = f"  {value}"  # Beside its name: above the bar, it would read as its size.
        room = self.width() - metrics.horizontalAdvance(value)
        name = metrics.elidedText(describe(item.feature), Qt.TextElideMode.ElideRight, room)
        painter.setPen(theme.colour("text"))
        painter.drawText(line, _LEFT, name)
        painter.setPen(theme.colour("muted"))
        painter.drawText(line.adjusted(metrics.horizontalAdvance(name), 0, 0, 0), _LEFT, value)
        bands = QRectF(2, top + _LINE + 1, self.width() - _PUSH_WIDTH - 16, 0)
        bands.setHeight(_BAND * len(item.quantiles))
        self._paint_bands(painter, bands, item)
        self._paint_push(painter, bands.center().y(), item)

    def _paint_bands(self, painter: QPainter, area: QRectF, item: Evidence) -> None:
        """Each class's middle half and middle nine tenths, and a tick at this case's value."""
        known = [q for quantiles in item.quantiles.values() for q in quantiles]
        known += [] if item.value is None else [item.value]

        def x(value: float) -> float:
            share = (value - min(known)) / (max(known) - min(known) or 1)
            return area.left() + share * area.width()

        for place, (name, (low, lower, _, upper, high)) in enumerate(item.quantiles.items()):
            y = area.top() + (place + 0.5) * _BAND
            for start, end, width in ((low, high, 1), (lower, upper, 4)):
                painter.setPen(QPen(self._colour(name), width, c=Qt.PenCapStyle.FlatCap))
                painter.drawLine(QPointF(x(start), y), QPointF(x(end), y))
        if item.value is not None:
            tick = QRectF(x(item.value) - 1, area.top() - 1, 2, area.height() + 2)
            painter.fillRect(tick, theme.colour("text"))

    def _paint_push(self, painter: QPainter, y: float, item: Evidence) -> None:
        middle = self.width() - _PUSH_WIDTH / 2
        bar = QRectF(middle, y - 3, self.assessment.bar(item) * _PUSH_WIDTH / 2, 6).normalized()
        towards = self._colour(self.assessment.subject)
        away = theme.colour("muted" if self.assessment.threshold is None else "negative")
        painter.fillRect(
            QRectF(middle - _PUSH_WIDTH / 2, y - 3, _PUSH_WIDTH, 6), theme.colour("raised")
        )
        painter.fillRect(bar, towards if item.push > 0 else away)
        painter.fillRect(QRectF(middle - 0.5, y - 5, 1, 10), theme.colour("muted"))

    def _colour(self, name: str) -> QColor:
        if self.assessment.threshold is None:
            return theme.series(list(self.assessment.probabilities).index(name))
        return theme.colour("positive" if name == self.assessment.subject else "negative")

    def _explanation(self, item: Evidence) -> str:
        lines = [
            f"{describe(item.feature)} ({item.feature})",
            meaning(item.feature),
            f"Adds {item.push:+z.2f} to the log-odds of {self.assessment.subject}.",
            *(
                f"{k}: half lie from {_figure(q[1])} to {_figure(q[3])}"
                for k, q in item.quantiles.items()
            ),
        ]
        return tooltip("\n".join(filter(None, lines)))


def _figure(value: float) -> str:
    return f"{value:,.0f}" if 100 <= abs(value) < 1e7 else f"{value:.3g}"
