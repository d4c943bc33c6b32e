"""From the plan on screen to a running study: what can be done now, and what to say of it."""

from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from cadgui.gui.jobs import JobRunner
from cadgui.gui.lab.preparation import Preparation
from cadgui.gui.lab.study_run import StudyRun
from cadgui.gui.lab.wording import duration, progress_text
from cadgui.progress import Progress, ProgressCallback
from cadgui.study.dataset import Dataset
from cadgui.study.plan import StudyPlan
from cadgui.study.results import StudyResults

_PILOT_DELAY_MS = 700


class Launcher(QObject):
    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.plan = StudyPlan()
        self.jobs: int | None = None
        self.scheduler = ""
        self.data, self.study = Preparation(self), StudyRun(self)
        self._waiting = False
        """Run was pressed before the data was ready."""
        self._estimate = ""
        self._pilot = JobRunner(self)
        self._pilot_timer = QTimer(self, singleShot=True, interval=_PILOT_DELAY_MS)
        self._pilot_timer.timeout.connect(self._start_pilot)
        self.data.changed.connect(self.changed)
        self.data.settled.connect(self._on_data_settled)
        self.study.changed.connect(self.changed)

    @property
    def running(self) -> bool:
        return self._waiting or self.study.job.busy

    def set_plan(self, plan: StudyPlan, jobs: int | None, scheduler: str) -> None:
        self.plan, self.jobs, self.scheduler = plan, jobs, scheduler
        self.study.problem = ""
        if self.data.adopted and not self._continued():
            self.data.forget()  # A new study starts from the data as it is now.
        self.data.follow(plan)
        self._estimate_again()

    def can_run(self) -> bool:
        has_data = self.data.dataset is not None or self.data.preparing
        return has_data and not (self.running or self.study.busy or self._is_finished())

    def can_pause(self) -> bool:
        return self.study.job.busy and not self.study.job.stopping

    def can_stop(self) -> bool:
        return self.running and not self.study.job.stopping

    def run(self) -> None:
        self._pilot_timer.stop()
        self._pilot.drop()
        self._estimate = ""
        self._waiting = self.data.dataset is None
        if self.data.dataset:
            self.study.start(self.plan, self.data.dataset, self.jobs, self.scheduler)
        self.changed.emit()

    def toggle_pause(self) -> None:
        self.study.job.set_paused(not self.study.job.paused)

    def stop(self) -> None:
        self._waiting = False
        self.study.job.cancel()

    def shut_down(self) -> None:
        self._pilot_timer.stop()
        for part in (self.study, self.data, self._pilot):
            part.shut_down()

    def run_title(self) -> str:
        earlier = self._continued()
        if not earlier:
            return "Run as a new study" if self.study.state else "Run"
        if added := len(self.plan.arms) - len(earlier.plan.arms):
            return "Run the new arm" if added == 1 else f"Run the {added} new arms"
        return "Finished" if self._is_finished() else "Resume"

    def progress(self) -> Progress | None:
        if self.study.busy:
            return self.study.progress
        return self.data.progress if self.data.preparing else None

    def status(self) -> str:
        study, progress = self.study, self.progress()
        if study.job.stopping:
            return "Stopping…"
        if study.job.paused:
            return "Paused."
        if progress:
            return progress_text(progress) + self._pace()
        if self.data.problem:
            return "The Data tab says what needs correcting."
        if study.state and self._is_finished():
            return f"Saved as {study.state.results.folder.name}. You can still add arms."
        if self._continued() and not self._estimate:
            return "Finished folds are saved."
        return self._estimate

    def _pace(self) -> str:
        state, left = self.study.state, self.study.seconds_left
        rate = state.evaluations_per_second() if state and self.study.job.busy else 0
        parts = [f"{rate:,.0f} evaluations/s"] if rate else []
        parts += [f"{duration(left)} left"] if left else []
        return f"\n{', '.join(parts)}" if parts else ""

    def _continued(self) -> StudyResults | None:
        return self.study.continued_by(self.plan, self.data.dataset)

    def _is_finished(self) -> bool:
        earlier = self._continued()
        return (
            earlier is not None
            and earlier.complete
            and len(self.plan.arms) == len(earlier.plan.arms)
            and (earlier.control is not None or not self.plan.shuffled_control)
            and earlier.written_up
        )

    def _on_data_settled(self) -> None:
        waiting, self._waiting = self._waiting, False
        if waiting and self.data.dataset:
            self.run()
        else:
            self._estimate_again()

    def _estimate_again(self) -> None:
        self._estimate = ""
        self._pilot.drop()
        self._pilot_timer.start()
        self.changed.emit()

    def _start_pilot(self) -> None:
        earlier, dataset = self._continued(), self.data.dataset
        done = {arm.name for arm in earlier.arms if arm.complete} if earlier else set()
        arms = tuple(arm for arm in self.plan.arms if arm.name not in done)
        if dataset and arms and not self.running:
            self._say("Timing a short pilot…")
            work = partial(_estimate, self.plan.changed(arms=arms), dataset, self.jobs)
            self._pilot.start(work, self._say, self._say)

    def _say(self, estimate: str) -> None:
        self._estimate = estimate
        self.changed.emit()


def _estimate(plan: StudyPlan, dataset: Dataset, jobs: int | None, report: ProgressCallback) -> str:
    from cadgui.study.pilot import estimate_seconds  # Brings in scikit-learn and the kernels.

    return f"About {duration(estimate_seconds(plan, dataset, jobs, report))} on this computer."
