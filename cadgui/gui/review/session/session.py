"""The one owner of the Review page's state. Widgets read it, call its methods and follow it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from PySide6.QtCore import QObject, Signal

from cadgui.data.cases import Case, ImageCalibration
from cadgui.errors import InputError
from cadgui.gui.jobs import JobRunner, ignore
from cadgui.gui.review.session import jobs
from cadgui.gui.review.session.queue import JobQueue, QueuedJob
from cadgui.gui.review.session.state import CaseState, Click, CurrentCase, Draft
from cadgui.imaging.roi import Box, Roi
from cadgui.model.shipped import shipped_models
from cadgui.phrases import counted
from cadgui.progress import ProgressCallback
from cadgui.review.assessing import ModelLibrary, assess, assess_all, load_models
from cadgui.review.database import NOWHERE
from cadgui.review.display import DisplayFrame
from cadgui.review.editing import is_empty
from cadgui.review.listing import WorklistQuery, assessment_summary
from cadgui.review.opening import find_moved, open_case, preload, survey
from cadgui.review.outline_kinds import OUTLINE_KINDS
from cadgui.review.records import (
    NO_LESION,
    CaseReview,
    FileContent,
    Imported,
    NotImported,
    Outline,
    StoredCase,
)
from cadgui.review.workspace import SUFFIX, Workspace, today

if TYPE_CHECKING:
    from cadgui.model.model import Model

Level = Literal["info", "warning", "error"]


class Session(QObject):
    workspace_changed = Signal()
    """Another workspace is open, or `workspace_error` says why none is."""
    worklist_changed = Signal()
    """`groups`, `listed` or `not_imported` has changed."""
    progress_changed = Signal()
    """Some case's state, flag, verdict or entry in `file_problems` may have changed."""
    case_changed = Signal()
    """`current` is another case, or is in another state."""
    lesions_changed = Signal()
    """The current case's outlines, readings or results have changed, or which is selected."""
    draft_changed = Signal()
    models_changed = Signal()
    comparison_opened = Signal(object, object)
    """With the `CaseReview` and the `FileContent` for the second pane."""
    committing = Signal()
    """A widget that holds unfinished work, such as an open polygon, must hand it over now."""
    message = Signal(str, str)
    """A sentence for the reader, and its `Level`."""

    def __init__(self, parent: QObject, is_reader_busy: Callable[[], bool]) -> None:
        """While `is_reader_busy()`, an import does not change the current case."""
        super().__init__(parent)
        self.workspace = Workspace(NOWHERE)
        self.workspace_error = ""
        self._wanted_workspace = NOWHERE
        self.current = CurrentCase()
        self.groups: list[list[StoredCase]] = []
        self.listed: list[int] = []
        """The ids of `groups`' cases, in the worklist's order."""
        self.file_problems: dict[int, str] = {}
        self.not_imported: list[NotImported] = []
        self.models: dict[str, Model] = {}
        self.imports, self.batch, self.exports = (JobQueue(self, self.fail) for _ in range(3))
        self._opening, self._outlining = JobRunner(self), JobRunner(self)
        self._assessing, self._loading_models = JobRunner(self), JobRunner(self)
        self._is_reader_busy = is_reader_busy
        self._library, self._query = ModelLibrary((), NOWHERE), WorklistQuery()
        self._previous_id = 0
        self._last_assessed: object = None
        self._after_draft: list[Callable[[], object]] = []

    @property
    def model(self) -> "Model | None":
        """The model behind the selected lesion's result or, until that comes, the likely one."""
        current = self.current
        if result := current.lesion.result:
            return self.models.get(result.model_source)
        offered = (self.models[it] for it in current.candidates.sources if it in self.models)
        unit = current.image.unit if current.image else None
        return next((model for model in offered if model.card.unit == unit), None)

    def tell(self, text: str) -> None:
        self.message.emit(text, "info")

    def warn(self, text: str) -> None:
        self.message.emit(text, "warning")

    def fail(self, text: str) -> None:
        self.message.emit(text, "error")

    # The workspace

    def open_workspace(self, path: Path) -> None:
        if path.resolve() == self.workspace.path.resolve():
            return
        try:
            workspace = Workspace(path)
        except InputError as error:
            if self.workspace.path == NOWHERE:
                self._wanted_workspace, self.workspace_error = path, str(error)
                self.workspace_changed.emit()
            self.fail(str(error))
            return
        self._close_workspace()
        self.workspace, self.workspace_error, self._previous_id = workspace, "", 0
        self.file_problems, self.not_imported = {}, []
        self.workspace_changed.emit()
        self._load_models()
        self._check_files()
        self.list_cases(self._query)
        last = workspace.settings.get("case", 0)
        self.open_case(last if last in workspace.cases else next(iter(workspace.cases), 0))

    def retry_workspace(self) -> None:
        self.open_workspace(self._wanted_workspace)

    def shut_down(self) -> None:
        self._close_workspace()
        for runner in self.findChildren(JobRunner):
            runner.shut_down()

    def set_second_reader(self, blinded: bool) -> None:
        with self._saving() as workspace:
            workspace.set("second_reader", blinded)

    def relink(self, folder: Path) -> None:
        """Look in `folder` for the files that have moved."""

        def on_found(found: list[StoredCase]) -> None:
            with self._saving() as workspace:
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
        for queue in (self.imports, self.batch, self.exports):
            queue.clear()
        for runner in self.findChildren(JobRunner):
            runner.drop()
        self._publish(CurrentCase())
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

        self.batch.add(QueuedJob("", partial(survey, list(checked.values())), on_checked))

    @contextmanager
    def _saving(self) -> Iterator[Workspace]:
        """A write that fails is reported, and the page goes on showing what is really stored."""
        try:
            yield self.workspace
        except InputError as error:
            self.fail(str(error))
        self._update()
        self.progress_changed.emit()

    def _update(self, **changes: Any) -> None:
        self._publish(replace(self.current, **changes))

    def _publish(self, new: CurrentCase) -> None:
        """Make `new` current, with what the workspace now holds of it, and say what changed."""
        if new.state is not CaseState.NONE:
            review = self.workspace.review(new.case.id)
            if review.case.calibration != new.case.calibration:  # Its values are now others.
                new = self._start_opening(review, new.selected)
            new = replace(new, review=review, candidates=self._library.candidates(review.case))
        old, self.current = self.current, new
        if other_case := (old.case.id, old.state) != (new.case.id, new.state):
            self.case_changed.emit()
        if other_case or (old.review, old.lesion.id) != (new.review, new.lesion.id):
            self.lesions_changed.emit()
        if old.draft != new.draft:
            self.draft_changed.emit()
        self._assess()

    # The worklist

    def list_cases(self, query: WorklistQuery) -> None:
        self._query, self.groups = query, query.groups(self.workspace)
        self.listed = [case.id for group in self.groups for case in group]
        self.worklist_changed.emit()

    def neighbour(self, step: int) -> int:
        """Return the case that many places along the worklist, or 0 past either end."""
        case_id = self.current.case.id
        place = self.listed.index(case_id) + step if case_id in self.listed else 0
        return self.listed[place] if 0 <= place < len(self.listed) else 0

    def import_paths(self, paths: Sequence[Path]) -> None:
        for workspace in [path for path in paths if path.suffix == SUFFIX]:
            self.open_workspace(workspace)
        if others := [path for path in paths if path.suffix != SUFFIX]:
            self._import(partial(jobs.import_paths, others, self._review_on_screen()))

    def import_cases(self, cases: Sequence[Case]) -> None:
        self._import(partial(jobs.import_cases, cases))

    def import_outlines(self, path: Path) -> None:
        if review := self._review_on_screen():
            self._import(partial(jobs.import_outlines, path, review))

    def remove_cases(self, case_ids: list[int]) -> None:
        if self.current.case.id in (gone := set(case_ids)):
            kept = (it for it in (self.neighbour(1), *self.workspace.cases) if it not in gone)
            self.open_case(next(filter(None, kept), 0))
        with self._saving() as workspace:
            workspace.remove(case_ids)
        self.list_cases(self._query)

    def _review_on_screen(self) -> CaseReview | None:
        review, frame = self.current.review, self.current.frame
        return replace(review, case=replace(review.case, frame=frame.index)) if frame else None

    def _import(self, work: Callable[[ProgressCallback], None]) -> None:
        if self.workspace_error:
            self.fail(self.workspace_error)
            return
        may_open = not self.imports.jobs
        imported: list[int] = []
        refused: list[NotImported] = []

        def store(items: list[Imported | NotImported]) -> None:
            refusals = [item for item in items if isinstance(item, NotImported)]
            refused.extend(refusals)
            self.not_imported += refusals
            if cases := [item for item in items if isinstance(item, Imported)]:
                imported.extend(self._store(cases, show_first=may_open and not imported))
            self.list_cases(self._query)

        def on_done(_: None) -> None:
            if self.file_problems:
                self._check_files()
            if refused:
                more = f" {len(refused) - 1:,} more are listed under the worklist."
                first = f"{refused[0].name} was left out. {refused[0].reason}"
                self.warn(first + more * (len(refused) > 1))
            elif not imported:
                self.warn("There was nothing to open there.")

        self.tell("")
        self.imports.add(QueuedJob("Reading", work, on_done, store))

    def _store(self, cases: list[Imported], show_first: bool) -> list[int]:
        before, ids = self.current, [0]
        with self._saving() as workspace:
            ids = workspace.add(cases)
        if show_first and ids[0] and not (before.draft or self._is_reader_busy()):
            if ids[0] != before.case.id or not self.current.file:
                self.open_case(ids[0])
            elif cases[0].outlines:
                self.select(self.current.review.lesions[-1].id)
        return ids

    # The current case

    def open_case(self, case_id: int) -> None:
        """Open a case, afresh if it is open already; or with 0, none."""
        self._leave_case()
        self.tell("")
        old, new = self.current, CurrentCase()
        if case_id != old.case.id:
            self._previous_id = old.case.id
        if case_id:
            selected = old.selected if case_id == old.case.id else 0
            new = self._start_opening(self.workspace.review(case_id), selected)
        self._publish(new)
        with self._saving() as workspace:
            workspace.set("case", case_id)

    def show_frame(self, frame: DisplayFrame) -> None:
        """Note that the viewer has come to another slice."""
        self.drop_draft()
        self._update(frame=frame)

    def select(self, lesion_id: int) -> None:
        self._update(selected=lesion_id)

    def toggle_flag(self) -> None:
        self._edit(partial(self.workspace.update, flagged=not self.current.case.flagged))

    def finish_case(self) -> None:
        """Keep the draft, mark the case done, and open the next that is not."""

        def finish() -> None:
            case_id = self.current.case.id
            if self._edit(partial(self.workspace.update, state="done", read_on=today())):
                place = self.listed.index(case_id) if case_id in self.listed else 0
                ahead, cases = self.listed[place:] + self.listed[:place], self.workspace.cases
                if waiting := next((it for it in ahead if cases[it].state != "done"), 0):
                    self.open_case(waiting)
                else:
                    self.tell("Every case in the list is done. File ▸ Export has the reports.")

        self.accept_draft(finish)

    def calibrate(self, calibration: ImageCalibration) -> None:
        """Keep the calibration only if the image opens under it."""
        case = replace(self.current.case, calibration=calibration)
        keep = partial(self.workspace.update, calibration=calibration)
        self._remember_frame()
        self._opening.start(lambda _: open_case(case), lambda _: self._edit(keep), self.fail)

    def compare(self, case_id: int = 0) -> None:
        """Open a case for the second pane; by default the patient's nearest, or the last seen."""
        case, cases = self.current.case, self.workspace.cases
        same = [it.id for it in cases.values() if case.patient and it.patient == case.patient]
        last = self._previous_id if self._previous_id in cases else case.id
        nearest = min(set(same) - {case.id}, key=lambda it: (abs(it - case.id), it), default=last)
        other = case_id or nearest

        def show(file: FileContent) -> None:
            self.comparison_opened.emit(self.workspace.review(other), file)
            if other != case.id and other not in same:
                self.warn("Nothing says that the two panes show the same patient.")

        if self.current.frame:
            self._opening.start(lambda _: open_case(cases[other]), show, self.fail)

    def _edit(self, change: Callable[[int], object]) -> bool:
        """Call `change` with the current case's id. False if there is none, or the write failed."""
        if self.current.state is not CaseState.NONE:
            with self._saving():
                change(self.current.case.id)
                return True
        return False

    def _leave_case(self) -> None:
        self._opening.drop()
        self.drop_draft()
        self._remember_frame()

    def _remember_frame(self) -> None:
        if (frame := self.current.frame) and frame.index != self.current.case.frame:
            self._edit(partial(self.workspace.update, frame=frame.index))

    def _start_opening(self, review: CaseReview, selected: int) -> CurrentCase:
        self._outlining.drop()
        self._opening.start(lambda _: open_case(review.case), self._on_opened, self._on_failed)
        return CurrentCase(CaseState.OPENING, review, selected=selected)

    def _on_opened(self, file: FileContent) -> None:
        if file.content_hash != self.current.case.content_hash:
            self.warn(
                "This file has changed since it was added, so its results were discarded. "
                "Check that the outlines and your opinion still hold."
            )
            if not self._edit(partial(self.workspace.note_changed_file, file=file)):
                self._on_failed("The file has changed, and the workspace cannot note that.")
                return
        current = self.current
        self.file_problems.pop(current.case.id, None)
        index = file.frame.index if file.frame else 0
        here = [it.lesion_id for it in current.review.outlines if it.frame == index]
        selected = here[0] if here and current.lesion.id not in here else current.selected
        self._update(state=CaseState.OPEN, file=file, frame=file.frame, selected=selected)
        cases = [self.workspace.cases[it] for it in map(self.neighbour, (1, -1)) if it]
        self._opening.start(partial(preload, cases), ignore, ignore)

    def _on_failed(self, error: str) -> None:
        self._update(state=CaseState.FAILED, error=error)

    # Outlines

    def draw(self, roi: Roi, name: str = "") -> None:
        self.save_outline(self._new_outline(roi, name))

    def save_outline(self, outline: Outline, deleted: bool = False) -> bool:
        """Save and select it. If the write fails it stays as a draft, so Enter can try again."""
        self.drop_draft()
        if (image := self.current.image) and is_empty(outline.roi, image.shape):
            if not outline.lesion_id:
                self.warn("That outline holds no pixel of the image. Draw it again.")
                return False
            deleted = True
        if self._edit(lambda it: self.select(self.workspace.save_outline(it, outline, deleted))):
            self.tell("")
            return True
        self._update(draft=None if deleted else Draft(outline))
        return False

    def undo(self, undo: bool = True) -> None:
        """Undo the last edit or, with False, redo it."""
        self._edit(lambda case_id: self.select(self.workspace.step(case_id, undo)))

    def outline_in_box(self, box: Box) -> None:
        self.drop_draft()
        self._segment(Draft(self._new_outline(Roi.rectangle(box)), box))

    def outline_at(self, click: Click) -> None:
        """Start a draft from a click, or correct the one that a box or click made."""
        old = self.current.draft
        if not old or not (old.box or old.clicks):
            old, click = Draft(self._new_outline(Roi("pixels"))), (*click[:2], True)
        self._segment(replace(old, clicks=(*old.clicks, click)))

    def refine(self) -> None:
        outline, frame = self.current.lesion.outline, self.current.frame
        if outline and frame and outline.frame == frame.index:
            self._propose(Draft(outline), partial(jobs.refine, frame.image, outline))
        elif outline:
            self.tell(f"{outline.name} is on slice {outline.frame + 1}. Go there first.")

    def find_anatomy(self, kind: str) -> None:
        """Outline one of `OUTLINE_KINDS` afresh."""
        if frame := self.current.frame:
            anatomy, outlines = OUTLINE_KINDS[kind], self.current.review.outlines
            new = replace(self._new_outline(Roi("pixels"), anatomy.title), kind=kind)
            old = next((replace(it, frame=frame.index) for it in outlines if it.kind == kind), new)
            self._propose(Draft(old), lambda _: Roi.from_mask(anatomy.propose(frame.image)))
            self.accept_draft()

    def accept_draft(self, then: Callable[[], object] = ignore) -> None:
        """Keep the draft, waiting for it if need be. `then` follows unless that fails."""
        self.committing.emit()
        if self._outlining.busy:
            self._after_draft.append(then)
        elif not self.current.draft or self.save_outline(self.current.draft.outline):
            then()

    def drop_draft(self) -> None:
        self._outlining.drop()
        self._after_draft = []
        self._update(draft=None)

    def _new_outline(self, roi: Roi, name: str = "") -> Outline:
        review, frame = self.current.review, self.current.frame
        return Outline(name or review.free_name(), frame.index if frame else 0, roi)

    def _segment(self, draft: Draft) -> None:
        if frame := self.current.frame:
            self._propose(draft, partial(jobs.segment, frame.image, draft))

    def _propose(self, draft: Draft, work: Callable[[ProgressCallback], Roi]) -> None:
        def on_found(roi: Roi) -> None:
            self._update(draft=replace(draft, outline=replace(draft.outline, roi=roi)))
            waiting, self._after_draft = self._after_draft, []
            for then in waiting:
                self.accept_draft(then)

        def on_failed(message: str) -> None:
            self.drop_draft()
            self.warn(message)

        self._outlining.start(work, on_found, on_failed)
        self._update(draft=draft)

    # Readings

    def give_verdict(self, verdict: str) -> None:
        """A draft is what the verdict is about, so it is accepted first."""
        if verdict == NO_LESION:
            self.drop_draft()
        self.accept_draft(partial(self._save_reading, verdict=verdict))

    def write_notes(self, notes: str) -> None:
        if notes != self.current.lesion.reading.notes:
            self._save_reading(notes=notes)

    def _save_reading(self, **parts: str) -> None:
        self._edit(lambda it: self.workspace.set_reading(it, self.current.lesion.id, **parts))

    # Models and their assessments

    def use_model(self, name_or_path: Path | str) -> None:
        """Prefer this model from now on, wherever it suits."""
        if name_or_path in shipped_models():
            self._prefer(str(name_or_path))
            return
        source = str(Path(name_or_path).resolve())

        def on_loaded(models: "dict[str, Model | str]") -> None:
            if isinstance(model := models[source], str):
                self._load_models()
                self.fail(model)
            else:
                self.tell(f"The model {model.card.name} now assesses every case that it suits.")
                self.choose_model("")
                self._prefer(source)

        self._loading_models.start(lambda _: load_models([source]), on_loaded, self.fail)

    def choose_model(self, source: str) -> None:
        """Fix the current case's model, and prefer it for the others. Empty for any that suits."""
        self._edit(partial(self.workspace.update, model=source))
        if source:
            self._prefer(source)

    def assess_all(self) -> None:
        def on_done(failures: int) -> None:
            self.tell(assessment_summary(self.workspace.reviews(), failures))
            self.list_cases(self._query)

        work = partial(assess_all, self.workspace.reviews(), self._library)
        self.batch.add(QueuedJob("Assessing", work, on_done, self._save_results))

    def _prefer(self, source: str) -> None:
        with self._saving() as workspace:
            others = [it for it in workspace.settings.get("models", []) if it != source]
            workspace.set("models", [source, *others])
            self._load_models()

    def _load_models(self) -> None:
        def on_loaded(models: "dict[str, Model | str]") -> None:
            self.models = {k: model for k, model in models.items() if not isinstance(model, str)}
            if problem := next((it for it in models.values() if isinstance(it, str)), ""):
                self.warn(f"A model was left out. {problem}")
            self.models_changed.emit()
            work = partial(jobs.warm_up, list(self.models.values()))
            self._loading_models.start(work, ignore, ignore)

        self._library = ModelLibrary(self.workspace.settings.get("models", []), self.workspace.path)
        sources = self._library.sources
        self._loading_models.start(lambda _: load_models(sources), on_loaded, self.fail)
        self._update()
        self.models_changed.emit()

    def _assess(self) -> None:
        """Assess what lacks a result. What failed is not tried again until something changes."""
        current = self.current
        waiting = [lesion.outlines for lesion in current.unassessed] if current.file else []
        question = (current.file, current.candidates, waiting)
        if current.file and waiting and question != self._last_assessed:
            work = partial(assess, current.review, current.file.content, current.candidates)
            self._assessing.start(lambda _: [work()], self._save_results, self.fail)
        self._last_assessed = question

    def _save_results(self, reviews: list[CaseReview]) -> None:
        with self._saving() as workspace:
            workspace.save_results(reviews)
