"""Starting, pausing, stopping and reopening a study, and following its events."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from cadgui.errors import InputError
from cadgui.gui.jobs import JobRunner
from cadgui.gui.lab.folders import new_study_folder
from cadgui.gui.lab.state import StudyState
from cadgui.progress import Progress, ProgressCallback
from cadgui.study.dataset import Dataset
from cadgui.study.events import FoldFinished, Searching, Started
from cadgui.study.plan import StudyPlan
from cadgui.study.results import StudyResults
from cadgui.study.storage import check_folder, load_results
from cadgui.workflows.study import run_study

_FITS = "Folds finished"


class StudyRun(QObject):
    started = Signal()
    opened = Signal(object)
    searched = Signal()
    """Only the searches have moved on."""
    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.state: StudyState | None = None
        self.progress = Progress("")
        self.seconds_left: float | None = None
        self.problem = ""
        self._fits = 0
        self._asked: object = None
        self._continues = False
        self.job, self.loading = JobRunner(self), JobRunner(self)
        self.job.changed.connect(self.changed)
        self.loading.changed.connect(self.changed)

    @property
    def busy(self) -> bool:
        return self.job.busy or self.loading.busy

    def continued_by(self, plan: StudyPlan, dataset: Dataset | None) -> StudyResults | None:
        """The open study, if `plan` only resumes it or adds to it."""
        if not (self.state and dataset):
            return None
        results = self.state.results
        if self._asked != (plan, dataset, results):  # The answer is read from disk.
            self._asked, self._continues = (
                (plan, dataset, results),
                _continues(results, plan, dataset),
            )
        return results if self._continues else None

    def start(self, plan: StudyPlan, dataset: Dataset, jobs: int | None, scheduler: str) -> None:
        earlier = self.continued_by(plan, dataset)
        folder = earlier.folder if earlier else new_study_folder(plan.data or Path("study"))
        self.problem, self.progress, self.seconds_left = "", Progress("Starting"), None
        self.job.start(
            lambda report: run_study(plan, folder, jobs, scheduler or None, report, dataset),
            self._take,
            self._on_failed,
            self._on_event,
            self._reload,
        )

    def open(self, folder: Path) -> None:
        self.problem, self.progress = "", Progress("Opening the study")
        self.loading.start(partial(_load, folder), self._on_opened, self._tell)

    def close(self) -> None:
        self.loading.drop()
        self.state, self.problem = None, ""
        self.changed.emit()

    def pick(self, arm: str) -> None:
        if self.state:
            self.state.picked = arm
            self.changed.emit()

    def shut_down(self) -> None:
        self.job.shut_down()
        self.loading.shut_down()

    def _on_event(self, event: object) -> None:
        if isinstance(event, Searching) and self.state:
            self.state.add_steps(event)
            if not self.progress.total:
                self.progress = Progress(_FITS, 0, self._fits)
            self.searched.emit()
            return
        if isinstance(event, Started):
            self.progress = Progress("Starting the workers")
            self._fits = event.fits_left
            self._take(event.results)
            self.started.emit()
        elif isinstance(event, FoldFinished) and self.state:
            self.state.add_fold(event)
            self.progress = Progress(_FITS, event.fits_done, self._fits)
            self.seconds_left = event.seconds_left
        elif isinstance(event, Progress):
            self.progress, self.seconds_left = event, None
        self.changed.emit()

    def _take(self, results: StudyResults) -> None:
        same = self.state and self.state.results.folder == results.folder
        self.state = StudyState(results, self.state.picked if self.state and same else None)
        self.changed.emit()

    def _on_opened(self, results: StudyResults) -> None:
        self._take(results)
        self.opened.emit(results)

    def _on_failed(self, message: str) -> None:
        self._tell(message)
        self._reload()

    def _tell(self, problem: str) -> None:
        self.problem = problem
        self.changed.emit()

    def _reload(self) -> None:
        """Show what the folder holds, which is what a resumed run will start from."""
        if self.state:
            self.progress = Progress("Stopping")
            self.loading.start(partial(_load, self.state.results.folder), self._take, self._tell)


def _continues(results: StudyResults, plan: StudyPlan, dataset: Dataset) -> bool:
    try:
        whole = check_folder(results.folder, plan)
    except InputError:
        return False
    return len(whole.arms) == len(plan.arms) and results.dataset.fingerprint == dataset.fingerprint


def _load(folder: Path, report: ProgressCallback) -> StudyResults:
    return load_results(folder)
