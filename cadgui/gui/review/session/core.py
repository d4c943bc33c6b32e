"""The Review page's state, the one way in which it changes, and opening a case."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial, wraps
from typing import Any, Concatenate, Literal, ParamSpec, TypeVar

from PySide6.QtCore import QObject, Signal

from cadgui.errors import InputError
from cadgui.gui.jobs import JobRunner, ignore
from cadgui.gui.review.session.queue import JobQueue
from cadgui.gui.review.session.state import CaseState, CurrentCase
from cadgui.review.assessing import ModelLibrary
from cadgui.review.database import NOWHERE
from cadgui.review.display import DisplayFrame
from cadgui.review.listing import WorklistQuery
from cadgui.review.opening import open_case, preload
from cadgui.review.records import CaseReview, FileContent, StoredCase
from cadgui.review.workspace import Workspace

Level = Literal["info", "warning", "error"]
UNFINISHED = "An outline is still open. Press Enter to keep it, or Esc to drop it."
_P = ParamSpec("_P")
_Actor = TypeVar("_Actor", bound="SessionCore | SessionPart")


def in_turn(
    action: Callable[Concatenate[_Actor, _P], None],
) -> Callable[Concatenate[_Actor, _P], None]:
    """Delay an action while an accepted outline is being computed, so that it loses nothing."""

    @wraps(action)
    def call(actor: _Actor, /, *arguments: _P.args, **options: _P.kwargs) -> None:
        if waiting := (actor.session if isinstance(actor, SessionPart) else actor).waiting:
            waiting.append(partial(call, actor, *arguments, **options))
        else:
            action(actor, *arguments, **options)

    return call


class SessionCore(QObject):
    workspace_changed = Signal()
    """Another workspace is open, or `workspace_error` says why none is."""
    worklist_changed = Signal()
    """`groups`, `listed` or `not_imported` has changed."""
    progress_changed = Signal()
    """Some case's state, flag, verdict or entry in `file_problems` may have changed."""
    case_changed = Signal()
    """`current` is another case, or is in another state."""
    lesions_changed = Signal()
    """The current case's outlines, readings, results, proposals or selection have changed."""
    draft_changed = Signal()
    models_changed = Signal()
    beside_changed = Signal()
    """`beside` is another case, or its outlines or selection have changed."""
    committing = Signal()
    """A widget that holds unfinished work, such as an open polygon, must hand it over now."""
    message = Signal(str, str)
    """A sentence for the reader, and its `Level`."""
    switching = Signal()
    """A case is about to be opened."""
    published = Signal()
    """`current` has been replaced, and the widgets have heard what changed."""

    def __init__(self, parent: QObject, is_drawing: Callable[[], bool]) -> None:
        """No other case opens while `is_drawing()`."""
        super().__init__(parent)
        self.workspace = Workspace(NOWHERE)
        self.current = CurrentCase()
        self.beside = CurrentCase()
        """The case in the other pane, if two are side by side."""
        self.previous_id = 0
        self.library, self.query = ModelLibrary((), NOWHERE), WorklistQuery()
        self.groups: list[list[StoredCase]] = []
        self.listed: list[int] = []
        """The ids of `groups`' cases, in the worklist's order."""
        self.file_problems: dict[int, str] = {}
        self.unsaved_notes: dict[tuple[int, int], str] = {}
        """By case and lesion: what was typed but could not be written."""
        self.waiting: list[Callable[[], object]] = []
        """What the reader has asked for since accepting an outline that is not ready."""
        self.is_drawing = is_drawing
        self.imports, self.batch, self.retrievals = (JobQueue(self, self.fail) for _ in range(3))
        self.exports, self.deliveries = (JobQueue(self, self.fail, writes=True) for _ in range(2))
        self.opener, self.outliner, self.searcher = (JobRunner(self) for _ in range(3))

    def tell(self, text: str) -> None:
        self.message.emit(text, "info")

    def warn(self, text: str) -> None:
        self.message.emit(text, "warning")

    def fail(self, text: str) -> None:
        self.message.emit(text, "error")

    def is_refused_by_study(self) -> bool:
        """Whether a reading study forbids changing its cases or model. The reader is then told."""
        if self.workspace.assignment:
            self.warn("A reading study's cases and model are fixed. Ctrl+N starts other work.")
        return bool(self.workspace.assignment)

    # Changing the state

    @contextmanager
    def saving(self) -> Iterator[Workspace]:
        """A write that fails is reported, and the page goes on showing what is really stored."""
        with suppress(InputError):
            self.save_notes()
        try:
            yield self.workspace
        except InputError as error:
            self.fail(str(error))
        self.update()
        self.progress_changed.emit()

    def edit(self, change: Callable[[int], object]) -> bool:
        """Call `change` with the current case's id. False if there is none, or the write failed."""
        if self.current.state is not CaseState.NONE:
            with self.saving():
                change(self.current.case.id)
                return True
        return False

    def save_notes(self) -> None:
        for (case_id, lesion_id), notes in list(self.unsaved_notes.items()):
            if case_id in self.workspace.cases:
                self.workspace.set_reading(case_id, lesion_id, notes=notes)
            del self.unsaved_notes[case_id, lesion_id]

    def update(self, **changes: Any) -> None:
        self.publish(replace(self.current, **changes))

    def publish(self, new: CurrentCase, beside: CurrentCase | None = None) -> None:
        """Make `new` current, with what the workspace now holds of it, and say what changed."""
        if new.state is not CaseState.NONE:
            review = self.library.without_outdated_views(self.workspace.review(new.case.id))
            if _as_opened(review.case) != _as_opened(new.case):
                new = replace(self._start_opening(review, new.selected), draft=new.draft)
            new = replace(new, review=review, candidates=self.library.candidates(review.case))
        old, self.current = self.current, new
        was_beside, self.beside = self.beside, self._beside(new, beside or self.beside)
        if other_case := (old.case.id, old.state) != (new.case.id, new.state):
            self.case_changed.emit()
        if other_case or _lesions_of(old) != _lesions_of(new):
            self.lesions_changed.emit()
        if old.draft != new.draft:
            self.draft_changed.emit()
        if _outlines_of(was_beside) != _outlines_of(self.beside):
            self.beside_changed.emit()
        self.published.emit()

    def _beside(self, current: CurrentCase, old: CurrentCase) -> CurrentCase:
        """Bring the other pane's case up to date, and select the current lesion's view on it."""
        case = self.workspace.cases.get(old.case.id)
        if current.state is CaseState.NONE or not case or _as_opened(case) != _as_opened(old.case):
            return CurrentCase()
        views = (it.outline.lesion_id for it in current.lesion.other_views if it.case.id == case.id)
        review = self.workspace.review(case.id)
        return replace(old, review=review, selected=next(views, old.selected))

    def show_frame(self, frame: DisplayFrame) -> None:
        """Note that the viewer has come to another slice."""
        self.update(frame=frame)

    def select(self, lesion_id: int) -> None:
        self.update(selected=lesion_id)

    def drop_draft(self) -> None:
        self.outliner.drop()
        self.waiting = []
        self.update(draft=None)

    # The worklist

    def list_cases(self, query: WorklistQuery) -> None:
        self.query, self.groups = query, query.groups(self.workspace.cases.values(), self.review)
        self.listed = [case.id for group in self.groups for case in group]
        self.worklist_changed.emit()

    def review(self, case_id: int) -> CaseReview:
        """Return a case for the worklist or an export, with only the present models' results."""
        return self.library.without_outdated(self.workspace.review(case_id))

    def neighbour(self, step: int) -> int:
        """Return the case that many places along the worklist, or 0 past either end."""
        case_id = self.current.case.id
        place = self.listed.index(case_id) + step if case_id in self.listed else 0
        return self.listed[place] if 0 <= place < len(self.listed) else 0

    # Opening a case

    @in_turn
    def open_case(self, case_id: int) -> None:
        """Open a case, afresh if it is open already, unless that would lose an open outline."""
        if self.current.draft or self.is_drawing():
            self.warn(UNFINISHED)
        else:
            self._switch_case(case_id)

    def _switch_case(self, case_id: int) -> None:
        self._leave_case()
        self.tell("")
        self.switching.emit()
        old, new = self.current, CurrentCase()
        if case_id != old.case.id:
            self.previous_id = old.case.id
        if case_id:
            selected = old.selected if case_id == old.case.id else 0
            new = self._start_opening(self.workspace.review(case_id), selected)
        self.publish(new, None if case_id == old.case.id else CurrentCase())
        with self.saving() as workspace:
            workspace.set("case", case_id)

    def change_sides(self, frame: DisplayFrame) -> None:
        """Make the case in the other pane current, on this slice. Both stay on screen."""
        search = None if self.searcher.busy else self.current.search
        self._leave_case()
        self.tell("")
        self.publish(replace(self.beside, frame=frame), replace(self.current, search=search))
        with self.saving() as workspace:
            workspace.set("case", self.current.case.id)

    def _leave_case(self) -> None:
        self.opener.drop()
        self.searcher.drop()
        self.drop_draft()
        self.remember_frame()

    def remember_frame(self) -> None:
        if (frame := self.current.frame) and frame.index != self.current.case.frame:
            self.edit(partial(self.workspace.update, frame=frame.index))

    def _start_opening(self, review: CaseReview, selected: int) -> CurrentCase:
        self.searcher.drop()
        self.opener.start(partial(open_case, review.case), self._on_opened, self._on_failed)
        return CurrentCase(CaseState.OPENING, review, selected=selected)

    def _on_opened(self, file: FileContent) -> None:
        if file.content_hash != self.current.case.content_hash:
            self.warn(
                "This file has changed since it was added, so its results were discarded. "
                "Check that the outlines and your opinion still hold."
            )
            if not self.edit(partial(self.workspace.note_changed_file, file=file)):
                self._on_failed("The file has changed, and the workspace cannot note that.")
                return
        self.complete_facts(self.current.case.id, file)
        current = self.current
        self.file_problems.pop(current.case.id, None)
        index = file.frame.index if file.frame else 0
        if index != current.case.frame:
            self.warn(f"Slice {current.case.frame + 1} cannot be read. This is slice {index + 1}.")
        here = [it.lesion_id for it in current.review.outlines if index in it.slices]
        selected = here[0] if here and current.lesion.id not in here else current.selected
        self.update(state=CaseState.OPEN, file=file, frame=file.frame, selected=selected)
        cases = [self.workspace.cases[it] for it in map(self.neighbour, (1, -1)) if it]
        self.opener.start(partial(preload, cases), ignore, ignore)

    def complete_facts(self, case_id: int, file: FileContent) -> None:
        if file.frame and case_id in self.workspace.cases:
            with suppress(InputError):  # The next opening tries again.
                self.workspace.complete_facts(case_id, file.frame.image)

    def _on_failed(self, error: str) -> None:
        self.update(state=CaseState.FAILED, error=error)


class SessionPart(QObject):
    """One job of the session. It changes the page's state only through the session's methods."""

    def __init__(self, session: SessionCore) -> None:
        super().__init__(session)
        self.session = session


def _lesions_of(current: CurrentCase) -> tuple[object, ...]:
    return current.review, current.lesion.id, current.search, current.proposals


def _outlines_of(beside: CurrentCase) -> tuple[object, ...]:
    return beside.state, beside.review, beside.lesion.id


def _as_opened(case: StoredCase) -> tuple[object, ...]:
    """What is on screen from the time that a case was opened. If it changes, it opens again."""
    return case.calibration, case.notes, case.name, case.patient, case.row, case.incomplete
