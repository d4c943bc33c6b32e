"""The confusion matrix of the arm in focus, and the cases behind each cell."""

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QHeaderView, QTableWidget, QTableWidgetItem, QWidget

from cadgui.arrays import Array
from cadgui.gui.lab.state import StudyState
from cadgui.gui.theme import theme
from cadgui.gui.widgets import STRETCH, ElidedLabel, button, column, row
from cadgui.gui.widgets.table import Cell, Table, number


class ConfusionView(QWidget):
    rows_requested = Signal(object)
    """Rows of the study's dataset, to be opened in Review."""

    def __init__(self) -> None:
        super().__init__()
        self._state: StudyState | None = None
        self._rows: list[int] = []
        self.title = ElidedLabel(role="heading")
        self.note = ElidedLabel(role="muted")
        self.matrix = QTableWidget()
        self.matrix.setTabKeyNavigation(False)
        self.matrix.setProperty("role", "matrix")
        self.matrix.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.matrix.setSelectionMode(QTableWidget.SelectionMode.SingleSelection)
        for header in (self.matrix.horizontalHeader(), self.matrix.verticalHeader()):
            header.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
            header.setHighlightSections(False)
        self.matrix.itemSelectionChanged.connect(self._list_cases)
        self.matrix.cellDoubleClicked.connect(self._request_cases)
        self.cases_title = ElidedLabel(role="heading")
        self.cases = Table()
        self.open_button = button("Open in Review", self._request_cases)
        layout = row(margin=10, spacing=24)
        layout.addLayout(column(self.title, self.note, self.matrix), 1)
        layout.addLayout(column(row(self.cases_title, STRETCH, self.open_button), self.cases), 1)
        self.setLayout(layout)

    def display(self, state: StudyState) -> None:
        self._state = state
        arm, classes = state.chosen_result, state.results.dataset.classes
        repeats = state.results.plan.repeats
        self.title.setText(f"Verdicts of {state.chosen}")
        summed = f"Summed over {repeats} repeats. " if repeats > 1 else ""
        self.note.setText(
            f"{summed}Click a cell for its cases." if arm else "No fold has finished."
        )
        self.matrix.setRowCount(len(classes))
        self.matrix.setColumnCount(len(classes))
        self.matrix.setHorizontalHeaderLabels([f"Called {name}" for name in classes])
        self.matrix.setVerticalHeaderLabels([f"Truly {name}" for name in classes])
        if arm:
            self._fill(arm.predictions.confusion())
        else:
            self.matrix.clearContents()
        self._list_cases()

    def _fill(self, counts: Array) -> None:
        for (label, verdict), count in np.ndenumerate(counts):
            share = count / max(counts[label].sum(), 1)
            item = QTableWidgetItem(f"{count}\n{share:.0%}")
            item.setTextAlignment(Qt.AlignmentFlag.AlignCenter)
            colour = "negative" if label == verdict else "positive"
            item.setBackground(theme.colour(colour, round(15 + 95 * share)))
            self.matrix.setItem(label, verdict, item)

    def _list_cases(self) -> None:
        state, cells = self._state, self.matrix.selectedIndexes()
        if not (state and cells and (arm := state.chosen_result)):
            self._rows = []
            self.cases_title.clear()
            self.cases.fill([], [])
            self.open_button.hide()
            return
        label, verdict = cells[0].row(), cells[0].column()
        described = state.results.dataset.description
        self._rows = arm.predictions.rows_in_cell(label, verdict).tolist()
        scored = 1 if len(described.classes) == 2 else verdict
        probabilities = np.nanmean(arm.predictions.probabilities[:, self._rows, scored], axis=0)
        self.cases.fill(
            [Cell("Case"), Cell(f"Probability of {described.classes[scored]}")],
            [
                [Cell(described.cases[place]), number(probability)]
                for place, probability in zip(self._rows, probabilities, strict=True)
            ],
        )
        truth, called = described.classes[label], described.classes[verdict]
        self.cases_title.setText(f"{len(self._rows)} {truth}, called {called}")
        self.open_button.setVisible(bool(self._rows) and described.recipe is not None)

    def _request_cases(self) -> None:
        if self.open_button.isVisible():
            self.rows_requested.emit(self._rows)
