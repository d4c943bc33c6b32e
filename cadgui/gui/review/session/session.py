"""The one owner of the Review page's state. Widgets read it, call its methods and follow it.

The state itself is in `core.py`. Outlines, readings, models and the second pane each have a part.
"""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QEventLoop, QObject, QTimer

from cadgui.data.cases import Case, ImageCalibration
from cadgui.errors import InputError
from cadgui.gui.jobs import JobRunner
from cadgui.gui.review.session import jobs
from cadgui.gui.review.session.assessor import Assessor
from cadgui.gui.review.session.core import UNFINISHED, SessionCore
from cadgui.gui.review.session.outlining import Outlining
from cadgui.gui.review.session.queue import JobQueue, QueuedJob
from cadgui.gui.review.session.readings import Readings
from cadgui.gui.review.session.side_by_side import SideBySide
from cadgui.gui.review.session.state import CaseState, CurrentCase
from cadgui.phrases import counted
from cadgui.progress import ProgressCallback
from cadgui.review.database import NOWHERE
from cadgui.review.listing import ImportSummary
from cadgui.review.opening import check_files, find_moved, open_case
from cadgui.review.pacs.records import Retrieval
from cadgui.review.reading_study.protocol import is_finished, missing_opinion, readers_folder
from cadgui.review.records import (
    CaseReview,
    Imported,
    NotImported,
    StoredCase,
)
from cadgui.review.workspace import SUFFIX, Workspace

if TYPE_CHECKING:
    from cadgui.model.model import Model

_LONGEST_WAIT_MS = 10_000


class Session(SessionCore):
    def __init__(
        self, parent: QObject, is_drawing: Callable[[], bool], is_typing: Callable[[], bool]
    ) -> None:
        """No other case opens while `is_drawing()`, nor an imported one while `is_typing()`."""
        super().__init__(parent, is_drawing)
        self.assessor, self.outlining = Assessor(self), Outlining(self)
        self.readings = Readings(self, self.outlining)
        self.side_by_side = SideBySide(self, self.outlining)
        self.workspace_error = ""
        self.not_imported: list[NotImported] = []
        self._is_typing = is_typing
        self._wanted_workspace = NOWHERE
        self._warned_of: object = None

    # The workspace

    def open_workspace(self, path: Path) -> None:
        """Second-reader mode carries over, because only the reader may end it."""
        if path.resolve() == self.workspace.path.resolve() or not self.save_unfinished_work():
            return
        if self.exports.jobs or self.deliveries.jobs:
            self.warn("Results are still being saved or sent. Try again when that has finished.")
            return
        try:
            with ExitStack() as opened:
                workspace = opened.enter_context(closing(Workspace(path)))
                if self.workspace.second_reader:
                    workspace.set("second_reader", True)
                opened.pop_all()
        except InputError as error:
            if self.workspace.path == NOWHERE:
                self._wanted_workspace, self.workspace_error = path, str(error)
                self.workspace_changed.emit()
            self.fail(str(error))
            return
        self._close_workspace()
        self.workspace, self.workspace_error, self.previous_id = workspace, "", 0
        self.file_problems, self.unsaved_notes = {}, {}
        reason = "Its record in the workspace is damaged."
        self.not_imported = [NotImported(name, reason) for name in workspace.damaged]
        self.workspace_changed.emit()
        self.assessor.load_library()
        self._check_files()
        self.list_cases(self.query)
        last = workspace.settings.get("case", 0)
        self._switch_case(last if last in workspace.cases else next(iter(workspace.cases), 0))
        if self.not_imported:
            self.warn(str(ImportSummary(refused=self.not_imported)))
        elif copy := workspace.kept_copy:
            self.tell(f"This workspace has been updated. {copy.name} keeps it as it was.")
        elif workspace.assignment:
            self.tell(f"Only {workspace.reader} may read in this workspace.")

    def retry_workspace(self) -> None:
        self.open_workspace(self._wanted_workspace)

    def save_unfinished_work(self) -> bool:
        """Before closing. False, once, if something cannot be saved; the reader is then told."""
        self.outlining.accept_draft()
        if self.waiting:
            loop = QEventLoop()
            self.outliner.changed.connect(loop.quit)
            QTimer.singleShot(_LONGEST_WAIT_MS, loop, loop.quit)
            loop.exec(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)
        with suppress(InputError):
            self.save_notes()
        unsaved = (self.current.draft, dict(self.unsaved_notes))
        if not any(unsaved) or unsaved == self._warned_of:
            return True
        self._warned_of = unsaved
        self.fail(
            "Some of your work is not saved. Free some disk space, or close again to lose it."
        )
        return False

    def shut_down(self) -> None:
        self._close_workspace()
        for runner in self.findChildren(JobRunner):
            runner.shut_down()

    def set_reader(self, name: str) -> None:
        with self.saving() as workspace:
            workspace.set("reader", name)

    def set_second_reader(self, blinded: bool) -> None:
        if self.is_refused_by_study():
            return
        with self.saving() as workspace:
            workspace.set("second_reader", blinded)
            self.tell(f"Second-reader mode is {'on' if blinded else 'off'}.")
        self.list_cases(self.query)  # The order and the filter may give the model away.

    def relink(self, folder: Path) -> None:
        """Look in `folder` for the files that have moved."""

        def on_found(found: list[StoredCase]) -> None:
            with self.saving() as workspace:
                workspace.relink(found)
                if self.current.state is CaseState.FAILED:
                    self.open_case(self.current.case.id)
                if found:
                    self.tell(f"Found the files of {counted(len(found), 'case')}.")
                else:
                    self.warn("That folder holds none of the missing files, unchanged.")
            self._check_files()

        work = partial(find_moved, list(self.workspace.cases.values()), folder)
        self.batch.add(QueuedJob("Looking for moved files", work, on_found))

    def _close_workspace(self) -> None:
        self._leave_case()
        for queue in self.findChildren(JobQueue):
            queue.clear()
        for runner in self.findChildren(JobRunner):
            runner.drop()
        self.publish(CurrentCase())
        self.workspace.close()

    def _check_files(self) -> None:
        checked = dict(self.workspace.cases)

        def on_checked(problems: dict[int, str]) -> None:
            # A change that was noted meanwhile, on opening its case, is no longer a problem.
            now = self.workspace.cases
            self.file_problems = {
                case_id: problem
                for case_id, problem in problems.items()
                if case_id in now and now[case_id].content_hash == checked[case_id].content_hash
            }
            self.progress_changed.emit()

        self.batch.add(QueuedJob("", partial(check_files, list(checked.values())), on_checked))

    # Adding and removing cases

    def import_paths(self, paths: Sequence[Path]) -> None:
        paths = [_readers_workspace(path) or path for path in paths]
        for workspace in [path for path in paths if path.suffix == SUFFIX]:
            self.open_workspace(workspace)
        if others := [path for path in paths if path.suffix != SUFFIX]:
            self._import(partial(jobs.import_paths, others, self._review_on_screen()))

    def import_cases(self, cases: Sequence[Case]) -> None:
        self._import(partial(jobs.import_cases, cases))

    def import_retrieved(self, retrieval: Retrieval, may_open: bool) -> None:
        if retrieval.folders:
            self._import(partial(jobs.import_retrieved, retrieval), may_open, retrieval.problem)
        else:
            self.fail(retrieval.problem)

    def import_outlines(self, path: Path) -> None:
        if review := self._review_on_screen():
            self._import(partial(jobs.import_outlines, path, review))

    def remove_cases(self, case_ids: list[int]) -> None:
        if self.is_refused_by_study():
            return
        if self.current.case.id in (gone := set(case_ids)):
            kept = (it for it in (self.neighbour(1), *self.workspace.cases) if it not in gone)
            self._switch_case(next(filter(None, kept), 0))
        with self.saving() as workspace:
            workspace.remove(case_ids)
        self.list_cases(self.query)

    def _review_on_screen(self) -> CaseReview | None:
        review, frame = self.current.review, self.current.frame
        return replace(review, case=replace(review.case, frame=frame.index)) if frame else None

    def _import(
        self, work: Callable[[ProgressCallback], None], may_open: bool = True, problem: str = ""
    ) -> None:
        if self.workspace_error:
            self.fail(self.workspace_error)
            return
        if self.is_refused_by_study():
            return
        may_open = (may_open or not self.current.case.id) and not self.imports.jobs
        summary = ImportSummary(remarks=[problem] * bool(problem))

        def store(items: list[Imported | NotImported | str]) -> None:
            refused = [item for item in items if isinstance(item, NotImported)]
            summary.refused += refused
            summary.remarks += [item for item in items if isinstance(item, str)]
            self.not_imported += refused
            if cases := [item for item in items if isinstance(item, Imported)]:
                self._store(cases, summary, show_first=may_open and not summary.cases)
            self.list_cases(self.query)

        def on_done(_: None) -> None:
            if self.file_problems:
                self._check_files()
            if text := str(summary):
                (self.warn if problem or summary.refused or not summary.cases else self.tell)(text)

        self.tell("")
        self.imports.add(QueuedJob("Importing", work, on_done, store))

    def _store(self, cases: list[Imported], summary: ImportSummary, show_first: bool) -> None:
        before = self.current
        try:
            ids = self.workspace.add(cases, lambda fact: summary.corrected.update([fact]))
        except InputError as error:
            refused = [NotImported(it.case.path.name, str(error)) for it in cases]
            summary.refused += refused
            self.not_imported += refused
            return
        summary.cases += len(ids)
        self.update()
        is_busy = before.case.id and (before.draft or self.is_drawing() or self._is_typing())
        if show_first and not is_busy:
            shown = before.file and (before.case.id, before.file.content_hash)
            if shown != (ids[0], cases[0].case.content_hash):
                self.open_case(ids[0])
            elif len(self.current.review.outlines) > len(before.review.outlines):
                self.select(self.current.review.lesions[-1].id)

    # The current case

    def toggle_flag(self) -> None:
        self.edit(partial(self.workspace.update, flagged=not self.current.case.flagged))

    def finish_case(self) -> None:
        """Keep the draft, mark the case done, and open the next that is not.

        In a reading study, that may be a case for which the model is now shown.
        """
        self.outlining.accept_draft(self._finish)

    def _finish(self) -> None:
        case_id = self.current.case.id
        aided: list[int] = []
        if obstacle := self._why_unfinished():
            self.warn(obstacle)
        elif self.edit(lambda it: aided.extend(self._mark_done(it))):
            place = self.listed.index(case_id) if case_id in self.listed else 0
            ahead, cases = self.listed[place:] + self.listed[:place], self.workspace.cases
            waiting = next((it for it in (*aided, *ahead) if cases[it].state != "done"), 0)
            if waiting not in (0, case_id):
                self.open_case(waiting)
            if aided:
                self.tell("Your unaided opinion is locked. Keep or change it, then press D.")
            elif not waiting:
                self.tell(self._all_done())

    def _why_unfinished(self) -> str:
        current, assignment = self.current, self.workspace.assignment
        if self.is_drawing():
            return UNFINISHED
        is_computing = not current.file or current.unassessed or self.searcher.busy
        is_aided = assignment and current.case.model_shown
        if is_aided and is_computing:
            return "The model's opinion is not on screen yet. Look at it, then press D."
        if is_aided and (cause := _why_no_aid(self.assessor.models.get(current.case.model))):
            return cause
        return missing_opinion(current.review, assignment)

    def _all_done(self) -> str:
        workspace = self.workspace
        if not workspace.assignment:
            return "Every case in the list is done. Ctrl+P shows the open case's report."
        if not is_finished(workspace.cases.values(), workspace.assignment):
            return "The listed cases are done, but the list's filter or search hides others."
        return f"You have finished. Close cadgui, and send {workspace.path.name} to the organiser."

    def _mark_done(self, case_id: int) -> list[int]:
        """Return the cases whose aid is now due. One in the other pane is done too, if it is read.

        The other pane shows no assessment, so an aided reading cannot end there.
        """
        workspace, other = self.workspace, self.beside.review
        aided = workspace.finish(case_id)
        is_read = self.beside.frame and all(it.reading.verdict for it in other.lesions)
        if aided or not is_read or other.case.state == "done" or other.case.id == case_id:
            return aided
        is_aided = workspace.assignment and other.case.model_shown
        if is_aided or missing_opinion(other, workspace.assignment):
            return []
        return workspace.finish(other.case.id)

    def calibrate(self, calibration: ImageCalibration) -> None:
        """Keep the calibration only if the image opens under it."""
        case = replace(self.current.case, calibration=calibration)
        keep = partial(self.workspace.update, calibration=calibration)
        self.remember_frame()
        self.opener.start(partial(open_case, case), lambda _: self.edit(keep), self.fail)


def _why_no_aid(model: "Model | None") -> str:
    """A reading must not be scored as aided by a model that could not run."""
    if not model:
        return "The study's model is missing. Restore your whole folder, and restart cadgui."
    try:
        if model.recipe:
            model.recipe.check_networks()
    except InputError:
        return "The study's model needs the release of cadgui that its organiser used."
    return ""


def _readers_workspace(path: Path) -> Path | None:
    """A reader's folder of a study, or an image in it, stands for its one workspace."""
    folder = readers_folder(path)
    found = list(folder.glob(f"[!.]*{SUFFIX}")) if folder else []
    return found[0] if len(found) == 1 else None
