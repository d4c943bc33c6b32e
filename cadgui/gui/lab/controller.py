"""The one owner of a study's state. Widgets read it, call its methods and follow its signals."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from cadgui.data.roles import Roles
from cadgui.errors import InputError
from cadgui.gui.failures import explain
from cadgui.gui.jobs import JobRunner, ignore
from cadgui.gui.lab import tasks
from cadgui.gui.lab.folders import new_study_folder
from cadgui.gui.lab.plan_controller import PlanController
from cadgui.gui.lab.state import DataState, ExternalState, LiveStudy, Phase, Preview
from cadgui.learn.arms import REGISTRIES
from cadgui.progress import Progress
from cadgui.study.benchmark.plan import DATA_LIST, data_sets_in, named_like_tables
from cadgui.study.benchmark.storage import is_benchmark
from cadgui.study.cross_validation import only_target_differs
from cadgui.study.dataset import Dataset, data_name
from cadgui.study.events import Started
from cadgui.study.external import Validation
from cadgui.study.plan import StudyPlan, read_plan
from cadgui.study.results import StudyResults
from cadgui.study.storage import PLAN, has_started, kept_validations, load_results
from cadgui.workflows.study import run_study

_REDRAW_MS = 150


class LabController(PlanController):
    searches_changed = Signal()
    external_changed = Signal()
    data_opened = Signal()
    study_opened = Signal()
    """A study has been reopened, or has begun to run."""
    model_chosen = Signal(object)
    benchmark_requested = Signal(object)
    """With the paths of several data sets, or of a benchmark's folder."""

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.study: LiveStudy | None = None
        self.resumable: StudyResults | None = None
        """The open study's results, if the plan only resumes that study or adds to it."""
        self.external = ExternalState()
        self._external_job = JobRunner(self)
        self.status_changed.connect(self._withdraw_other_arms_validation)
        self._fold_finished = False
        self._redraw_timer = QTimer(self, singleShot=True, interval=_REDRAW_MS)
        self._redraw_timer.timeout.connect(self._announce_events)

    # What can be done now.

    @property
    def finished(self) -> bool:
        """Whether the open study's folder holds everything that the plan asks for."""
        done = self.resumable
        if not (done and done.written_up and len(self.plan.arms) == len(done.plan.arms)):
            return False
        if (
            self.data.dataset
            and self.data.dataset.description.columns != done.dataset.description.columns
        ):
            return False  # It has other subgroups or comparators.
        return done.control is not None or not self.plan.shuffled_control

    @property
    def retargets(self) -> bool:
        """Whether the plan is the open study's with another sensitivity target."""
        study, dataset = self.study, self.data.dataset
        return bool(study and dataset and only_target_differs(study.results, self.plan, dataset))

    def can_run(self) -> bool:
        has_data = bool(self.data.dataset or self.data.progress)
        return has_data and self.phase is Phase.IDLE and not self.finished

    def can_export(self) -> bool:
        idle = self.phase is Phase.IDLE and not self._export_job.busy
        return idle and bool(self.study and self.study.results.best)

    def can_save_arm(self) -> bool:
        return self.can_export() and bool(self.study and not self.study.why_no_model)

    # The data and the plan.

    def open(self, path: Path) -> None:
        """Open labelled data, a study's folder, or a study file that is yet to be run.

        A benchmark's folder, or a folder of tables, is passed on by `benchmark_requested`.
        """
        self.tell("")
        folder = path.parent if path.name in (PLAN, DATA_LIST) else path
        try:
            if is_benchmark(folder):
                self.benchmark_requested.emit([folder])
            elif self.running:
                self.tell("A study is running. Stop it first: it can be resumed later.", "warning")
            elif has_started(folder):
                self._load_study(folder, Phase.OPENING, self._on_study_opened)
            elif (folder / PLAN).is_file():
                self._open_data(folder / PLAN)
            elif len(named_like_tables(path)) > 1:  # They may also be the labels of its images.
                self._run_job.start(
                    lambda _: data_sets_in(path), self._on_found, self._on_not_opened
                )
                self._enter(Phase.OPENING)
            else:
                self._open_data(path)
        except (InputError, OSError) as error:
            self.fail(explain(error))

    def _on_found(self, data_sets: list[Path]) -> None:
        self._enter(Phase.IDLE)
        if len(data_sets) > 1:
            self.benchmark_requested.emit(data_sets)
        else:
            self._open_data(data_sets[0])

    def _open_data(self, path: Path) -> None:
        if path.suffix.lower() == ".toml":
            plan = read_plan(path)
            for arm, registry in product(plan.arms, REGISTRIES):
                registry.check(getattr(arm, registry.kind), {})  # Refuses an unknown method.
            if not (plan.data or self.plan.data):
                raise InputError(f"{path.name} names no data. Open the data first.")
            plan = plan if plan.data else plan.changed(data=self.plan.data, roles=self.plan.roles)
            self.preset = None
        else:
            # Arms that name columns or recipes belong to the data that they were set up for.
            arms = [arm for arm in self.plan.arms if not (arm.columns or arm.recipe)]
            fresh = {"roles": Roles(), "credit": "", "icc": None, "arms": arms or StudyPlan().arms}
            plan = self.plan.changed(data=path, **fresh)
            self.preset = self.preset if plan.arms == self.plan.arms else None
        self._run_job.drop()
        self.phase, self.study, self.data = Phase.IDLE, None, DataState()
        self._set_plan(plan)
        self._forget_external()
        self.results_changed.emit()
        self.data_opened.emit()

    def _set_plan(self, plan: StudyPlan, read_anew: bool = False) -> None:
        old, self.plan, self.problem = self.plan, plan, ""
        self._match_plan_to_study()
        read_anew |= plan.measurements != old.measurements
        read_anew |= plan.data != self.data.path
        read_anew |= self.data.saved and self.data.is_stale(bool(self.resumable))
        if plan.data and read_anew:
            self.resumable = None
            self._set_data(DataState(plan.data, self.data.preview, Progress("Reading the data")))
            work = partial(tasks.prepare_data, plan)
            self._data_job.start(work, self._on_data_read, self._on_data_read, self._on_data_event)
        self.tell("")
        self.plan_changed.emit()
        self._estimate_again()

    def _set_data(self, data: DataState) -> None:
        self.data = data
        self.data_changed.emit()
        self.status_changed.emit()

    def _on_data_event(self, event: Preview | Progress) -> None:
        self._set_data(self.data.after(event))

    def _on_data_read(self, outcome: Dataset | str) -> None:
        if isinstance(outcome, Dataset):
            self._set_data(replace(self.data, progress=None, dataset=outcome))
        else:
            self._set_data(
                replace(self.data, progress=None, problem=tasks.with_field_names(outcome))
            )
        self._match_plan_to_study()
        self._estimate_again()
        self._start_if_queued()

    def _match_plan_to_study(self) -> None:
        results, dataset = self.study.results if self.study else None, self.data.dataset
        resumes = results and dataset and tasks.resumes(results, self.plan, dataset)
        self.resumable = results if resumes else None

    def _start_pilot(self) -> None:
        done = {arm.name for arm in self.resumable.arms if arm.complete} if self.resumable else ()
        arms = [arm for arm in self.plan.arms if arm.name not in done]
        if self.retargets:
            self._set_estimate("Finished folds are reused: only their thresholds change.")
        elif self.data.dataset and arms and not self.running:
            plan = self.plan.changed(arms=arms)
            self._estimate_from(partial(tasks.pilot, plan, self.data.dataset, self.workers))

    # Running a study.

    def run(self) -> None:
        if not self.can_run():
            return
        if self.data.is_stale(bool(self.resumable)):
            self._set_plan(self.plan, read_anew=True)
        self._start()

    def _start(self) -> None:
        self._clear_for_run()
        if dataset := self.data.dataset:
            folder = self.resumable.folder if self.resumable else new_study_folder(self.plan.data)
            study = partial(run_study, self.plan, folder, self.workers, self.scheduler or None)
            if self.study and self.retargets:
                study = partial(study, earlier=self.study.results)
            self._run_job.start(
                lambda report: study(report, dataset),
                self._show_results,
                self._on_run_ended_early,
                self._on_study_event,
                self._on_run_ended_early,
            )
        self._enter(Phase.STARTING if dataset else Phase.QUEUED)

    def pick_arm(self, name: str) -> None:
        if self.study:
            self.study.picked = name
            self.results_changed.emit()
            self.status_changed.emit()

    def _on_study_event(self, event: object) -> None:
        if isinstance(event, Started):
            phase = Phase.RUNNING if self.phase is Phase.STARTING else self.phase
            self._show_results(event.results, phase, event.fits_left)
            self.tell("")
            self.study_opened.emit()
        elif self.study:
            self._fold_finished |= self.study.follow(event)
            if not self._redraw_timer.isActive():
                self._redraw_timer.start()

    def _announce_events(self) -> None:
        """A running study sends events faster than they can be drawn, so they are gathered."""
        (self.results_changed if self._fold_finished else self.searches_changed).emit()
        self._fold_finished = False
        self.status_changed.emit()

    def _on_run_ended_early(self, problem: str = "") -> None:
        """Show what the folder holds, which is what a resumed run will start from."""
        self.problem = problem
        if self.study:
            self._load_study(self.study.results.folder, Phase.STOPPING, self._show_results)
        else:
            self._enter(Phase.IDLE)

    def _load_study(self, folder: Path, phase: Phase, then: Callable[[StudyResults], None]) -> None:
        self._run_job.start(lambda _: load_results(folder), then, self._on_not_opened)
        self._enter(phase)

    def _on_study_opened(self, results: StudyResults) -> None:
        """A saved study brings its dataset, so its data need not be there any more."""
        self._data_job.drop()
        self.plan, self.preset = results.plan, None
        self._set_data(DataState(self.plan.data, dataset=results.dataset, saved=True))
        if self.plan.data:
            work = partial(tasks.send_preview, self.plan.data, self.plan.roles)
            self._data_job.start(work, ignore, self._on_saved_data_lost, self._on_data_event)
        self._forget_external()
        self._show_results(results)
        self._set_plan(results.plan)
        self.study_opened.emit()

    def _on_saved_data_lost(self, problem: str) -> None:
        problem = f"The study is whole, but its data cannot be read now. {problem}"
        self._set_data(replace(self.data, problem=problem))

    def _show_results(
        self, results: StudyResults, phase: Phase = Phase.IDLE, fits: int = 0
    ) -> None:
        old = self.study
        picked = old.picked if old and old.results.folder == results.folder else None
        self.study = LiveStudy(results, picked, fits)
        self._match_plan_to_study()
        self._enter(phase)
        self.results_changed.emit()

    # What comes out of a study.

    def validate(self, model: str | None, path: Path | None, roles: Roles) -> None:
        """Test a saved model, or with None the arm in focus, on the external data at `path`."""
        preview = self.external.preview if path == self.external.path else Preview()
        state = ExternalState(path, preview, roles=roles, model=model)
        if path:
            arm = (self.study.results, self.study.chosen) if self.study and not model else None
            name = f"{arm[1]} of {arm[0].folder.name}" if arm else Path(model or "").name
            state = replace(
                state,
                arm=None if model else self._arm_in_focus(),
                subject=f"{name} on {data_name(path)}",
                progress=Progress("Validating"),
            )
            self._external_job.start(
                partial(tasks.validate_externally, model or arm, path, roles),
                self._on_validated,
                lambda problem: self._set_external(
                    progress=None, problem=tasks.with_field_names(problem)
                ),
                lambda event: self._set_external(self.external.after(event)),
            )
        self._set_external(state)

    def show_validation(self, validation: Validation) -> None:
        """Show one that is kept with the study, with its arm in focus."""
        self._external_job.drop()
        self.pick_arm(validation.model)
        self._set_external(
            ExternalState(arm=self._arm_in_focus(), subject=validation.name, validation=validation)
        )

    def _on_validated(self, validation: Validation) -> None:
        if self.study and validation.origin:
            results = self.study.results
            self.study.results = results.with_outputs(results.written_up, kept_validations(results))
            self._match_plan_to_study()
        self._set_external(progress=None, validation=validation)

    def _arm_in_focus(self) -> tuple[Path, str] | None:
        return (self.study.results.folder, self.study.chosen) if self.study else None

    def _forget_external(self) -> None:
        self._external_job.drop()
        self._set_external(ExternalState(model=self.external.model))

    def _withdraw_other_arms_validation(self) -> None:
        """Its results go as soon as another arm is in focus. The external data stays chosen."""
        old = self.external
        if old.subject and not old.model and old.arm != self._arm_in_focus():
            self._external_job.drop()
            self._set_external(ExternalState(old.path, old.preview, roles=old.roles))

    def _set_external(self, state: ExternalState | None = None, **changes: Any) -> None:
        self.external = replace(state or self.external, **changes)
        self.external_changed.emit()
