"""Opens the chosen case in the background, and its neighbours ahead of time."""

from functools import partial

from PySide6.QtCore import QObject

from cadgui.gui.jobs import ignore
from cadgui.gui.review import background
from cadgui.gui.review.session import Session
from cadgui.review.records import FileContent


class Loader(QObject):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self._opening, self._preloading = session.runner(), session.runner()
        session.case_chosen.connect(self._open)

    def _open(self) -> None:
        session = self._session
        self._preloading.drop()
        if not session.case_id:
            self._opening.drop()
            return
        work = partial(background.open_case, session.case)
        self._opening.start(work, self._on_opened, partial(session.show, None))

    def _on_opened(self, opened: FileContent) -> None:
        session = self._session
        if opened.content_hash != session.case.content_hash:
            state = "in progress" if session.case.state == "done" else session.case.state
            session.warn(
                "This file has changed since it was added, so its results were discarded. "
                "Check that the outlines and your opinion still hold."
            )
            with session.saving() as workspace:
                workspace.update(session.case_id, content_hash=opened.content_hash, state=state)
                if opened.picture:
                    workspace.set_thumbnail(session.case_id, opened.picture.thumbnail())
            if opened.content_hash != session.case.content_hash:
                session.show(None, "The file has changed, and the workspace cannot note that.")
                return
        session.troubles.pop(session.case_id, None)
        session.show(opened)
        cases = [session.workspace.cases[it] for it in map(session.neighbour, (1, -1)) if it]
        self._preloading.start(partial(background.preload, cases), ignore, ignore)
