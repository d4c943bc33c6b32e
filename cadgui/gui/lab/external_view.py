"""Validating a frozen model, threshold and all, on data from elsewhere."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from cadgui.data.roles import Roles
from cadgui.errors import InputError
from cadgui.files import write_csv
from cadgui.gui import pickers
from cadgui.gui.failures import explain
from cadgui.gui.jobs import JobRunner
from cadgui.gui.lab.fields import Choice, form
from cadgui.gui.lab.folders import data_name
from cadgui.gui.lab.outputs import model_of
from cadgui.gui.lab.plot import DASHED, Plot
from cadgui.gui.lab.preparation import Preview, naming_fields, send_preview
from cadgui.gui.lab.roles_form import RolesForm
from cadgui.gui.lab.state import StudyState
from cadgui.gui.lab.wording import left_out_text, progress_text
from cadgui.gui.theme import theme
from cadgui.gui.widgets import STRETCH, Banner, Label, button, column, row, scrolling
from cadgui.gui.widgets.table import Cell, Table
from cadgui.model.shipped import SUFFIX, shipped_models
from cadgui.progress import Progress, ProgressCallback
from cadgui.study.export import estimate_columns
from cadgui.study.results import StudyResults
from cadgui.study.statistics.curves import roc_curve
from cadgui.study.statistics.metrics import METRICS

if TYPE_CHECKING:
    from cadgui.workflows.external import Validation

_ARM, _FROM_FILE = "the arm in focus", "from a file…"


class ExternalView(QWidget):
    _model_edited = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.job = JobRunner(self)
        self._state: StudyState | None = None
        self._data: Path | None = None
        self._roles, self._preview = Roles(), Preview()
        self._validation: Validation | None = None
        self._subject = ""
        self.model = Choice(dict.fromkeys([_ARM, *shipped_models(), _FROM_FILE], ""))
        self.table_button = button("Table or manifest…", lambda: self._pick(pickers.file_to_open))
        self.folder_button = button("Folder…", lambda: self._pick(pickers.folder))
        self.banner, self.roles = Banner(), RolesForm()
        self.save_button = button("Save as CSV…", self._save)
        self.table = Table()
        self.roc = Plot("ROC", "False positive rate", "Sensitivity")
        self.roc.frame((0, 1), (0, 1))
        about = "Choose a model, then labelled cases that it has never seen. Nothing is refitted."
        side = column(
            Label(about, "muted", wrap=True),
            form(self._model_edited, ("Model", self.model, "")),
            row(self.table_button, self.folder_button),
            *(self.banner, self.roles, self.save_button, STRETCH),
            spacing=10,
        )
        layout = row(margin=10, spacing=16)
        for part in (scrolling(side), self.table, self.roc):
            layout.addWidget(part, 1)
        self.setLayout(layout)
        self.roles.hide()
        self._model_edited.connect(self._on_model_edited)
        self.roles.changed.connect(self._validate)
        self._draw()

    def display(self, state: StudyState | None) -> None:
        self._state = state
        self._draw()

    def _pick(self, picker: Callable[[str], Path | None]) -> None:
        if path := picker("Choose the external data"):
            self._data = path
            self._validate(Roles())

    def _on_model_edited(self) -> None:
        if self.model.currentData() == _FROM_FILE:
            path = pickers.file_to_open("Choose a model", f"Models (*{SUFFIX})")
            self.model.put(str(path or _ARM), path.name if path else "")
        self._validate(self._roles)

    def _validate(self, roles: Roles) -> None:
        if not self._data:
            return
        self._roles, self._validation = roles, None
        self._draw()
        model, name, state = self.model.currentData(), self.model.currentText(), self._state
        if model == _ARM and state:
            model, name = (state.results, state.chosen), state.chosen
        self._subject = f"{name} on {data_name(self._data)}"
        work = partial(_validate, model, self._data, roles)
        self.job.start(work, self._on_done, self._on_failed, self._on_event)

    def _on_event(self, event: object) -> None:
        if isinstance(event, Preview):
            self._preview = event
            self.roles.display(self._roles, event)
        elif isinstance(event, Progress):
            self.banner.tell(progress_text(event))

    def _on_failed(self, message: str) -> None:
        self.banner.fail(naming_fields(message))
        self.roles.setVisible(bool(self._preview.column_roles or self._preview.data))

    def _on_done(self, validation: "Validation") -> None:
        self._validation = validation
        self.banner.tell(f"{self._subject}: {len(validation.predictions.labels):,} cases.")
        if validation.left_out:
            self.banner.warn(f"{self.banner.text()} {left_out_text(validation.left_out)}")
        self.roles.show()
        self._draw()

    def _draw(self) -> None:
        metrics = self._validation.metrics if self._validation else {}
        self.save_button.setVisible(bool(metrics))
        self.table.fill(
            [Cell("Metric"), Cell("Estimate (95% interval)")],
            [
                [Cell(METRICS[name].title, tip=METRICS[name].meaning), Cell(str(estimate))]
                for name, estimate in metrics.items()
            ],
        )
        with self.roc.redrawing():
            self.roc.line([0, 1], [0, 1], theme.colour("disabled"), style=DASHED)
            if self._validation:
                self.roc.line(*roc_curve(self._validation.predictions), theme.series(0), 2.5)

    def _save(self) -> None:
        if self._validation and (path := pickers.file_to_save("Save the results", "external.csv")):
            counts = {
                "cases": len(self._validation.predictions.labels),
                "left_out": len(self._validation.left_out),
            }
            columns = estimate_columns(self._validation.metrics)
            try:
                write_csv(path, [{"validation": self._subject} | counts | columns])
            except OSError as error:
                self.banner.fail(explain(error))


def _validate(
    model: str | tuple[StudyResults, str], data: Path, roles: Roles, report: ProgressCallback
) -> "Validation":
    from cadgui.model.storage import load_model
    from cadgui.workflows.external import validate  # Brings in the kernels.

    if model == _ARM:
        raise InputError("No study is open. Choose a saved model.")
    if isinstance(model, tuple):
        if data.resolve() == model[0].plan.data:
            raise InputError("The arm was fitted on this data. Choose cases from elsewhere.")
        model = str(model_of(*model, report))
    send_preview(data, roles, report)
    return validate(load_model(model), data, roles, report)
