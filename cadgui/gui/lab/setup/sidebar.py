"""The left of the Lab: the data in brief, the plan, and Run with what is happening."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QProgressBar, QPushButton

from cadgui.gui.lab.controller import LabController
from cadgui.gui.lab.plan_controller import PlanController
from cadgui.gui.lab.setup.own_files import OwnFiles
from cadgui.gui.lab.setup.plan_form import PlanForm
from cadgui.gui.lab.state import DataState, Phase
from cadgui.gui.lab.view import Controller, ControllerView, PlanView
from cadgui.gui.theme import theme
from cadgui.gui.widgets import (
    STRETCH,
    Banner,
    ElidedLabel,
    Label,
    button,
    column,
    row,
    scrolling,
    set_tooltip,
)
from cadgui.phrases import duration, listed
from cadgui.progress import Progress
from cadgui.study.dataset import data_name

_WAITING = {
    Phase.OPENING: "Opening",
    Phase.STARTING: "Starting",
    Phase.STOPPING: "Stopping",
}


class RunStatus(NamedTuple):
    title: str
    """Of the Run button."""
    progress: Progress | None
    text: str


class PlanSidebar(ControllerView[Controller]):
    def __init__(self, lab: Controller) -> None:
        super().__init__(lab, lab.data_changed, lab.status_changed, role="panel")
        self.setFixedWidth(round(self.fontMetrics().height() * 19.5))
        self.name, self.open_button = ElidedLabel(role="heading"), QPushButton("Open")
        self.counts = Label(role="muted", wrap=True)
        self.counts.setMinimumHeight(2 * self.fontMetrics().height())
        self.counts.setAlignment(Qt.AlignmentFlag.AlignTop)
        self._own_files = OwnFiles(lab, self)
        self.form, self.run_bar = PlanForm(lab), RunBar(lab, self.run, self.describe_run)
        top = column(row((self.name, 1), self.open_button), self.counts)
        settings = column(top, self.form, STRETCH, margin=12, spacing=12)
        self.setLayout(column(scrolling(settings), self.form.refusal, self.run_bar, spacing=0))

    def run(self) -> None:
        self.run_bar.setFocus()  # A field that is still being typed in counts as it stands.
        if self.form.accepts_its_fields():
            self._own_files.confirm(self.lab.run)

    def describe_data(self) -> tuple[str, str, str]:
        """Its name, the name's tooltip, and its counts."""
        raise NotImplementedError

    def describe_run(self) -> RunStatus:
        raise NotImplementedError

    def refresh(self) -> None:
        name, tip, counts = self.describe_data()
        self.name.setText(name)
        set_tooltip(self.name, tip)
        self.counts.setText(counts)
        for part in (self.form, self.open_button):
            part.setEnabled(not self.lab.running)


class RunBar(PlanView):
    def __init__(
        self, lab: PlanController, run: Callable[[], None], describe: Callable[[], RunStatus]
    ) -> None:
        super().__init__(lab, lab.status_changed, role="footer")
        self._describe = describe
        self.run_button = button("Run", run, "primary", "play")
        self.pause_button = button("Pause", lab.toggle_pause, icon="pause")
        self.stop_button = button("Stop", lab.stop, icon="stop")
        self.banner, self.status, self.bar = (
            Banner(),
            Label(role="muted", wrap=True),
            QProgressBar(),
        )
        buttons = row(self.run_button, self.pause_button, self.stop_button)
        self.setLayout(column(self.banner, self.status, self.bar, buttons, margin=12))

    def refresh(self) -> None:
        lab, paused = self.lab, self.lab.phase is Phase.PAUSED
        title, progress, text = self._describe()
        if lab.phase in _WAITING:
            text = str(progress := Progress(_WAITING[lab.phase]))
        for control, shown, enabled in (
            (self.run_button, not lab.running, lab.can_run()),
            (self.pause_button, lab.running, lab.can_pause()),
            (self.stop_button, lab.running, lab.can_stop()),
        ):
            control.setVisible(shown)
            control.setEnabled(enabled)
        self.run_button.setText(title)
        self.run_button.setIcon(QIcon() if lab.finished else theme.icon("play", "on_accent"))
        self.pause_button.setText("Continue" if paused else "Pause")
        self.pause_button.setIcon(theme.icon("play" if paused else "pause"))
        self.status.setText("Paused." if paused else text)
        self.status.setVisible(bool(self.status.text()))
        self.banner.fail(lab.problem)
        self.bar.setVisible(progress is not None)
        if progress:
            self.bar.setRange(0, progress.total)
            self.bar.setValue(progress.done)


class Sidebar(PlanSidebar[LabController]):
    def describe_data(self) -> tuple[str, str, str]:
        data = self.lab.data
        return data_name(data.path) if data.path else "No data", str(data.path or ""), _counts(data)

    def describe_run(self) -> RunStatus:
        progress = self._progress()
        return RunStatus(self._run_title(), progress, self._status(progress))

    def _progress(self) -> Progress | None:
        lab = self.lab
        return lab.study.progress if lab.study and lab.can_pause() else lab.data.progress

    def _run_title(self) -> str:
        lab = self.lab
        if lab.retargets:
            return "Apply the new target"
        if not lab.resumable:
            return "Run as a new study" if lab.study else "Run"
        if added := len(lab.plan.arms) - len(lab.resumable.plan.arms):
            return "Run the new arm" if added == 1 else f"Run the {added} new arms"
        if (
            lab.resumable.written_up
            and lab.plan.roles != lab.resumable.plan.roles
            and not lab.finished
        ):
            return "Update the results"
        if lab.finished:
            return "Finished"
        return (
            "Write the report"
            if lab.resumable.complete and not lab.plan.shuffled_control
            else "Resume"
        )

    def _status(self, progress: Progress | None) -> str:
        lab, study = self.lab, self.lab.study
        if study and lab.phase is Phase.RUNNING:
            rate, left = study.evaluations_per_second(), study.seconds_left
            pace = (rate and f"{rate:,.0f} evaluations/s", left and f"{duration(left)} left")
            return f"{progress}\n{', '.join(part for part in pace if part)}".strip()
        if progress:
            return str(progress)
        if lab.data.problem and not lab.data.dataset:
            return "The Data tab says what needs correcting."
        if study and lab.finished:
            return f"Saved as {study.results.folder.name}. You can still add arms."
        return lab.estimate or ("Finished folds are saved." if lab.resumable else "")


def _counts(data: DataState) -> str:
    """Return the cases, classes, patients and features, as far as they are known yet."""
    if dataset := data.dataset:
        classes, named = dataset.class_counts, dataset.description.patients
        patients = f"{len(set(named)):,} patients" if named else "No patients named"
        details = f"\n{patients}, {dataset.values.shape[1]:,} features"
        if left_out := dataset.description.left_out:
            details += f"\n{len(left_out):,} more left out"
        if warned := {warning.case for warning in dataset.description.warnings}:
            details += f"\n{len(warned):,} with a warning"
    elif read := data.preview.data:
        classes, details = Counter(read.labels or [""] * len(read.names)), ""
    else:
        return ""
    each = listed([f"{n:,} {_class_words(name)}" for name, n in classes.items()], 6)
    return f"{sum(classes.values()):,} cases: {each}{details}"


def _class_words(label: str) -> str:
    return "unlabelled" if not label else label if label[0].isalpha() else f"of class {label}"
