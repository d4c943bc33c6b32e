"""The menu of a reading study. Its dialogs are imported on first use, for a quick start."""

from PySide6.QtWidgets import QWidget

from cadgui.gui.actions import Command
from cadgui.gui.review.reading_study.badge import ReaderBadge
from cadgui.gui.review.session.session import Session
from cadgui.review.reading_study.protocol import is_finished

_MENU = "File/Reading study"


def study_commands(session: Session, badge: ReaderBadge, page: QWidget) -> list[Command]:
    def organise() -> None:
        from cadgui.gui.review.reading_study.organiser import OrganiserDialog

        OrganiserDialog(page)

    def add_readers() -> None:
        from cadgui.gui.review.reading_study.organiser import AddReadersDialog

        AddReadersDialog(page)

    def score() -> None:
        from cadgui.gui.review.reading_study.scores import ScoresDialog

        cases, assignment = session.workspace.cases.values(), session.workspace.assignment
        if assignment and not is_finished(cases, assignment):
            session.warn("The scores show the truth. Finish this study, or open another workspace.")
        else:
            ScoresDialog(session, page).show()

    return [
        Command("readers.name", _MENU, "Reader's name…", badge.ask_for_name),
        Command("readers.organise", _MENU, "Organise a study…", organise),
        Command("readers.add", _MENU, "Add readers to a study…", add_readers),
        Command("readers.score", _MENU, "Score readers…", score),
    ]
