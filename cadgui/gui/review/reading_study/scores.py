"""The view that merges workspaces, and shows their tables and ROC curves."""

import re
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QDialog, QStackedWidget, QTabWidget, QWidget

from cadgui.data.roles import Roles
from cadgui.guard import fresh_folder
from cadgui.gui import pickers
from cadgui.gui.jobs import JobRunner
from cadgui.gui.review.reading_study.score_views import ReaderCurves, ScoreTableView
from cadgui.gui.review.session.queue import QueuedJob
from cadgui.gui.review.session.session import Session
from cadgui.gui.widgets import STRETCH, Banner, EmptyState, Label, button, column, framed, row
from cadgui.gui.widgets.forms import Choice, TextField
from cadgui.progress import ProgressCallback

if TYPE_CHECKING:
    from cadgui.review.reading_study.results import ReadingScores

_SIZE = QSize(1280, 720)
_MOST_NOTES = 4
_OPTION = re.compile(r" with --positive| \(--truth\)")
_WHAT_TO_ADD = (
    "Drop the workspaces that readers sent back, or a folder that holds them.\n"
    "They are only read, and may be open elsewhere."
)


class ScoresDialog(QDialog):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self._session = session
        self.setWindowTitle("Score readers")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setAcceptDrops(True)
        self.scores: ReadingScores | None = None
        self._paths: list[Path] = []
        self._merged: list[Path] = []
        """Those behind the last scores."""
        self.runner = JobRunner(self)
        self.finished.connect(self.runner.drop)

        self.truth, self.positive = Choice(), TextField(hint="automatic")
        self.truth.addItem("automatic", "")
        self.truth.offer_file("a manifest, or a study's key…", "Choose the truth")
        self.truth.offer_other("a folder…", partial(pickers.folder, "Choose the truth"))
        self.truth.setMinimumWidth(190)
        self.positive.setMaximumWidth(120)
        self.truth.edited.connect(self._score)
        self.positive.edited.connect(self._on_positive_edited)
        self.export = button("Export…", self._export, "primary")
        self._clear = button("Clear", self._forget)
        self.add_files = button("Add workspaces…", self._add_files)
        adders = self.add_files, button("Add a folder…", self._add_folder)
        for each in (*adders, self._clear, self.export):
            each.setAutoDefault(False)
        options = (
            Label("Truth", "muted"),
            self.truth,
            Label(" Positive class", "muted"),
            self.positive,
        )
        top = row(*adders, self._clear, STRETCH, *options, self.export)

        self.banner, self.notes, self.summary = Banner(), Banner(), Label(wrap=True)
        self.tabs = QTabWidget()
        self.views: dict[str, ScoreTableView | ReaderCurves] = {}
        results = column(
            self.summary, self.notes, (framed(column(self.tabs, margin=1), "panel"), 1)
        )
        self._sheets = QStackedWidget()
        self._sheets.addWidget(
            framed(column(EmptyState("No workspaces yet", _WHAT_TO_ADD)), "panel")
        )
        self._sheets.addWidget(framed(results))
        self.setLayout(column(top, self.banner, (self._sheets, 1), margin=12, spacing=10))
        self.resize(parent.size().boundedTo(_SIZE))
        self._show(None)

    def add(self, paths: list[Path]) -> None:
        """Paths that could not be merged are not kept, so that the next ones stand a chance."""
        if paths:
            self._paths = [*self._merged, *paths] if not self.runner.busy else self._paths + paths
            self._score()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(any(url.isLocalFile() for url in event.mimeData().urls()))

    def dropEvent(self, event: QDropEvent) -> None:
        self.add([Path(it.toLocalFile()) for it in event.mimeData().urls() if it.isLocalFile()])

    def _add_files(self) -> None:
        self.add(pickers.files_to_open("Add readers' workspaces"))

    def _add_folder(self) -> None:
        if folder := pickers.folder("Add every workspace in a folder"):
            self.add([folder])

    def _forget(self) -> None:
        self._paths, self._merged = [], []
        self.runner.drop()
        self._show(None)

    def _on_positive_edited(self) -> None:
        if self.positive.isModified():
            self.positive.setModified(False)
            self._score()

    def _score(self) -> None:
        if not self._paths:
            return
        truth = Path(self.truth.value()) if self.truth.value() else None
        roles = Roles(positive=self.positive.value() or None)
        self.banner.tell("Reading workspaces…")
        self._sheets.setEnabled(False)
        self.export.setEnabled(False)
        work = partial(_score, list(self._paths), truth, roles)
        self.runner.start(work, self._show, self._on_failed, self._on_progress)

    def _on_progress(self, event: object) -> None:
        if event:
            self.banner.tell(str(event))

    def _on_failed(self, message: str) -> None:
        self._show(None)
        self.banner.fail(_OPTION.sub(" above", message))

    def _show(self, scores: "ReadingScores | None") -> None:
        self.scores = scores
        self.banner.clear()
        self.export.setEnabled(bool(scores))
        self._clear.setEnabled(bool(self._paths))
        self._sheets.setEnabled(True)
        self._sheets.setCurrentIndex(bool(scores))
        if not scores:
            return
        self._merged = self._paths
        self.summary.setText(scores.summary)
        notes = [_OPTION.sub(" above", it) for it in scores.notes]
        self.notes.warn(("\n" if len(notes) <= _MOST_NOTES else " ").join(notes))
        self._fill_tabs(scores)

    def _fill_tabs(self, scores: "ReadingScores") -> None:
        chosen = self.tabs.tabText(self.tabs.currentIndex()) or "Accuracy"
        self.tabs.clear()
        for old in self.views.values():
            old.deleteLater()
        self.views = {it.title: ScoreTableView(it) for it in scores.tables if it.rows}
        if scores.scales:
            self.views["ROC curves"] = ReaderCurves(scores)
        for title, view in self.views.items():
            self.tabs.addTab(view, title)
        self.tabs.setCurrentWidget(self.views.get(chosen) or self.views["Readers"])

    def _export(self) -> None:
        if self.scores and (place := pickers.folder("Export into a new folder here")):
            # The session runs it, so that neither closing the dialog nor new scores end it.
            session, work = self._session, partial(_export, self.scores, place)
            session.message.connect(self.banner.tell, Qt.ConnectionType.UniqueConnection)
            session.tell("Exporting…")
            session.exports.add(QueuedJob("Exporting", work, session.tell))


def _score(
    paths: list[Path], truth: Path | None, roles: Roles, report: ProgressCallback
) -> "ReadingScores":
    from cadgui.workflows.readings import score_workspaces

    return score_workspaces(paths, truth, roles, report)


def _export(scores: "ReadingScores", place: Path, report: ProgressCallback) -> str:
    from cadgui.workflows.readings import export_readings

    export_readings(scores, folder := fresh_folder(place, "readings"), report)
    return f"The tables, the figure and the report are in {folder}"
