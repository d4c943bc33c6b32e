"""The data before a run: its roles, what the audit found, and the cases themselves."""

from collections import Counter
from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import QStackedWidget, QTabWidget

from cadgui.data.cases import CaseList
from cadgui.gui.lab.controller import LabController
from cadgui.gui.lab.setup.contact_sheet import ContactSheet
from cadgui.gui.lab.setup.roles_form import RolesForm
from cadgui.gui.lab.state import Preview
from cadgui.gui.lab.view import LabView
from cadgui.gui.widgets import STRETCH, Banner, Label, button, column, framed, row, scrolling
from cadgui.gui.widgets.table import Cell, Index, Table, number
from cadgui.study.dataset import Dataset, LeftOut

_ROWS_SHOWN, _FEATURES_SHOWN, _COLUMNS_SHOWN = 200, 6, 500


def left_out_text(cases: Sequence[LeftOut]) -> str:
    reasons = Counter(case.reason for case in cases).most_common(5)
    return "\n".join([f"{len(cases):,} left out:", *(f"{n} × {reason}" for reason, n in reasons)])


class DataView(LabView):
    def __init__(self, lab: LabController) -> None:
        super().__init__(lab, lab.data_changed, lab.status_changed)
        self._preview = Preview()
        self._dataset: Dataset | None = None
        self.problem = Banner()
        self.roles = RolesForm(lambda roles: lab.edit_plan(roles=roles))
        self.findings = column()
        self.sheet, self.rows, self.columns = ContactSheet(), Table(), Table()
        self.sheet.activated.connect(self._open_case)
        self._cases = QStackedWidget()
        self._cases.addWidget(self.rows)
        self._cases.addWidget(self.sheet)
        self.show_all = button("Show all cases", partial(self._show_cases, None), "link")
        self.show_all.hide()
        self.tabs = QTabWidget()
        self.tabs.addTab(self._cases, "Cases")
        self.tabs.addTab(self.columns, "Columns")
        self.tabs.setCornerWidget(self.show_all)

        side = column(self.problem, self.roles, self.findings, STRETCH, spacing=12)
        side.setContentsMargins(0, 4, 8, 0)
        self.setLayout(row((scrolling(side), 3), (self.tabs, 5), margin=10, spacing=10))

    def refresh(self) -> None:
        data, roles = self.lab.data, self.lab.plan.roles
        self.problem.fail(data.problem)
        self.roles.display(roles, data.preview, data.dataset.classes if data.dataset else ())
        self.roles.setEnabled(not self.lab.running)
        if (data.preview, data.dataset) == (self._preview, self._dataset):
            return
        fresh = data.preview is not self._preview
        self._preview, self._dataset = data.preview, data.dataset
        self._show_findings()
        self._show_cases(None, fresh)
        used = sorted(data.preview.column_roles.items(), key=lambda pair: pair[1] == "feature")
        rows = [[Cell(name), Cell(role)] for name, role in used[:_COLUMNS_SHOWN]]
        if (more := len(used) - _COLUMNS_SHOWN) > 0:
            rows.append([Cell(f"and {more:,} more", colour="muted"), Cell("")])
        self.columns.fill(["Column", "Role"], rows)
        self.tabs.setTabVisible(1, bool(used))

    def _show_findings(self) -> None:
        while (item := self.findings.takeAt(0)) and (widget := item.widget()):
            widget.hide()
            widget.deleteLater()
        for note in self._preview.data.notes if self._preview.data else ():
            self._add_finding(note)
        if not self._dataset:
            return
        described = self._dataset.description
        self.findings.addWidget(Label("Audit", "heading"))
        if described.left_out:
            read = len(described.cases) + len(described.left_out)
            rows = sorted(set(range(read)) - set(described.source_rows))
            self._add_finding(left_out_text(described.left_out), rows, serious=True)
        if audit := described.audit:
            for finding in audit.findings:
                side_by_side = sorted(finding.rows, key=audit.groups.__getitem__)
                self._add_finding(finding.text, side_by_side, finding.serious)
            if not audit.findings:
                self._add_finding("No duplicates, conflicting labels or shortcuts were found.")

    def _add_finding(self, text: str, rows: Sequence[int] = (), serious: bool = False) -> None:
        layout = column(Label(text, wrap=True), margin=8, spacing=2)
        if rows and self._rows_still_match():
            layout.addWidget(button("Show these cases", partial(self._show_cases, rows), "link"))
        self.findings.addWidget(framed(layout, "warning-banner" if serious else "info-banner"))

    def _rows_still_match(self) -> bool:
        """The data of a reopened study may have changed since."""
        if not (self._dataset and self._preview.data):
            return False
        described, names = self._dataset.description, self._preview.data.names
        same_count = len(names) == len(described.cases) + len(described.left_out)
        return same_count and described.cases == tuple(names[row] for row in described.source_rows)

    def _show_cases(self, rows: Sequence[int] | None, fresh: bool = False) -> None:
        data = self._preview.data
        self.show_all.setVisible(rows is not None)
        self.tabs.setCurrentIndex(0 if data else 1)
        self._cases.setCurrentWidget(self.sheet if isinstance(data, CaseList) else self.rows)
        if data is None:
            self.rows.fill([], [])
            return
        names = data.names
        rows = range(len(names)) if rows is None else rows
        if isinstance(data, CaseList):
            recipe = self._dataset.description.recipe if self._dataset else self.sheet.recipe
            self.sheet.display([data.cases[place] for place in rows], recipe, fresh)
            return
        texts = {"Case": names, "Label": data.labels, "Patient": data.patients}
        known = {title: cells for title, cells in texts.items() if cells}
        self.rows.fill(
            [*known, *data.feature_names[:_FEATURES_SHOWN]],
            [
                [Cell(cells[place]) for cells in known.values()]
                + [number(value, ".4g") for value in data.values[place, :_FEATURES_SHOWN]]
                for place in rows[:_ROWS_SHOWN]
            ],
        )

    def _open_case(self, index: Index) -> None:
        self.lab.cases_requested.emit([self.sheet.cases.rows[index.row()]])
