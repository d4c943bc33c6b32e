"""Adds what is opened or dropped to the workspace, and accounts for every file."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QApplication, QPlainTextEdit

from cadgui.gui import pickers
from cadgui.gui.actions import Command
from cadgui.gui.review import dialogs
from cadgui.gui.review.activity import Activity
from cadgui.gui.review.background import later
from cadgui.gui.review.pairs import PairTable
from cadgui.gui.review.session import Session
from cadgui.gui.viewer.viewer import Viewer
from cadgui.gui.widgets import button
from cadgui.phrases import counted
from cadgui.progress import Progress, ProgressCallback
from cadgui.review.records import Imported, NotImported, Reading
from cadgui.review.workspace import SUFFIX

if TYPE_CHECKING:
    from cadgui.data.cases import Case

_BATCH = 60
_PAUSE_MS = 30


class Importer(QObject):
    def __init__(self, session: Session, viewer: Viewer) -> None:
        super().__init__(session)
        self._session, self._pane = session, viewer.pane
        self._runner = session.runner()
        self.activity = Activity(self._runner)
        self.skipped: list[NotImported] = []
        self.skipped_link = button("", self.list_skipped, "link")
        self._jobs: deque[Callable[[ProgressCallback], None]] = deque()
        self._arrived: deque[Imported] = deque()
        self._opens_first = False
        # Small batches keep the window alive while a table of thousands of rows comes in.
        self._timer = QTimer(self, interval=_PAUSE_MS)
        self._timer.timeout.connect(self._store_some)
        session.workspace_opened.connect(self._reset)
        self._reset()

    @property
    def busy(self) -> bool:
        return self._runner.busy or bool(self._arrived)

    def commands(self) -> list[Command]:
        return [
            Command("open.files", "File", "Open files…", self._ask_for_files, "Ctrl+O"),
            Command("open.folder", "File", "Open a folder…", self._ask_for_folder, "Ctrl+Shift+O"),
            Command(
                "open.outlines",
                "File",
                "Load outlines (mask, SEG, RTSTRUCT)…",
                self._ask_for_outlines,
                "Ctrl+L",
                enabled=lambda: bool(self._pane.scene),
            ),
        ]

    def open_paths(self, paths: Sequence[Path]) -> None:
        for workspace in [path for path in paths if path.suffix == SUFFIX]:
            self._session.open_workspace(workspace)
        if others := [path for path in paths if path.suffix != SUFFIX]:
            self._queue(later("review.importing:import_paths", others, self._current()))

    def open_cases(self, cases: "Sequence[Case]") -> None:
        self._queue(later("review.importing:import_cases", cases))

    def shut_down(self) -> None:
        self._timer.stop()

    def _current(self) -> Reading | None:
        if not (scene := self._pane.scene):
            return None
        reading = self._session.reading
        return replace(reading, case=replace(reading.case, frame=scene.picture.index))

    def _ask_for_files(self) -> None:
        self.open_paths(pickers.files_to_open("Open images, manifests or tables"))

    def _ask_for_folder(self) -> None:
        if folder := pickers.folder("Open a folder"):
            self.open_paths([folder])

    def _ask_for_outlines(self) -> None:
        for path in pickers.files_to_open("Load outlines"):
            self._queue(later("review.importing:import_outlines", path, self._current()))

    def _queue(self, job: Callable[[ProgressCallback], None]) -> None:
        if self._session.refusal:
            self._session.fail(self._session.refusal)
            return
        self._jobs.append(job)
        if not self._runner.busy:
            self._session.tell("")
            self._opens_first, self._known_skips = True, len(self.skipped)
            self._start_next()

    def _start_next(self) -> None:
        if self._jobs:
            job = self._jobs.popleft()
            self._runner.start(
                job, self._on_done, self._on_failed, self._on_event, self._jobs.clear
            )
            self.activity.show_progress(Progress("Reading"))
        self._session.changed.emit()

    def _on_event(self, event: Progress | Imported | NotImported) -> None:
        if isinstance(event, Progress):
            self.activity.show_progress(event)
        elif isinstance(event, NotImported):
            self.skipped.append(event)
            self.skipped_link.setText(f"{counted(len(self.skipped), 'file')} left out")
            self.skipped_link.show()
        else:
            self._arrived.append(event)
            if not self._timer.isActive():
                self._timer.start()
                self._store_some()

    def _store_some(self) -> None:
        session = self._session
        batch = [self._arrived.popleft() for _ in range(min(len(self._arrived), _BATCH))]
        if not batch:
            self._timer.stop()
            return
        with session.saving() as workspace:
            calibration = session.case.calibration if session.case_id else None
            ids = workspace.add(batch)
            session.cases_changed.emit()
            if calibration and calibration != session.case.calibration:
                session.choose(session.case_id)
            if self._opens_first and not self._would_interrupt():
                if ids[0] != session.case_id or not session.opened:
                    session.choose(ids[0])
                elif batch[0].lesions and session.reading.lesions:
                    session.select(session.reading.lesions[-1].id)
            self._opens_first = False

    def _would_interrupt(self) -> bool:
        """Whether another case would lose an outline, or receive what is being typed."""
        is_drawing = self._pane.tool.points or (self._pane.scene and self._pane.scene.preview)
        is_typing = isinstance(QApplication.focusWidget(), QPlainTextEdit)
        return bool(is_drawing or is_typing or QApplication.activeModalWidget())

    def _on_done(self, _: None) -> None:
        if self._session.troubles:
            self._session.files_seen.emit()
        new = self.skipped[self._known_skips :]
        if new and not self._jobs:
            more = f" {len(new) - 1:,} more are listed under the worklist." * (len(new) > 1)
            self._session.warn(f"{new[0].name} was left out. {new[0].reason}{more}")
        elif self._opens_first and not self._jobs:
            self._session.warn("There was nothing to open there.")
        self._start_next()

    def _on_failed(self, message: str) -> None:
        self._session.fail(message)
        self._start_next()

    def list_skipped(self) -> None:
        table = PairTable("File", "Why")
        table.fill((item.name, item.reason) for item in self.skipped)
        table.horizontalHeader().setSectionResizeMode(0, table.horizontalHeader().ResizeMode.Fixed)
        table.setColumnWidth(0, 220)
        table.setMinimumSize(900, 320)
        dialogs.Form("Files left out", "These did not become cases or outlines.", [("", table)])

    def _reset(self) -> None:
        self._jobs.clear()
        self._arrived.clear()
        self.skipped.clear()
        self._known_skips = 0
        self.skipped_link.hide()
