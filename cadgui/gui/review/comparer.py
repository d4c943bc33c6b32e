"""Shows another case in the viewer's second pane: the other side, or a prior."""

from functools import partial

from PySide6.QtCore import QObject

from cadgui.gui.actions import Command
from cadgui.gui.review import background
from cadgui.gui.review.session import Session
from cadgui.gui.viewer.pane import Scene
from cadgui.gui.viewer.viewer import Viewer
from cadgui.review.records import FileContent


class Comparer(QObject):
    def __init__(self, session: Session, viewer: Viewer) -> None:
        super().__init__(session)
        self._session, self._viewer = session, viewer
        self._runner = session.runner()
        session.leaving.connect(self._close)

    def commands(self) -> list[Command]:
        viewer = self._viewer
        return [
            Command(
                "show.compare",
                "View",
                "Compare side by side",
                lambda: self._close() if viewer.second.scene else self.compare(self._partner()),
                "C",
                "compare",
                enabled=lambda: bool(viewer.pane.scene),
                checked=lambda: bool(viewer.second.scene),
            )
        ]

    def compare(self, case_id: int) -> None:
        session = self._session
        case = session.workspace.cases[case_id]

        def show(opened: FileContent) -> None:
            lesions = session.workspace.reading(case_id).lesions
            self._viewer.compare(Scene.of(case.name, opened, lesions))
            if case_id != session.case_id and not (
                case.patient and case.patient == session.case.patient
            ):
                session.warn("Nothing says that the two panes show the same patient.")

        self._runner.start(partial(background.open_case, case), show, session.fail)

    def _partner(self) -> int:
        """The patient's nearest other image, or else the case seen last, or else this one."""
        session = self._session
        case, cases = session.case, session.workspace.cases
        same = [it.id for it in cases.values() if it.patient == case.patient and it is not case]
        if case.patient and same:
            return min(same, key=lambda other: abs(other - case.id))
        return session.previous_id if session.previous_id in cases else case.id

    def _close(self) -> None:
        self._runner.drop()
        self._viewer.compare(None)
