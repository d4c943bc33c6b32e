"""The arm in focus against each other arm, on the same patients."""

from PySide6.QtWidgets import QWidget

from cadgui.gui.lab.plot import DASHED, Plot
from cadgui.gui.lab.state import StudyState
from cadgui.gui.theme import theme
from cadgui.gui.widgets import ElidedLabel, column, row
from cadgui.gui.widgets.table import Cell, Table
from cadgui.model.card import Estimate


class DifferencesView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.title = ElidedLabel(role="heading")
        self.note = ElidedLabel(role="muted")
        self.table = Table()
        self.plot = Plot("Paired differences", "Difference in AUC")
        self.plot.note.setText("A line that crosses zero is no evidence of a difference.")
        self.plot.y_axis.hide()
        layout = row(margin=10, spacing=16)
        layout.addLayout(column(self.title, self.note, self.table), 5)
        layout.addWidget(self.plot, 3)
        self.setLayout(layout)

    def display(self, state: StudyState) -> None:
        differences = state.results.differences
        self.title.setText(f"{state.chosen} against the other arms")
        self.note.setText(
            f"Intervals (95%) and p allow for all {len(differences)} comparisons in this study."
            if differences
            else "Arms are compared once two or more have finished."
        )
        rows: list[list[Cell]] = []
        reach = 0.01
        with self.plot.redrawing():
            for difference in (d for d in differences if state.chosen in (d.first, d.second)):
                sign, other = (
                    (1, difference.second)
                    if difference.first == state.chosen
                    else (-1, difference.first)
                )
                estimate = difference.estimate
                value = sign * (estimate.value or 0)
                low, high = sorted(sign * (end or 0) for end in (estimate.low, estimate.high))
                colour = theme.series(state.names.index(other))
                self.plot.line([low, high], [-len(rows)] * 2, colour, 2)
                self.plot.points([value], [-len(rows)], colour, 9)
                reach = max(reach, -low, high)
                rows.append(
                    [
                        Cell(other, swatch=colour),
                        Cell(str(Estimate(value=value, low=low, high=high)), value),
                        Cell(f"{max(difference.p, 0.001):.3f}", difference.p),
                        Cell(
                            difference.conclusion,
                            colour="text" if difference.detectable else "muted",
                        ),
                    ]
                )
            self.plot.line([0, 0], [1, -len(rows)], theme.colour("disabled"), style=DASHED)
        self.plot.frame((-reach, reach), (-len(rows), 1), padding=0.05)
        self.table.fill([*map(Cell, ("Against", "Difference in AUC", "p", "Conclusion"))], rows)
