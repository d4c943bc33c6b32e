"""What a study and a benchmark share in the Lab: a plan that is edited, and a run of it."""

from collections.abc import Callable
from typing import Any, TypeVar

from PySide6.QtCore import QObject, QTimer, Signal

from cadgui.gui.jobs import JobRunner
from cadgui.gui.lab.state import DataState, Phase
from cadgui.phrases import duration
from cadgui.progress import ProgressCallback
from cadgui.study.plan import TABLE_NOTICE, StudyPlan, load_preset

T = TypeVar("T")
DEFAULT_PRESET = "default"
_NOT_IN_PRESETS = {"roles", "recipe", "credit", "seed", "shuffled_control", "icc", "redundancy"}
_PILOT_DELAY_MS = 700


class PlanController(QObject):
    """The plan's form, the arms' list, the data's view and the Run button need only this."""

    plan_changed = Signal()
    data_changed = Signal()
    status_changed = Signal()
    """The phase, progress, estimate or problem, and with them what can be done now."""
    results_changed = Signal()
    """The finished folds, or the arm in focus."""
    message = Signal(str, str)
    """A line for the page's banner, and its level. An empty line clears it."""
    cases_requested = Signal(object)
    _kept_by_presets: tuple[str, ...] = ("data", "roles", "credit", "icc", "redundancy")

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.phase = Phase.IDLE
        self.plan = StudyPlan()
        self.preset: str | None = DEFAULT_PRESET
        self.workers: int | None = None
        self.scheduler = ""
        self.data = DataState()
        self.estimate = ""
        self.problem = ""
        """Why the last run failed."""
        self._data_job, self._run_job, self._pilot_job = (JobRunner(self) for _ in range(3))
        self._export_job = JobRunner(self, writes=True)
        self._export_job.changed.connect(self.status_changed)
        self._pilot_timer = QTimer(self, singleShot=True, interval=_PILOT_DELAY_MS)
        self._pilot_timer.timeout.connect(self._start_pilot)

    @property
    def finished(self) -> bool:
        raise NotImplementedError

    def can_run(self) -> bool:
        raise NotImplementedError

    def run(self) -> None:
        """Start or resume the run, as soon as its data is ready."""
        raise NotImplementedError

    def _set_plan(self, plan: StudyPlan) -> None:
        raise NotImplementedError

    def _start(self) -> None:
        raise NotImplementedError

    def _start_pilot(self) -> None:
        raise NotImplementedError

    @property
    def running(self) -> bool:
        return self.phase not in (Phase.IDLE, Phase.OPENING)

    def can_pause(self) -> bool:
        return self.phase in (Phase.RUNNING, Phase.PAUSED)

    def can_stop(self) -> bool:
        return self.can_pause() or self.phase in (Phase.QUEUED, Phase.STARTING)

    def edit_plan(self, **changes: Any) -> None:
        plan = self.plan.changed(**changes)
        if plan != self.plan:
            self.preset = self.preset if changes.keys() <= _NOT_IN_PRESETS else None
            self._set_plan(plan)

    def reread_methods(self, trust: bool = False) -> None:
        """Take the user's files as they are now. `trust` lets a stored study's files run too."""
        plan = self.plan.reread(trust)
        if plan != self.plan:
            self._set_plan(plan)
        elif trust:  # Plans are equal with and without their code.
            self.plan = plan
            self.plan_changed.emit()

    def edit_search(self, **changes: Any) -> None:
        if any(getattr(self.plan.search, name) != value for name, value in changes.items()):
            plan = self.plan.with_search(**changes)
            self.edit_plan(search=plan.search, arms=plan.arms)

    def assign_role(self, column: str, role: str | None) -> None:
        """`role` is one of `NAMED_ROLES`; None leaves the column to be judged by its name."""
        self.edit_plan(roles=self.plan.roles.assigning(column, role))

    def apply_preset(self, name: str) -> None:
        self.preset = name
        preset = StudyPlan() if name == DEFAULT_PRESET else load_preset(name)
        preset = preset.changed(**{it: getattr(self.plan, it) for it in self._kept_by_presets})
        self._set_plan(preset.without_tensors() if self.data.is_table else preset)
        if self.plan != preset:
            self.tell(TABLE_NOTICE)

    def set_computers(self, workers: int | None, scheduler: str) -> None:
        self.workers, self.scheduler = workers, scheduler
        self._set_plan(self.plan)

    def toggle_pause(self) -> None:
        self._enter(Phase.PAUSED if self.phase is Phase.RUNNING else Phase.RUNNING)
        self._run_job.set_paused(self.phase is Phase.PAUSED)

    def stop(self) -> None:
        self._run_job.cancel()
        self._enter(Phase.STOPPING if self._run_job.busy else Phase.IDLE)

    def tell(self, text: str, level: str = "info") -> None:
        self.message.emit(text, level)

    def fail(self, text: str) -> None:
        self.tell(text, "error")

    def export(
        self, text: str, work: Callable[[ProgressCallback], T], then: Callable[[T], object]
    ) -> None:
        """Make something of the results in the background, with `text` in the banner meanwhile."""

        def on_done(result: T) -> None:
            self.tell("")
            then(result)

        if self._export_job.busy:
            self.tell("Another export is under way. Try again when it has finished.", "warning")
        else:
            self.tell(f"{text}…")
            self._export_job.start(work, on_done, self.fail)

    def _enter(self, phase: Phase) -> None:
        self.phase = phase
        self.status_changed.emit()

    def _start_if_queued(self) -> None:
        if self.phase is Phase.QUEUED:
            self._enter(Phase.IDLE)
            if self.can_run():
                self._start()

    def _clear_for_run(self) -> None:
        self._pilot_timer.stop()
        self._pilot_job.drop()
        self.estimate = self.problem = ""

    def _on_not_opened(self, problem: str) -> None:
        self.fail(problem)
        self._enter(Phase.IDLE)

    def _estimate_again(self) -> None:
        self._pilot_job.drop()
        self._pilot_timer.start()
        self._set_estimate("")

    def _estimate_from(self, pilot: Callable[[ProgressCallback], float]) -> None:
        """`pilot` returns the seconds that the run will take."""
        self._set_estimate("Timing a short pilot…")
        self._pilot_job.start(
            pilot,
            lambda seconds: self._set_estimate(f"About {duration(seconds)} on this computer."),
            self._set_estimate,
        )

    def _set_estimate(self, estimate: str) -> None:
        self.estimate = estimate
        self.status_changed.emit()
