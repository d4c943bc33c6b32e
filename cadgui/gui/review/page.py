"""The Review page: puts its parts together and lays them out."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QSplitter, QStackedWidget, QWidget

from cadgui.gui.actions import Command
from cadgui.gui.review.assessor import Assessor
from cadgui.gui.review.calibrator import Calibrator
from cadgui.gui.review.comparer import Comparer
from cadgui.gui.review.exporter import Exporter
from cadgui.gui.review.feature_maps import FeatureMaps
from cadgui.gui.review.importer import Importer
from cadgui.gui.review.keeper import Keeper
from cadgui.gui.review.loader import Loader
from cadgui.gui.review.opinion import OpinionBox
from cadgui.gui.review.outliner import Outliner
from cadgui.gui.review.panel import Panel
from cadgui.gui.review.session import Session
from cadgui.gui.review.stage import Stage
from cadgui.gui.review.welcome import Welcome
from cadgui.gui.review.worklist import Worklist
from cadgui.gui.viewer.commands import viewer_commands
from cadgui.gui.viewer.viewer import Viewer
from cadgui.gui.widgets import button, column

if TYPE_CHECKING:
    from cadgui.data.cases import Case

_WORKLIST_WIDTH, _PANEL_WIDTH = 262, 352


class ReviewPage(QWidget):
    lab_requested = Signal(object)
    """With the path of a manifest or a table."""

    def __init__(self, workspace: Path | None = None, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        session = self.session = Session(self)
        viewer = self.viewer = Viewer()
        Loader(session)
        self.importer, self.assessor = Importer(session, viewer), Assessor(session)
        self.worklist, outliner = Worklist(session), Outliner(session, viewer)
        self.opinion = OpinionBox(session, outliner)
        keeper, exporter = Keeper(session), Exporter(session, viewer)
        maps, comparer = FeatureMaps(session, viewer), Comparer(session, viewer)
        self._commands = [
            *self.importer.commands(),
            *keeper.commands(),
            *exporter.commands(),
            *self.worklist.commands(),
            *self.opinion.commands(),
            *self.assessor.commands(),
            *outliner.commands(),
            *viewer_commands(viewer),
            *comparer.commands(),
            *maps.commands(),
            *Calibrator(session, viewer).commands(),
        ]
        self.stage = Stage(session, viewer, maps, self._commands)
        self.panel = Panel(session, self.opinion, self._commands)
        self.welcome = Welcome(session, self.importer, self._commands)
        jobs = (self.importer, self.assessor, keeper, exporter)
        self.worklist.add_to_footer(
            button("Assess all", self.assessor.assess_all, "link"),
            self.importer.skipped_link,
            *(job.activity for job in jobs),
        )
        self._lay_out()
        exporter.lab_requested.connect(self.lab_requested)
        self.worklist.compare_requested.connect(comparer.compare)
        self.worklist.finished.connect(viewer.setFocus)
        self.panel.finished.connect(viewer.setFocus)
        session.changed.connect(self._choose_sheet)
        keeper.open_first(workspace)

    def commands(self) -> list[Command]:
        return self._commands

    def open_paths(self, paths: Sequence[Path]) -> None:
        self.importer.open_paths(paths)

    def open_cases(self, cases: "Sequence[Case]") -> None:
        self.importer.open_cases(cases)

    def use_model(self, name_or_path: Path | str) -> None:
        self.assessor.use_model(name_or_path)

    def shut_down(self) -> None:
        self.viewer.shut_down()
        self.importer.shut_down()
        self.session.shut_down()

    def showEvent(self, event: QShowEvent) -> None:
        self.viewer.setFocus()

    def _lay_out(self) -> None:
        self._desk = QSplitter(childrenCollapsible=False, handleWidth=8)
        for part in (self.worklist, self.stage, self.panel):
            self._desk.addWidget(part)
        self._desk.setStretchFactor(1, 1)
        self._desk.setSizes([_WORKLIST_WIDTH, 1, _PANEL_WIDTH])
        self._sheets = QStackedWidget()
        self._sheets.addWidget(self.welcome)
        self._sheets.addWidget(self._desk)
        self.setLayout(column(self._sheets, margin=8))

    def _choose_sheet(self) -> None:
        sheet = self._desk if self.session.case_id else self.welcome
        if sheet is not self._sheets.currentWidget():
            self._sheets.setCurrentWidget(sheet)
            self.viewer.setFocus()
