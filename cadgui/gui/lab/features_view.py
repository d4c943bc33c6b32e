"""Which features the arm in focus selects, and how steadily."""

import numpy as np
from PySide6.QtWidgets import QWidget

from cadgui.features.glossary import describe
from cadgui.gui.lab.plot import Plot
from cadgui.gui.lab.state import StudyState
from cadgui.gui.theme import theme
from cadgui.gui.widgets import ElidedLabel, column, row
from cadgui.gui.widgets.table import Cell, Table

_LISTED = 500


class FeaturesView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.title = ElidedLabel(role="heading")
        self.note = ElidedLabel(role="muted")
        self.table = Table()
        self.plot = Plot(
            "Selection frequency", "Features, most often selected first", "Share of folds"
        )
        self.plot.note.setText("A steady selector makes one sharp step.")
        layout = row(margin=10, spacing=16)
        layout.addLayout(column(self.title, self.note, self.table), 5)
        layout.addWidget(self.plot, 3)
        self.setLayout(layout)

    def display(self, state: StudyState) -> None:
        arm, names = state.chosen_result, state.results.dataset.description.feature_names
        frequency = arm.selection_frequency if arm else np.zeros(len(names))
        folds = len(arm.folds) if arm else 0
        order = np.argsort(-frequency, kind="stable")[: np.count_nonzero(frequency)]
        listed = f" (the first {_LISTED})" if len(order) > _LISTED else ""
        self.title.setText(f"Features selected by {state.chosen}{listed}")
        if arm and arm.stability is not None:
            self.note.setText(
                f"Stability {arm.stability:.2f}: 1 is one choice in every fold, 0 a random one."
            )
        else:
            keeps_all = len(order) == len(names)
            self.note.setText("It keeps every feature." if keeps_all else "Too few folds so far.")
        self.table.fill(
            [Cell("Feature"), Cell("Folds"), Cell("In plain words")],
            [
                [
                    Cell(names[place]),
                    Cell(f"{frequency[place] * folds:.0f} of {folds}", frequency[place]),
                    Cell("" if (words := describe(names[place])) == names[place] else words),
                ]
                for place in order[:_LISTED]
            ],
        )
        shares, counts = np.unique(-frequency, return_counts=True)
        x, y = np.r_[0, counts.cumsum()].repeat(2)[1:-1], -shares.repeat(2)
        index = state.names.index(state.chosen)
        with self.plot.redrawing():
            self.plot.band(x, np.zeros(len(x)), y, theme.series(index, 70))
            self.plot.line(x, y, theme.series(index), 2)
        self.plot.frame((0, len(names)), (0, 1))
