"""Opens other workspaces, and finds files that have moved."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject

from cadgui.gui import pickers
from cadgui.gui.actions import Command
from cadgui.gui.jobs import ignore
from cadgui.gui.review.activity import Activity
from cadgui.gui.review.session import Session
from cadgui.gui.settings import settings
from cadgui.phrases import counted
from cadgui.review.locating import find_moved, survey
from cadgui.review.records import StoredCase
from cadgui.review.workspace import SUFFIX, default_workspace

_LAST = "review/workspace"


class Keeper(QObject):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self._surveying, self._searching = session.runner(), session.runner()
        self.activity = Activity(self._searching)
        session.workspace_opened.connect(self._survey)
        session.files_seen.connect(self._survey)

    def open_first(self, workspace: Path | None) -> None:
        """Without one, the workspace that the reader last chose. Later choices are remembered."""
        last = Path(str(settings().value(_LAST, "")))
        self._session.open_workspace(workspace or (last if last.is_file() else default_workspace()))
        self._session.workspace_opened.connect(partial(self._remember, workspace))

    def commands(self) -> list[Command]:
        return [
            Command("workspace.new", "File", "New workspace…", self._create, "Ctrl+N"),
            Command("workspace.open", "File", "Open a workspace…", self._open),
            Command(
                "workspace.usual",
                "File",
                "Open the default workspace",
                lambda: self._session.open_workspace(default_workspace()),
                enabled=lambda: self._session.workspace.path != default_workspace(),
            ),
            Command("workspace.relink", "File", "Find moved files…", self._relink),
        ]

    def _remember(self, but: Path | None) -> None:
        if (path := self._session.workspace.path) != but:
            settings().setValue(_LAST, str(path.absolute()))

    def _create(self) -> None:
        if not (path := pickers.file_to_save("New workspace", f"reading{SUFFIX}")):
            return
        existed = path.exists()
        self._session.open_workspace(path)
        if existed and self._session.workspace.path == path:
            self._session.tell("That workspace exists, so it was opened instead of replaced.")

    def _open(self) -> None:
        if path := pickers.file_to_open("Open a workspace", f"cadgui workspaces (*{SUFFIX})"):
            self._session.open_workspace(path)

    def _survey(self) -> None:
        cases = list(self._session.workspace.cases.values())
        self._surveying.start(partial(survey, cases), partial(self._on_surveyed, cases), ignore)

    def _on_surveyed(self, surveyed: list[StoredCase], troubles: dict[int, str]) -> None:
        """A change that was noted meanwhile, on opening its case, is no longer a trouble."""
        now = self._session.workspace.cases
        self._session.troubles = {
            case.id: troubles[case.id]
            for case in surveyed
            if case.id in troubles and now.get(case.id, case).content_hash == case.content_hash
        }
        self._session.changed.emit()

    def _relink(self) -> None:
        if folder := pickers.folder("Where are the files now?"):
            work = partial(find_moved, list(self._session.workspace.cases.values()), folder)
            fail = self._session.fail
            self._searching.start(work, self._on_found, fail, self.activity.show_progress)

    def _on_found(self, found: list[StoredCase]) -> None:
        session = self._session
        with session.saving() as workspace:
            workspace.relink(found)
            if session.problem:
                session.choose(session.case_id)
            if found:
                session.tell(f"Found the files of {counted(len(found), 'case')}.")
            else:
                session.warn("That folder holds none of the missing files, unchanged.")
        self._survey()
