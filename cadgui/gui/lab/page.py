"""The Lab page. It lays out the parts and connects them; each part does its own work."""

from pathlib import Path

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QPushButton, QSplitter, QStackedWidget

from cadgui.data.roles import Roles
from cadgui.errors import InputError
from cadgui.gui.actions import Command, CommandMenu
from cadgui.gui.failures import explain
from cadgui.gui.lab.commands import export_commands, opening_commands, study_commands
from cadgui.gui.lab.launcher import Launcher
from cadgui.gui.lab.leaderboard import Leaderboard
from cadgui.gui.lab.outputs import Outputs
from cadgui.gui.lab.sidebar import Sidebar
from cadgui.gui.lab.views import Views
from cadgui.gui.lab.welcome import Welcome
from cadgui.gui.theme import theme
from cadgui.gui.widgets import button, column, framed, row
from cadgui.study.plan import read_plan
from cadgui.study.results import StudyResults
from cadgui.study.storage import PLAN, has_started

_REDRAW_MS = 150


class LabPage(QStackedWidget):
    model_chosen = Signal(object)
    cases_requested = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.launcher = Launcher(self)
        self.outputs = Outputs(self.launcher.study)
        self.sidebar = Sidebar(self.launcher)
        self.views = Views(self.launcher)
        self.welcome = Welcome(*opening_commands(self))
        self.use_button = button("Use in Review", self.outputs.use_in_review, "primary")
        self.export_button = QPushButton("Export")
        self.export_button.setMenu(CommandMenu("File", export_commands(self), self))
        self.sidebar.open_button.setMenu(CommandMenu("File", opening_commands(self), self))
        self.leaderboard = Leaderboard(self.export_button, self.use_button)

        splitter = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=8)
        splitter.addWidget(framed(column(self.views, margin=2), "panel"))
        splitter.addWidget(self.leaderboard)
        splitter.setSizes([6400, 3600])
        self._bench = framed(
            row(self.sidebar, column(self.outputs.banner, splitter), margin=8, spacing=8)
        )
        self.addWidget(self.welcome)
        self.addWidget(self._bench)

        self._stale = False
        """Whether more than the searches has changed since the last drawing."""
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._redraw)
        self._connect()

    def open_data(self, path: Path) -> None:
        """Open labelled data, a study's folder, or a study file that is yet to be run."""
        banner = self.outputs.banner if self.has_data() else self.welcome.banner
        banner.clear()
        folder = path.parent if path.name == PLAN else path
        try:
            if self.launcher.running:
                banner.warn("A study is running. Stop it first: it can be resumed later.")
            elif has_started(folder):
                self.launcher.study.open(folder)
            else:
                self._plan_a_study(folder / PLAN if (folder / PLAN).is_file() else path)
        except (InputError, OSError) as error:
            banner.fail(explain(error))

    def has_data(self) -> bool:
        return self.currentWidget() is self._bench

    def show_view(self, title: str) -> None:
        self.setCurrentWidget(self._bench)
        self.views.go_to(title)
        self._on_changed()

    def commands(self) -> list[Command]:
        return [*opening_commands(self), *export_commands(self), *study_commands(self)]

    def shut_down(self) -> None:
        for part in (self.launcher, self.views, self.outputs.job, self.sidebar.form.arms.loading):
            part.shut_down()
        self._timer.stop()

    def showEvent(self, event: QShowEvent) -> None:
        self._on_changed()

    def _connect(self) -> None:
        study = self.launcher.study
        for signal in (self.launcher.changed, self.outputs.job.changed, theme.changed):
            signal.connect(self._on_changed)
        # Built ahead, so that a study's first moments are smooth.
        self.launcher.data.settled.connect(lambda: self.views.view("Search"))
        study.searched.connect(self._redraw_soon)
        study.started.connect(self._on_started)
        study.opened.connect(self._on_opened)
        self.sidebar.form.changed.connect(self._on_plan_changed)
        self.welcome.study_chosen.connect(self.open_data)
        self.views.roles_changed.connect(self.sidebar.form.set_roles)
        self.views.cases_requested.connect(self.cases_requested)
        self.views.rows_requested.connect(self.outputs.open_rows)
        self.leaderboard.table.picked.connect(study.pick)
        self.outputs.model_chosen.connect(self.model_chosen)
        self.outputs.cases_requested.connect(self.cases_requested)

    def _plan_a_study(self, path: Path) -> None:
        form = self.sidebar.form
        self.launcher.data.forget()
        if path.suffix.lower() == ".toml":
            plan = read_plan(path)
            if not (data := plan.data or form.plan.data):
                raise InputError(f"{path.name} names no data. Open the data first.")
            form.set_plan(
                plan.changed(data=data, roles=plan.roles if plan.data else form.plan.roles)
            )
            form.preset.setCurrentIndex(-1)
        else:
            form.set_plan(form.plan.changed(data=path, roles=Roles(), credit=""))
        self.launcher.study.close()
        self.show_view("Data")

    def _on_plan_changed(self) -> None:
        form = self.sidebar.form
        self.outputs.banner.clear()
        scheduler = form.options.scheduler.text().strip()
        self.launcher.set_plan(form.plan, form.options.jobs.value() or None, scheduler)

    def _on_started(self) -> None:
        self.outputs.banner.clear()
        self.show_view("Search")

    def _on_opened(self, results: StudyResults) -> None:
        self.launcher.data.adopt(results.plan, results.dataset)
        self.sidebar.form.preset.setCurrentIndex(-1)
        self.sidebar.form.set_plan(results.plan)
        self.show_view("Search")

    def _on_changed(self) -> None:
        self._stale = True
        # The user's own edits show at once; a running study's are gathered up.
        if self.launcher.study.job.busy:
            self._redraw_soon()
        else:
            self._timer.start(0)

    def _redraw_soon(self) -> None:
        if not self._timer.isActive():
            self._timer.start(_REDRAW_MS)

    def _redraw(self) -> None:
        if not self.isVisible():
            return
        stale, self._stale, study = self._stale, False, self.launcher.study
        if not self.has_data():
            if study.problem:
                self.welcome.banner.fail(study.problem)
            return
        self.sidebar.refresh()
        if stale or self.views.title == "Search":
            self.views.refresh()
        self.leaderboard.setVisible(study.state is not None)
        if study.state and (stale or self.leaderboard.table.current != study.state.chosen):
            self.leaderboard.display(study.state)
        self.use_button.setEnabled(self.outputs.can_save_arm())
